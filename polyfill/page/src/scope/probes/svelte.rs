//! Svelte 5 components. They compile to closures, so they are reached through the handlers that
//! Svelte keeps on elements.

use wasm_bindgen::JsValue;

use super::{Candidate, closure, rank};
use crate::{
    js,
    scope::{
        Survey,
        shape::{self, Member},
    },
};

pub fn probe(survey: &Survey) -> Vec<Candidate> {
    let candidate = |site| {
        let members = closure::members(survey, site).into_iter().map(state).collect();
        Candidate::gathered(
            site.labels.clone(),
            members,
            closure::rank(survey, site, rank::COMPONENT),
        )
    };
    survey.sites().iter().filter(|site| site.is_svelte).map(candidate).collect()
}

/// `$state` is a signal, whose value is in `v`. Only the component's own functions can set it.
fn state(member: Member) -> Member {
    match member.value().filter(|value| is_signal(value)) {
        Some(signal) => {
            let about = format!("state, read-only .v: {}", shape::shape(&js::data(signal, "v")));
            member.about(about)
        }
        None => member,
    }
}

fn is_signal(value: &JsValue) -> bool {
    value.is_object()
        && ["v", "reactions"].iter().all(|name| js::with_key(name, |key| js::has_own(value, key)))
}
