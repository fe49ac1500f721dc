//! Reads elements through the browser's own prototypes, since a custom element can override a
//! property and a form's fields hide those of the form.

use js_sys::{Array, Function, Reflect};
use saw_core::{outline::words::tidy, wire::inspect::is_data};
use wasm_bindgen::prelude::*;

use crate::js;

/// In bytes. A longer text is content, not a control's name.
const LONGEST_LABEL: usize = 32;

thread_local! {
    static NODE: JsValue = prototype("Node");
    static ELEMENT: JsValue = prototype("Element");
}

pub fn prototype(class: &'static str) -> JsValue {
    js::data(&js::global(class), "prototype")
}

pub fn is_node(value: &JsValue) -> bool {
    NODE.with(|node| js::inherits(value, node))
}

pub fn is_element(value: &JsValue) -> bool {
    ELEMENT.with(|element| js::inherits(value, element))
}

pub fn property(element: &JsValue, name: &'static str) -> JsValue {
    ELEMENT.with(|prototype| js::inherited(prototype, name, element))
}

fn call(
    prototype: &JsValue,
    method: &'static str,
    this: &JsValue,
    argument: &'static str,
) -> JsValue {
    let method: Function = js::inherited(prototype, method, this).unchecked_into();
    js::with_key(argument, |argument| Reflect::apply(&method, this, &Array::of1(argument)))
        .unwrap_or_default()
}

pub fn tag(element: &JsValue) -> String {
    property(element, "localName").as_string().unwrap_or_default()
}

pub fn attribute(element: &JsValue, name: &'static str) -> Option<String> {
    let value = ELEMENT.with(|prototype| call(prototype, "getAttribute", element, name));
    value.as_string().filter(|value| !value.is_empty())
}

pub fn matches(element: &JsValue, selector: &'static str) -> bool {
    ELEMENT.with(|prototype| call(prototype, "matches", element, selector)).is_truthy()
}

pub fn contains(element: &JsValue, other: &JsValue) -> bool {
    let method: Function = property(element, "contains").unchecked_into();
    method.call1(element, other).is_ok_and(|found| found.is_truthy())
}

/// `root` is an element, the document or a shadow root.
pub fn select(root: &JsValue, selector: &'static str) -> Array {
    let class = match property(root, "nodeType").as_f64().map(|kind| kind as u8) {
        Some(9) => "Document",
        Some(11) => "DocumentFragment",
        _ => "Element",
    };
    let found = call(&prototype(class), "querySelectorAll", root, selector);
    if found.is_object() { Array::from(&found) } else { Array::new() }
}

pub fn text(element: &JsValue, most: u32) -> String {
    let text = property(element, "textContent").dyn_into::<js_sys::JsString>();
    text.map(|text| tidy(&String::from(text.trim().slice(0, most)))).unwrap_or_default()
}

/// A class such as `is-active` passes from one element to another.
fn is_state(class: &str) -> bool {
    const STATES: [&str; 7] =
        ["active", "selected", "current", "open", "focused", "checked", "expanded"];
    class.split(['-', '_']).any(|word| STATES.contains(&word))
}

/// The ways to name an element that are likely to outlast a reload, the best first. None is a
/// position, which another element could come to have.
pub fn labels(element: &JsValue) -> Vec<String> {
    // Frameworks number their ids, and hash their classes.
    let is_lasting = |name: &String| {
        !is_data(name)
            && !name.contains(|c: char| c.is_ascii_digit() || c == ':')
            && !name.starts_with("_r_")
    };
    let tag = tag(element);
    let named = |name| attribute(element, name).filter(|value| !is_data(value));
    let text = attribute(element, "aria-label").or_else(|| {
        matches!(tag.as_str(), "button" | "summary")
            .then(|| text(element, 4 * LONGEST_LABEL as u32))
    });
    let is_name = |text: &String| {
        (1..=LONGEST_LABEL).contains(&text.len())
            && !text.contains(|c: char| c.is_ascii_digit() || c == '@')
    };
    let class =
        attribute(element, "class").and_then(|all| Some(all.split_whitespace().next()?.into()));
    let labels = [
        attribute(element, "id").filter(is_lasting).map(|id| format!("#{id}")),
        tag.contains('-').then(|| tag.clone()),
        named("data-testid").map(|id| format!("[data-testid={id}]")),
        named("name").map(|name| format!("{tag}[name={name}]")),
        text.filter(is_name).map(|text| format!("{tag}:{text}")),
        class
            .filter(|class| is_lasting(class) && !is_state(class))
            .map(|class| format!("{tag}.{class}")),
    ];
    labels.into_iter().flatten().collect()
}
