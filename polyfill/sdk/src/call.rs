//! A call from its arrival to its reply. Ending a call drops its future, and with it any dialog.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use futures::{FutureExt, channel::oneshot, select_biased};
use gloo_events::EventListener;
use saw_core::{
    Failure, FailureKind, Result,
    audit::{Event, Record},
    policy::Refusal,
    redact::{Secrets, handles_credentials},
    text::{clip, prefix, untrusted},
    tools::{ExecuteCode, InspectScope, RegisterTool, Tool},
};
use serde_json::{Map, Value};
use web_sys::EventTarget;

use crate::{
    audit, code, gate,
    host::{self, ticks},
    inspect, register, tools,
};

/// It bounds the questions that can pile up.
const MAX_CALLS: usize = 64;
/// Bytes of JSON: several times the largest tool.
const MAX_INPUT: usize = 1 << 20;
/// Gemini CLI cuts a result at 40,000 characters.
const MAX_QUOTE: usize = 36_000;
/// How much of a result the audit trail keeps.
const RESULT_EXCERPT: usize = 300;

thread_local! {
    static RUNNING: RefCell<Vec<Rc<Call>>> = RefCell::default();
    static LAST_NUMBER: Cell<u64> = const { Cell::new(0) };
}

pub struct Call {
    pub id: String,
    pub tool: String,
    pub was_allowed: Cell<bool>,
    /// Time spent waiting for the user.
    pub waited: Cell<f64>,
    /// The credentials that it has carried, which its reply must not give back.
    secrets: RefCell<Secrets>,
    reply: RefCell<Vec<String>>,
    ender: Cell<Option<oneshot::Sender<Failure>>>,
}

impl Call {
    pub fn record(&self, event: Event, summary: &str) -> Record {
        Record {
            event,
            caller: Some(gate::caller()),
            origin: Some(host::origin()),
            call: Some(self.id.clone()),
            tool: Some(self.tool.clone()),
            summary: summary.into(),
            ..Record::default()
        }
    }

    /// Masks from now on what stands under a credential's name in `value`.
    pub fn learn(&self, name: &str, value: &Value) {
        self.secrets.borrow_mut().learn_member(name, value);
        audit::secrets(|secrets| secrets.learn_member(name, value));
    }

    pub fn secrets(&self) -> Secrets {
        self.secrets.borrow().clone()
    }

    /// Adds our own words to the reply.
    pub fn say(&self, words: &str) {
        self.reply.borrow_mut().push(self.secrets.borrow().mask(words).into());
    }

    /// Adds the page's words, labelled, bounded and masked.
    pub fn quote(&self, text: &str) {
        let masked = self.secrets.borrow().mask(text);
        self.reply.borrow_mut().push(untrusted(host::origin().as_str(), &clip(&masked, MAX_QUOTE)));
    }

    fn end(&self, reason: Failure) {
        self.ender.take().map(|ender| ender.send(reason));
    }
}

pub fn end_all(refusal: &Refusal) {
    for call in RUNNING.with_borrow(Vec::clone) {
        call.end(refusal.clone().into());
    }
}

fn parse(input: &str) -> Result<Map<String, Value>> {
    let invalid = |cause: String, next| FailureKind::Invalid.because(cause, next);
    if input.len() > MAX_INPUT {
        return Err(invalid(format!("The input is over {MAX_INPUT} bytes."), "Send less."));
    }
    serde_json::from_str(input).map_err(|error| {
        let error = error.to_string();
        invalid(format!("The input is not usable ({}).", clip(&error, 200)), "Pass an object.")
    })
}

async fn dispatch(call: &Call, arguments: Map<String, Value>) -> Result<()> {
    arguments.iter().for_each(|(name, value)| call.learn(name, value));
    match call.tool.as_str() {
        InspectScope::NAME => inspect::run(call, Tool::parse(arguments)?).await,
        ExecuteCode::NAME => code::execute(call, Tool::parse(arguments)?).await,
        RegisterTool::NAME => register::run(call, Tool::parse(arguments)?).await,
        _ => tools::run(call, arguments).await,
    }
}

pub async fn serve(tool: String, input: &str, signal: Option<EventTarget>) -> String {
    let arguments = match parse(input) {
        Ok(_) if RUNNING.with_borrow(Vec::len) >= MAX_CALLS => {
            return Failure::from(Refusal::TooMany).to_string();
        }
        Ok(arguments) => arguments,
        Err(failure) => return failure.to_string(),
    };
    LAST_NUMBER.set(LAST_NUMBER.get() + 1);
    let (ender, ended) = oneshot::channel();
    let call = Rc::new(Call {
        id: LAST_NUMBER.get().to_string(),
        tool,
        was_allowed: Cell::default(),
        waited: Cell::default(),
        secrets: RefCell::default(),
        reply: RefCell::default(),
        ender: Cell::new(Some(ender)),
    });
    let own = call.clone();
    let cancel = move || own.end(FailureKind::Cancelled.because("The caller cancelled.", ""));
    if signal.as_ref().is_some_and(|signal| saw_chrome::member(signal, "aborted").is_truthy()) {
        cancel();
    }
    let _listener = signal.map(|signal| EventListener::new(&signal, "abort", move |_| cancel()));
    // Code that handles a password may well return it, under no name that would give it away.
    let keep_result =
        !arguments.get("code").and_then(Value::as_str).is_some_and(handles_credentials);

    RUNNING.with_borrow_mut(|calls| calls.push(call.clone()));
    let began = ticks();
    // The end is looked at first, so that no further step runs once it has been asked for.
    let failure = select_biased! {
        reason = ended.fuse() => reason.ok(),
        result = dispatch(&call, arguments).fuse() => result.err(),
    };
    RUNNING.with_borrow_mut(|calls| calls.retain(|other| !Rc::ptr_eq(other, &call)));

    // A failure comes first, so that a program can tell it by the start of the text.
    let said = call.reply.take();
    if let Some(failure) = &failure {
        let text = failure.to_string().replace("SAW Bridge popup", "SAW Bridge drawer");
        call.say(text.trim_end());
        failure.page_text.iter().for_each(|text| call.quote(text));
    }
    let reply = [call.reply.take(), said].concat().join("\n");
    if call.was_allowed.get() {
        // Masked before it is cut, so that no part of a secret is left unrecognised.
        let masked = audit::secrets(|it| it.mask(prefix(&reply, 16 * RESULT_EXCERPT)));
        audit::record(Record {
            detail: if keep_result { clip(&masked, RESULT_EXCERPT).into() } else { String::new() },
            outcome: Some(failure.as_ref().map_or("ok", |failure| failure.kind.label()).into()),
            ms: Some((ticks() - began - call.waited.get()).round()),
            ..call.record(Event::Finished, failure.as_ref().map_or("Done", |it| &it.cause))
        });
    }
    reply
}
