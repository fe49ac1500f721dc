//! Custom elements, with the methods and properties that their classes add.

use js_sys::JsString;
use wasm_bindgen::JsCast;

use super::{Candidate, Repeats, rank};
use crate::{
    js,
    scope::{Survey, dom, shape},
};

/// The browser or a base class such as Lit's calls these itself.
const PLUMBING: &[&str] = &[
    "render",
    "update",
    "updated",
    "firstUpdated",
    "willUpdate",
    "shouldUpdate",
    "performUpdate",
    "scheduleUpdate",
    "requestUpdate",
    "createRenderRoot",
    "addController",
    "removeController",
    "enableUpdating",
    "getUpdateComplete",
];

pub fn probe(survey: &Survey) -> Vec<Candidate> {
    let (mut all, mut repeats) = (Vec::new(), Repeats::default());
    let registry = js::global("customElements");
    let is_custom = |element: &&wasm_bindgen::JsValue| {
        dom::property(element, "localName")
            .dyn_ref::<JsString>()
            .is_some_and(|tag| js::with_key("-", |dash| js::includes(tag, dash)))
    };
    for element in survey.tree().elements.iter().filter(is_custom).cloned() {
        let class = js::call(&registry, "get", &[&dom::tag(&element).into()]).unwrap_or_default();
        if !class.is_function() {
            continue;
        }
        let keys = dom::labels(&element);
        if repeats.is_third(&class, &keys) {
            continue;
        }
        let mut members = super::methods_first(shape::members(&element));
        members.retain(|member| {
            let name = member.name.as_str();
            !member.is_private() && !name.ends_with("Callback") && !PLUMBING.contains(&name)
        });
        let has_methods = members.iter().any(shape::Member::is_function);
        all.push(Candidate {
            keys,
            about: format!("<{}>", dom::tag(&element)),
            value: element,
            rank: if has_methods { rank::COMPONENT } else { rank::DATA },
            listed: Some(members),
        });
    }
    all
}
