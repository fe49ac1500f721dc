//! React components, from the tree of fibers: the callbacks that each was given, its context's
//! actions, its class's methods and the setters of its state.

use saw_core::code::source::{fingerprint, is_short};
use wasm_bindgen::JsValue;

use super::{Candidate, Repeats, function_names, methods_first, rank};
use crate::{
    js::{self, Seen},
    scope::{
        Survey, dom,
        shape::{self, Member},
    },
};

/// React's `WorkTag`s.
const CLASS: u8 = 1;
const HOST: u8 = 5;
const PROVIDER: u8 = 10;
const FUNCTIONS: [u8; 3] = [0, 11, 15];
const MOST_PROPS: usize = 40;
const MOST_HOOKS: usize = 60;
/// Between a component and the element that it is named by.
const MOST_WRAPPERS: usize = 16;
/// React calls these itself.
const LIFECYCLE: &[&str] =
    &["render", "component", "shouldComponent", "getSnapshot", "UNSAFE_", "forceUpdate"];

#[derive(Default)]
pub struct Found {
    components: Vec<(u8, JsValue)>,
    /// The objects in props, contexts and hooks.
    pub held: Vec<JsValue>,
}

pub fn find(survey: &Survey) -> Found {
    let (mut found, seen) = (Found::default(), Seen::default());
    let roots = survey.expandos("__reactContainer$");
    let mut fibers: Vec<_> = roots.map(|root| js::data(&root.value, "stateNode.current")).collect();
    while let Some(fiber) = fibers.pop() {
        if !fiber.is_object() || !seen.insert(&fiber) {
            continue;
        }
        fibers.extend([js::data(&fiber, "sibling"), js::data(&fiber, "child")]);
        let tag = tag(&fiber);
        if tag == PROVIDER {
            found.held.push(js::data(&fiber, "memoizedProps.value"));
        } else if tag == CLASS {
            found.held.push(js::data(&fiber, "stateNode"));
        } else if FUNCTIONS.contains(&tag) {
            for state in hooks(&fiber).map(|hook| js::data(&hook, "memoizedState")) {
                // A memo is `[value, dependencies]`, and a ref `{current}`.
                let mut memo = js::elements(&state, 2);
                found.held.extend(memo.next());
                found.held.extend(memo.flat_map(|dependencies| js::elements(&dependencies, 8)));
                found.held.extend([js::data(&state, "current"), state]);
            }
        } else {
            continue;
        }
        found.components.push((tag, fiber));
    }
    found.held.retain(js::is_holder);
    found
}

fn tag(fiber: &JsValue) -> u8 {
    js::data(fiber, "tag").as_f64().map_or(u8::MAX, |tag| tag as u8)
}

fn linked(first: JsValue, link: &'static str) -> impl Iterator<Item = JsValue> {
    std::iter::successors(Some(first), move |item| Some(js::data(item, link)))
        .take_while(JsValue::is_object)
}

fn hooks(fiber: &JsValue) -> impl Iterator<Item = JsValue> + use<> {
    linked(js::data(fiber, "memoizedState"), "next").take(MOST_HOOKS)
}

/// Hooks have no names, only places. The name is that of the place in this very component.
fn setters(fiber: &JsValue, component: &JsValue) -> Vec<Member> {
    let setter = |(place, hook): (usize, JsValue)| {
        let dispatch = Some(js::data(&hook, "queue.dispatch")).filter(JsValue::is_function)?;
        let name =
            format!("setState_{}", fingerprint(&format!("{place} {}", js::source(component))));
        let state = shape::shape(&js::data(&hook, "memoizedState"));
        Some(Member::new(name, dispatch).taking("next").about(format!("of {state}")))
    };
    hooks(fiber).enumerate().filter_map(setter).collect()
}

