//! Runs one of the page's tools, and notes what that did to the document.

use std::{cell::RefCell, rc::Rc};

use saw_core::wire::page::{Fault, MAX_RESULT, Offer, Outcome};
use serde_json::{Map, Value};
use wasm_bindgen::prelude::*;

use super::{context, describe, entries, extras, start_of};
use crate::{answer, call_loader, js, result::render_thrown};

thread_local! {
    static RUNNING: RefCell<Vec<Running>> = RefCell::default();
}

struct Running {
    id: String,
    controller: JsValue,
    /// A promise of the answer.
    answer: JsValue,
}

/// Keeps the latest event of one type, until it is dropped.
struct Latest {
    target: JsValue,
    kind: JsValue,
    listener: Closure<dyn Fn(JsValue)>,
    event: Rc<RefCell<JsValue>>,
}

impl Latest {
    fn new(target: JsValue, kind: &str) -> Self {
        let (kind, event) = (JsValue::from(kind), Rc::<RefCell<JsValue>>::default());
        let own = event.clone();
        let listener = Closure::<dyn Fn(JsValue)>::new(move |event| drop(own.replace(event)));
        let _ = js::call(&target, "addEventListener", &[&kind, listener.as_ref()]);
        Self { target, kind, listener, event }
    }
}

impl Drop for Latest {
    fn drop(&mut self) {
        let _ =
            js::call(&self.target, "removeEventListener", &[&self.kind, self.listener.as_ref()]);
    }
}

/// Starts the tool, or goes on waiting for it. Chrome holds back a page's load event while a request
/// is unanswered, and the tool may be waiting for that.
pub async fn call(id: String, approved: Offer, arguments: Map<String, Value>) -> String {
    let running = take(&id).unwrap_or_else(|| start(id.clone(), approved, arguments));
    let waited = call_loader("unlessLoading", &[&running.answer]);
    RUNNING.with_borrow_mut(|all| all.push(running));
    match js::settled(waited).await.ok().and_then(|answer| answer.as_string()) {
        Some(answer) => {
            take(&id);
            answer
        }
        None => answer(Err::<(), _>(Fault::Loading)),
    }
}

fn start(id: String, approved: Offer, arguments: Map<String, Value>) -> Running {
    let controller = js::construct("AbortController").unwrap_or_default();
    let options = js::object(&[("signal", &js::get(&controller, "signal"))]);
    let input = match approved.form {
        Some(_) => input(&arguments.iter().map(|(name, it)| (name.clone(), spelt(it))).collect()),
        None => input(&arguments),
    };
    let _ = js::call(&extras(), "exactly", &[&input]);
    let outcome = async move {
        Ok(answer(run(Offer { form: None, ..approved }, &input, &options).await).into())
    };
    Running { id, controller, answer: wasm_bindgen_futures::future_to_promise(outcome).into() }
}

/// Chromium fills a form with six digits of a number, but with all of its text.
fn spelt(value: &Value) -> Value {
    match value {
        Value::Number(number) if number.as_i64().is_none_or(|it| i32::try_from(it).is_err()) => {
            js::text(&number.as_f64().into()).into()
        }
        other => other.clone(),
    }
}

async fn run(approved: Offer, input: &JsValue, options: &JsValue) -> Result<Outcome, Fault> {
    let mut entries = entries(|name| name == approved.name).await.into_iter();
    let same = entries.find(|(name, entry)| describe(name.clone(), entry) == approved);
    let (_, entry) = same.ok_or(Fault::ToolChanged)?;

    let address = || js::get(&js::global("location"), "href");
    let (before, navigation) = (address(), js::global("navigation"));
    let navigations = Latest::new(navigation.clone(), "navigate");
    let changes = Latest::new(context(), "toolchange");
    let running = js::call(&context(), "executeTool", &[&entry, input, options]);
    let result = js::settled(running).await;
    let (moved, event) = (address() != before, navigations.event.take());
    let leaving = !moved
        && js::get(&js::get(&event, "destination"), "sameDocument") == false
        && js::get(&event, "defaultPrevented") == false
        && !js::get(&event, "downloadRequest").is_string()
        && !js::get(&navigation, "transition").is_object();
    let result = result.map_err(|rejection| {
        match js::call(&extras(), "errorOf", &[&rejection]).ok().filter(|it| !it.is_undefined()) {
            None if leaving => Fault::ToolLeft,
            thrown => Fault::ToolFailed(render_thrown(&thrown.unwrap_or(rejection))),
        }
    })?;

    // A page's own implementation may give the value as it is.
    let text = match result {
        object if object.is_object() => {
            js_sys::JSON::stringify(&object).map_or(object, JsValue::from)
        }
        other => other,
    };
    Ok(Outcome {
        cut: text.dyn_ref::<js_sys::JsString>().is_some_and(|it| it.length() as usize > MAX_RESULT),
        text: (!text.is_null())
            .then(|| start_of(&text, MAX_RESULT).unwrap_or_else(|| js::text(&text))),
        moved,
        leaving,
        tools_changed: changes.event.take().is_object(),
    })
}

/// An object that also reads as its own JSON. Implementations of earlier drafts, MCP-B's among
/// them, expect text and give it to `JSON.parse`.
fn input(arguments: &Map<String, Value>) -> JsValue {
    let (input, stringify) = (js::from_json(arguments), js::get(&js::global("JSON"), "stringify"));
    let as_text =
        js::call(&stringify, "bind", &[&JsValue::NULL, &input, &JsValue::NULL, &JsValue::NULL]);
    let descriptor = js::object(&[("value", &as_text.unwrap_or_default())]);
    let key = js_sys::Symbol::to_primitive();
    let _ = js::call(&js::global("Object"), "defineProperty", &[&input, &key, &descriptor]);
    input
}

fn take(id: &str) -> Option<Running> {
    RUNNING.with_borrow_mut(|running| running.extract_if(.., |own| own.id == id).next())
}

pub fn abort(id: &str) {
    if let Some(Running { controller, .. }) = take(id) {
        let _ = js::call(&controller, "abort", &[]);
    }
}
