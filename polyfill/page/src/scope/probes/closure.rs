//! What an element's handlers can reach and nothing else can: a module's private functions.

use std::collections::{BTreeSet, VecDeque};

use saw_core::code::source::{self, fingerprint, is_short, is_spaced, variables};
use wasm_bindgen::JsValue;

use super::{Candidate, library, rank};
use crate::{
    js::{self, Seen},
    scope::{
        Survey, dom,
        handlers::Site,
        reach::{Opened, is_bundle, size, wrapped},
        shape::{self, Member},
    },
};

/// For one element.
const MOST_MEMBERS: usize = 40;
/// A handler, what it calls, and what that calls.
const DEPTH: u8 = 2;
const MOST_HINTS: usize = 5;
/// Of one bundle's scope, searched for stores and libraries.
const MOST_HELD: usize = 4000;

pub fn probe(survey: &Survey) -> Vec<Candidate> {
    let is_angular = survey.expandos("__ngContext__").next().is_some();
    let is_svelte = survey.sites().iter().any(|site| site.is_svelte);
    let instances = survey.sightings().iter().filter(|value| library::is_instance(value));
    let widgets: Vec<_> = instances.filter_map(library::container).collect();
    let candidate = |site: &Site| {
        let members = members(survey, site);
        // The listeners of Angular, Svelte and widgets lead into the library, which has its own probe.
        let is_plumbing = !members.is_empty()
            && (is_angular && js::with_key("__ngContext__", |key| js::has_own(&site.target, key))
                || is_svelte && js::source(&site.handlers[0]).contains("composedPath")
                || widgets.iter().any(|widget| dom::contains(widget, &site.target)));
        let rank = if is_plumbing { rank::HIDDEN } else { rank(survey, site, rank::CLOSURE) };
        Candidate::gathered(site.labels.clone(), members, rank)
    };
    survey.sites().iter().filter(|site| !site.is_svelte).map(candidate).collect()
}

pub fn rank(survey: &Survey, site: &Site, best: i32) -> i32 {
    match site.handlers.iter().all(|handler| Opened::of(survey, handler).is_some()) {
        false => rank::HIDDEN,
        true if site.is_control => best,
        true if dom::is_element(&site.target) => rank::FUNCTION,
        true => rank::DATA - 10,
    }
}

/// The values in the opened scopes: the handlers' own, and those of the bundles round them.
pub fn held(survey: &Survey) -> (Vec<JsValue>, Vec<JsValue>) {
    let (mut held, mut bundled, mut bundles) = (Vec::new(), Vec::new(), BTreeSet::new());
    for Opened { scopes, this } in Opened::all(survey).into_iter().flatten() {
        held.push(this);
        for scope in scopes {
            if !is_bundle(&scope) {
                held.extend(shape::values(&scope, MOST_HELD).map(|(_, value)| value));
            } else if bundles.insert(size(&scope)) {
                // Of its many functions, only a store's hook or an action creator has members.
                let values = shape::values(&scope, MOST_HELD).map(|(_, value)| value);
                bundled.extend(values.filter(|value| {
                    value.is_object() || value.is_function() && js::keys(value).length() > 2
                }));
            }
        }
    }
    (held, bundled)
}

/// What the site's handlers use, then what they could. Empty until they have been opened.
pub fn members(survey: &Survey, site: &Site) -> Vec<Member> {
    let (mut found, seen) = (Vec::<(String, bool, JsValue)>::new(), Seen::default());
    let mut scopes = Vec::new();
    for handler in &site.handlers {
        let inner = wrapped(survey, handler).filter(|inner| Opened::of(survey, inner).is_some());
        let own = inner.iter().chain([handler]);
        for (function, opened) in own.filter_map(|f| Some((f, Opened::of(survey, f)?))) {
            let is_minified = !is_spaced(&js::source(function));
            let mut add = |name: &str, value: &JsValue| {
                let is_wanted =
                    found.len() < MOST_MEMBERS && is_useful(value) && seen.insert(value);
                found.extend(
                    is_wanted.then(|| (name.into(), is_minified && is_short(name), value.clone())),
                );
                is_wanted
            };
            add("this", &opened.this);
            let mut users = VecDeque::from([(function.clone(), 0, 0)]);
            while let Some((user, depth, home)) = users.pop_front() {
                for name in variables(&js::source(&user)) {
                    // A function of an outer scope cannot mean a variable of an inner one.
                    let Some((value, place)) = opened.lookup_from(name, home) else { continue };
                    // Past the handler itself, a bundle's minified functions are mostly its libraries'.
                    let is_remote =
                        is_minified && is_short(name) && is_bundle(&opened.scopes[place]);
                    if is_remote && depth > 0 && place != home {
                        continue;
                    }
                    if add(name, &value) && value.is_function() && depth + 1 < DEPTH {
                        users.push_back((value, depth + 1, place));
                    }
                }
            }
            scopes.extend(opened.scopes.into_iter().map(|scope| (scope, is_minified)));
        }
    }
    for (scope, is_minified) in scopes.iter().filter(|(scope, _)| !is_bundle(scope)) {
        for (name, value) in shape::values(scope, MOST_MEMBERS) {
            let name = js::text(&name);
            let is_named = !(*is_minified && is_short(&name));
            if is_named && found.len() < MOST_MEMBERS && is_useful(&value) && seen.insert(&value) {
                found.push((name, false, value));
            }
        }
    }
    name(found)
}

fn is_useful(value: &JsValue) -> bool {
    js::is_holder(value) && !dom::is_node(value) && *value != *js_sys::global()
// A Vue component's view of itself, which has its own probe.
&& js::data(value, "_.vnode").is_undefined()
}

/// A minifier hands its names out anew at each build, so such a variable is named by its content.
/// Two of one name are both left out.
fn name(found: Vec<(String, bool, JsValue)>) -> Vec<Member> {
    let member = |(name, is_minified, value): (String, bool, JsValue)| {
        if !is_minified {
            return Some(Member::new(name, value));
        }
        if value.is_function() {
            let source = js::source(&value);
            (!shape::is_native(&value)).then_some(())?;
            let mut uses = source::members(&source);
            uses.truncate(MOST_HINTS);
            let about =
                if uses.is_empty() { String::new() } else { format!("uses .{}", uses.join(" .")) };
            return Some(Member::new(format!("fn_{}", fingerprint(&source)), value).about(about));
        }
        let mut names: Vec<_> =
            shape::members(&value).into_iter().map(|m| format!(".{}", m.name)).collect();
        names.first()?;
        names.sort();
        Some(Member::new(format!("obj_{}", fingerprint(&names.concat())), value))
    };
    let all: Vec<_> = found.into_iter().filter_map(member).collect();
    let is_alone =
        |member: &&Member| all.iter().filter(|other| other.name == member.name).count() == 1;
    let mut members: Vec<_> = all.iter().filter(is_alone).cloned().collect();
    members.sort_by_key(|member| {
        !member.value().is_some_and(|v| v.is_function() || shape::has_methods(v))
    });
    members
}
