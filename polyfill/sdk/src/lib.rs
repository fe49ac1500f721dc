//! The SDK: the meta-tools behind a gate of their own, in a page without the extension. It stands
//! where the service worker would, and calls the page module, the content script and the screens
//! directly. `loader.js` starts it at the first call.

mod audit;
mod call;
mod code;
mod dialog;
mod drawer;
mod gate;
mod host;
mod inspect;
mod register;
mod stage;
mod steps;
mod tools;

use saw_core::{Failure, FailureKind, Result, wire::content::ToContent};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn configure(rules: &str, host: host::Host) {
    saw_chrome::report_panics();
    host::set(host);
    gate::start(serde_json::from_str(rules).expect_throw("the loader has checked the rules"));
    drawer::start_soon();
}

/// Gives the answer's text also when that is a failure, because WebMCP drops a rejection's message.
#[wasm_bindgen]
pub async fn call(tool: String, input: String, signal: Option<web_sys::EventTarget>) -> String {
    call::serve(tool, &input, signal).await
}

#[wasm_bindgen]
pub fn show_drawer() {
    drawer::show();
}

fn unreadable() -> Failure {
    FailureKind::Failed.because(
        "The page gave no usable answer: it may have changed its built-ins.",
        "Reload it and try again.",
    )
}

fn read_answer<T: DeserializeOwned>(answer: &str) -> Result<T> {
    let answer: Result<T, saw_core::wire::page::Fault> =
        serde_json::from_str(answer).map_err(|_| unreadable())?;
    answer.map_err(Failure::from)
}

/// `access` is what the page module may see beyond `window`, if anything.
async fn ask_page<T: DeserializeOwned>(
    request: &saw_core::wire::page::ToPage,
    access: JsValue,
) -> Result<T> {
    let request = serde_json::to_string(request).expect_throw("requests have only string keys");
    read_answer(&saw_page::ask(request, access).await)
}

async fn ask_content<T: DeserializeOwned>(request: ToContent) -> Result<T> {
    let letters = saw_core::outline::letters(0);
    saw_content::handle(ToContent::See(saw_core::outline::Request::Prepare { letters })).await?;
    serde_json::from_str(saw_content::handle(request).await?.get()).map_err(|_| unreadable())
}
