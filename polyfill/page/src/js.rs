//! Reflection on the page's values. Any of them may be a Proxy or have a getter that throws, and an
//! exception must not cross WASM frames, so everything here catches.

use std::{cell::RefCell, collections::BTreeMap};

use js_sys::{Array, Function, JSON, Object, Reflect};
use serde::Serialize;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = Object, js_name = keys)]
    fn object_keys(object: &JsValue) -> Result<Array, JsValue>;
    #[wasm_bindgen(catch, js_namespace = Object, js_name = getOwnPropertyNames)]
    fn object_names(object: &JsValue) -> Result<Array, JsValue>;
    #[wasm_bindgen(catch, js_namespace = Object, js_name = getOwnPropertyDescriptor)]
    fn object_descriptor(object: &JsValue, name: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_namespace = Array, js_name = isArray)]
    fn array_is_array(value: &JsValue) -> Result<bool, JsValue>;
    #[wasm_bindgen(catch, js_namespace = ["Object", "prototype", "toString"], js_name = call)]
    fn object_to_string(value: &JsValue) -> Result<String, JsValue>;
    #[wasm_bindgen(catch, js_namespace = ["Function", "prototype", "toString"], js_name = call)]
    fn function_to_string(value: &JsValue) -> Result<js_sys::JsString, JsValue>;
    #[wasm_bindgen(catch, js_name = String)]
    fn to_string(value: &JsValue) -> Result<String, JsValue>;
    #[wasm_bindgen(catch, js_namespace = Reflect, js_name = ownKeys)]
    fn reflect_own_keys(object: &JsValue) -> Result<Array, JsValue>;
    #[wasm_bindgen(catch, js_namespace = Object, js_name = hasOwn)]
    fn object_has_own(object: &JsValue, name: &JsValue) -> Result<bool, JsValue>;
    #[wasm_bindgen(catch, js_namespace = Reflect, js_name = get)]
    fn reflect_get(holder: &JsValue, name: &JsValue, this: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_namespace = ["Object", "prototype", "isPrototypeOf"], js_name = call)]
    fn is_prototype_of(prototype: &JsValue, value: &JsValue) -> Result<bool, JsValue>;
    /// Searches a string without copying it into the module.
    #[wasm_bindgen(js_namespace = ["String", "prototype", "includes"], js_name = call)]
    pub fn includes(text: &js_sys::JsString, part: &JsValue) -> bool;

    type Descriptor;
    #[wasm_bindgen(catch, method, getter)]
    fn value(this: &Descriptor) -> Result<JsValue, JsValue>;
}

pub fn global(name: &str) -> JsValue {
    get(&js_sys::global(), name)
}

/// Runs getters. Undefined where there is nothing, or where that throws.
pub fn get(object: &JsValue, name: &str) -> JsValue {
    if object.is_object() || object.is_function() {
        Reflect::get(object, &name.into()).unwrap_or_default()
    } else {
        JsValue::UNDEFINED
    }
}

pub fn call(object: &JsValue, method: &str, arguments: &[&JsValue]) -> Result<JsValue, JsValue> {
    let function: Function = get(object, method).dyn_into()?;
    Reflect::apply(&function, object, &arguments.iter().collect())
}

pub async fn settled(value: Result<JsValue, JsValue>) -> Result<JsValue, JsValue> {
    wasm_bindgen_futures::JsFuture::from(js_sys::Promise::resolve(&value?)).await
}

pub fn construct(class: &str) -> Result<JsValue, JsValue> {
    Reflect::construct(&global(class).dyn_into::<Function>()?, &Array::new())
}

pub fn object(members: &[(&str, &JsValue)]) -> JsValue {
    let object = Object::new();
    for (name, value) in members {
        let _ = Reflect::set(&object, &(*name).into(), value);
    }
    object.into()
}

pub fn from_json(value: &impl Serialize) -> JsValue {
    JSON::parse(&serde_json::to_string(value).unwrap_or_default()).unwrap_or_default()
}

pub fn text(value: &JsValue) -> String {
    to_string(value).unwrap_or_default()
}

pub fn is_array(value: &JsValue) -> bool {
    array_is_array(value).unwrap_or(false)
}

/// "Map" for a Map, also one of another frame or behind a Proxy.
pub fn tag(value: &JsValue) -> String {
    let text = object_to_string(value).unwrap_or_default();
    text.trim_start_matches("[object ").trim_end_matches(']').into()
}

