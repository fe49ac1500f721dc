//! `executeTool`: the caller's side, and the run in the document that owns the tool.

use crate::{
    access,
    context::{self, Context, HERE, later},
    foreign, frames,
    idl::{self, dictionary, optional, required},
    js::{self, Js, UNDEFINED, attempt, global, record},
    registry, remote,
};

record! {
    /// One call of a tool.
    Call {
        name / set_name,
        /// JSON text, once the call is checked.
        input / set_input,
        /// Where the caller says that the tool is.
        window / set_window,
        origin / set_origin,
        /// The caller's origin, if it is not the owner's.
        caller / set_caller,
        signal / set_signal,
        result / set_result,
        /// Takes the result, or else a message and what the tool threw. Cleared once used.
        reply / set_reply,
        /// The `Context` that has the tool.
        owner / set_owner,
        /// Of the signal that the tool gets.
        controller / set_controller,
        /// Aborted when the call ends, which removes its listeners.
        ending / set_ending,
        /// Set for the extension's calls, which are spared Chromium's faults.
        exact / set_exact,
    }
}

pub const NOT_FOUND: &str = "No such tool is available to this document.";
pub const GONE: &str = "The tool's document went away during the call.";
const FAILED: &str =
    "Tool was executed but the invocation failed. For example, the script function threw an error";

pub fn execute(result: Js, arguments: Js) {
    let input = arguments.get(1);
    if !input.is_a("string") || !idl::matches(r"^\s*[{[]".into(), input) || foreign::has_mcp_b() {
        return convert(result, arguments);
    }
    context::then(foreign::search_for_mcp_b(), js::list((result, arguments)), |state, _| {
        context::rejecting(state.get(0), &|| {
            convert(state.get(0), state.get(1));
            UNDEFINED
        })
    });
}

#[inline(never)]
fn convert(result: Js, arguments: Js) {
    let (entry, call) = (dictionary(arguments.get(0), "The tool".into()), Call(js::list(())));
    optional(entry, "annotations".into(), registry::annotations);
    required(entry, "description".into()).text();
    optional(entry, "inputSchema".into(), idl::object);
    call.set_name(required(entry, "name".into()).text());
    call.set_origin(frames::origin_of(required(entry, "origin".into()).text()));
    optional(entry, "title".into(), idl::usv_string);
    let window = required(entry, "window".into());
    // A removed frame's window no longer has itself as `window`.
    if !window.is_object() || !(window.get("closed").is(true) || window.get("window").is(window)) {
        idl::type_error("window".into(), " must be a Window.".into());
    }
    let mut input = arguments.get(1);
    if input.is_undefined() && arguments.get(2).is_undefined() {
        input = js::object();
    } else if input.is_a("string") && foreign::has_mcp_b() {
        input = idl::parse(input);
    }
    call.set_window(window).set_input(idl::object(input, "The input".into())).set_result(result);
    call.set_exact(HERE.exact().call("has", input));
    let options = dictionary(arguments.get(2), "options".into());
    call.set_signal(optional(options, "signal".into(), idl::signal));
    access::when_allowed(result, call.0, |call, _| dispatch(Call(call)));
}

fn dispatch(call: Call) -> Js {
    let (window, origin) = (call.window(), call.origin());
    if origin.is("null") || origin.is("file://") {
        idl::refuse("NotSupportedError", "A tool of an opaque origin cannot be run.");
    }
    if window.get("closed").truthy() {
        idl::invalid_state("The tool's frame was removed.");
    }
    call.set_input(idl::json(call.input(), "The input".into()));
    if let Some(signal) = call.signal().present() {
        signal.call("throwIfAborted", ());
        let on_abort = js::function(call, |call, _| {
            later(call, |call, _| Call(call).cancel());
            Call(call).result().call("reject", Call(call).signal().get("reason"))
        });
        call.listen(idl::follow(signal), "abort".into(), on_abort);
    }
    call.set_reply(js::function(call, |call, [value, message, thrown]| {
        later(js::list((call, js::list((value, message, thrown)))), deliver);
        UNDEFINED
    }));

    let in_this_tab = window.get("top").is(global("top"));
    let has_tool = |owner: &Context| owner.origin().is(origin) && owner.tool(call.name()).is_some();
    if in_this_tab && !frames::is_same_origin(window) {
        remote::call(call, window, origin);
    } else if let Some(owner) =
        in_this_tab.then(|| frames::context(window)).flatten().filter(has_tool)
    {
        call.start(owner);
    } else {
        call.fail(NOT_FOUND.into(), UNDEFINED);
    }
    UNDEFINED
}

