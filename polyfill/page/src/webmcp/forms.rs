//! Finds the form behind a declarative tool. `getTools` does not tell, and lists a password field
//! as any other string.

use std::cell::RefCell;

use js_sys::WeakSet;
use saw_core::wire::page::{Form, MAX_OFFERS, Offer};
use wasm_bindgen::prelude::*;

use super::{extras, window_of};
use crate::js::{self, select};

const CREDENTIAL: &str = "[type=password], [autocomplete*=password i], \
[autocomplete*=one-time-code i], [autocomplete*=cc-csc i], [autocomplete*=cc-number i]";

thread_local! {
    /// Fields that have been for a credential: "show password" makes one a text field.
    static CREDENTIALS: WeakSet = WeakSet::new();
    /// The shadow roots with a tool's form in them, at the last search.
    static ROOTS: RefCell<Vec<JsValue>> = RefCell::default();
    /// Tools that a search of the shadow roots found no form for. It visits every element.
    static FORMLESS: RefCell<Vec<Offer>> = RefCell::default();
}

/// A form's controls and a document's images hide the members of their names.
pub fn inherited(class: &str, name: &str, object: &JsValue) -> JsValue {
    let prototype = js::get(&js::global(class), "prototype");
    js::call(&js::global("Reflect"), "get", &[&prototype, &name.into(), object]).unwrap_or_default()
}

fn attribute(form: &JsValue, name: &str) -> JsValue {
    let read = inherited("Element", "getAttribute", form);
    js::call(&read, "call", &[form, &name.into()]).unwrap_or(JsValue::NULL)
}

/// In the isolated world, closed ones too.
fn shadow_roots(document: JsValue) -> Vec<JsValue> {
    let dom = js::get(&js::global("chrome"), "dom");
    let root_of = |element: JsValue| match dom.is_object() {
        true => js::call(&dom, "openOrClosedShadowRoot", &[&element]).unwrap_or_default(),
        false => js::get(&element, "shadowRoot"),
    };
    let (mut roots, mut next) = (vec![document], 0);
    while let Some(root) = roots.get(next).cloned() {
        next += 1;
        roots.extend(select(&root, "*").map(root_of).filter(JsValue::is_object));
    }
    roots.split_off(1)
}

/// Lasts for one listing.
#[derive(Default)]
pub struct Finder {
    searched: Vec<JsValue>,
}

impl Finder {
    pub fn form_of(&mut self, offer: &Offer, entry: &JsValue) -> Option<Form> {
        let selector = format!("form[toolname=\"{}\"]", offer.name);
        let form = match js::call(&extras(), "formOf", &[entry]) {
            Ok(form) => Some(form).filter(JsValue::is_object)?,
            Err(_) => self.search(offer, entry, &selector)?,
        };
        let fields =
            js::items(&inherited("HTMLFormElement", "elements", &form)).filter(is_credential);
        let names = fields.filter_map(|field| js::get(&field, "name").as_string());
        Some(Form {
            selector,
            credentials: names.map(|name| name.trim().into()).collect(),
            user_submits: attribute(&form, "toolautosubmit").is_null(),
        })
    }

    /// Where the API is not our polyfill's, a form is known by its name and description.
    fn search(&mut self, offer: &Offer, entry: &JsValue, selector: &str) -> Option<JsValue> {
        let (document, description) =
            (js::get(&window_of(entry), "document"), js::get(entry, "description"));
        let is_its = |form: &JsValue| attribute(form, "tooldescription") == description;
        let find = || {
            let roots = [document.clone()].into_iter().chain(ROOTS.with_borrow(Vec::clone));
            roots.flat_map(|root| select(&root, selector)).find(is_its)
        };
        let like_a_form = offer.hints.iter().all(Option::is_none)
            && offer.schema.as_ref().is_some_and(|schema| schema.contains(r#"},"required":["#));
        let found = find();
        if found.is_some() || !like_a_form || FORMLESS.with_borrow(|known| known.contains(offer)) {
            return found;
        }
        if !self.searched.contains(&document) {
            self.searched.push(document.clone());
            let mut roots = shadow_roots(document.clone());
            roots.retain(|root| select(root, "form[toolname]").next().is_some());
            ROOTS.set(roots);
        }
        let found = find();
        if found.is_none() {
            FORMLESS.with_borrow_mut(|known| {
                known.insert(0, offer.clone());
                known.truncate(MAX_OFFERS);
            });
        }
        found
    }
}

fn is_credential(field: &JsValue) -> bool {
    let style = js::call(&js_sys::global(), "getComputedStyle", &[field]).unwrap_or_default();
    let dotted = js::get(&style, "webkitTextSecurity")
        .as_string()
        .is_some_and(|it| it != "none" && !it.is_empty());
    let marked = js::call(field, "matches", &[&CREDENTIAL.into()]).is_ok_and(|it| it.is_truthy());
    let method = if dotted || marked { "add" } else { "has" };
    CREDENTIALS.with(|known| js::call(known, method, &[field])).is_ok_and(|it| it.is_truthy())
}
