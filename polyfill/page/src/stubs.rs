//! Lists saved tools in `document.modelContext`. A stub holds no code: calling it asks the gate.

use std::cell::RefCell;

use js_sys::Reflect;
use saw_core::wire::page::Definition;
use wasm_bindgen::prelude::*;

use crate::{call_loader, js, webmcp::context};

/// Tells a stub from a tool of the page, also in the isolated world.
pub const TITLE: &str = "Saved with SAW Bridge";

thread_local! {
    /// Each stub, with the `AbortController` that unregisters it.
    static STUBS: RefCell<Vec<(Definition, JsValue)>> = RefCell::default();
}

fn is_stub(name: &str) -> bool {
    STUBS.with_borrow(|stubs| stubs.iter().any(|(stub, _)| stub.name == name))
}

/// Leaves the stubs that have not changed alone, so that the page hears no needless `toolchange`.
pub async fn publish(tools: Vec<Definition>) {
    let outdated: Vec<_> = STUBS
        .with_borrow_mut(|stubs| stubs.extract_if(.., |(stub, _)| !tools.contains(stub)).collect());
    for (_, controller) in outdated {
        let _ = js::call(&controller, "abort", &[]);
    }
    let registered: Vec<_> =
        tools.into_iter().filter(|tool| !is_stub(&tool.name)).map(register).collect();
    for registering in registered {
        // The page may have a tool of this name. The saved one can still be called by a client.
        let _ = js::settled(registering).await;
    }
}

fn register(tool: Definition) -> Result<JsValue, JsValue> {
    let name = JsValue::from(&tool.name);
    let execute = Closure::<dyn Fn(JsValue, JsValue) -> Result<JsValue, JsValue>>::new(
        move |input: JsValue, options: JsValue| {
            call_loader("callBridge", &[&name, &input, &js::get(&options, "signal")])
        },
    );
    let definition = js::from_json(&tool);
    Reflect::set(&definition, &"execute".into(), &execute.into_js_value())?;
    Reflect::set(&definition, &"title".into(), &TITLE.into())?;
    let controller = js::construct("AbortController")?;
    let options = js::object(&[("signal", &js::get(&controller, "signal"))]);
    STUBS.with_borrow_mut(|stubs| stubs.push((tool, controller)));
    js::call(&context(), "registerTool", &[&definition, &options])
}
