//! Describes values by names and types alone.

use std::collections::BTreeSet;

use saw_core::{
    code::{parameters, path::step, source::is_short},
    text::clip,
    wire::inspect::{Entry, is_data},
};
use wasm_bindgen::JsValue;

use super::dom;
use crate::js;

/// Bounds the work for an object that is used as a large table.
const MOST_MEMBERS: u32 = 400;
const KEYS_IN_SHAPE: usize = 8;
const MAX_NAME: usize = 60;
/// A Proxy can make a chain of prototypes endless.
const LONGEST_CHAIN: usize = 8;
/// In bytes. A longer shape is shown one level less deep.
const LONGEST_SHAPE: usize = 140;

#[derive(Clone)]
pub enum Slot {
    Value(JsValue),
    Getter,
}

#[derive(Clone)]
pub struct Member {
    pub name: String,
    pub slot: Slot,
    /// Stands in for the parameters of a function whose source does not tell them.
    pub parameters: Option<String>,
    /// Stands in for the shape.
    pub about: Option<String>,
}

impl Member {
    pub fn new(name: impl Into<String>, value: JsValue) -> Self {
        Self { name: name.into(), slot: Slot::Value(value), parameters: None, about: None }
    }

    pub fn taking(self, parameters: impl Into<String>) -> Self {
        Self { parameters: Some(parameters.into()), ..self }
    }

    pub fn about(self, about: impl Into<String>) -> Self {
        Self { about: Some(about.into()), ..self }
    }

    pub fn value(&self) -> Option<&JsValue> {
        match &self.slot {
            Slot::Value(value) => Some(value),
            Slot::Getter => None,
        }
    }

    pub fn is_function(&self) -> bool {
        self.value().is_some_and(JsValue::is_function)
    }

    /// Classes are set apart, as calling one is seldom what is wanted.
    pub fn is_method(&self) -> bool {
        self.is_function() && !self.name.starts_with(|c: char| c.is_ascii_uppercase())
    }

    pub fn is_private(&self) -> bool {
        self.name.starts_with(['_', 'ɵ']) || self.name.starts_with("$$")
    }

    /// As a member of something.
    pub fn entry(&self) -> Entry {
        self.entry_at(step(&self.name))
    }

    pub fn entry_at(&self, path: String) -> Entry {
        let about = self.about.clone();
        let Some(function) = self.value().filter(|value| value.is_function()) else {
            return Entry { path, parameters: None, about: about.unwrap_or_else(|| self.shape()) };
        };
        let source = js::source(function);
        let class = source.starts_with("class ") || source.starts_with("class{");
        let own = || clip(&parameters(&source), 2 * MAX_NAME).into_owned();
        Entry {
            path,
            parameters: Some(self.parameters.clone().unwrap_or_else(own)),
            about: about.unwrap_or_else(|| if class { "class".into() } else { String::new() }),
        }
    }

    fn shape(&self) -> String {
        self.value().map_or("getter".into(), shape)
    }
}

pub fn shape(value: &JsValue) -> String {
    Some(shape_to(value, 2))
        .filter(|s| s.len() <= LONGEST_SHAPE)
        .unwrap_or_else(|| shape_to(value, 1))
}

fn shape_to(value: &JsValue, depth: u8) -> String {
    if value.is_null() {
        return "null".into();
    } else if !value.is_object() {
        return value.js_typeof().as_string().unwrap_or_default();
    } else if js::is_array(value) {
        let first = js::elements(value, 1).next().filter(|_| depth > 0);
        let first = first.map(|first| shape_to(&first, depth - 1)).unwrap_or_default();
        return format!("{first}[{}]", js::data(value, "length").as_f64().unwrap_or(0.0) as u64);
    }
    let class = class_of(value);
    if depth == 0 || is_opaque(value) {
        return class.unwrap_or("object".into());
    }
    let keys = js::keys(value);
    let names = keys.iter().take(4 * KEYS_IN_SHAPE).filter_map(|key| key.as_string());
    let names = names.filter(|name| !name.starts_with('_'));
    let members = names.take(KEYS_IN_SHAPE).filter_map(|name| own(value, name));
    let mut shown: Vec<_> = members
        .map(|member| {
            let name = if is_data(&member.name) { "[key]" } else { &member.name };
            match member.value() {
                Some(value) if value.is_function() => format!("{name}()"),
                Some(value) => format!("{name}: {}", shape_to(value, depth - 1)),
                None => format!("{name}: getter"),
            }
        })
        .collect();
    if shown.is_empty() {
        return class.unwrap_or("object".into());
    }
    shown.dedup();
    shown.extend((keys.length() as usize > KEYS_IN_SHAPE).then(|| "…".into()));
    format!("{}{{{}}}", class.unwrap_or_default(), shown.join(", "))
}