fn deliver(state: Js, _: [Js; 3]) -> Js {
    let (call, outcome) = (Call(state.get(0)), state.get(1));
    // An abort counts until the caller has the result.
    if call.signal().present().is_some_and(|signal| signal.get("aborted").truthy()) {
        return call.result().call("reject", call.signal().get("reason"));
    }
    let Some(message) = outcome.get(1).present() else {
        return call.result().call("resolve", outcome.get(0));
    };
    let error = idl::exception("UnknownError".into(), message);
    HERE.errors().call("set", (error, outcome.get(2)));
    call.result().call("reject", error)
}

impl Call {
    /// Runs the tool in a later task.
    #[inline(never)]
    pub fn start(self, owner: Context) {
        let on_unload = js::function(self, |call, _| {
            Call(call).fail(GONE.into(), UNDEFINED);
            UNDEFINED
        });
        self.set_owner(owner).listen(owner.window(), "pagehide".into(), on_unload);
        later(self.0, |call, _| {
            Call(call).run();
            UNDEFINED
        });
    }

    #[inline(never)]
    pub fn ended(self) -> Js {
        if self.ending().is_undefined() {
            self.set_ending(js::new("AbortController", ()));
        }
        self.ending().get("signal")
    }

    /// Listens for as long as the call lasts.
    #[inline(never)]
    pub fn listen(self, target: Js, event: Js, listener: Js) {
        let options = js::object().set("capture", true).set("signal", self.ended());
        target.call("addEventListener", (event, listener, options));
    }

    fn run(self) {
        let owner = Context(self.owner());
        let tool = owner.tool(self.name()).filter(|tool| {
            owner.is_active() && (self.caller().is_undefined() || tool.is_exposed_to(self.caller()))
        });
        let Some(tool) = tool else { return self.fail(NOT_FOUND.into(), UNDEFINED) };
        let input = attempt(&|| owner.window().get("JSON").call("parse", self.input()));
        let Some(input) = input.ok().filter(|input| input.is_object()) else {
            return self.fail("The input's JSON is not an object.".into(), UNDEFINED);
        };
        let controller = owner.window().get("AbortController").construct(());
        self.set_controller(controller);
        let is_form = tool.form().truthy();
        let options = js::object().set("signal", controller.get("signal"));
        match attempt(&|| {
            tool.execute().invoke(UNDEFINED, (input, if is_form { self.0 } else { options }))
        }) {
            // A form answers the call itself.
            Ok(_) if is_form => {}
            Ok(value) => {
                finish_with(self, context::promise_of(value), "Operation succeeded".into())
            }
            Err(error) => self.fail(FAILED.into(), error),
        }
        owner.fire("ToolActivatedEvent".into(), "toolactivated".into(), self.name());
    }

    #[inline(never)]
    pub fn fail(self, message: Js, thrown: Js) {
        self.finish(UNDEFINED, message, thrown);
    }

    #[inline(never)]
    pub fn finish(self, value: Js, message: Js, thrown: Js) {
        let Some(reply) = self.reply().present() else { return };
        // Without a reason, `abort` would make an exception with a stack trace.
        self.set_reply(UNDEFINED).ending().present().map(|ending| ending.call("abort", 0));
        reply.invoke(UNDEFINED, (value, message, thrown));
    }

    pub fn cancel(self) -> Js {
        if self.reply().truthy() && self.controller().truthy() {
            self.fail(FAILED.into(), UNDEFINED);
            self.controller().call("abort", ());
            if let Some(owner) = self.owner().present() {
                Context(owner).fire("ToolCancelEvent".into(), "toolcancel".into(), self.name());
            }
        }
        UNDEFINED
    }
}

/// Ends a call with the text of what a promise gives.
#[inline(never)]
pub fn finish_with(call: Call, promise: Js, if_empty: Js) {
    let on_value = js::function(js::list((call, if_empty)), |state, [value, ..]| {
        let call = Call(state.get(0));
        match attempt(&|| if value.is_object() { idl::stringify(value) } else { value }.text()) {
            Ok(text) if !call.exact().truthy() && idl::well_formed(text).is_none() => {
                call.finish(js::NULL, UNDEFINED, UNDEFINED)
            }
            Ok(text) if text.truthy() => call.finish(text, UNDEFINED, UNDEFINED),
            Ok(_) => call.finish(state.get(1), UNDEFINED, UNDEFINED),
            Err(error) => call.fail(FAILED.into(), error),
        }
        UNDEFINED
    });
    let on_error = js::function(call, |call, [error, ..]| {
        Call(call).fail(FAILED.into(), error);
        UNDEFINED
    });
    promise.call("then", (on_value, on_error));
}
