//! Follows a path: without getters for inspection, and as code would for `saw.at`.

use js_sys::{Function, Object, Reflect};
use saw_core::{
    code::path::{Path, Root},
    wire::inspect::PATH_ERROR,
};
use wasm_bindgen::prelude::*;

use super::{
    Survey,
    naming::{self, missing},
    probes::{Candidate, library},
    shape::{self, Member},
};
use crate::js;

/// Something at a path, and the members to show for it.
pub struct Looked {
    pub head: Member,
    pub members: Vec<Member>,
}

impl Looked {
    pub fn at(head: Member) -> Self {
        match head.value().and_then(library::recognise) {
            Some(candidate) => candidate.into(),
            None => Self { members: head.value().map(shape::members).unwrap_or_default(), head },
        }
    }
}

impl From<Candidate> for Looked {
    fn from(candidate: Candidate) -> Self {
        let members = candidate.members();
        Self { head: Member::new("", candidate.value).about(candidate.about), members }
    }
}

pub fn look(survey: &Survey, path: &Path) -> Result<Looked, String> {
    let mut here = match &path.root {
        Root::Found { kind, key } => naming::find(survey, kind, key)?.into(),
        Root::Name(name) => {
            let lexical = survey.lexicals().find(|lexical| lexical.name == *name);
            let root = lexical.or_else(|| shape::own(&js_sys::global(), name.clone()));
            Looked::at(root.ok_or_else(|| no_root(survey, name))?)
        }
    };
    for (done, name) in path.steps.iter().enumerate() {
        let Some(value) = here.head.value() else {
            let getter = start(path, done);
            return Err(format!(
                "{getter} is a getter, which inspection never runs. Code can read it."
            ));
        };
        let listed = here.members.iter().find(|member| member.name == *name).cloned();
        let member = listed.or_else(|| shape::find(value, name));
        here = Looked::at(member.ok_or_else(|| no_member(path, done, &here.members))?);
    }
    Ok(here)
}

/// The path up to its step `end`.
fn start(path: &Path, end: usize) -> Path {
    Path { root: path.root.clone(), steps: path.steps[..end].into() }
}

fn no_root(survey: &Survey, name: &str) -> String {
    let globals = shape::values(&js_sys::global(), usize::MAX)
        .filter(|(_, value)| js::is_holder(value) && !shape::is_native(value))
        .filter_map(|(name, _)| name.as_string())
        .collect::<Vec<_>>();
    // A reader that fails may be for any word of the code.
    let is_bound = |(name, reader): (String, Function)| {
        let is_global = js::has_own(&js_sys::global(), &name.as_str().into());
        (!is_global && reader.call0(&JsValue::UNDEFINED).is_ok()).then_some(name)
    };
    let names = survey.readers().filter_map(is_bound).chain(globals).collect();
    missing(&format!("The page has no {name}"), name, names)
}

fn no_member(path: &Path, done: usize, members: &[Member]) -> String {
    let describe = |member: &Member| match member.is_function() {
        true => member.entry().line(),
        false => saw_core::code::path::step(&member.name),
    };
    let name = &path.steps[done];
    missing(
        &format!("{} has no {name}", start(path, done)),
        name,
        members.iter().map(describe).collect(),
    )
}

fn lost(message: String) -> JsValue {
    let error = js_sys::Error::new(&message);
    error.set_name(PATH_ERROR);
    error.into()
}

/// What is at `path` now; a method is bound to its owner. Getters run, through `read`, which is
/// part of the agent's code so that the guard sees it.
#[wasm_bindgen]
pub fn at(
    path: &str,
    access: &JsValue,
    read: &Function,
    to_call: bool,
) -> Result<JsValue, JsValue> {
    let path = Path::parse(path).map_err(|f| lost(format!("{} {}", f.cause, f.next)))?;
    // The code may have changed the page since the closures were opened.
    drop(Survey::resume(access));
    let survey = Survey::new(access);
    let member = |owner: &JsValue, name: &str| -> Result<Option<JsValue>, JsValue> {
        if owner.is_null() || owner.is_undefined() {
            return Ok(None);
        }
        let value = read.call2(&JsValue::UNDEFINED, owner, &name.into())?;
        Ok((!value.is_undefined() || Reflect::has(owner, &name.into()).unwrap_or(false))
            .then_some(value))
    };
    let (mut value, mut candidate) = match &path.root {
        Root::Found { kind, key } => {
            let candidate = naming::find(&survey, kind, key).map_err(lost)?;
            (candidate.value.clone(), Some(candidate))
        }
        Root::Name(name) => {
            let reader = survey.readers().find(|(own, _)| own == name);
            let value = match reader.and_then(|(_, reader)| reader.call0(&JsValue::UNDEFINED).ok())
            {
                Some(value) => Some(value),
                None => member(&js_sys::global(), name)?,
            };
            (value.ok_or_else(|| lost(no_root(&survey, name)))?, None)
        }
    };
    let mut owner = None;
    for (done, name) in path.steps.iter().enumerate() {
        let listed = candidate.take();
        let next = member(&value, name)?.ok_or_else(|| {
            let members = listed.map_or_else(|| shape::members(&value), |listed| listed.members());
            lost(no_member(&path, done, &members))
        })?;
        owner = Some(std::mem::replace(&mut value, next));
    }
    match (value.dyn_ref::<Function>(), owner) {
        (None, _) if to_call => Err(lost(format!("{path} is not a function."))),
        (Some(function), Some(owner)) => {
            let bound = bind(function, &owner)?;
            // So that it keeps its own members.
            Ok(Object::set_prototype_of(bound.unchecked_ref::<Object>(), function).into())
        }
        _ => Ok(value),
    }
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, variadic, js_namespace = ["Function", "prototype", "bind"], js_name = call)]
    pub fn bind_with(
        function: &JsValue,
        this: &JsValue,
        first: &js_sys::Array,
    ) -> Result<JsValue, JsValue>;
}

fn bind(function: &JsValue, this: &JsValue) -> Result<JsValue, JsValue> {
    bind_with(function, this, &js_sys::Array::new())
}
