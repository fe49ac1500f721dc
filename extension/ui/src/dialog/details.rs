//! Arguments, code, diffs and warnings. Long lines wrap, so nothing lies off to the side.

use saw_core::{
    question::Detail,
    text::{count, visible},
};
use sycamore::{prelude::*, web::tags::*};

use super::highlight;
use crate::widgets::{each, foreign};

/// Longer code is shown whole but plain: an element for each token would hold up the first paint.
const MAX_HIGHLIGHTED: usize = 32 * 1024;

pub fn view(detail: &Detail) -> View {
    match detail {
        Detail::Table { title, rows } if rows.is_empty() => {
            titled(title, None, p().class("quiet").children("None"))
        }
        Detail::Table { title, rows } => {
            let row = |(name, value): &(String, String)| {
                let name = th().attr("scope", "row").children(foreign(name));
                tr().children((name, td().children(foreign(value))))
            };
            titled(title, None, table().children(tbody().children(each(rows, row))))
        }
        Detail::Text { title, text } => titled(title, None, p().children(foreign(text))),
        Detail::Code { title, code } => titled(title, Some(code), listing(code, numbered)),
        Detail::Diff { title, diff } => titled(title, Some(diff), listing(diff, changes)),
        Detail::Warning { text } => {
            p().class("warning").role("note").children(foreign(text)).into()
        }
    }
}

/// The line count gives away code that hides its end below a run of blank lines.
fn titled(title: &str, source: Option<&str>, body: impl Into<View>) -> View {
    let lines = source.map(|source| count(source.lines().count(), "line"));
    let lines = lines.map(|lines| View::from(span().children((" · ", lines))));
    section().children((h2().children((foreign(title), lines)), body.into())).into()
}

fn listing(source: &str, colour: fn(&str) -> View) -> HtmlPre {
    let source = visible(source);
    let plain = source.len() > MAX_HIGHLIGHTED;
    pre().children(if plain { source.into_owned().into() } else { colour(&source) })
}

fn numbered(source: &str) -> View {
    let mut lines = vec![Vec::<View>::new()];
    for (class, text) in highlight::tokens(source) {
        for piece in text.split_inclusive('\n') {
            let token = span().class(class).children(piece.to_owned());
            lines.last_mut().expect("there is always a line").push(token.into());
            if piece.ends_with('\n') {
                lines.push(Vec::new());
            }
        }
    }
    lines.pop_if(|line| line.is_empty());
    each(lines, |line| span().class("line").children(line))
}

fn changes(diff: &str) -> View {
    each(diff.split_inclusive('\n'), |line| {
        let class = match line.chars().next() {
            Some('+') => "change added",
            Some('-') => "change removed",
            Some('@') => "change hunk",
            _ => "change",
        };
        span().class(class).children(line.to_owned())
    })
}
