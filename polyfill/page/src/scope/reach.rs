//! The page's side of opening closures. Only the debugger can, so this lists the functions that are
//! worth it, and is then given their scopes.

use std::{collections::BTreeMap, rc::Rc};

use js_sys::{Array, Map, Object, Reflect, WeakMap};
use saw_core::code::{
    path::{Root, roots_in},
    source::variables,
};
use wasm_bindgen::prelude::*;

use super::{Survey, naming, probes, shape};
use crate::js::{self, Seen};

/// Each costs a command, for which V8 copies every scope round the function.
const MOST_HANDLERS: usize = 20;
/// Of those, on elements that are not controls.
const MOST_ELSEWHERE: usize = 8;
/// Handlers with the same source: a library's wrapper, or the rows of a list.
const MOST_ALIKE: usize = 3;
const MOST_WRAPPED: usize = 8;
/// In characters. A longer handler does its own work.
const LONGEST_WRAPPER: usize = 240;
/// A scope with more variables is a whole bundle's, libraries included.
const LARGEST_OWN_SCOPE: u32 = 80;

/// What the debugger saw round a function.
pub struct Opened {
    /// Objects with each scope's variables, the innermost first, without the global ones.
    pub scopes: Vec<JsValue>,
    pub this: JsValue,
}

impl Opened {
    /// None where that function has not been opened.
    pub fn of(survey: &Survey, function: &JsValue) -> Option<Self> {
        Self::read(&known(&survey.access)?.get(function))
    }

    pub fn all(survey: &Survey) -> Option<impl Iterator<Item = Self>> {
        Some(js::items(&known(&survey.access)?.values()).filter_map(|parts| Self::read(&parts)))
    }

    fn read(parts: &JsValue) -> Option<Self> {
        let mut parts = js::elements(parts, u32::MAX);
        Some(Self { this: parts.next()?, scopes: parts.collect() })
    }

    /// A variable's value and the place of its scope, from the scope at `home` outwards.
    pub fn lookup_from(&self, name: &str, home: usize) -> Option<(JsValue, usize)> {
        let name = name.into();
        let place =
            home + self.scopes[home..].iter().position(|scope| js::has_own(scope, &name))?;
        Some((js::data_at(&self.scopes[place], &name), place))
    }
}

fn known(access: &JsValue) -> Option<Map> {
    js::data(access, "opened").dyn_into().ok()
}

thread_local! {
    /// Counting a bundle's variables takes a while, so each scope's are counted once.
    static SIZES: WeakMap = WeakMap::new();
}

pub fn size(scope: &JsValue) -> u32 {
    let Some(scope) = scope.is_object().then(|| scope.unchecked_ref::<Object>()) else { return 0 };
    SIZES.with(|sizes| {
        let size = sizes.get(scope).as_f64().map_or_else(|| js::keys(scope).length(), |n| n as u32);
        sizes.set(scope, &size.into());
        size
    })
}

pub fn is_bundle(scope: &JsValue) -> bool {
    size(scope) > LARGEST_OWN_SCOPE
}

/// Gives the list of wanted functions, which also carries all that has been gathered. `paths` is
/// the text with the paths that are to be resolved, or empty for a survey.
#[wasm_bindgen]
pub fn reach(bindings: &JsValue, paths: &str, listeners: &JsValue) -> Array {
    let access = Array::new();
    let lexicals = js::data(bindings, "lexicals");
    for (name, value) in
        [("lexicals", &lexicals), ("listeners", listeners), ("opened", &Map::new())]
    {
        let _ = Reflect::set(&access, &name.into(), value);
    }
    let survey = Rc::new(Survey::new(&access));
    let mut wanted = Vec::new();
    let mut is_survey = paths.is_empty();
    for root in roots_in(paths) {
        let Root::Found { kind, key } = &root else { continue };
        if matches!(kind.as_str(), "closure" | "svelte") {
            let mut named = survey.sites().iter().filter(|site| site.labels.contains(key));
            wanted.extend(named.next().into_iter().flat_map(|site| site.handlers.clone()));
        } else {
            is_survey |= kind == "redux" || naming::find(&survey, kind, key).is_err();
        }
    }
    if is_survey {
        wanted.extend(worth_opening(&survey));
        let readers = probes::redux::readers(&survey);
        let _ = Reflect::set(&access, &"stores".into(), &readers.iter().collect::<Array>());
        wanted.extend(readers);
    }
    want(survey, wanted);
    access
}