pub fn probe(survey: &Survey) -> Vec<Candidate> {
    // A callback belongs to the first component that has it, and not to those it is passed on to.
    let (owned, mut repeats) = (Seen::default(), Repeats::default());
    let (used, repeated) = (Seen::default(), Seen::default());
    for (_, fiber) in &survey.react().components {
        let kind = js::data(fiber, "type");
        if !used.insert(&kind) {
            repeated.insert(&kind);
        }
    }
    let functions = |holder: &JsValue, claims: bool| -> Vec<Member> {
        let is_free =
            |function: &JsValue| if claims { owned.insert(function) } else { !owned.has(function) };
        let all = shape::values(holder, MOST_PROPS).filter(|(_, v)| v.is_function() && is_free(v));
        let all = all.filter_map(|(key, value)| Some(Member::new(key.as_string()?, value)));
        all.filter(|m| m.is_method() && m.name != "children" && !m.name.starts_with("render"))
            .collect()
    };
    let mut last_host = None;
    let mut all: Vec<Candidate> = Vec::new();
    let mut candidate = |(tag, fiber): &(u8, JsValue), all: &mut Vec<Candidate>| {
        if *tag == PROVIDER {
            let value = js::data(fiber, "memoizedProps.value");
            let keys: Vec<_> = function_names(&functions(&value, true)).collect();
            let is_plumbing =
                keys.is_empty() || value.is_function() || js::data(&value, "store").is_object();
            let about = "context".into();
            let rank = rank::COMPONENT + 8;
            return (!is_plumbing).then_some(Candidate { keys, value, listed: None, about, rank });
        }
        let kind = js::data(fiber, "type");
        let component = if kind.is_function() { kind } else { js::data(&kind, "render") };
        let host = linked(js::data(fiber, "child"), "child")
            .take(MOST_WRAPPERS)
            .find(|f| self::tag(f) == HOST);
        let labels =
            host.as_ref().map(|host| dom::labels(&js::data(host, "stateNode"))).unwrap_or_default();
        if repeats.is_third(&component, &labels) {
            return None;
        }
        // One that may end up without a path leaves its callbacks to those inside it.
        let is_alone = !repeated.has(&js::data(fiber, "type"));
        let claims = is_alone || labels.iter().any(|label| label.starts_with('#'));
        let mut members = functions(&js::data(fiber, "memoizedProps"), claims);
        if *tag == CLASS {
            members.splice(..0, methods(&js::data(fiber, "stateNode")));
        }
        if *tag != CLASS {
            members.extend(setters(fiber, &component));
        }
        members.first()?;
        // Wrappers and what they wrap draw the same element, and count as one.
        let mut keys = Vec::new();
        let is_same = host.is_some() && last_host == host;
        if let Some(outer) = all.pop_if(|outer| is_same && outer.listed.is_some()) {
            let outer_members = outer.members();
            members.retain(|member| outer_members.iter().all(|other| other.name != member.name));
            members.splice(..0, outer_members);
            keys = outer.keys;
        }
        last_host = host;
        let actions =
            members.iter().filter(|m| m.is_function() && !m.name.starts_with("setState")).count();
        let name = ["displayName", "name"]
            .into_iter()
            .find_map(|key| js::data(&component, key).as_string());
        let keys = keys.into_iter().chain(name.filter(|name| !is_short(name)));
        let keys = keys.chain(labels.iter().filter(|label| label.starts_with('#')).cloned());
        // The instances of one component may differ in their callbacks, and not all are looked at.
        let functions = members.iter().filter(|member| is_alone && member.is_function());
        let keys = keys.chain(functions.map(key_of)).chain(labels.iter().cloned()).collect();
        let rank =
            if actions > 0 { rank::COMPONENT + actions.min(5) as i32 } else { rank::DATA + 8 };
        Some(Candidate::gathered(keys, members, rank))
    };
    for component in &survey.react().components {
        let found = candidate(component, &mut all);
        all.extend(found);
    }
    all
}

/// Each page of an app may have an `onSubmit`, so a callback's code is part of its key.
fn key_of(member: &Member) -> String {
    let is_callback =
        member.name.strip_prefix("on").is_some_and(|rest| rest.starts_with(char::is_uppercase));
    match member.value().filter(|_| is_callback) {
        Some(function) => format!("{}_{}", member.name, fingerprint(&js::source(function))),
        None => member.name.clone(),
    }
}

/// A class component's methods, bound to it, and its state.
fn methods(instance: &JsValue) -> Vec<Member> {
    let mut members = methods_first(shape::members(instance));
    let state = js::data(instance, "state");
    let has_state = js::keys(&state).length() > 0;
    members.retain(|member| {
        let name = member.name.as_str();
        member.is_method()
            && !member.is_private()
            && (has_state || name != "setState")
            && !LIFECYCLE.iter().any(|start| name.starts_with(start))
    });
    let bound = members.into_iter().filter_map(|member| {
        let function = member.value()?;
        let bound =
            crate::scope::resolve::bind_with(function, instance, &js_sys::Array::new()).ok()?;
        Some(
            Member::new(member.name.as_str(), bound)
                .taking(saw_core::code::parameters(&js::source(function))),
        )
    });
    bound.chain(has_state.then(|| Member::new("state", state))).collect()
}
