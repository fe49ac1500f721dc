//! Vuex stores. Each action and mutation becomes a function of its payload.

use js_sys::Array;
use wasm_bindgen::JsValue;

use super::{Candidate, has_functions, rank};
use crate::{
    js,
    scope::{
        Survey,
        resolve::bind_with,
        shape::{self, Member},
    },
};

const MOST_NAMES: usize = 400;

pub fn probe(survey: &Survey) -> Vec<Candidate> {
    let is_store = |store: &JsValue| has_functions(store, &["dispatch", "commit"]);
    survey.vue().plugins("$store").filter(is_store).map(candidate).collect()
}

fn candidate(store: JsValue) -> Candidate {
    let mut members: Vec<Member> = Vec::new();
    for (table, method, about) in
        [("_actions", "dispatch", "action"), ("_mutations", "commit", "mutation")]
    {
        for (name, _) in shape::values(&js::data(&store, table), MOST_NAMES) {
            let Ok(bound) = bind_with(&js::data(&store, method), &store, &Array::of1(&name)) else {
                continue;
            };
            let name = js::text(&name);
            if members.iter().all(|member| member.name != name) {
                members.push(Member::new(name, bound).taking("payload").about(about));
            }
        }
    }
    let state = js::data(&store, "_state.data");
    let slices = shape::values(&state, 8).filter_map(|(key, _)| key.as_string());
    let keys = slices.chain(["store".into()]).collect();
    members.insert(0, Member::new("state", state.clone()));
    members.extend(
        ["dispatch", "commit"]
            .map(|name| Member::new(name, js::data(&store, name)).taking("type, payload")),
    );
    Candidate::gathered(keys, members, rank::STORE)
}
