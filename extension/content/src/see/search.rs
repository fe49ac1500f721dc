//! The text that the page shows, and the elements that show a given text.

use saw_core::outline::words;
use web_sys::Element;

use super::{
    credential,
    dom::{self, El},
    tree::{self, Child},
};

/// An element's visible text on one line, through shadow roots and same-origin frames.
pub fn text(element: &Element) -> String {
    let mut search = Search::default();
    search.element(&El::of(element), 0);
    search.text.trim_end().into()
}

/// The innermost visible elements whose text is `wanted`, or failing that contains it, in any case.
pub fn showing(top: &Element, wanted: &str) -> Vec<Element> {
    let mut search = Search { wanted: words::tidy(wanted).to_lowercase(), ..Search::default() };
    search.element(&El::of(top), 0);
    if search.whole.is_empty() { search.partial } else { search.whole }
}

#[derive(Default)]
struct Search {
    text: String,
    /// Lower case, and empty where only the text is wanted.
    wanted: String,
    whole: Vec<Element>,
    partial: Vec<Element>,
}

impl Search {
    fn push(&mut self, text: &str) {
        if self.wanted.is_empty() {
            words::push(&mut self.text, text);
        } else {
            words::push(&mut self.text, &text.to_lowercase());
        }
    }

    fn element(&mut self, el: &El, depth: usize) {
        let style = dom::style(el);
        let display = style.display();
        let is_secret = el.has("contenteditable") && credential::is_credential(el);
        if depth > tree::DEEPEST || is_secret || !(el.has_box() || display == "contents") {
            return;
        }
        let gap = if display == "inline" && el.tag != "br" { "" } else { " " };
        self.push(gap);
        let (start, found) = (self.text.len(), self.whole.len() + self.partial.len());
        let is_shown = style.visibility() == "visible";
        if is_shown && el.tag == "input" && matches!(&*el.kind(), "button" | "submit" | "reset") {
            self.push(&el.attribute("value").unwrap_or_default());
        }
        tree::children(el, &el.tag, true, &mut |child| {
            match child {
                Child::Text(text) if is_shown => self.push(&text),
                Child::Text(_) => {}
                Child::Element(child) => self.element(&El::new(child), depth + 1),
            }
            true
        });
        let own = self.text[start..].trim();
        let is_innermost = found == self.whole.len() + self.partial.len();
        if !self.wanted.is_empty() && is_innermost && own.contains(&self.wanted) {
            let list = if own == self.wanted { &mut self.whole } else { &mut self.partial };
            // A slot has no box to act on.
            list.extend(if el.tag == "slot" {
                tree::parent(el)
            } else {
                Some(el.element().clone())
            });
        }
        self.push(gap);
    }
}
