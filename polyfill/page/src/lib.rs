//! The page module. The worker injects it into the page's own world on first need. It has no
//! privilege there, and nothing that it says is trusted.

mod guard;
mod js;
mod passwords;
mod result;
mod scope;
mod stubs;
mod webmcp;

use std::cell::RefCell;

use saw_core::wire::page::{Fault, ToPage};
use serde::Serialize;
use wasm_bindgen::prelude::*;

thread_local! {
    /// The functions of `loader.js`.
    static LOADER: RefCell<JsValue> = RefCell::default();
}

fn call_loader(function: &str, arguments: &[&JsValue]) -> Result<JsValue, JsValue> {
    js::call(&LOADER.with_borrow(JsValue::clone), function, arguments)
}

fn answer(result: Result<impl Serialize, Fault>) -> String {
    serde_json::to_string(&result).unwrap_or_default()
}

#[wasm_bindgen]
pub fn start(loader: JsValue) {
    LOADER.set(loader);
}

/// `lexicals` is a list of `[name, reader]`, for the bindings that are not on `window`.
#[wasm_bindgen]
pub async fn ask(request: String, lexicals: JsValue) -> String {
    match serde_json::from_str(&request) {
        Ok(ToPage::Inspect(request)) => answer(scope::inspect(&request, &lexicals)),
        Ok(ToPage::ListTools(containing)) => answer(webmcp::list(&containing).await),
        Ok(ToPage::CallTool { call, tool, arguments }) => webmcp::call(call, tool, arguments).await,
        Ok(ToPage::AbortTool { call }) => {
            webmcp::abort(&call);
            answer(Ok(()))
        }
        Ok(ToPage::Publish(tools)) => {
            stubs::publish(tools).await;
            answer(Ok(()))
        }
        Err(_) => String::new(),
    }
}

/// Called before an agent's code. Gives its `args`.
#[wasm_bindgen]
pub fn begin(args: &str) -> Result<JsValue, JsValue> {
    guard::install();
    js_sys::JSON::parse(args)
}

/// Code that caught the guard's error has still reached for what it guards.
#[wasm_bindgen]
pub fn returned(call: &str, value: &JsValue) -> String {
    answer(guard::verdict(call).map(|()| result::render(value)))
}

#[wasm_bindgen]
pub fn threw(call: &str, error: &JsValue) -> String {
    answer(
        guard::verdict(call)
            .and_then(|()| Err::<(), _>(Fault::CodeThrew(result::render_thrown(error)))),
    )
}