/// The start of a function's source, which is enough for its parameters.
pub fn source(function: &JsValue) -> String {
    source_up_to(function, 2000)
}

pub fn source_up_to(function: &JsValue, length: u32) -> String {
    function_to_string(function).map(|source| source.slice(0, length).into()).unwrap_or_default()
}

pub fn keys(object: &JsValue) -> Array {
    object_keys(object).unwrap_or_default()
}

/// Also the names that are not enumerable.
pub fn names(object: &JsValue) -> Array {
    object_names(object).unwrap_or_default()
}

/// An object, or undefined where there is no such own property.
pub fn descriptor(object: &JsValue, name: &JsValue) -> JsValue {
    object_descriptor(object, name).unwrap_or_default()
}

/// Names and symbols.
pub fn own_keys(object: &JsValue) -> Array {
    reflect_own_keys(object).unwrap_or_default()
}

/// Whether it can have properties of its own.
pub fn is_holder(value: &JsValue) -> bool {
    value.is_object() || value.is_function()
}

pub fn has_own(object: &JsValue, name: &JsValue) -> bool {
    object_has_own(object, name).unwrap_or(false)
}

/// The value in a descriptor; undefined for a getter.
pub fn described(descriptor: &JsValue) -> JsValue {
    if descriptor.is_undefined() {
        return JsValue::UNDEFINED;
    }
    descriptor.unchecked_ref::<Descriptor>().value().unwrap_or_default()
}

/// An own property, unless that would run a getter.
pub fn data_at(object: &JsValue, key: &JsValue) -> JsValue {
    if object.is_undefined() || object.is_null() {
        return JsValue::UNDEFINED;
    }
    described(&descriptor(object, key))
}

thread_local! {
    static KEYS: RefCell<BTreeMap<&'static str, JsValue>> = RefCell::default();
}

/// Making a string in JavaScript costs more than reading a property, so each is made once.
pub fn with_key<T>(name: &'static str, work: impl FnOnce(&JsValue) -> T) -> T {
    work(&KEYS.with_borrow_mut(|keys| keys.entry(name).or_insert_with(|| name.into()).clone()))
}

/// Follows own properties, as in `a.b.c`, and runs no getter.
pub fn data(object: &JsValue, path: &'static str) -> JsValue {
    path.split('.').fold(object.clone(), |object, name| with_key(name, |key| data_at(&object, key)))
}

/// Runs the getter that `prototype` has, whatever `object` itself has under that name.
pub fn inherited(prototype: &JsValue, name: &'static str, object: &JsValue) -> JsValue {
    with_key(name, |key| reflect_get(prototype, key, object)).unwrap_or_default()
}

/// `instanceof`, without asking the class.
pub fn inherits(value: &JsValue, prototype: &JsValue) -> bool {
    is_prototype_of(prototype, value).unwrap_or(false)
}

/// The first `most` items of an array, without its iterator or any getter.
pub fn elements(array: &JsValue, most: u32) -> impl Iterator<Item = JsValue> + use<> {
    let length = if is_array(array) { data(array, "length").as_f64() } else { None };
    let array = array.clone();
    (0..most.min(length.unwrap_or(0.0) as u32)).map(move |i| data_at(&array, &i.into()))
}

/// Objects, by identity.
#[derive(Default)]
pub struct Seen(js_sys::Set);

impl Seen {
    /// Returns whether it was new.
    pub fn insert(&self, value: &JsValue) -> bool {
        !self.has(value) && self.0.add(value).is_object()
    }

    pub fn has(&self, value: &JsValue) -> bool {
        self.0.has(value)
    }
}

pub fn prototype(object: &JsValue) -> Option<JsValue> {
    Reflect::get_prototype_of(object)
        .ok()
        .map(JsValue::from)
        .filter(|prototype| !prototype.is_null())
}

/// Takes no item, which an iterator would not give again.
pub fn is_iterable(object: &JsValue) -> bool {
    Reflect::get(object, &js_sys::Symbol::iterator()).is_ok_and(|it| it.is_function())
}

pub fn select(root: &JsValue, css: &str) -> impl Iterator<Item = JsValue> + use<> {
    items(&call(root, "querySelectorAll", &[&css.into()]).unwrap_or_default())
}

/// The items of an iterable, until it ends or throws.
pub fn items(iterable: &JsValue) -> impl Iterator<Item = JsValue> + use<> {
    js_sys::try_iter(iterable).ok().flatten().into_iter().flatten().map_while(Result::ok)
}
