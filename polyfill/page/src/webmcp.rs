//! An ordinary consumer of `document.modelContext`, native or not.

use std::cell::RefCell;

use js_sys::{JSON, Reflect, Symbol};
use saw_core::{
    text::clip,
    tools::Source,
    wire::page::{Definition, Fault},
};
use serde_json::{Map, Value};
use wasm_bindgen::prelude::*;

use crate::{js, result::render_thrown, stubs};

const MAX_RESULT: usize = 100_000;

thread_local! {
    /// The `AbortController` of each call that is running.
    static RUNNING: RefCell<Vec<(String, JsValue)>> = RefCell::default();
}

/// Undefined on an insecure page.
pub fn context() -> JsValue {
    js::get(&js::global("document"), "modelContext")
}

/// What our polyfill can tell beyond the standard. Undefined where it is not in use.
fn extras(method: &str, argument: &JsValue) -> JsValue {
    let extras = Reflect::get(&js::global("document"), &Symbol::for_("saw.polyfill"));
    js::call(&extras.unwrap_or_default(), method, &[argument]).unwrap_or_default()
}

fn json_object(value: &JsValue) -> Option<Map<String, Value>> {
    serde_json::from_str(&JSON::stringify(value).ok()?.as_string()?).ok()
}

fn define(tool: &JsValue) -> Option<Definition> {
    let schema = json_object(&js::get(tool, "inputSchema"));
    Some(Definition {
        name: js::get(tool, "name").as_string()?,
        description: js::get(tool, "description").as_string()?,
        input_schema: schema.unwrap_or_else(|| Map::from_iter([("type".into(), "object".into())])),
        annotations: json_object(&js::get(tool, "annotations")).unwrap_or_default(),
        source: if extras("formOf", tool).is_object() {
            Source::WebmcpDeclarative
        } else {
            Source::WebmcpImperative
        },
    })
}

/// The page's own tools, each with the descriptor that runs it.
async fn tools() -> impl Iterator<Item = (Definition, JsValue)> {
    let tools = js::settled(js::call(&context(), "getTools", &[])).await.unwrap_or_default();
    let tools = js::items(&tools).filter_map(|tool| Some((define(&tool)?, tool)));
    tools.filter(|(tool, _)| tool.is_pages_own() && !stubs::is_stub(&tool.name))
}

pub async fn list() -> Result<Vec<Definition>, Fault> {
    Ok(tools().await.map(|(definition, _)| definition).collect())
}

pub async fn call(
    id: String,
    approved: &Definition,
    arguments: &Map<String, Value>,
) -> Result<String, Fault> {
    let controller = js::construct("AbortController").unwrap_or_default();
    let options = js::object(&[("signal", &js::get(&controller, "signal"))]);
    RUNNING.with_borrow_mut(|running| running.push((id.clone(), controller)));
    let result = match tools().await.find(|(tool, _)| tool == approved) {
        None => Err(Fault::ToolChanged),
        Some((_, tool)) => {
            let running =
                js::call(&context(), "executeTool", &[&tool, &js::from_json(arguments), &options]);
            js::settled(running).await.map_err(|rejection| {
                let thrown =
                    Some(extras("errorOf", &rejection)).filter(|thrown| !thrown.is_undefined());
                Fault::ToolFailed(render_thrown(&thrown.unwrap_or(rejection)))
            })
        }
    };
    take(&id);
    Ok(clip(&js::text(&result?), MAX_RESULT).into())
}

fn take(id: &str) -> Option<JsValue> {
    RUNNING
        .with_borrow_mut(|running| running.extract_if(.., |(own, _)| own == id).next())
        .map(|(_, controller)| controller)
}

pub fn abort(id: &str) {
    if let Some(controller) = take(id) {
        let _ = js::call(&controller, "abort", &[]);
    }
}
