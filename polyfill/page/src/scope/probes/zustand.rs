//! Zustand stores, whose actions are in their state.

use wasm_bindgen::JsValue;

use super::{Candidate, function_names, has_functions, methods_first, rank, state_of};
use crate::{
    js::{self, Seen},
    scope::{
        Survey,
        shape::{self, Member},
    },
};

pub fn probe(survey: &Survey) -> Vec<Candidate> {
    // A store's hook has copies of its functions.
    let seen = Seen::default();
    let is_store = |store: &&JsValue| {
        has_functions(store, &["setState", "getState", "subscribe"])
            && seen.insert(&js::data(store, "setState"))
    };
    let candidate = |store: &JsValue| {
        let mut members = methods_first(shape::members(&state_of(store)?));
        let names = members.iter().filter(|member| !member.is_function()).map(|m| m.name.clone());
        let keys = names.chain(function_names(&members)).collect();
        members.push(Member::new("getState", js::data(store, "getState")));
        members.push(Member::new("setState", js::data(store, "setState")).taking("partial"));
        Some(Candidate::gathered(keys, members, rank::STORE))
    };
    survey.sightings().iter().filter(is_store).filter_map(candidate).collect()
}
