//! Pinia stores that the app has used, by their ids.

use js_sys::Map;
use wasm_bindgen::prelude::*;

use super::{Candidate, methods_first, rank, vue};
use crate::{
    js::{self, Seen},
    scope::{Survey, shape},
};

pub fn probe(survey: &Survey) -> Vec<Candidate> {
    let (mut all, seen) = (Vec::new(), Seen::default());
    for pinia in survey.vue().plugins("$pinia").filter(|pinia| seen.insert(pinia)) {
        let Ok(stores) = js::data(&pinia, "_s").dyn_into::<Map>() else { continue };
        stores.for_each(&mut |store, id| {
            let id = js::text(&id);
            let state = js::data_at(&js::data(&pinia, "state._rawValue"), &id.as_str().into());
            let members = shape::members(&store).into_iter();
            let members =
                members.filter(|member| !member.name.starts_with(['$', '_'])).map(|member| {
                    match member.is_function() {
                        // Pinia wraps each action, which hides its parameters.
                        true => member.taking("...args"),
                        false => vue::unwrapped(
                            shape::own(&state, member.name.clone()).unwrap_or(member),
                        ),
                    }
                });
            let listed = Some(methods_first(members.collect()));
            all.push(Candidate {
                keys: vec![id],
                value: store,
                listed,
                about: String::new(),
                rank: rank::STORE,
            });
        });
    }
    all
}
