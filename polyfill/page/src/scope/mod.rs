//! Reports what the page's own scripts have put in the global scope.

mod shape;

use std::collections::BTreeSet;

use js_sys::{Array, Function};
use saw_core::wire::{inspect::Inspect, page::Fault};
use shape::{Member, Slot};
use wasm_bindgen::prelude::*;

use crate::js;

/// About 1,500 tokens.
const BUDGET: usize = 5000;
/// Members shown for each finding, until it is expanded by its path.
const MEMBERS_SHOWN: usize = 12;

pub fn inspect(request: &Inspect, lexicals: &JsValue) -> Result<String, Fault> {
    let roots = roots(&request.pristine, lexicals);
    let words: Vec<_> = request
        .query
        .iter()
        .flat_map(|q| q.split_whitespace())
        .map(str::to_ascii_lowercase)
        .collect();
    let (prefix, found) = match &request.path {
        None => (String::new(), roots),
        Some(path) => match follow(roots, path)? {
            Slot::Value(value) if value.is_object() || !shape::members(&value).is_empty() => {
                (format!("{path}."), shape::members(&value))
            }
            slot => return Ok(Member { name: path.clone(), slot }.line()),
        },
    };
    let mut findings: Vec<_> =
        found.into_iter().filter_map(|member| Finding::new(member, &words)).collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.rank));

    let mut report = String::new();
    for (i, finding) in findings.iter().enumerate() {
        let text = format!("{prefix}{}\n", finding.text());
        if report.len() + text.len() > BUDGET {
            return Ok(format!("{report}… {} more; narrow with query or path", findings.len() - i));
        }
        report += &text;
    }
    Ok(if report.is_empty() { "Nothing found.".into() } else { report.trim_end().into() })
}

fn roots(pristine: &[String], lexicals: &JsValue) -> Vec<Member> {
    let pristine: BTreeSet<_> = pristine.iter().map(String::as_str).chain(["__sawPage"]).collect();
    let lexicals = js::items(lexicals).filter_map(|pair| {
        let pair: Array = pair.unchecked_into();
        // Reading throws while a binding is not yet initialised.
        let value = pair.get(1).unchecked_into::<Function>().call0(&JsValue::UNDEFINED).ok()?;
        Some(Member { name: pair.get(0).as_string()?, slot: Slot::Value(value) })
    });
    let window = js_sys::global();
    let names = js::names(&window).into_iter().filter_map(|name| name.as_string());
    // A number is a frame.
    let names =
        names.filter(|name| !pristine.contains(name.as_str()) && name.parse::<u32>().is_err());
    lexicals.chain(names.filter_map(|name| shape::own(&window, name))).collect()
}

/// Follows `a.b[0].c` through data properties.
fn follow(roots: Vec<Member>, path: &str) -> Result<Slot, Fault> {
    let path = path.strip_prefix("window.").unwrap_or(path);
    let mut parts = path
        .split(['.', '[', ']'])
        .map(|part| part.trim_matches(['"', '\'']))
        .filter(|part| !part.is_empty());
    let missing = |part: &str| Fault::NoSuchPath(format!("no {part}"));
    let first = parts.next().unwrap_or_default();
    let root = roots.into_iter().find(|root| root.name == first).ok_or_else(|| missing(first))?;
    parts.try_fold(root.slot, |slot, part| match slot {
        Slot::Value(value) => {
            shape::find(&value, part).map(|member| member.slot).ok_or_else(|| missing(part))
        }
        Slot::Getter => Err(Fault::NoSuchPath(format!(
            "{part} is behind a getter, which inspection never runs"
        ))),
    })
}

struct Finding {
    head: Member,
    members: Vec<Member>,
    /// Objects with methods, then functions, then other objects, then the rest.
    rank: u8,
}

impl Finding {
    /// None unless its name or a member's has one of `words`, if there are any.
    fn new(head: Member, words: &[String]) -> Option<Self> {
        let object = head
            .value()
            .filter(|value| (value.is_object() || value.is_function()) && !js::is_array(value));
        let mut members = object.map(shape::members).unwrap_or_default();
        let wanted = |name: &str| words.iter().any(|word| name.to_ascii_lowercase().contains(word));
        if !words.is_empty() && !wanted(&head.name) {
            members.retain(|member| wanted(&member.name));
            members.first()?;
        }
        members.sort_by_key(|member| (member.is_private(), !member.is_function()));
        let rank = match head.value() {
            _ if head.is_private() => 0,
            _ if members.iter().any(Member::is_function) => 4,
            Some(value) if value.is_function() => 3,
            Some(value) if value.is_object() => 2,
            _ => 1,
        };
        if rank < 4 && words.is_empty() {
            members.clear();
        }
        Some(Self { head, members, rank })
    }

    fn text(&self) -> String {
        if self.members.is_empty() {
            return self.head.line();
        }
        let mut text = if self.head.is_function() { self.head.line() } else { self.head.title() };
        for member in self.members.iter().take(MEMBERS_SHOWN) {
            text += &format!("\n  .{}", member.line());
        }
        if self.members.len() > MEMBERS_SHOWN {
            text += &format!("\n  … {} more", self.members.len() - MEMBERS_SHOWN);
        }
        text
    }
}
