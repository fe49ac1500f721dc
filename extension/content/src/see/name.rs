//! Accessible names, after W3C's Accessible Name Computation 1.2 and HTML-AAM.

use std::cell::RefCell;

use js_sys::{Array, JsString, Map};
use saw_core::outline::{
    role::{self, Kind},
    words,
};
use wasm_bindgen::JsCast;
use web_sys::Element;

use super::{
    credential,
    dom::{self, El, Members},
    state,
    tree::{self, Child},
};

/// Content past this many bytes names nothing, and is not read.
const ENOUGH: usize = 1000;

thread_local! {
    static PSEUDO: [JsString; 2] = ["::before".into(), "::after".into()];
    /// During [`in_bulk`]: each control's labels, and each tree whose labels are among them.
    static LABELS: RefCell<Option<Map>> = const { RefCell::new(None) };
}

/// Runs work that names many elements while the DOM stands still. Chrome searches the whole tree
/// for each control's `labels`, which would make a long form quadratic.
pub fn in_bulk<T>(work: impl FnOnce() -> T) -> T {
    let outer = LABELS.replace(Some(Map::new()));
    let result = work();
    LABELS.set(outer);
    result
}

fn labels(el: &El) -> Vec<Element> {
    let Some(index) = LABELS.with_borrow(Clone::clone) else {
        return el.labels().into_iter().flat_map(dom::elements).collect();
    };
    let root = el.get_root_node();
    if !index.has(&root) {
        index.set(&root, &root);
        let all = root.unchecked_ref::<Element>().query_selector_all("label");
        for label in all.into_iter().flat_map(dom::elements) {
            if let Some(control) = label.unchecked_ref::<Members>().control() {
                let known = index.get(&control).dyn_into().unwrap_or_else(|_| Array::new());
                known.push(&label);
                index.set(&control, &known);
            }
        }
    }
    let own = index.get(el.element()).dyn_into::<Array>();
    own.iter().flat_map(Array::iter).map(JsCast::unchecked_into).collect()
}

/// The accessible name on one line, without a label's closing colon. It never holds a password.
pub fn name(element: &Element) -> String {
    let el = El::of(element);
    of(&el, super::role::of(&el))
}

pub fn of(el: &El, role: &str) -> String {
    given(el)
        .or_else(|| role::is_named_by_content(role).then(|| content(el)).and_then(filled))
        .or_else(|| hint(el))
        .unwrap_or_default()
}

fn filled(text: String) -> Option<String> {
    Some(words::name(&text)).filter(|name| !name.is_empty())
}

/// The name that the author gave, by ARIA or by HTML's own means.
pub fn given(el: &El) -> Option<String> {
    labelled_by(el).or_else(|| el.attribute("aria-label").and_then(filled)).or_else(|| native(el))
}

/// The name of last resort.
pub fn hint(el: &El) -> Option<String> {
    let mut hints = ["title", "placeholder", "aria-placeholder"].into_iter();
    hints.find_map(|name| el.attribute(name).and_then(filled))
}

fn labelled_by(el: &El) -> Option<String> {
    let labels = el.has("aria-labelledby").then(|| el.labelled_by())??;
    joined(el, labels.iter().map(JsCast::unchecked_into), true)
}

fn joined(subject: &El, labels: impl Iterator<Item = Element>, by_id: bool) -> Option<String> {
    let mut reader = Reader { text: String::new(), subject, hidden_too: false, in_label: true };
    for label in labels.map(El::new) {
        // A hidden label is meant to be read all the same.
        reader.hidden_too = by_id && !tree::is_visible(&label);
        match label.attribute("aria-label").and_then(filled) {
            Some(own) => reader.push(&own),
            None if label.element() == subject.element() => reader.inside(&label, 0),
            None => reader.element(&label, 0),
        }
        reader.push(" ");
    }
    filled(reader.text)
}

fn native(el: &El) -> Option<String> {
    let attribute = |name| el.attribute(name).and_then(filled);
    let child = |selector| joined(el, el.find(selector).into_iter(), false);
    let labelled = || joined(el, labels(el).into_iter(), false);
    match el.tag.as_str() {
        "input" => labelled().or_else(|| match el.kind().as_str() {
            "button" => attribute("value"),
            "submit" => attribute("value").or(Some("Submit".into())),
            "reset" => attribute("value").or(Some("Reset".into())),
            "image" => attribute("alt").or_else(|| attribute("value")),
            "file" => hint(el).or(Some("Choose File".into())),
            _ => None,
        }),
        "button" | "meter" | "output" | "progress" | "select" | "textarea" => labelled(),
        "img" | "area" => attribute("alt"),
        "option" | "optgroup" => attribute("label"),
        "fieldset" => child(":scope>legend"),
        "table" => child(":scope>caption"),
        "figure" => child(":scope>figcaption"),
        "svg" => el.find(":scope>title")?.text_content().and_then(filled),
        _ => None,
    }
}

