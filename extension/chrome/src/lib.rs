//! The `chrome.*` APIs, reached by name and typed with serde at the place of use. No kept crate
//! covers them all, and every one has the same shape: JSON in, a promise of JSON out.

mod port;

use js_sys::{Array, Function, JSON, Promise, Reflect};
pub use port::{Port, Sender, SenderTab};
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

/// Chrome's own message.
#[derive(Clone, Debug, PartialEq)]
pub struct Error(pub String);

pub type Result<T> = std::result::Result<T, Error>;

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<JsValue> for Error {
    fn from(thrown: JsValue) -> Self {
        let message = member(&thrown, "message").as_string().or_else(|| thrown.as_string());
        Self(message.unwrap_or_else(|| "unknown error".into()))
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self(error.to_string())
    }
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(thread_local_v2, js_name = chrome)]
    static CHROME: JsValue;

    #[wasm_bindgen(js_namespace = ["chrome", "runtime"], js_name = getURL)]
    pub fn extension_url(path: &str) -> String;
}

/// Undefined where `object` is no object or has no such member.
pub fn member(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

/// The value at a dotted path below `chrome`.
pub fn lookup(path: &str) -> JsValue {
    path.split('.').fold(CHROME.with(JsValue::clone), |object, name| member(&object, name))
}

/// Going through JSON text crosses between WASM and JavaScript once, not once for each member.
pub fn to_js(value: &impl Serialize) -> Result<JsValue> {
    Ok(JSON::parse(&serde_json::to_string(value)?)?)
}

/// Undefined is read as null.
pub fn from_js<T: DeserializeOwned>(value: &JsValue) -> Result<T> {
    Ok(serde_json::from_str(&json_text(value)?)?)
}

fn json_text(value: &JsValue) -> Result<String> {
    Ok(JSON::stringify(value)?.as_string().unwrap_or_else(|| "null".into()))
}

/// Calls a function below `chrome` and gives what it returns, at once.
pub fn invoke(path: &str, arguments: &Array) -> Result<JsValue> {
    let (owner, name) = path.rsplit_once('.').unwrap_or_default();
    let owner = lookup(owner);
    let function: Function = member(&owner, name)
        .dyn_into()
        .map_err(|_| Error(format!("chrome.{path} is not available")))?;
    Ok(function.apply(&owner, arguments)?)
}

/// Calls an asynchronous API: `call::<Tab>("tabs.get", (id,))`. `arguments` is a tuple or an
/// array. As in JavaScript, the call is made at once, whether or not the result is awaited.
pub fn call<T: DeserializeOwned>(
    path: &str,
    arguments: impl Serialize,
) -> impl Future<Output = Result<T>> + 'static {
    let promise = to_js(&arguments).and_then(|list| start(path, list.unchecked_ref()));
    async move { from_js(&promise?.await?) }
}

/// [`call`], for arguments or results that are not JSON.
pub fn start(path: &str, arguments: &Array) -> Result<JsFuture> {
    Ok(Promise::resolve(&invoke(path, arguments)?).into())
}

/// [`call`], for when the result does not matter.
pub fn run(path: &str, arguments: impl Serialize) -> impl Future<Output = Result<()>> + 'static {
    let called = call::<serde::de::IgnoredAny>(path, arguments);
    async move { called.await.map(drop) }
}

/// Adds a listener for good. It gets the event's first three arguments as they are.
pub fn listen_raw(event: &str, listener: impl Fn(JsValue, JsValue, JsValue) -> JsValue + 'static) {
    let listener = Closure::<dyn Fn(_, _, _) -> JsValue>::new(listener).into_js_value();
    invoke(&format!("{event}.addListener"), &Array::of1(&listener))
        .expect_throw("the manifest has the permission for each event");
}

/// Adds a listener for good, with the event's first three arguments as a tuple; use
/// [`serde::de::IgnoredAny`] for the unwanted ones. An event that does not fit the type is skipped.
pub fn listen<A, B, C>(event: &str, listener: impl Fn((A, B, C)) + 'static)
where
    (A, B, C): DeserializeOwned,
{
    listen_raw(event, move |a, b, c| {
        if let Ok(arguments) = from_js(&Array::of3(&a, &b, &c)) {
            listener(arguments);
        }
        JsValue::UNDEFINED
    });
}

/// Answers the numbered requests on each port of this `name`. Both travel as JSON text.
pub fn serve<Request, Answer, F>(name: &'static str, answer: fn(Request) -> F)
where
    Request: DeserializeOwned + 'static,
    Answer: Serialize,
    F: Future<Output = Answer> + 'static,
{
    Port::accept(move |port| {
        if port.name() != name {
            return;
        }
        let own = port.clone();
        port.on_numbered(move |number, text| {
            let (port, request) = (own.clone(), serde_json::from_str(&text));
            wasm_bindgen_futures::spawn_local(async move {
                let text = match request {
                    Ok(request) => serde_json::to_string(&answer(request).await),
                    Err(error) => Err(error),
                };
                // The asker may have gone.
                let _ = port.send_numbered(number, &text.unwrap_or_default());
            });
        });
    });
}

/// Makes a panic's message appear in the console, where it would be a bare `unreachable`.
pub fn report_panics() {
    #[wasm_bindgen]
    extern "C" {
        #[wasm_bindgen(js_namespace = console)]
        fn error(message: &str);
    }
    std::panic::set_hook(Box::new(|panic| error(&panic.to_string())));
}
