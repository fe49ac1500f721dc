//! `executeTool`: the caller's side, and the run in the document that owns the tool.

use crate::{
    context::{Context, HERE, later},
    frames,
    idl::{self, dictionary, listen, optional, required, unlisten},
    js::{self, Js, UNDEFINED, attempt, record, throw},
    registry,
};

record! {
    /// One call of a tool.
    Call {
        name / set_name,
        /// JSON text.
        input / set_input,
        /// Takes the result, or else a message and what the tool threw. Cleared once used.
        reply / set_reply,
        /// The `Context` that has the tool.
        owner / set_owner,
        /// Of the signal that the tool gets.
        controller / set_controller,
        on_unload / set_on_unload,
    }
}

pub const NOT_FOUND: &str = "No such tool is available to this document.";
pub const GONE: &str = "The tool's document went away during the call.";
pub const FAILED: &str =
    "Tool was executed but the invocation failed. For example, the script function threw an error";

pub fn execute(result: Js, arguments: Js) {
    let entry = dictionary(arguments.get(0), "The tool".into());
    optional(entry, "annotations".into(), registry::annotations);
    required(entry, "description".into()).text();
    optional(entry, "inputSchema".into(), idl::object);
    let name = required(entry, "name".into()).text();
    let origin = required(entry, "origin".into()).text();
    optional(entry, "title".into(), idl::usv_string);
    let window = required(entry, "window".into());
    // A removed frame's window no longer has itself as `window`.
    if !window.is_object() || !(window.get("closed").is(true) || window.get("window").is(window)) {
        idl::type_error("window".into(), " must be a Window.".into());
    }
    let mut input = arguments.get(1);
    if input.is_undefined() && arguments.length() < 3 {
        input = js::object();
    }
    idl::object(input, "The input".into());
    let options = dictionary(arguments.get(2), "options".into());
    let signal = optional(options, "signal".into(), idl::signal);

    frames::check_access();
    let origin = frames::origin_of(origin);
    if origin.is("null") || origin.is("file://") {
        idl::refuse("NotSupportedError", "A tool of an opaque origin cannot be run.");
    }
    if window.get("closed").truthy() {
        idl::invalid_state("The tool's frame was removed.");
    }
    let call = Call(js::list(())).set_name(name).set_input(idl::json(input, "The input".into()));
    if signal.truthy() && signal.get("aborted").truthy() {
        throw(signal.get("reason"));
    }
    call.set_reply(js::function(result, settle));

    let owner = window.get("top").is(js::global("top")).then(|| frames::context(window)).flatten();
    match owner.filter(|owner| owner.origin().is(origin) && owner.tool(name).is_some()) {
        Some(owner) => call.start(owner),
        None => call.fail(NOT_FOUND.into(), UNDEFINED),
    }
    if signal.truthy() {
        let on_abort = js::function(js::list((call, result, signal)), |state, _| {
            later(state.get(0), |call, _| Call(call).cancel());
            state.get(1).call("reject", state.get(2).get("reason"))
        });
        let own = idl::follow(signal);
        listen(own, "abort".into(), on_abort);
        // The caller's signal may outlive many calls.
        let forget = js::function(js::list((own, on_abort)), |state, _| {
            unlisten(state.get(0), "abort".into(), state.get(1));
            UNDEFINED
        });
        result.set("forget", forget);
    }
}

fn settle(result: Js, [value, message, thrown]: [Js; 3]) -> Js {
    later(result.set("outcome", js::list((value, message, thrown))), |result, _| {
        if result.get("forget").truthy() {
            result.call("forget", ());
        }
        let outcome = result.get("outcome");
        let Some(message) = outcome.get(1).present() else {
            return result.call("resolve", outcome.get(0));
        };
        let error = idl::exception("UnknownError".into(), message);
        HERE.errors().call("set", (error, outcome.get(2)));
        result.call("reject", error)
    });
    UNDEFINED
}

impl Call {
    /// Runs the tool in a later task.
    pub fn start(self, owner: Context) {
        let on_unload = js::function(self, |call, [event, ..]| {
            if !event.get("persisted").truthy() {
                Call(call).fail(GONE.into(), UNDEFINED);
            }
            UNDEFINED
        });
        self.set_owner(owner).set_on_unload(listen(owner.window(), "pagehide".into(), on_unload));
        later(self.0, |call, _| {
            Call(call).run();
            UNDEFINED
        });
    }

    fn run(self) {
        let owner = Context(self.owner());
        let Some(tool) = owner.tool(self.name()).filter(|_| owner.is_active()) else {
            return self.fail(NOT_FOUND.into(), UNDEFINED);
        };
        let input = owner.window().get("JSON").call("parse", self.input());
        if !input.is_object() {
            return self.fail("The input's JSON is not an object.".into(), UNDEFINED);
        }
        let controller = owner.window().get("AbortController").construct(());
        let options = js::object().set("signal", controller.get("signal"));
        self.set_controller(controller);
        let on_value = js::function(self, |call, [value, ..]| {
            match attempt(&|| result_text(value)) {
                Ok(text) if text.truthy() => Call(call).finish(text, UNDEFINED, UNDEFINED),
                Ok(_) => Call(call).finish("Operation succeeded".into(), UNDEFINED, UNDEFINED),
                Err(error) => Call(call).fail(FAILED.into(), error),
            }
            UNDEFINED
        });
        let on_error = js::function(self, |call, [error, ..]| {
            Call(call).fail(FAILED.into(), error);
            UNDEFINED
        });
        match attempt(&|| tool.execute().invoke(UNDEFINED, (input, options))) {
            Ok(value) => {
                HERE.host().get("Promise").call("resolve", value).call("then", (on_value, on_error))
            }
            Err(error) => on_error.invoke(UNDEFINED, error),
        };
        owner.fire("ToolActivatedEvent".into(), "toolactivated".into(), self.name());
    }

    #[inline(never)]
    pub fn fail(self, message: Js, thrown: Js) {
        self.finish(UNDEFINED, message, thrown);
    }

    #[inline(never)]
    pub fn finish(self, value: Js, message: Js, thrown: Js) {
        let Some(reply) = self.reply().present() else { return };
        if let Some(owner) = self.set_reply(UNDEFINED).owner().present() {
            unlisten(Context(owner).window(), "pagehide".into(), self.on_unload());
        }
        reply.invoke(UNDEFINED, (value, message, thrown));
    }

    pub fn cancel(self) -> Js {
        if self.reply().truthy() && self.controller().truthy() {
            self.fail(FAILED.into(), UNDEFINED);
            self.controller().call("abort", ());
            Context(self.owner()).fire("ToolCancelEvent".into(), "toolcancel".into(), self.name());
        }
        UNDEFINED
    }
}

#[inline(never)]
pub fn result_text(value: Js) -> Js {
    if value.is_object() { idl::stringify(value) } else { value }.text()
}
