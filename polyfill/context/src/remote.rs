//! Frames of other origins, reached by `postMessage`. `install.js` keeps these messages from the
//! page. A message is `{"saw.polyfill": [kind, a, b]}`, and only the browser's word for its
//! `origin` and `source` is believed.

use crate::{
    access,
    context::{self, HERE},
    execution::{Call, GONE, NOT_FOUND},
    idl::{self, listen},
    js::{self, Js, UNDEFINED, WINDOW, global},
    registry::{self, Tool},
};

#[derive(Clone, Copy)]
pub enum Kind {
    /// With an id: may this child use the API?
    Permit = 1,
    /// With an id: which tools are exposed to the sender?
    List,
    /// With the id of a question, and a value.
    Answer,
    /// A tool that the receiver may see came or went.
    Change,
    /// With a name and JSON. Its port takes the outcome one way and a cancellation the other.
    Call,
}

/// How long to wait for a frame that has no polyfill to answer, such as an error page.
const PATIENCE_MS: f64 = 3000.0;

#[inline(never)]
fn post(window: Js, origin: Js, content: Js, ports: Js) {
    window.call("postMessage", (js::object().set("saw.polyfill", content), origin, ports));
}

/// A promise of `[value, origin, window]`, which is empty if no answer comes.
#[inline(never)]
pub fn ask(window: Js, kind: Kind) -> Js {
    let (id, question) = (global("Math").call("random", ()), context::deferred());
    HERE.questions().call("set", (id, question.set("window", window)));
    post(window, "*".into(), js::list((kind as u8, id)), UNDEFINED);
    let give_up = js::function(id, |id, _| settle(id, js::list(())));
    WINDOW.call("setTimeout", (give_up, PATIENCE_MS));
    question.get("promise")
}

#[inline(never)]
fn settle(id: Js, answer: Js) -> Js {
    HERE.questions().call("get", id).present().map(|question| question.call("resolve", answer));
    HERE.questions().call("delete", id)
}

pub fn receive(event: Js) -> Js {
    let (content, origin) = (event.get("data").get("saw.polyfill"), event.get("origin"));
    let source = event.get("source");
    // Popups and openers have no part in this.
    if !source.truthy() || !source.get("top").is(global("top")) {
        return UNDEFINED;
    }
    let (is, id) = (|kind: Kind| content.get(0).is(kind as u8), content.get(1));
    if is(Kind::Permit) {
        answer(event, id, access::permit_for(source, origin));
    } else if is(Kind::List) {
        let exposed = HERE.tools().values().items().map(Tool).filter(|it| it.is_exposed_to(origin));
        answer(event, id, exposed.fold(js::list(()), |all, tool| all.push(tool.shareable())));
    } else if is(Kind::Answer) {
        let question = HERE.questions().call("get", id).present();
        if question.is_some_and(|question| question.get("window").is(source)) {
            settle(id, js::list((content.get(2), origin, source)));
        }
    } else if is(Kind::Change) {
        HERE.fire_change();
    } else if let Some(port) = event.get("ports").get(0).present() {
        serve(
            Call(js::list(())).set_name(content.get(1).text()).set_input(content.get(2)),
            origin,
            port,
        );
    }
    UNDEFINED
}

#[inline(never)]
fn answer(event: Js, id: Js, value: Js) {
    context::then(context::promise_of(value), js::list((event, id)), |state, [value, ..]| {
        let (event, content) = (state.get(0), js::list((Kind::Answer as u8, state.get(1), value)));
        // An opaque origin cannot be named, and no tool can be exposed to one.
        let origin = Some(event.get("origin")).filter(|origin| !origin.is("null"));
        post(event.get("source"), origin.unwrap_or("*".into()), content, UNDEFINED);
        UNDEFINED
    });
}

pub fn announce(tool: Tool, window: Js) {
    for origin in tool.exposed_to().present().unwrap_or(js::list(())).items() {
        post(window, origin, js::list(Kind::Change as u8), UNDEFINED);
    }
}

/// Adds to `entries` what `window` exposes, if it is of one of `origins`. Gives a promise.
pub fn list(window: Js, origins: Js, entries: Js) -> Js {
    context::then(ask(window, Kind::List), js::list((origins, entries)), |state, [answer, ..]| {
        if state.get(0).has(answer.get(1)) {
            // A malformed answer costs that frame its tools, and nothing more.
            let _ = js::attempt(&|| {
                for tool in answer.get(0).items() {
                    registry::describe(Tool(tool), answer.get(1), answer.get(2), state.get(1));
                }
                UNDEFINED
            });
        }
        UNDEFINED
    })
}

/// Asks for the frame's origin first: a message for another would be dropped without a word.
pub fn call(call: Call, window: Js, origin: Js) {
    call.set_controller(js::new("AbortController", ()));
    context::then(ask(window, Kind::List), js::list((call, origin)), |state, [answer, ..]| {
        let (call, origin) = (Call(state.get(0)), state.get(1));
        if !answer.get(1).is(origin) || !call.reply().truthy() {
            call.fail(NOT_FOUND.into(), UNDEFINED);
            return UNDEFINED;
        }
        let channel = HERE.host().get("MessageChannel").construct(());
        let port = channel.get("port1");
        port.set("onmessage", js::function(call, on_outcome));
        let cancel = js::function(port, |port, _| port.call("postMessage", 0));
        listen(call.controller().get("signal"), "abort".into(), cancel);
        let content = js::list((Kind::Call as u8, call.name(), call.input()));
        post(answer.get(2), origin, content, js::list(channel.get("port2")));
        watch(js::list((call, answer.get(2))), [UNDEFINED; 3])
    });
}

/// A frame whose process ends as it is removed has no time to say so.
fn watch(state: Js, _: [Js; 3]) -> Js {
    let call = Call(state.get(0));
    if state.get(1).get("closed").truthy() {
        call.fail(GONE.into(), UNDEFINED);
    } else if call.reply().truthy() {
        WINDOW.call("setTimeout", (js::function(state, watch), 250));
    }
    UNDEFINED
}

fn on_outcome(call: Js, [event, ..]: [Js; 3]) -> Js {
    let outcome = idl::dictionary(event.get("data"), "".into());
    let value = outcome.get(0).present().map_or(js::NULL, Js::text);
    Call(call).finish(value, outcome.get(1), UNDEFINED);
    event.get("target").call("close", ())
}

fn serve(call: Call, origin: Js, port: Js) {
    // What the tool threw stays in its own origin.
    call.set_reply(js::function(port, |port, [value, message, _]| {
        port.call("postMessage", js::list((value, message)));
        port.call("close", ())
    }));
    port.set("onmessage", js::function(call, |call, _| Call(call).cancel()));
    call.set_caller(origin).start(HERE);
}
