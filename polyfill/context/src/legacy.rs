//! `navigator.modelContext`, where the drafts had the API, on top of `document.modelContext`.

use crate::{
    context::{self, HERE},
    dom, foreign, idl,
    js::{self, Js, UNDEFINED, global, record},
};

record! {
    Legacy {
        /// A `ModelContext`, ours or the browser's.
        target / set_target,
        /// A `Map` from a tool's name to the controller that unregisters it.
        controllers / set_controllers,
    }
}

/// The value of `navigator.modelContext`.
pub fn current() -> Js {
    if HERE.legacy().is_undefined() {
        HERE.adopted().call("add", HERE.set_legacy(adapter(foreign::standard())).legacy());
    }
    HERE.legacy()
}

pub fn replace(value: Js) -> Js {
    HERE.set_legacy(value);
    foreign::adopt()
}

pub fn adapter(target: Js) -> Js {
    let state = Legacy(js::list(())).set_target(target).set_controllers(js::new("Map", ()));
    let adapter = js::object();
    let forwarded = "getTools executeTool addEventListener removeEventListener dispatchEvent";
    for name in dom::words(forwarded.into()).items() {
        adapter
            .set(name, target.get(name).present().map_or(UNDEFINED, |it| it.call("bind", target)));
    }
    let (add, remove) = (js::function(state, register), js::function(state, unregister));
    adapter.set("registerTool", add).set("addTool", add);
    adapter.set("unregisterTool", remove).set("removeTool", remove);
    let provide = js::function(state, provide);
    adapter.set("provideContext", provide).set("clearContext", provide)
}

/// Replaces every tool that came through this adapter.
fn provide(state: Js, [context, ..]: [Js; 3]) -> Js {
    for controller in Legacy(state).controllers().values().items() {
        controller.call("abort", ());
    }
    Legacy(state).controllers().call("clear", ());
    let tools = idl::dictionary(context, "The context".into()).get("tools");
    for tool in tools.present().unwrap_or(js::list(())).items() {
        register(state, [tool, UNDEFINED, UNDEFINED]);
    }
    UNDEFINED
}

/// Takes a tool or its name.
fn unregister(state: Js, [tool, ..]: [Js; 3]) -> Js {
    let name = if tool.is_object() { tool.get("name") } else { tool };
    if let Some(controller) = Legacy(state).controllers().call("get", name).present() {
        Legacy(state).controllers().call("delete", name);
        controller.call("abort", ());
    }
    UNDEFINED
}

/// Gives a promise that also has `unregister`, as callers of one draft or another expect.
#[inline(never)]
fn register(state: Js, [tool, options, _]: [Js; 3]) -> Js {
    let (legacy, tool) = (Legacy(state), idl::object(tool, "The tool".into()));
    let definition = global("Object").call("create", tool);
    let own = |name: &'static str, value: Js| define(definition, name.into(), value);
    if tool.get("execute").truthy() || tool.get("handler").truthy() {
        own("execute", js::function(tool, execute));
    }
    if tool.get("inputSchema").is_a("string") {
        own("inputSchema", idl::parse(tool.get("inputSchema")));
    }
    // A second tool of one name takes the place of the first.
    unregister(state, [tool, UNDEFINED, UNDEFINED]);
    let controller = js::new("AbortController", ());
    legacy.controllers().call("set", (tool.get("name"), controller));
    let options = idl::dictionary(options, "options".into());
    let signals = js::list(controller.get("signal"));
    options.get("signal").present().map(|signal| signals.push(signal));
    let signal = global("AbortSignal").call("any", signals);
    let options = js::object().set("signal", signal).set("exposedTo", options.get("exposedTo"));

    // To replace a tool at once was no error in the drafts.
    let on_error = js::function(controller.get("signal"), |signal, [error, ..]| {
        if signal.get("aborted").truthy() { UNDEFINED } else { js::throw(error) }
    });
    let registered =
        context::promise_of(legacy.target().call("registerTool", (definition, options)));
    let remove = js::function(controller, |controller, _| controller.call("abort", ()));
    registered.call("catch", on_error).set("unregister", remove)
}

/// Assignment would fail where the page's own tool is frozen.
#[inline(never)]
fn define(object: Js, name: Js, value: Js) {
    let descriptor = js::object().set("value", value).set("enumerable", true);
    global("Object").call("defineProperty", (object, name, descriptor));
}

fn execute(tool: Js, [input, options, _]: [Js; 3]) -> Js {
    let interact = js::function(UNDEFINED, |_, [callback, ..]| {
        context::promise_of(callback.invoke(UNDEFINED, ()))
    });
    let client = idl::dictionary(options, "options".into()).set("requestUserInteraction", interact);
    tool.get("execute").present().unwrap_or(tool.get("handler")).invoke(tool, (input, client))
}
