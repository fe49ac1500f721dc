//! Which fields hold a credential. Their values never leave the page.

use std::cell::Cell;

use js_sys::{Array, WeakSet};
use saw_core::redact::is_credential_name;
use wasm_bindgen::prelude::*;
use web_sys::{Element, MutationObserver, MutationObserverInit, MutationRecord};

use super::dom::{self, El};

thread_local! {
    /// Fields that have been password fields: "show password" makes one a text field.
    static PASSWORDS: WeakSet = WeakSet::new();
    static WATCHING: Cell<bool> = const { Cell::new(false) };
}

/// From now on, notices each field that stops being a password field.
pub fn watch() {
    if WATCHING.replace(true) {
        return;
    }
    let note = Closure::<dyn Fn(Array)>::new(|records: Array| {
        for record in records.iter().map(MutationRecord::unchecked_from_js) {
            if record.old_value().is_some_and(|kind| kind.eq_ignore_ascii_case("password")) {
                record.target().map(|field| PASSWORDS.with(|known| known.add(&field)));
            }
        }
    });
    let options = MutationObserverInit::new();
    options.set_subtree(true);
    options.set_attribute_old_value(true);
    options.set_attribute_filter(&Array::of1(&"type".into()));
    MutationObserver::new(note.into_js_value().unchecked_ref())
        .and_then(|observer| observer.observe_with_options(&dom::document(), &options))
        .expect_throw("the options are valid");
}

/// Whether an element is a field for a password, a one-time code, a card or a key: by its type,
/// now or earlier, its `autocomplete`, or what it is called.
pub fn is_credential(element: &Element) -> bool {
    let el = El::of(element);
    is_named(&el, &super::name(element))
}

pub fn is_named(el: &El, name: &str) -> bool {
    is_marked(el) || (takes_text(el) && is_label(name))
}

/// A long label is a sentence, which may mention a password without asking for one.
fn is_label(name: &str) -> bool {
    name.split(' ').count() <= 8 && is_credential_name(name)
}

fn takes_text(el: &El) -> bool {
    match el.tag.as_str() {
        "input" => {
            matches!(&*el.kind(), "text" | "password" | "number" | "tel" | "search" | "hidden")
        }
        tag => tag == "textarea" || el.has("contenteditable"),
    }
}

/// [`is_credential`], without regard to the accessible name.
fn is_marked(el: &El) -> bool {
    if !takes_text(el) {
        return false;
    }
    if el.says("type", "password") || dom::style(el).text_security().starts_with(['d', 'c', 's']) {
        PASSWORDS.with(|known| known.add(el));
    }
    let says = |name| el.attribute(name).is_some_and(|text| is_label(&text));
    PASSWORDS.with(|known| known.has(el))
        || el.attribute("autocomplete").is_some_and(|tokens| tokens.contains("cc-csc"))
        || ["autocomplete", "name", "id", "aria-label", "placeholder"].into_iter().any(says)
}
