//! `runtime.Port`, and what Chrome says about the other end.

use js_sys::Array;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use wasm_bindgen::prelude::*;

use crate::{Error, Result, from_js, invoke, listen_raw, lookup, to_js};

/// Filled in by Chrome, so a page cannot forge it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Sender {
    pub origin: String,
    pub url: String,
    pub document_id: String,
    pub frame_id: Option<i32>,
    pub tab: Option<SenderTab>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct SenderTab {
    pub id: i32,
}

#[wasm_bindgen]
extern "C" {
    #[derive(Clone, PartialEq)]
    pub type Port;

    #[wasm_bindgen(method, getter)]
    pub fn name(this: &Port) -> String;
    #[wasm_bindgen(method)]
    pub fn disconnect(this: &Port);
    #[wasm_bindgen(method, getter, js_name = sender)]
    fn raw_sender(this: &Port) -> JsValue;
    #[wasm_bindgen(method, catch, js_name = postMessage)]
    fn post_message(this: &Port, message: &JsValue) -> std::result::Result<(), JsValue>;
    #[wasm_bindgen(method, getter, js_name = onMessage)]
    fn message_event(this: &Port) -> Event;
    #[wasm_bindgen(method, getter, js_name = onDisconnect)]
    fn disconnect_event(this: &Port) -> Event;

    type Event;
    #[wasm_bindgen(method, js_name = addListener)]
    fn add_listener(this: &Event, listener: &JsValue);
}

impl Port {
    /// `api` is `runtime.connect`, `runtime.connectNative` or `tabs.connect`.
    pub fn open(api: &str, arguments: impl Serialize) -> Result<Self> {
        Ok(invoke(api, to_js(&arguments)?.unchecked_ref::<Array>())?.unchecked_into())
    }

    /// Calls `accept` for each port that another part of the extension opens to this one.
    pub fn accept(accept: impl Fn(Self) + 'static) {
        listen_raw("runtime.onConnect", move |port, _, _| {
            accept(port.unchecked_into());
            JsValue::UNDEFINED
        });
    }

    pub fn sender(&self) -> Sender {
        from_js(&self.raw_sender()).unwrap_or_default()
    }

    /// Fails where the port has closed.
    pub fn send(&self, message: &impl Serialize) -> Result<()> {
        Ok(self.post_message(&to_js(message)?)?)
    }

    pub fn on_message<T: DeserializeOwned>(&self, listener: impl Fn(Result<T>) + 'static) {
        let listener = move |message: JsValue| listener(from_js(&message));
        self.message_event().add_listener(&Closure::<dyn Fn(_)>::new(listener).into_js_value());
    }

    /// Sends text with the number that joins a request and its answer.
    pub fn send_numbered(&self, number: u32, text: &str) -> Result<()> {
        Ok(self.post_message(&Array::of2(&number.into(), &text.into()))?)
    }

    pub fn on_numbered(&self, listener: impl Fn(u32, String) + 'static) {
        let listener = move |message: Array| {
            if let (Some(number), Some(text)) =
                (message.get(0).as_f64(), message.get(1).as_string())
            {
                listener(number as u32, text);
            }
        };
        self.message_event().add_listener(&Closure::<dyn Fn(_)>::new(listener).into_js_value());
    }

    /// Called when the other end closes the port, with Chrome's reason if it gave one.
    pub fn on_disconnect(&self, listener: impl FnOnce(Option<Error>) + 'static) {
        let listener = move || {
            let error = lookup("runtime.lastError");
            listener(error.is_object().then(|| error.into()));
        };
        self.disconnect_event().add_listener(&Closure::once(listener).into_js_value());
    }
}
