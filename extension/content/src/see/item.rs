//! How one element is written.

use saw_core::outline::{
    role::{self, GENERIC},
    words::{self, LONGEST_NAME},
};
use web_sys::Element;

use super::{dom, dom::El, name, refs, state};

/// Of a field's value, in bytes. Targeting the field gives all of it.
pub const LONGEST_VALUE: usize = 300;
/// Of a `<select>`. Targeting it lists them all.
const MOST_OPTIONS: usize = 12;
const LONGEST_DESCRIPTION: usize = 80;

/// An element in a few words, such as `button "Save"`. The words are the page's.
pub fn describe(element: &Element) -> String {
    let el = El::of(element);
    let role = super::role::of(&el);
    let mut name = name::of(&el, role);
    if name.is_empty() && role::kind(role) != role::Kind::Field {
        name = words::tidy(&name::content(&el));
    }
    let mut line = if role == GENERIC { el.tag.clone() } else { role.into() };
    if !name.is_empty() {
        line.push(' ');
        words::push_quoted(&mut line, &name, LONGEST_DESCRIPTION);
    } else if let Some(id) = el.attribute("id") {
        line.extend([" #", &words::tidy(saw_core::text::prefix(&id, LONGEST_DESCRIPTION))]);
    }
    line
}

/// The line that opens a region.
pub fn region(element: &Element) -> String {
    let el = El::of(element);
    let role = super::role::of(&el);
    Item::new(&el, role, &name::given(&el).unwrap_or_default()).states(&el, role).end()
}

/// An element as an outline has it: `[c12 checkbox "Active" checked]`.
pub struct Item(String);

impl Item {
    pub fn new(element: &Element, role: &str, name: &str) -> Self {
        let mut text = String::with_capacity(name.len() + 32);
        text.extend(["[", &refs::reference(element), " ", role]);
        Self(text).quote(" ", name, LONGEST_NAME)
    }

    /// Adds `label` and `text` in quotes, unless `text` is empty.
    pub fn quote(mut self, label: &str, text: &str, max: usize) -> Self {
        if !text.is_empty() {
            self.0.push_str(label);
            words::push_quoted(&mut self.0, text, max);
        }
        self
    }

    pub fn word(mut self, word: &str) -> Self {
        self.0.extend([" ", word]);
        self
    }

    pub fn value(self, value: &str) -> Self {
        let item = self.quote(" =", value, LONGEST_VALUE);
        // An edit past the cut shows as a change too.
        match value.len() > LONGEST_VALUE {
            true => item.word(&format!("of {} characters", value.chars().count())),
            false => item,
        }
    }

    pub fn states(self, el: &El, role: &str) -> Self {
        state::states(el, role).into_iter().fold(self, Self::word)
    }

    pub fn options(mut self, select: &El) -> Self {
        let Ok(options) = select.query_selector_all("option:not([hidden])") else { return self };
        let more = (options.length() as usize).saturating_sub(MOST_OPTIONS);
        for (index, option) in dom::elements(options).take(MOST_OPTIONS).enumerate() {
            self.0.push_str(if index == 0 { " options " } else { "," });
            words::push_quoted(&mut self.0, &state::option_label(&option), LONGEST_DESCRIPTION);
        }
        if more > 0 { self.word(&format!("+{more}")) } else { self }
    }

    pub fn end(self) -> String {
        self.0 + "]"
    }
}
