//! The `document.modelContext` polyfill. Chromium's own implementation is its specification;
//! `docs/webmcp.md` lists where the two differ.

mod context;
mod execution;
mod frames;
mod idl;
mod js;
mod registry;

use context::HERE;
use js::{Js, UNDEFINED};

/// The operations that `install.js` and `interfaces.js` call.
fn start(host: Js) -> Js {
    context::init(host);
    let operations = js::object();
    let offer = |name: &'static str, code| operations.set(name, js::function(UNDEFINED, code));
    offer("modelContext", |_, [document, ..]| {
        if document.is(HERE.document()) { context::touch().target() } else { UNDEFINED }
    });
    offer("registerTool", |_, [this, arguments, _]| method(this, arguments, registry::register));
    offer("getTools", |_, [this, arguments, _]| method(this, arguments, registry::list));
    offer("executeTool", |_, [this, arguments, _]| method(this, arguments, execution::execute));
    offer("handler", |_, [this, event, _]| context::handler(this, event));
    offer("setHandler", |_, [this, event, handler]| context::set_handler(this, event, handler));
    offer("started", |_, _| HERE.target().truthy().into());
    offer("context", |_, _| context::touch().0);
    offer("formOf", |_, [entry, ..]| registry::form_of(entry));
    offer("errorOf", |_, [rejection, ..]| HERE.errors().call("get", rejection))
}

/// A method of `ModelContext` rejects and never throws. `steps` get the deferred result.
#[inline(never)]
fn method(this: Js, arguments: Js, steps: fn(Js, Js)) -> Js {
    let result = context::deferred();
    let outcome = js::attempt(&|| {
        context::check_receiver(this);
        steps(result, arguments);
        UNDEFINED
    });
    if let Err(error) = outcome {
        result.call("reject", error);
    }
    result.get("promise")
}
