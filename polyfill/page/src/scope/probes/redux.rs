//! Redux stores, with the action types that their reducers test for.

use saw_core::{code::source::action_types, wire::inspect::is_data};
use wasm_bindgen::JsValue;

use super::{Candidate, has_functions, rank, state_of};
use crate::{
    js::{self, Seen},
    scope::{
        Survey,
        reach::{Opened, is_bundle},
        shape::{self, Member},
    },
};

/// In characters.
const LONGEST_REDUCER: u32 = 20_000;
const TYPES: &str = "types: ";
const OR: &str = " | ";
/// In bytes, which leaves a line room to say how many more there are.
const MOST_SHOWN: usize = 250;

fn stores(survey: &Survey) -> impl Iterator<Item = &JsValue> {
    // Middleware copies a store, and the copy is the one that the app uses; it is sighted first.
    let seen = Seen::default();
    survey.sightings().iter().filter(move |store| {
        has_functions(store, &["replaceReducer", "dispatch", "getState"])
            && seen.insert(&js::data(store, "getState"))
    })
}

/// The reducer is in the closure of `getState`.
pub fn readers(survey: &Survey) -> Vec<JsValue> {
    stores(survey).take(3).map(|store| js::data(store, "getState")).collect()
}

/// Opening them shows the reducers that they combine.
pub fn reducers(survey: &Survey, readers: &JsValue) -> Vec<JsValue> {
    let all = js::elements(readers, u32::MAX).flat_map(|reader| beside(survey, &reader));
    all.filter(|function| js::data(function, "length").as_f64() != Some(1.0)).take(6).collect()
}

/// The functions in a function's innermost scope, and in the objects there.
fn beside(survey: &Survey, function: &JsValue) -> Vec<JsValue> {
    let opened = Opened::of(survey, function).and_then(|opened| opened.scopes.into_iter().next());
    let scope = opened.filter(|scope| !is_bundle(scope)).unwrap_or_default();
    let values =
        |object: &JsValue| shape::values(object, 60).map(|(_, value)| value).collect::<Vec<_>>();
    let all =
        values(&scope).into_iter().flat_map(|v| if v.is_object() { values(&v) } else { vec![v] });
    all.filter(JsValue::is_function).collect()
}

fn types(survey: &Survey, store: &JsValue) -> Vec<String> {
    let near = beside(survey, &js::data(store, "getState"));
    let combined: Vec<_> = near.iter().flat_map(|function| beside(survey, function)).collect();
    let mut types = Vec::new();
    for reducer in near.iter().chain(&combined) {
        let source = js::source_up_to(reducer, LONGEST_REDUCER);
        types.extend(action_types(&source).into_iter().map(String::from));
    }
    // Redux Toolkit's action creators carry their types.
    let creators = survey
        .sightings()
        .iter()
        .filter(|value| value.is_function() && has_functions(value, &["match"]));
    types.extend(creators.filter_map(|creator| js::data(creator, "type").as_string()));
    types.retain(|name| !is_data(name));
    types.sort();
    types.dedup();
    types
}

/// Keeps as many of a `dispatch`'s types as fit a line: those that are `wanted`, if any is.
pub fn shorten_types(member: &mut Member, wanted: impl Fn(&str) -> bool) {
    let Some(all) = member.about.as_deref().and_then(|about| about.strip_prefix(TYPES)) else {
        return;
    };
    let (is_any_wanted, mut size) = (all.split(OR).any(&wanted), 0);
    let types: Vec<_> = all.split(OR).filter(|name| !is_any_wanted || wanted(name)).collect();
    let fits = |name: &&&str| {
        size += name.len() + OR.len();
        size <= MOST_SHOWN
    };
    let shown = types.iter().take_while(fits).count();
    let more = match types.len() - shown {
        0 => String::new(),
        more => format!(" … {more} more; use query"),
    };
    member.about = Some(format!("{TYPES}{}{more}", types[..shown].join(OR)));
}

pub fn probe(survey: &Survey) -> Vec<Candidate> {
    let candidate = |store: &JsValue| {
        let state = state_of(store).unwrap_or_default();
        // The members of an Immutable.js map are not the app's slices.
        let most = if shape::chain(&state).count() == 1 { 8 } else { 0 };
        let slices = shape::values(&state, most).filter_map(|(key, _)| key.as_string());
        let keys = slices.filter(|key| !is_data(key)).chain(["store".into()]).collect();
        let method = |name| Member::new(name, js::data(store, name));
        let types = types(survey, store).join(OR);
        let dispatch = method("dispatch").taking("action");
        let members = vec![
            if types.is_empty() { dispatch } else { dispatch.about(format!("{TYPES}{types}")) },
            match state.is_undefined() {
                true => method("getState"),
                false => method("getState").about(format!("gives {}", shape::shape(&state))),
            },
        ];
        Candidate {
            keys,
            value: store.clone(),
            listed: Some(members),
            about: String::new(),
            rank: rank::STORE,
        }
    };
    stores(survey).map(candidate).collect()
}
