//! The `document.modelContext` polyfill. Chromium's own implementation is its specification;
//! `docs/webmcp.md` lists where the two differ.

mod access;
mod context;
mod dom;
mod execution;
mod foreign;
mod forms;
mod frames;
mod idl;
mod js;
mod legacy;
mod registry;
mod remote;

use context::HERE;
use forms::submission;
use js::{Js, UNDEFINED};

/// The operations that `install.js` and `interfaces.js` call.
fn start(host: Js, closed_roots: Js) -> Js {
    context::init(host);
    dom::TREES.set_closed_roots(closed_roots);
    let operations = js::object();
    let offer = |name: &'static str, code| operations.set(name, js::function(UNDEFINED, code));
    offer("modelContext", |_, [document, ..]| {
        // The browser's getter throws unless this is a document.
        idl::inherited("Document".into(), document, "URL".into());
        if document.is(HERE.document()) { context::touch().target() } else { UNDEFINED }
    });
    offer("registerTool", |_, [this, arguments, _]| method(this, arguments, registry::register));
    offer("getTools", |_, [this, arguments, _]| method(this, arguments, registry::list));
    offer("executeTool", |_, [this, arguments, _]| method(this, arguments, execution::execute));
    offer("handler", |_, [this, event, _]| context::handler(this, event));
    offer("setHandler", |_, [this, event, handler]| context::set_handler(this, event, handler));
    offer("agentInvoked", |_, [event, ..]| submission::claim(event).is_some().into());
    offer("respondWith", |_, [event, arguments, flagged]| {
        submission::respond_with(event, arguments, flagged.truthy())
    });
    offer("attached", |_, [root, ..]| forms::attached(root));
    offer("receive", |_, [event, ..]| remote::receive(event));
    offer("legacy", |_, _| legacy::current());
    offer("setLegacy", |_, [value, ..]| legacy::replace(value));
    offer("adopt", |_, _| foreign::adopt());
    offer("exactly", |_, [input, ..]| HERE.exact().call("add", input));
    offer("handOver", |_, [native, ..]| registry::hand_over(native));
    offer("started", |_, _| HERE.target().truthy().into());
    offer("context", |_, _| context::touch().0);
    offer("formOf", |_, [entry, ..]| registry::form_of(entry));
    offer("errorOf", |_, [rejection, ..]| HERE.errors().call("get", rejection))
}

/// A method of `ModelContext` rejects and never throws. `steps` get the deferred result.
#[inline(never)]
fn method(this: Js, arguments: Js, steps: fn(Js, Js)) -> Js {
    let result = context::deferred();
    context::rejecting(result, &|| {
        context::check_receiver(this);
        steps(result, arguments);
        UNDEFINED
    });
    result.get("promise")
}
