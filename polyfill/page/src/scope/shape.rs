//! Describes values by names and types alone. It reads property descriptors, never properties, so
//! no getter runs.

use std::collections::BTreeSet;

use saw_core::{code::parameters, text::clip};
use wasm_bindgen::JsValue;

use crate::js;

/// Bounds the work for an object that is used as a large table.
const MOST_MEMBERS: usize = 300;
const KEYS_IN_SHAPE: usize = 8;
const MAX_NAME: usize = 60;

pub enum Slot {
    Value(JsValue),
    Getter,
}

pub struct Member {
    pub name: String,
    pub slot: Slot,
}

impl Member {
    pub fn value(&self) -> Option<&JsValue> {
        match &self.slot {
            Slot::Value(value) => Some(value),
            Slot::Getter => None,
        }
    }

    pub fn is_function(&self) -> bool {
        self.value().is_some_and(JsValue::is_function)
    }

    pub fn is_private(&self) -> bool {
        self.name.starts_with('_')
    }

    /// `filter(min, max)` or `rows: {name: string}[12]`.
    pub fn line(&self) -> String {
        let name = clip(&self.name, MAX_NAME);
        match self.value() {
            Some(function) if function.is_function() => {
                let source = js::source(function);
                let kind = if source.starts_with("class ") { " class" } else { "" };
                format!("{name}({}){kind}", clip(&parameters(&source), 2 * MAX_NAME))
            }
            _ => format!("{name}: {}", self.shape(2)),
        }
    }

    /// The name, with the class if there is one.
    pub fn title(&self) -> String {
        let class = self.value().and_then(class_of).map(|class| format!(": {class}"));
        format!("{}{}", clip(&self.name, MAX_NAME), class.unwrap_or_default())
    }

    fn shape(&self, depth: u8) -> String {
        let Some(value) = self.value() else { return "getter".into() };
        if value.is_null() {
            "null".into()
        } else if !value.is_object() {
            value.js_typeof().as_string().unwrap_or_default()
        } else if js::is_array(value) {
            let length = own(value, "length".into()).and_then(|length| length.value()?.as_f64());
            let first =
                own(value, "0".into()).filter(|_| depth > 0).map(|first| first.shape(depth - 1));
            format!("{}[{}]", first.unwrap_or_default(), length.unwrap_or(0.0) as u64)
        } else {
            let class = class_of(value);
            let keys = js::keys(value);
            if depth == 0 || keys.length() == 0 {
                return class.unwrap_or("object".into());
            }
            let members =
                keys.iter().take(KEYS_IN_SHAPE).filter_map(|key| own(value, key.as_string()?));
            let mut members: Vec<_> = members
                .map(|m| format!("{}: {}", clip(&m.name, MAX_NAME), m.shape(depth - 1)))
                .collect();
            if keys.length() as usize > KEYS_IN_SHAPE {
                members.push("…".into());
            }
            format!("{}{{{}}}", class.unwrap_or_default(), members.join(", "))
        }
    }
}

pub fn own(object: &JsValue, name: String) -> Option<Member> {
    let descriptor = js::descriptor(object, &name.as_str().into());
    let is_accessor = js::descriptor(&descriptor, &"get".into()).is_object();
    let slot = if is_accessor { Slot::Getter } else { Slot::Value(js::get(&descriptor, "value")) };
    descriptor.is_object().then_some(Member { name, slot })
}

fn own_value(object: &JsValue, name: &str) -> Option<JsValue> {
    own(object, name.into())?.value().cloned()
}

/// The object and its prototypes, as far as they are the page's and not the browser's.
fn chain(object: &JsValue) -> impl Iterator<Item = JsValue> {
    let is_built_in = |prototype: &JsValue| {
        own_value(prototype, "constructor")
            .is_some_and(|class| js::source(&class).ends_with("{ [native code] }"))
    };
    // A Proxy can make the chain endless.
    std::iter::successors(Some(object.clone()), move |object| {
        js::prototype(object).filter(|p| !is_built_in(p))
    })
    .take(8)
}

pub fn find(object: &JsValue, name: &str) -> Option<Member> {
    chain(object).find_map(|holder| own(&holder, name.into()))
}

/// An object's own members, and those that it inherits from the page's classes.
pub fn members(object: &JsValue) -> Vec<Member> {
    let mut seen = BTreeSet::from(["constructor".to_owned()]);
    if object.is_function() {
        seen.extend(["arguments", "caller", "length", "name", "prototype"].map(String::from));
    } else if class_of(object).as_deref() == Some("Window") {
        return Vec::new();
    }
    let mut members = Vec::new();
    for holder in chain(object) {
        let names =
            js::names(&holder).into_iter().take(MOST_MEMBERS).filter_map(|name| name.as_string());
        members.extend(
            names.filter(|name| seen.insert(name.clone())).filter_map(|name| own(&holder, name)),
        );
    }
    members
}

/// None for a plain object.
fn class_of(object: &JsValue) -> Option<String> {
    let class = own_value(&js::prototype(object)?, "constructor")?;
    own_value(&class, "name")?.as_string().filter(|name| !name.is_empty() && name != "Object")
}
