//! The functions that handle events, from the debugger's list and from where frameworks keep them.

use js_sys::Map;
use saw_core::{code::path::is_key, wire::inspect::ACTIONS};
use wasm_bindgen::prelude::*;

use super::{Survey, dom, shape};
use crate::js;

const CONTROLS: &str = "button, input, select, textarea, form, summary, [role=button], [role=tab]";
/// Of one element.
const MOST_HANDLERS: usize = 4;

/// An element or the document, with its handlers.
pub struct Site {
    pub target: JsValue,
    pub labels: Vec<String>,
    pub handlers: Vec<JsValue>,
    pub is_control: bool,
    pub is_svelte: bool,
}

#[derive(Default)]
struct Sites {
    all: Vec<Site>,
    places: Map,
}

impl Sites {
    fn add(&mut self, target: &JsValue, event: &str, function: JsValue) -> Option<&mut Site> {
        let event = event.to_ascii_lowercase();
        if !function.is_function() || !ACTIONS.contains(&event.as_str()) {
            return None;
        }
        let place = self.places.get(target).as_f64().map_or(self.all.len(), |place| place as usize);
        if place == self.all.len() {
            self.places.set(target, &(place as u32).into());
            let (labels, is_control) = match dom::is_element(target) {
                true => (dom::labels(target), dom::matches(target, CONTROLS)),
                false => (vec!["document".into()], false),
            };
            let labels = labels.into_iter().filter(|label| is_key(label)).collect();
            let target = target.clone();
            self.all.push(Site {
                target,
                labels,
                handlers: Vec::new(),
                is_control,
                is_svelte: false,
            });
        }
        let site = &mut self.all[place];
        if site.handlers.len() < MOST_HANDLERS && !site.handlers.contains(&function) {
            site.handlers.push(function);
        }
        Some(site)
    }
}

/// Empty without the debugger, as no closure could be opened.
pub fn sites(survey: &Survey) -> Vec<Site> {
    let listeners = js::data(&survey.access, "listeners");
    if listeners.is_undefined() {
        return Vec::new();
    }
    let mut sites = Sites::default();
    // Where a framework keeps the handlers, the listeners are its own dispatchers.
    let delegating = js::Seen::default();
    for expando in &survey.tree().expandos {
        let (element, name) = (&expando.element, expando.name.as_str());
        let members = || {
            let all = shape::values(&expando.value, 40).filter(|(_, value)| value.is_function());
            all.filter_map(|(key, value)| Some((key.as_string()?, value)))
        };
        if name.starts_with("__reactProps$") {
            for (name, function) in members() {
                sites.add(element, name.strip_prefix("on").unwrap_or_default(), function);
            }
            delegating.insert(element);
        } else if name.starts_with("__reactContainer$") {
            delegating.insert(element);
        } else if name == "_vei" {
            for (name, invoker) in members() {
                sites.add(
                    element,
                    name.strip_prefix("on").unwrap_or_default(),
                    js::data(&invoker, "value"),
                );
                delegating.insert(&invoker);
            }
        } else if name == "events" {
            for (name, function) in members() {
                if let Some(site) = sites.add(element, &name, function) {
                    site.is_svelte = true;
                }
            }
        } else if name.starts_with("jQuery") {
            for (event, all) in shape::values(&js::data(&expando.value, "events"), 40) {
                for entry in js::elements(&all, MOST_HANDLERS as u32) {
                    sites.add(element, &js::text(&event), js::data(&entry, "handler"));
                }
            }
            delegating.insert(&js::data(&expando.value, "handle"));
        } else if let Some(event) = name.strip_prefix("__zone_symbol__") {
            for task in js::elements(&expando.value, MOST_HANDLERS as u32) {
                sites.add(element, event.trim_end_matches("false"), js::data(&task, "callback"));
            }
        }
    }
    let listeners: Vec<_> = js::elements(&listeners, u32::MAX).collect();
    for [target, event, listener] in listeners.as_chunks().0 {
        if !delegating.has(target) && !delegating.has(listener) {
            sites.add(target, &js::text(event), listener.clone());
        }
    }
    sites.all
}