pub fn own(object: &JsValue, name: String) -> Option<Member> {
    let descriptor = js::descriptor(object, &name.as_str().into());
    descriptor.is_object().then(|| {
        let is_accessor = js::with_key("get", |get| js::has_own(&descriptor, get));
        let slot = if is_accessor { Slot::Getter } else { Slot::Value(js::described(&descriptor)) };
        Member { name, slot, parameters: None, about: None }
    })
}

pub fn is_native(function: &JsValue) -> bool {
    js::source_up_to(function, 120).ends_with("{ [native code] }")
}

/// The object and its prototypes, as far as they are the page's and not the browser's.
pub fn chain(object: &JsValue) -> impl Iterator<Item = JsValue> {
    let is_pages = |prototype: &JsValue| {
        let class = js::data(prototype, "constructor");
        !class.is_function() || !is_native(&class)
    };
    let object = js::is_holder(object).then(|| object.clone());
    std::iter::successors(object, move |object| js::prototype(object).filter(is_pages))
        .take(LONGEST_CHAIN)
}

pub fn find(object: &JsValue, name: &str) -> Option<Member> {
    chain(object).find_map(|holder| own(&holder, name.into()))
}

/// What has no members worth listing: a window, the site's storage, a buffer of numbers.
fn is_opaque(object: &JsValue) -> bool {
    js_sys::ArrayBuffer::is_view(object)
        || matches!(class_name(object).as_deref(), Some("Window" | "Storage"))
}

/// An object's own members, and those that it inherits from the page's classes. Members whose
/// names look like data are left out.
pub fn members(object: &JsValue) -> Vec<Member> {
    let mut seen = BTreeSet::from(["constructor".to_owned()]);
    if object.is_function() {
        seen.extend(["arguments", "caller", "length", "name", "prototype"].map(String::from));
    } else if !object.is_object() || js::is_array(object) || is_opaque(object) {
        return Vec::new();
    }
    let mut members = Vec::new();
    for holder in chain(object) {
        let names = js::elements(&js::names(&holder), MOST_MEMBERS).filter_map(|n| n.as_string());
        let names = names.filter(|name| !is_data(name) && seen.insert(name.clone()));
        members.extend(names.filter_map(|name| own(&holder, name)));
    }
    members
}

/// The values of an object's own enumerable members, with keys that have not been read yet.
pub fn values(object: &JsValue, most: usize) -> impl Iterator<Item = (JsValue, JsValue)> {
    let is_table =
        js::is_holder(object) && !js::is_array(object) && !js_sys::ArrayBuffer::is_view(object);
    let keys = if is_table { js::keys(object) } else { js_sys::Array::new() };
    keys.into_iter().take(most).map(move |key| {
        let value = js::data_at(object, &key);
        (key, value)
    })
}

/// Whether it is an object of the page's making that has a function of its own or of its class.
pub fn has_methods(object: &JsValue) -> bool {
    object.is_object()
        && !js::is_array(object)
        && !dom::is_node(object)
        && (chain(object).nth(1).is_some()
            || values(object, 4 * KEYS_IN_SHAPE).any(|(_, value)| value.is_function()))
}

fn class_name(object: &JsValue) -> Option<String> {
    js::data(&js::prototype(object)?, "constructor.name").as_string()
}

/// None for a plain object, and for a name that a minifier chose.
pub fn class_of(object: &JsValue) -> Option<String> {
    let is_telling = |name: &String| {
        name != "Object" && (!is_short(name) || matches!(name.as_str(), "Map" | "Set" | "URL"))
    };
    class_name(object).filter(is_telling).map(|name| clip(&name, MAX_NAME).into())
}
