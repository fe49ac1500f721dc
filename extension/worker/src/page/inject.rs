//! Gets our two on-demand modules into a document, and requests to them.

use std::{cell::RefCell, collections::VecDeque};

use js_sys::{Array, Reflect};
use saw_chrome as chrome;
use saw_core::{
    Failure, FailureKind, Origin, Result,
    wire::{content::ToContent, page::ToPage},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use wasm_bindgen::JsValue;

use super::line;
use crate::{
    browser::{self, Document},
    db,
};

const NO_WASM_KEY: &str = "origins without WebAssembly";
const COMMIT_TIME: saw_core::Millis = 250;
const MOST_REMEMBERED: usize = 1000;
/// UTF-16 units of JSON. A page can forge an answer, and the worker's memory never shrinks.
const MAX_ANSWER: u32 = 24_000_000;

thread_local! {
    /// The functions of `loader.js`.
    static FUNCTIONS: RefCell<JsValue> = RefCell::default();
    /// Origins whose CSP has refused WebAssembly. Each further try would send the site a report.
    static NO_WASM: RefCell<VecDeque<Origin>> = RefCell::default();
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum World {
    Isolated,
    Main,
}

pub fn set_functions(functions: JsValue) {
    FUNCTIONS.set(functions);
}

pub async fn load() -> Result<()> {
    NO_WASM.set(db::get(NO_WASM_KEY).await?.unwrap_or_default());
    Ok(())
}

/// What `scripting.executeScript` and `userScripts.execute` share.
pub fn injection(document: &Document, world: World) -> Value {
    let target = json!({ "tabId": document.tab, "documentIds": [document.id] });
    json!({ "target": target, "world": world, "injectImmediately": true })
}

#[derive(Deserialize)]
pub struct Injected<T> {
    pub result: Option<T>,
    pub error: Option<String>,
}

/// Chrome's wording varies, so ask it whether the document is still there.
pub async fn explain(document: &Document, error: chrome::Error) -> Failure {
    match document.confirm().await {
        Err(gone) => gone,
        Ok(()) if document.failed_to_load().await => FailureKind::Network.because(
            "The tab shows Chrome's error page.",
            "Check the address, then navigate again.",
        ),
        // The old document's side may learn of a navigation before the browser does.
        Ok(()) => crate::task::within(COMMIT_TIME, document.gone())
            .await
            .unwrap_or(browser::failure(error)),
    }
}

/// Runs one of the functions of `loader.js` in a document. A null result gives the default.
pub async fn call<T: DeserializeOwned + Default>(
    document: &Document,
    world: World,
    function: &str,
    argument: Option<&str>,
) -> Result<T> {
    let results = async {
        let mut injection = injection(document, world);
        injection["args"] = argument.into_iter().collect();
        let injection = chrome::to_js(&injection)?;
        let function = FUNCTIONS.with_borrow(|functions| chrome::member(functions, function));
        Reflect::set(&injection, &"func".into(), &function)?;
        let results = chrome::start("scripting.executeScript", &Array::of1(&injection))?.await?;
        let json = js_sys::JSON::stringify(&results)?;
        let json = Some(json).filter(|json| json.length() <= MAX_ANSWER).map(String::from);
        // What does not fit is the page's doing, and its words must not get into an error of ours.
        let results = json.and_then(|json| serde_json::from_str::<Vec<Injected<T>>>(&json).ok());
        chrome::Result::Ok(results)
    };
    match results.await {
        Ok(None) => Err(unreadable()),
        Ok(Some(mut results)) => {
            Ok(results.pop().and_then(|frame| frame.result).unwrap_or_default())
        }
        Err(error) => Err(explain(document, error).await),
    }
}

/// Makes a request that gives None while `module` is missing. The module is injected as WASM, and
/// as its translation where the page's CSP refuses that.
pub async fn with_module<T>(
    document: &Document,
    world: World,
    request: impl AsyncFn() -> Result<Option<T>>,
) -> Result<T> {
    let module = match world {
        World::Isolated => "content",
        World::Main => "page",
    };
    with_named_module(document, world, module, request).await
}

async fn with_named_module<T>(
    document: &Document,
    world: World,
    module: &str,
    request: impl AsyncFn() -> Result<Option<T>>,
) -> Result<T> {
    match request().await? {
        Some(answer) => Ok(answer),
        None => after_injecting(document, world, module, request).await,
    }
}

async fn after_injecting<T>(
    document: &Document,
    world: World,
    module: &str,
    request: impl AsyncFn() -> Result<Option<T>>,
) -> Result<T> {
    let inject = async |file: String| {
        let mut injection = injection(document, world);
        injection["files"] = json!([file]);
        match chrome::run("scripting.executeScript", [injection]).await {
            Ok(()) => request().await,
            Err(error) => Err(explain(document, error).await),
        }
    };
    let try_wasm = !NO_WASM.with_borrow(|origins| origins.contains(&document.origin));
    if try_wasm && let Some(answer) = inject(format!("{module}.js")).await? {
        return Ok(answer);
    }
    let answer = inject(format!("{module}.translated.js")).await?.ok_or_else(unreadable)?;
    if try_wasm {
        NO_WASM.with_borrow_mut(|origins| {
            origins.push_front(document.origin.clone());
            origins.truncate(MOST_REMEMBERED);
            drop(db::set(NO_WASM_KEY, origins));
        });
    }
    Ok(answer)
}

pub fn unreadable() -> Failure {
    FailureKind::Failed.because(
        "The page gave no usable answer: it may have changed its built-ins, or be navigating.",
        "Reload the tab and try again.",
    )
}

pub async fn ask_content<T: DeserializeOwned>(
    document: &Document,
    request: &ToContent,
) -> Result<T> {
    let request = serde_json::to_string(request).expect("requests have only string keys");
    let send = async || match line::ask(document, &request).await {
        Ok(answer) => Ok(answer),
        Err(error) => Err(explain(document, error).await),
    };
    // Asking a new document first would only wait a turn behind its loading. One that has the
    // script already ignores a second.
    let answer = match line::is_open(document) {
        true => with_module(document, World::Isolated, send).await?,
        false => after_injecting(document, World::Isolated, "content", send).await?,
    };
    serde_json::from_str(&answer).map_err(|_| unreadable())?
}

pub async fn ask_page<T: DeserializeOwned>(document: &Document, request: &ToPage) -> Result<T> {
    ask_page_in(document, World::Main, request).await
}

/// The page module also runs in the isolated world, to use the browser's own WebMCP.
pub async fn ask_page_in<T: DeserializeOwned>(
    document: &Document,
    world: World,
    request: &ToPage,
) -> Result<T> {
    let request = serde_json::to_string(request).expect("requests have only string keys");
    let answer = with_named_module(document, world, "page", async || {
        match call(document, world, "ask", Some(&request)).await? {
            Value::Bool(false) => Ok(None),
            answer => Ok(Some(answer)),
        }
    });
    read_answer(&answer.await?)
}

/// Reads what the page module, or a page posing as it, has answered. Its faults are codes, so the
/// page cannot put words of its own outside the label that marks them as untrusted.
pub fn read_answer<T: DeserializeOwned>(answer: &Value) -> Result<T> {
    let answer = answer.as_str().and_then(|text| serde_json::from_str(text).ok());
    let answer: Result<T, saw_core::wire::page::Fault> = answer.ok_or_else(unreadable)?;
    answer.map_err(Failure::from)
}
