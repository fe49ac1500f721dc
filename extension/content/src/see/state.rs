//! An element's value and states.

use saw_core::{
    outline::role::{self, Kind},
    redact::MASK,
};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlInputElement, HtmlOptionElement, HtmlSelectElement};

use super::{credential, dom::El};

/// What a field holds, as the user sees it; none for what is no field. A filled credential field
/// gives [`MASK`].
pub fn value(element: &Element) -> Option<String> {
    let el = El::of(element);
    let role = super::role::of(&el);
    safe_value(&el, role, &super::name::of(&el, role))
}

pub fn safe_value(el: &El, role: &str, name: &str) -> Option<String> {
    if !credential::is_named(el, name) {
        return raw_value(el, role);
    }
    let is_filled = match el.tag.as_str() {
        "input" | "textarea" => el.value().length() > 0,
        _ => el.has_child_nodes(),
    };
    Some(if is_filled { MASK.into() } else { String::new() })
}

/// Only for a field that is known not to be a credential's.
pub fn raw_value(el: &El, role: &str) -> Option<String> {
    let is_field = role::kind(role) == Kind::Field;
    match el.tag.as_str() {
        "select" => {
            let chosen = el.unchecked_ref::<HtmlSelectElement>().selected_options();
            let chosen = (0..chosen.length()).filter_map(|index| chosen.item(index));
            Some(chosen.map(|option| option_label(&option)).collect::<Vec<_>>().join(", "))
        }
        "input" if el.kind() == "file" => {
            let files = el.unchecked_ref::<HtmlInputElement>().files()?;
            let names = (0..files.length()).filter_map(|index| Some(files.get(index)?.name()));
            Some(names.collect::<Vec<_>>().join(", "))
        }
        _ if !is_field => None,
        // It holds an old selection at most. The editor draws its text beside it.
        "textarea" if super::is_stand_in(el) => Some(String::new()),
        "input" | "textarea" => el.value().as_string(),
        "progress" | "meter" => el.attribute("value"),
        _ => {
            el.attribute("aria-valuetext").or_else(|| el.attribute("aria-valuenow")).or_else(|| {
                let text = saw_chrome::member(el, "innerText").as_string()?;
                Some(text.trim().into())
            })
        }
    }
}

pub fn option_label(option: &Element) -> String {
    saw_core::outline::words::tidy(&option.unchecked_ref::<HtmlOptionElement>().label())
}

/// Natively, by a fieldset, or by `aria-disabled` on it or around it.
pub fn is_disabled(element: &Element) -> bool {
    element.matches(":disabled,[aria-disabled=true],[aria-disabled=true] *") == Ok(true)
}

/// Whether a checkbox, radio button or switch is on; none for anything else. Mixed counts as off.
pub fn checked(element: &Element) -> Option<bool> {
    let el = El::of(element);
    if el.tag == "input" && matches!(&*el.kind(), "checkbox" | "radio") {
        return Some(el.unchecked_ref::<HtmlInputElement>().checked());
    }
    el.attribute("aria-checked").map(|state| state == "true")
}

/// The states worth a word. Those that hold for most elements go unsaid.
pub fn states(el: &El, role: &str) -> Vec<&'static str> {
    let mut states = Vec::new();
    let mut note = |holds: bool, word| states.extend(holds.then_some(word));
    let aria = |name| el.says(name, "true");
    let is_input = el.tag == "input";
    if is_input {
        let kind = el.kind();
        let special =
            ["password", "file", "date", "time", "datetime-local", "month", "week", "color"];
        special.into_iter().for_each(|word| note(kind == word, word));
    }
    let input = (is_input && role::kind(role) == Kind::Control)
        .then(|| el.unchecked_ref::<HtmlInputElement>());
    let is_mixed = input.is_some_and(|i| i.indeterminate()) || el.says("aria-checked", "mixed");
    note(is_mixed, "mixed");
    note(!is_mixed && input.map_or_else(|| aria("aria-checked"), |i| i.checked()), "checked");
    note(aria("aria-pressed"), "pressed");
    note(aria("aria-selected") || (el.tag == "option" && el.is(":checked")), "selected");
    note(el.has("aria-current") && !el.says("aria-current", "false"), "current");
    let expanded = match el.tag.as_str() {
        "summary" => Some(el.is("[open]>*")),
        _ => el.attribute("aria-expanded").map(|state| state == "true"),
    };
    note(expanded == Some(true), "expanded");
    note(expanded == Some(false), "collapsed");
    note(el.says("aria-sort", "ascending"), "ascending");
    note(el.says("aria-sort", "descending"), "descending");
    let is_native = is_input || matches!(&*el.tag, "button" | "select" | "textarea");
    note(aria("aria-disabled") || (is_native && el.is(":disabled")), "disabled");
    note(el.has("readonly") || aria("aria-readonly"), "readonly");
    note(el.has("required") || aria("aria-required"), "required");
    note(aria("aria-invalid") || (is_native && el.is(":user-invalid")), "invalid");
    note(el.tag == "select" && el.has("multiple"), "multiple");
    note(aria("aria-busy"), "busy");
    states
}
