//! The functions of `host.js`, and the page's address and clock.

use std::cell::OnceCell;

use js_sys::{Array, Promise};
use saw_core::Origin;
use sycamore::web::window;
use wasm_bindgen::prelude::*;
use web_sys::ShadowRoot;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type Host;
    /// Whether the page's CSP allows `eval`.
    #[wasm_bindgen(method)]
    pub fn evaluates(this: &Host) -> bool;
    /// The globals that are not the page's own.
    #[wasm_bindgen(method)]
    pub fn pristine(this: &Host) -> Array;
    #[wasm_bindgen(method, catch)]
    pub fn evaluate(this: &Host, source: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method)]
    pub fn sources(this: &Host) -> Promise;
    #[wasm_bindgen(method)]
    pub fn style(this: &Host, root: &ShadowRoot, css: &str);
    #[wasm_bindgen(method)]
    pub fn save(this: &Host, name: &str, text: &str);

    /// For durations: unaffected by changes to the clock.
    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    pub fn ticks() -> f64;
}

thread_local! {
    static HOST: OnceCell<Host> = const { OnceCell::new() };
}

pub fn set(host: Host) {
    HOST.with(|cell| drop(cell.set(host)));
}

pub fn host() -> Host {
    HOST.with(|cell| cell.get().cloned()).expect_throw("the loader configures the module first")
}

pub fn address() -> String {
    window().location().href().unwrap_or_default()
}

pub fn origin() -> Origin {
    Origin::of(&address()).expect_throw("the loader starts only on http(s)")
}