/// `opened` has two items for each wanted function: V8's list of its scopes, and its bound `this`.
/// Returns how many more are wanted.
#[wasm_bindgen]
pub fn open(access: &Array, opened: &Array) -> u32 {
    let survey = Survey::resume(access);
    let Some(known) = known(access) else { return 0 };
    let is_first_round = known.size() == 0;
    let mut wanted = Vec::new();
    for (function, place) in access.iter().zip((0..).step_by(2)) {
        let (parts, scopes) = (Array::of1(&opened.get(place + 1)), opened.get(place));
        for scope in js::elements(&scopes, u32::MAX) {
            if !matches!(
                js::data(&scope, "description").as_string().as_deref(),
                Some("Global" | "Script")
            ) {
                parts.push(&js::data(&scope, "object"));
            }
        }
        known.set(&function, &parts);
        if is_first_round && wanted.len() < MOST_WRAPPED {
            wanted.extend(wrapped(&survey, &function));
        }
    }
    if is_first_round {
        wanted.extend(probes::redux::reducers(&survey, &js::data(access, "stores")));
    }
    wanted.retain(|function| !known.has(function));
    want(survey, wanted)
}

fn want(survey: Rc<Survey>, functions: Vec<JsValue>) -> u32 {
    let (mut list, seen): (Array, _) = (survey.access.clone().unchecked_into(), Seen::default());
    list.set_length(0);
    list.extend(functions.iter().filter(|function| seen.insert(function)));
    survey.pause();
    list.length()
}

/// Controls come first. A site is opened whole, so that its names are the same when it is resolved.
fn worth_opening(survey: &Survey) -> Vec<JsValue> {
    let (mut wanted, mut alike) = (Vec::new(), BTreeMap::<String, usize>::new());
    for is_control in [true, false] {
        let room = if is_control { MOST_HANDLERS - MOST_ELSEWHERE } else { MOST_ELSEWHERE };
        let end = wanted.len() + room;
        for site in survey.sites().iter().filter(|site| site.is_control == is_control) {
            if wanted.len() >= end {
                break;
            }
            let count = alike.entry(js::source_up_to(&site.handlers[0], 400)).or_default();
            *count += 1;
            if *count <= MOST_ALIKE {
                wanted.extend_from_slice(&site.handlers);
            }
        }
    }
    wanted
}

/// The function that a short one passes its event on to, where that is not of the same scopes.
pub fn wrapped(survey: &Survey, function: &JsValue) -> Option<JsValue> {
    let source = js::source_up_to(function, LONGEST_WRAPPER as u32 + 1);
    let opened = Opened::of(survey, function).filter(|_| source.len() <= LONGEST_WRAPPER)?;
    let own = saw_core::code::parameters(&source);
    let event = own.split(',').next().filter(|event| !event.is_empty())?;
    variables(&source).into_iter().find_map(|name| {
        let calls = [
            format!("{name}({event}"),
            format!("{name}.call("),
            format!("{name}?.call("),
            format!("{name}.apply("),
        ];
        calls.iter().find(|call| source.contains(call.as_str()))?;
        let (value, place) = opened.lookup_from(name, 0)?;
        let is_inner = place == 0 && opened.scopes.len() > 1;
        (is_inner && value.is_function() && !shape::is_native(&value)).then_some(value)
    })
}
