//! Vue 3 components, found from each app's root through the tree of virtual nodes.

use std::collections::{BTreeMap, BTreeSet};

use wasm_bindgen::JsValue;

use super::{Candidate, Repeats, function_names, rank};
use crate::{
    js::{self, Seen},
    scope::{
        Survey, dom,
        shape::{self, Member, Slot},
    },
};

/// More components than this have a member of one name only through a mixin.
const MOST_SHARING: usize = 3;

#[derive(Default)]
pub struct Found {
    apps: Vec<JsValue>,
    instances: Vec<JsValue>,
    /// The objects that components hold.
    pub held: Vec<JsValue>,
}

impl Found {
    /// What a plugin has put on each app, such as `$pinia`.
    pub fn plugins(&self, name: &'static str) -> impl Iterator<Item = JsValue> {
        let all = self.apps.iter().map(|app| js::data(app, "_context.config.globalProperties"));
        all.map(move |properties| js::data(&properties, name)).filter(JsValue::is_object)
    }
}

pub fn find(survey: &Survey) -> Found {
    let (mut found, seen) = (Found::default(), Seen::default());
    for app in survey.expandos("__vue_app__") {
        found.apps.push(app.value.clone());
        let mut nodes = vec![js::data(&app.element, "_vnode")];
        while let Some(node) = nodes.pop() {
            if !node.is_object() || !seen.insert(&node) {
                continue;
            }
            let instance = js::data(&node, "component");
            if instance.is_object() {
                nodes.push(js::data(&instance, "subTree"));
                for state in ["data", "setupState"].map(|name| js::data(&instance, name)) {
                    let values = shape::values(&state, 60).map(|(_, value)| inside(value));
                    found.held.extend(values.filter(JsValue::is_object));
                }
                found.instances.push(instance);
            } else {
                let children: Vec<_> =
                    js::elements(&js::data(&node, "children"), u32::MAX).collect();
                nodes.extend(children.into_iter().rev());
                nodes.push(js::data(&node, "suspense.activeBranch"));
            }
        }
    }
    found
}

fn is_ref(value: &JsValue) -> bool {
    value.is_object() && js::data(value, "__v_isRef").is_truthy()
}

fn inside(value: JsValue) -> JsValue {
    if is_ref(&value) { js::data(&value, "_value") } else { value }
}

/// Code sees a ref's value, and not the ref.
pub fn unwrapped(member: Member) -> Member {
    let slot = match member.value() {
        Some(value) if is_ref(value) && js::data(value, "_rawValue").is_undefined() => Slot::Getter,
        Some(value) => Slot::Value(inside(value.clone())),
        None => Slot::Getter,
    };
    Member { slot, ..member }
}

/// A method as its author wrote it. The instance has only a bound copy, without a source.
fn original(options: &JsValue, name: &JsValue, depth: u8) -> Option<JsValue> {
    let own = Some(js::data_at(&js::data(options, "methods"), name)).filter(JsValue::is_function);
    own.or_else(|| {
        let mut mixins =
            js::elements(&js::data(options, "mixins"), 20).chain([js::data(options, "extends")]);
        mixins.find_map(|mixin| original(&mixin, name, depth.checked_sub(1)?))
    })
}

pub fn probe(survey: &Survey) -> Vec<Candidate> {
    let mut repeats = Repeats::default();
    let candidate = |instance: &JsValue| {
        let options = js::data(instance, "type");
        let element = js::data(instance, "subTree.el");
        let labels = if dom::is_element(&element) { dom::labels(&element) } else { Vec::new() };
        if repeats.is_third(&options, &labels) {
            return None;
        }
        let mut names = BTreeSet::new();
        let exposed = js::data(instance, "exposed");
        let holders = ["setupState", "data", "ctx", "props"].map(|name| js::data(instance, name));
        let all = [&exposed].into_iter().chain(&holders).flat_map(shape::members);
        let all = all.filter(|m| !m.name.starts_with(['_', '$']) && names.insert(m.name.clone()));
        let mut members: Vec<_> = all.map(unwrapped).collect();
        for member in members.iter_mut().filter(|member| member.is_function()) {
            if let Some(method) = original(&options, &member.name.as_str().into(), 4) {
                member.slot = Slot::Value(method);
            }
        }
        let name =
            ["name", "__name"].into_iter().find_map(|key| js::data(&options, key).as_string());
        let keys = name.into_iter().chain(function_names(&members)).chain(labels).collect();
        // What `<script setup>` exposes is not on the instance's proxy.
        let is_closed =
            js::keys(&holders[0]).length() == 0 && js::data(&options, "methods").is_undefined();
        Some(match exposed.is_object() && is_closed {
            true => Candidate::gathered(keys, members, rank::HIDDEN),
            false => {
                let value = js::data(instance, "proxy");
                Candidate {
                    keys,
                    value,
                    listed: Some(members),
                    about: String::new(),
                    rank: rank::HIDDEN,
                }
            }
        })
    };
    let mut all: Vec<_> = survey.vue().instances.iter().filter_map(candidate).collect();
    rank_by_own_members(&mut all);
    all
}

/// A component's own members say more than those of its mixins, which others have too.
fn rank_by_own_members(all: &mut [Candidate]) {
    let mut counts = BTreeMap::<String, usize>::new();
    for member in all.iter().flat_map(|candidate| candidate.listed.iter().flatten()) {
        *counts.entry(member.name.clone()).or_default() += 1;
    }
    for Candidate { listed, rank, .. } in all {
        let Some(members) = listed else { continue };
        let is_own = |member: &Member| counts[&member.name] <= MOST_SHARING;
        members.sort_by_cached_key(|m| 2 * usize::from(!is_own(m)) + usize::from(!m.is_function()));
        if members.iter().any(Member::is_function) {
            let own = members.iter().filter(|member| member.is_function() && is_own(member));
            *rank = rank::COMPONENT + own.count().min(5) as i32;
        }
    }
}
