//! One document's state, its task queue and its events.

use crate::{
    access, forms,
    idl::{self, listen, unlisten},
    js::{self, Js, NULL, ROOT, UNDEFINED, WINDOW, global, record},
};

record! {
    /// Frames of one origin read and change each other's.
    Context {
        /// What `install.js` gave: the interfaces, the built-in tools and some pristine globals.
        host / set_host,
        window / set_window,
        document / set_document,
        origin / set_origin,
        /// The `ModelContext`, once the API has been touched.
        target / set_target,
        /// Name to `Tool`.
        tools / set_tools,
        /// Whether `tools` has the built-in ones yet.
        complete / set_complete,
        /// Event type to the value of its `on` attribute.
        handlers / set_handlers,
        /// A rejection of `executeTool` to what the tool threw.
        errors / set_errors,
        /// A `Set` of the functions that wait for a task of their own.
        tasks / set_tasks,
        channel / set_channel,
        /// Whether the embedders allow the API: a boolean, or a promise of one.
        permit / set_permit,
        /// Children in shadow trees, which `window[index]` leaves out.
        hidden_frames / set_hidden_frames,
        /// Id to a question that a frame of another origin has yet to answer.
        questions / set_questions,
        /// Form to `Tool`, once forms are watched.
        forms / set_forms,
        /// Brings the declarative tools up to date.
        refresh / set_refresh,
        /// Whether a task to do so is queued.
        scheduled / set_scheduled,
        /// While set, a new tool is no change.
        quiet / set_quiet,
        /// A `submit` event to its `Submission`.
        submissions / set_submissions,
        /// A `WeakSet` of the inputs whose calls are spared Chromium's faults.
        exact / set_exact,
        /// What `navigator.modelContext` gives.
        legacy / set_legacy,
        /// A `WeakSet` of the objects that have stood for the API and need no further look.
        adopted / set_adopted,
        /// Whether MCP-B's polyfill was found in one of the page's scripts.
        has_mcp_b / set_has_mcp_b,
    }
}

pub const HERE: Context = Context(ROOT);

pub fn init(host: Js) {
    HERE.set_host(host).set_window(WINDOW).set_document(global("document"));
    HERE.set_origin(host.get("origin")).set_tools(js::new("Map", ())).set_handlers(js::object());
    HERE.set_errors(js::new("WeakMap", ())).set_submissions(js::new("WeakMap", ()));
    HERE.set_questions(js::new("Map", ())).set_hidden_frames(js::list(()));
    HERE.set_exact(js::new("WeakSet", ())).set_adopted(js::new("WeakSet", ()));
}

/// Starts the API in this document, once.
#[inline(never)]
pub fn touch() -> Context {
    if HERE.target().is_undefined() {
        let class = HERE.host().get("ModelContext");
        let arguments = (global("EventTarget"), js::list(()), class);
        HERE.set_target(global("Reflect").call("construct", arguments));
        access::request();
        access::when_known(js::function(UNDEFINED, |_, _| {
            if HERE.permit().truthy() && access::is_origin_keyed() {
                forms::watch();
            }
            UNDEFINED
        }));
        if let Some(listener) = HERE.host().get("extras").get("onstart").present() {
            later(listener, |listener, _| listener.invoke(UNDEFINED, ()));
        }
    }
    HERE
}

#[inline(never)]
pub fn check_receiver(this: Js) {
    if this.is_undefined() || !this.is(HERE.target()) {
        idl::type_error("Illegal invocation".into(), "".into());
    }
}

/// An object with `promise`, `resolve` and `reject`.
#[inline(never)]
pub fn deferred() -> Js {
    HERE.host().get("Promise").call("withResolvers", ())
}

#[inline(never)]
pub fn promise_of(value: Js) -> Js {
    HERE.host().get("Promise").call("resolve", value)
}

#[inline(never)]
pub fn then(promise: Js, state: Js, code: js::Code) -> Js {
    promise.call("then", js::function(state, code))
}

/// Rejects a deferred result with what `work` throws.
#[inline(never)]
pub fn rejecting(result: Js, work: &dyn Fn() -> Js) -> Js {
    js::attempt(work).unwrap_or_else(|error| result.call("reject", error))
}

/// Runs `code` in a task of its own, after those queued before. Timers would be throttled in a
/// background tab, and a page's tests may fake them.
#[inline(never)]
pub fn later(state: Js, code: js::Code) {
    if HERE.channel().is_undefined() {
        let channel = HERE.host().get("MessageChannel").construct(());
        let queue = js::new("Set", ());
        HERE.set_channel(channel).set_tasks(queue);
        // One iterator for good: a new one would pass over every deleted entry again.
        let next = js::function(queue.call("values", ()), |waiting, _| {
            let task = waiting.call("next", ()).get("value");
            HERE.tasks().call("delete", task);
            task.invoke(UNDEFINED, ())
        });
        channel.get("port1").set("onmessage", next);
    }
    HERE.tasks().call("add", js::function(state, code));
    HERE.channel().get("port2").call("postMessage", 0);
}

impl Context {
    pub fn is_active(self) -> bool {
        self.document().get("defaultView").truthy()
    }

    #[inline(never)]
    pub fn fire_change(self) {
        if let Some(target) = self.target().present() {
            target.call("dispatchEvent", self.window().get("Event").construct("toolchange"));
        }
    }

    #[inline(never)]
    pub fn fire(self, class: Js, event: Js, tool_name: Js) {
        let init = js::object().set("toolName", tool_name);
        self.target().call("dispatchEvent", self.host().get(class).construct((event, init)));
    }
}

pub fn handler(this: Js, event: Js) -> Js {
    check_receiver(this);
    HERE.handlers().get(event).present().map_or(NULL, |entry| entry.get("handler"))
}

/// An `on` attribute keeps its place among the listeners until it is cleared.
pub fn set_handler(this: Js, event: Js, handler: Js) -> Js {
    check_receiver(this);
    let entry = HERE.handlers().get(event).present().unwrap_or_else(|| {
        let entry = js::object();
        HERE.handlers().set(event, entry);
        entry.set("listener", js::function(entry, run_handler))
    });
    if handler.is_object() {
        listen(this, event, entry.set("handler", handler).get("listener"));
    } else {
        unlisten(this, event, entry.set("handler", NULL).get("listener"));
    }
    UNDEFINED
}

fn run_handler(entry: Js, [event, ..]: [Js; 3]) -> Js {
    let handler = entry.get("handler");
    if handler.is_a("function") && handler.invoke(HERE.target(), event).is(false) {
        event.call("preventDefault", ());
    }
    UNDEFINED
}
