//! What each element adds to the page as Markdown.

use saw_core::outline::{
    role::{self, Kind},
    words,
};
use web_sys::Element;

use super::{
    dom::El,
    name, outline, state,
    walk::{Context, Visit, Walk},
};

/// A longer address is mostly tracking, or data.
const LONGEST_ADDRESS: usize = 200;

pub fn element(walk: &mut Walk, Visit { el, role, .. }: &Visit, context: Context) {
    let compact = Context { is_compact: true, ..context };
    match (*role, el.tag.as_str()) {
        _ if context.is_preformatted => walk.children(el, context),
        (_, "pre") => {
            line(walk, "```", el);
            walk.children(el, Context { is_preformatted: true, is_compact: false, ..context });
            line(walk, "```", el);
        }
        ("heading", _) => led(walk, &outline::heading_mark(el), el, compact),
        ("list", _) => walk.children(el, Context { lists: context.lists + 1, ..context }),
        ("listitem", _) => {
            // Markdown numbers the items itself.
            let mark = if el.is("ol>*") { "1. " } else { "- " };
            led(walk, &("   ".repeat(context.lists.clamp(1, 8) - 1) + mark), el, compact);
        }
        ("blockquote", _) => led(walk, "> ", el, compact),
        ("separator", _) => line(walk, "---", el),
        ("row", _) => {
            led(walk, "", el, compact);
            if el.is("table>:first-of-type:is(thead,tbody:not(thead~*))>:first-child,table>tr:first-child") {
                line(walk, &("|-".repeat(el.child_element_count() as usize) + "|"), el);
            }
        }
        _ if role::is_cell(role) => {
            walk.out.piece("| ", el);
            walk.children(el, context);
        }
        ("link", _) => link(walk, el, context),
        ("img", _) => {
            let name = name::of(el, role);
            if !name.is_empty() {
                walk.out.text(&format!("![{name}]"), el);
            }
        }
        _ if role::kind(role) == Kind::Field || matches!(&*el.tag, "select" | "input") => {
            let name = name::of(el, role);
            let shown = match state::checked(el) {
                Some(is_on) => if is_on { "[x]" } else { "[ ]" }.into(),
                None => state::safe_value(el, role, &name).unwrap_or(name),
            };
            for (index, text) in shown.lines().enumerate() {
                if index > 0 {
                    walk.out.end_line();
                }
                walk.out.text(text, el);
            }
        }
        (_, "code" | "kbd") => marked(walk, "`", el, context),
        (_, "strong" | "b") => marked(walk, "**", el, context),
        (_, "del" | "s") => marked(walk, "~~", el, context),
        _ => walk.children(el, context),
    }
}

fn line(walk: &mut Walk, text: &str, el: &El) {
    walk.out.end_line();
    walk.out.piece(text, el);
    walk.out.end_line();
}

fn led(walk: &mut Walk, lead: &str, el: &El, context: Context) {
    walk.out.end_line();
    walk.out.lead(lead);
    walk.children(el, context);
    walk.out.drop_lead();
    walk.out.end_line();
}

fn marked(walk: &mut Walk, mark: &str, el: &El, context: Context) {
    walk.out.piece(mark, el);
    walk.children(el, context);
    walk.out.piece(mark, el);
}

fn link(walk: &mut Walk, el: &El, context: Context) {
    let address = el.attribute("href").map(|address| words::tidy(&address)).filter(|address| {
        !address.starts_with('#')
            && !address.starts_with("javascript:")
            && address.len() <= LONGEST_ADDRESS
    });
    let Some(address) = address else { return walk.children(el, context) };
    walk.out.lead("[");
    let written = walk.out.written();
    walk.children(el, Context { is_compact: true, ..context });
    if walk.out.written() == written {
        walk.out.piece(&name::of(el, "link"), el);
    }
    walk.out.close_piece(&format!("]({})", address.replace(' ', "%20").replace(')', "%29")));
}

/// Text whose lines and indentation matter.
pub fn code(walk: &mut Walk, text: &str, source: &Element) {
    for (index, line) in text.split('\n').enumerate() {
        if index > 0 {
            walk.out.end_line();
        }
        walk.out.code(line, source);
    }
}
