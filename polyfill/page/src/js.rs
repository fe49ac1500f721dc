//! Reflection on the page's values. Any of them may be a Proxy or have a getter that throws, and an
//! exception must not cross WASM frames, so everything here catches.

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
    function_to_string(function).map(|source| source.slice(0, 2000).into()).unwrap_or_default()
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

pub fn prototype(object: &JsValue) -> Option<JsValue> {
    Reflect::get_prototype_of(object)
        .ok()
        .map(JsValue::from)
        .filter(|prototype| !prototype.is_null())
}

/// The items of an iterable, until it ends or throws.
pub fn items(iterable: &JsValue) -> impl Iterator<Item = JsValue> + use<> {
    js_sys::try_iter(iterable).ok().flatten().into_iter().flatten().map_while(Result::ok)
}
