//! Angular components. A production build keeps its views out of reach, except in the closures of
//! its listeners; from one view, all the others can be walked.

use wasm_bindgen::JsValue;

use super::{Candidate, function_names, methods_first, rank};
use crate::{
    js::{self, Seen},
    scope::{
        Survey, dom,
        shape::{self, Member},
    },
};

/// Places in an `LView`, which is an array.
const HOST: u32 = 0;
const TVIEW: u32 = 1;
const CONTEXT: u32 = 8;
/// `TViewType.Component`.
const COMPONENT_VIEW: f64 = 1.0;

fn slot(view: &JsValue, place: u32) -> JsValue {
    js::data_at(view, &place.into())
}

fn is_view(value: &JsValue) -> bool {
    js::is_array(value) && js::is_array(&js::data(&slot(value, TVIEW), "blueprint"))
}

/// An `LContainer`, which holds the views of an `@if`, a `@for` or a router's outlet.
fn is_container(value: &JsValue) -> bool {
    js::is_array(value) && slot(value, TVIEW) == true
}

pub fn probe(survey: &Survey) -> Vec<Candidate> {
    if survey.expandos("__ngContext__").next().is_none() {
        return Vec::new();
    }
    let mut views: Vec<_> =
        survey.sightings().iter().filter(|value| is_view(value)).cloned().collect();
    let (mut all, seen) = (Vec::new(), Seen::default());
    while let Some(view) = views.pop() {
        if !seen.insert(&view) {
            continue;
        }
        // Its slots have its parent as well as its children.
        views.extend(
            js::elements(&view, u32::MAX).filter(|slot| is_view(slot) || is_container(slot)),
        );
        let (host, component) = (slot(&view, HOST), slot(&view, CONTEXT));
        if js::data(&slot(&view, TVIEW), "type") == COMPONENT_VIEW && dom::is_element(&host) {
            let members = shape::members(&component).into_iter();
            let members = members.filter(|m| !m.is_private() && !m.name.starts_with("ng"));
            let members = methods_first(members.map(signal).collect());
            let keys = dom::labels(&host).into_iter().chain(function_names(&members)).collect();
            let rank = if members.is_empty() { rank::HIDDEN } else { rank::COMPONENT };
            all.push(Candidate {
                keys,
                value: component,
                listed: Some(members),
                about: String::new(),
                rank,
            });
        }
    }
    all
}

/// A signal is a function with its node under a symbol.
fn signal(member: Member) -> Member {
    let Some(function) = member.value().filter(|value| value.is_function()) else { return member };
    let Some(key) = js::own_keys(function).into_iter().find(JsValue::is_symbol) else {
        return member;
    };
    let state = shape::shape(&js::data(&js::data_at(function, &key), "value"));
    let setter = if js::data(function, "set").is_function() { ", with .set(value)" } else { "" };
    member.taking("").about(format!("signal of {state}{setter}"))
}
