//! One probe for each kind of thing that a path can start at. A probe gives the same candidates
//! for inspection and for resolving, so that a path means one thing.

mod angular;
pub mod closure;
mod element;
pub mod library;
mod markup;
mod pinia;
pub mod react;
pub mod redux;
mod svelte;
pub mod vue;
mod vuex;
mod zustand;

use std::collections::BTreeMap;

use js_sys::{Map, Object, Reflect};
use saw_core::code::source::only_reads;
use wasm_bindgen::prelude::*;

use super::{
    Survey,
    shape::{self, Member},
};
use crate::js;

type Probe = fn(&Survey) -> Vec<Candidate>;

pub const PROBES: &[(&str, Probe)] = &[
    ("redux", redux::probe),
    ("zustand", zustand::probe),
    ("pinia", pinia::probe),
    ("vuex", vuex::probe),
    ("library", library::probe),
    ("react", react::probe),
    ("vue", vue::probe),
    ("angular", angular::probe),
    ("svelte", svelte::probe),
    ("element", element::probe),
    ("closure", closure::probe),
    ("form", markup::forms),
    ("table", markup::tables),
    ("jsonld", markup::linked_data),
];

/// How likely a finding is to be what an agent needs.
pub mod rank {
    pub const LIBRARY: i32 = 100;
    pub const STORE: i32 = 90;
    pub const OBJECT: i32 = 80;
    pub const FORM: i32 = 85;
    pub const COMPONENT: i32 = 70;
    pub const CLOSURE: i32 = 60;
    pub const FUNCTION: i32 = 50;
    pub const DATA: i32 = 40;
    /// It has a path, and is not worth a place in a report.
    pub const HIDDEN: i32 = 0;
}

#[derive(Clone)]
pub struct Candidate {
    /// What it may be named by, the best first.
    pub keys: Vec<String>,
    /// What `saw.at` gives.
    pub value: JsValue,
    /// What to show, where that is not simply the members of `value`.
    pub listed: Option<Vec<Member>>,
    pub about: String,
    pub rank: i32,
}

impl Candidate {
    /// For things that no one object of the page holds. Its value is a new object with `members`.
    pub fn gathered(keys: Vec<String>, members: Vec<Member>, rank: i32) -> Self {
        let value = Object::create(JsValue::NULL.unchecked_ref::<Object>()).into();
        for member in &members {
            let _ = Reflect::set(
                &value,
                &member.name.as_str().into(),
                member.value().unwrap_or(&JsValue::UNDEFINED),
            );
        }
        Self { keys, value, listed: Some(members), about: String::new(), rank }
    }

    pub fn members(&self) -> Vec<Member> {
        self.listed.clone().unwrap_or_else(|| methods_first(shape::members(&self.value)))
    }
}

/// Spares the work for most rows of a list. Two alike show that nothing sets them apart.
#[derive(Default)]
struct Repeats {
    kinds: Map,
    counts: BTreeMap<String, usize>,
}

impl Repeats {
    /// Whether two earlier things of this kind had these labels.
    fn is_third(&mut self, kind: &JsValue, labels: &[String]) -> bool {
        let number = self.kinds.get(kind).as_f64().map_or(self.kinds.size(), |it| it as u32);
        self.kinds.set(kind, &number.into());
        let count = self.counts.entry(format!("{number} {}", labels.concat())).or_default();
        *count += 1;
        *count > 2
    }
}

/// Methods and groups of actions, other objects that have methods, data, classes, and last what is private.
pub fn methods_first(mut members: Vec<Member>) -> Vec<Member> {
    members.sort_by_cached_key(|member| match member.value() {
        _ if member.is_private() => 4,
        _ if member.name.starts_with(|c: char| c.is_ascii_uppercase()) => 3,
        _ if member.is_function() => 0,
        Some(value) if shape::has_methods(value) => usize::from(!member.name.ends_with("ctions")),
        _ => 2_usize,
    });
    members
}

fn function_names(members: &[Member]) -> impl Iterator<Item = String> {
    members.iter().filter(|member| member.is_function()).map(|member| member.name.clone())
}

/// Whether each of `names` is a function of the object's own.
fn has_functions(object: &JsValue, names: &[&'static str]) -> bool {
    names.iter().all(|name| js::data(object, name).is_function())
}

/// A store's state. Its `getState` is the only function of a page that inspection calls, and only
/// where its source shows that it does nothing else.
fn state_of(store: &JsValue) -> Option<JsValue> {
    let reader = js::data(store, "getState").dyn_into::<js_sys::Function>().ok()?;
    only_reads(&js::source(&reader)).then(|| reader.call0(store).ok())?
}