/// A field's name without the values of fields in its labels, whose own names could go round.
fn bare_name(el: &El) -> String {
    let by_id = el.labelled_by();
    let by_id = by_id.iter().flat_map(Array::iter).map(JsCast::unchecked_into);
    let all: Vec<Element> = by_id.chain(labels(el)).collect();
    let mut texts = all.iter().filter_map(|label| label.text_content().and_then(filled));
    texts.next().or_else(|| hint(el)).unwrap_or_default()
}

/// What an element's content reads as.
pub fn content(el: &El) -> String {
    let mut reader =
        Reader { text: String::new(), subject: el, hidden_too: false, in_label: false };
    reader.with_generated(el, 0);
    reader.text
}

/// A stroke of an icon. SVG has no generated content, so it is not worth a look at its styles.
fn is_mute_shape(el: &El) -> bool {
    matches!(&*el.tag, "path" | "use" | "circle" | "rect" | "line" | "polygon" | "polyline")
        && !["role", "aria-label", "aria-labelledby"].into_iter().any(|name| el.has(name))
        && !el.has_child_nodes()
}

struct Reader<'e> {
    text: String,
    /// The element being named, which is no part of its own label.
    subject: &'e El,
    hidden_too: bool,
    /// A label's own references are not followed, so they cannot go round.
    in_label: bool,
}

impl Reader<'_> {
    fn push(&mut self, text: &str) {
        words::push(&mut self.text, text);
    }

    /// [`Self::inside`], between the text of `::before` and `::after`.
    fn with_generated(&mut self, el: &El, depth: usize) {
        let generated = |pseudo| {
            let content = PSEUDO.with(|names| dom::pseudo_style(el, &names[pseudo])).content();
            // In `"★" / "Favourite"`, the last string is the one to read.
            let last = content.strip_suffix('"').and_then(|rest| rest.rsplit('"').next());
            last.unwrap_or_default().to_owned()
        };
        self.push(&generated(0_usize));
        self.inside(el, depth);
        self.push(&generated(1));
    }

    fn inside(&mut self, el: &El, depth: usize) {
        tree::children(el, &el.tag, true, &mut |child| {
            match child {
                Child::Text(text) => self.push(&text),
                Child::Element(child) if depth < tree::DEEPEST => {
                    self.element(&El::new(child), depth + 1);
                }
                Child::Element(_) => {}
            }
            self.text.len() < ENOUGH
        });
    }

    fn element(&mut self, el: &El, depth: usize) {
        if (!self.hidden_too && el.says("aria-hidden", "true")) || is_mute_shape(el) {
            return;
        }
        let style = dom::style(el);
        let display = style.display();
        let is_hidden = || display == "none" || style.visibility() != "visible";
        if (!self.hidden_too && is_hidden())
            || (self.in_label && el.element() == self.subject.element())
        {
            return;
        }
        let role = super::role::of(el);
        let is_popup =
            matches!(role, "menu" | "tree" | "iframe") || (role == "group" && el.has("role"));
        if is_popup && depth > 0 {
            return;
        }
        let own = if role::kind(role) == Kind::Field || el.tag == "select" {
            let is_secret = credential::is_named(el, &bare_name(el));
            Some((!is_secret).then(|| state::raw_value(el, role)).flatten().unwrap_or_default())
        } else {
            let by_id = (!self.in_label).then(|| labelled_by(el)).flatten();
            let is_image = matches!(el.tag.as_str(), "img" | "svg");
            by_id
                .or_else(|| el.attribute("aria-label").and_then(filled))
                .or_else(|| is_image.then(|| native(el).or_else(|| hint(el))).flatten())
        };
        let apart = own.is_some() || el.tag == "br" || !matches!(&*display, "inline" | "contents");
        let gap = if apart { " " } else { "" };
        self.push(gap);
        let before = self.text.len();
        match own {
            Some(own) => self.push(&own),
            // Generated content is slow to read, and deeper down it matters only for an icon.
            None if !el.has_child_nodes() => self.with_generated(el, depth),
            None => self.inside(el, depth),
        }
        if self.text.len() == before && role != role::GENERIC {
            self.push(&el.attribute("title").unwrap_or_default());
        }
        self.push(gap);
    }
}
