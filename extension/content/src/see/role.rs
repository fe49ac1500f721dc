//! An element's role.

use saw_core::outline::role::{self, GENERIC, Kind};
use web_sys::Element;

use super::dom::El;

/// The ARIA role, or `generic`. Frames, canvases and media go by `iframe`, `canvas`, `video` and
/// `audio`.
pub fn role(element: &Element) -> &'static str {
    of(&El::of(element))
}

pub fn of(el: &El) -> &'static str {
    let words = el.attribute("role").unwrap_or_default().to_ascii_lowercase();
    match words.split_ascii_whitespace().find_map(role::known) {
        // What takes the focus cannot give up its role.
        Some("none") => Some(implicit(el))
            .filter(|own| matches!(role::kind(own), Kind::Control | Kind::Field | Kind::Other))
            .filter(|own| *own == "iframe" || role::kind(own) != Kind::Other)
            .unwrap_or(GENERIC),
        Some(_) if super::tree::is_frame(&el.tag) => "iframe",
        Some(explicit) => explicit,
        None => implicit(el),
    }
}

fn implicit(el: &El) -> &'static str {
    const SECTIONS: &str = "article,aside,main,nav,section";
    match el.tag.as_str() {
        "a" | "area" if el.has("href") || el.has("xlink:href") => "link",
        "input" => role::of_input(&el.kind(), el.has("list")),
        "select" if el.has("multiple") || el.attribute("size").is_some_and(|n| n != "1") => {
            "listbox"
        }
        "select" => "combobox",
        "header" if !el.is_inside(SECTIONS) => "banner",
        "footer" if !el.is_inside(SECTIONS) => "contentinfo",
        "th" if el.says("scope", "row") => "rowheader",
        "th" if el.says("scope", "col") || el.is(":not(tr:has(>td)>*)") => "columnheader",
        "th" => "rowheader",
        _ if el.has("contenteditable") && el.is_editable() == Some(true) => "textbox",
        tag => role::of_tag(tag),
    }
}
