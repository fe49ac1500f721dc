//! A call from its arrival to its reply.
//!
//! Each call is one task, which runs its tool once. Ending a call drops that task's future, so
//! whatever it was waiting for, an answer included, can no longer make it run.

mod pending;

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use futures::channel::oneshot;
pub use pending::{from_client, unclaimed};
use saw_core::{
    Failure, FailureKind, Origin, Result,
    audit::{Event, Record},
    policy::{Caller, Refusal, Request},
    redact::handles_credentials,
    text::{clip, prefix},
    wire::{Content, Reply},
};
use serde_json::{Map, Value};

use crate::{
    audit,
    browser::{Document, TabId},
    catalog, link,
    output::Output,
    panel, settings,
    task::{OnDrop, Signal, now, spawn, ticks, unless},
    tools,
};

/// Calls that one caller may have under way. It bounds the questions that can pile up.
const MAX_CALLS: usize = 64;
/// How much of a result the audit trail keeps.
const RESULT_EXCERPT: usize = 300;

thread_local! {
    static RUNNING: RefCell<Vec<Call>> = RefCell::default();
    static LAST_NUMBER: Cell<u64> = const { Cell::new(0) };
}

pub type Call = Rc<CallState>;

pub struct CallState {
    /// What `resume` takes, and what joins the call's audit entries.
    pub id: String,
    pub caller: Caller,
    /// As [`saw_core::wire::Call::session`].
    pub session: Option<String>,
    pub tool: String,
    /// The client's working folder.
    pub folder: Option<String>,
    /// The document that made the call, if a page did.
    pub document: Option<Document>,
    /// The tab that the reply names.
    pub tab: Cell<Option<TabId>>,
    /// Everything that the call has brought to the gate, and whether it was allowed.
    pub requests: RefCell<Vec<(Request, bool)>>,
    /// The reply names the tools of its tab, so they are no news.
    pub names_tools: Cell<bool>,
    /// It has sent a tab to an address.
    pub navigates: Cell<bool>,
    /// The address of a download that it set off, and that was cancelled.
    pub stopped_download: RefCell<Option<String>>,
    /// Time spent waiting for the user.
    pub waited: Cell<f64>,
    /// A question of this call is showing or queued.
    pub asking: Cell<bool>,
    /// A grant that it used is gone, so its reply must not leave.
    pub is_revoked: Cell<bool>,
    /// What a saved tool has typed into ordinary fields, for the audit trail.
    pub typed: RefCell<Vec<String>>,
    /// Whether the caller is waiting for the reply now, rather than having been told `pending`.
    attended: Cell<bool>,
    returned: Signal,
    /// A form waits for the user, which the caller is told at once.
    is_at_form: Cell<bool>,
    reached_form: Signal,
    ender: Cell<Option<oneshot::Sender<Failure>>>,
}

impl CallState {
    /// The start of an audit entry about this call.
    pub fn record(
        &self,
        event: Event,
        origin: Option<Origin>,
        summary: impl Into<String>,
    ) -> Record {
        Record {
            event,
            caller: Some(self.caller.clone()),
            origin,
            call: Some(self.id.clone()),
            tool: Some(clip(&self.tool, 128).into()),
            summary: summary.into(),
            ..Record::default()
        }
    }

    /// The origin on which the call was last allowed something.
    pub fn origin(&self) -> Option<Origin> {
        let requests = self.requests.borrow();
        requests.iter().rev().find(|(_, allowed)| *allowed)?.0.origin.clone()
    }

    /// Ends when the caller is waiting for the reply.
    pub async fn attended(&self) {
        while !self.attended.get() {
            self.returned.next().await;
        }
    }

    /// Why the policy now rules out something that this call has asked for.
    pub fn forbidden(&self) -> Option<Refusal> {
        let requests = self.requests.borrow();
        settings::policy(|policy| requests.iter().find_map(|(request, _)| policy.forbids(request)))
    }

    pub fn end(&self, reason: impl Into<Failure>) {
        if let Some(ender) = self.ender.take() {
            let _ = ender.send(reason.into());
        }
    }
}

pub fn running() -> Vec<Call> {
    RUNNING.with_borrow(Vec::clone)
}

/// Ends `call` unless it is dismissed first.
fn cancel_on_drop(call: &Call) -> OnDrop<impl FnOnce() + use<>> {
    let call = call.clone();
    OnDrop::new(move || {
        call.end(FailureKind::Cancelled.because("The caller cancelled, or went away.", ""));
    })
}

/// Serves a script in `document`. It has no time limit of its own, so it is never told `pending`.
pub async fn from_page(document: Document, tool: String, arguments: Map<String, Value>) -> Reply {
    match start(Caller::Page(document.origin.clone()), None, tool, arguments, None, Some(document))
    {
        Ok((call, reply)) => {
            let _cancel = cancel_on_drop(&call);
            reply.await.expect("a call's task always replies")
        }
        Err(failure) => failure.into(),
    }
}

fn start(
    caller: Caller,
    session: Option<String>,
    tool: String,
    arguments: Map<String, Value>,
    folder: Option<String>,
    document: Option<Document>,
) -> Result<(Call, oneshot::Receiver<Reply>)> {
    if RUNNING.with_borrow(|calls| calls.iter().filter(|c| c.caller == caller).count()) >= MAX_CALLS
    {
        return Err(Refusal::TooMany.into());
    }
    // Counting from the clock keeps an id from meaning another call after the worker restarts.
    LAST_NUMBER.set(now().max(LAST_NUMBER.get() + 1));
    let (ender, ended) = oneshot::channel();
    let call = Rc::new(CallState {
        id: format!("{}{}", link::profile(), LAST_NUMBER.get()),
        caller,
        session,
        tool,
        folder,
        document,
        tab: Cell::default(),
        requests: RefCell::default(),
        names_tools: Cell::default(),
        navigates: Cell::default(),
        stopped_download: RefCell::default(),
        waited: Cell::default(),
        asking: Cell::default(),
        is_revoked: Cell::default(),
        typed: RefCell::default(),
        attended: Cell::new(true),
        returned: Signal::default(),
        is_at_form: Cell::default(),
        reached_form: Signal::default(),
        ender: Cell::new(Some(ender)),
    });
    RUNNING.with_borrow_mut(|calls| calls.push(call.clone()));
    panel::refresh();
    let (replier, reply) = oneshot::channel();
    let own = call.clone();
    spawn(async move {
        let (reply, finished) = run(&own, arguments, ended).await;
        // In this order, the reply leaves before the entry is written.
        let _ = replier.send(reply);
        finished.into_iter().for_each(audit::note);
        RUNNING.with_borrow_mut(|calls| calls.retain(|other| !Rc::ptr_eq(other, &own)));
        panel::refresh();
    });
    Ok((call, reply))
}

/// Gives the reply, and the audit entry that ends a call which was allowed anything.
async fn run(
    call: &Call,
    arguments: Map<String, Value>,
    ended: oneshot::Receiver<Failure>,
) -> (Reply, Option<Record>) {
    let began = ticks();
    audit::secrets(|secrets| arguments.iter().for_each(|(k, v)| secrets.learn_member(k, v)));
    let code = arguments.get("code").and_then(Value::as_str);
    // Code that handles a password may well return it, under no name that would give it away.
    let keep_result = !code.is_some_and(handles_credentials);

    let work = async {
        crate::loaded().await?;
        tools::run(call, arguments).await
    };
    // The end is looked at first, so that no further step runs once it has been asked for.
    let result = match unless(ended, work).await {
        Ok(reason) => Err(reason.expect("the call holds its own ender")),
        Err(result) => {
            catalog::await_news(call).await;
            call.forbidden().map_or(result, |refusal| Err(refusal.into()))
        }
    };
    let output = result.unwrap_or_else(|failure| Output::default().fail(call, failure));
    let failure = output.failure().cloned();
    let reply = catalog::with_news(call, output).into_reply(call);

    let requests = call.requests.borrow();
    // The gate records its own refusals.
    if let Some(failure) = failure.as_ref().filter(|it| it.kind == FailureKind::Refused)
        && requests.iter().all(|(_, allowed)| *allowed)
    {
        let refused = call.record(Event::Refused, call.origin(), format!("use {}", call.tool));
        audit::note(Record { by: Some(failure.cause.clone()), ..refused });
    }
    let finished = requests.iter().any(|(_, allowed)| *allowed).then(|| {
        let excerpt = match reply.content.first() {
            Some(Content::Text(text)) if keep_result => {
                // Masked before it is cut, so that no part of a secret is left unrecognised.
                let masked =
                    audit::secrets(|s| s.mask(prefix(text, 16 * RESULT_EXCERPT)).into_owned());
                clip(&masked, RESULT_EXCERPT).into()
            }
            _ => String::new(),
        };
        let summary = failure.as_ref().map_or("Done", |failure| &failure.cause);
        let detail = match &call.typed.borrow()[..] {
            [] => excerpt,
            typed => format!("Typed: {}\n{excerpt}", Value::from(typed)),
        };
        Record {
            detail,
            outcome: Some(failure.as_ref().map_or("ok", |failure| failure.kind.label()).into()),
            ms: Some(((ticks() - began - call.waited.get()) * 10.0).round() / 10.0),
            ..call.record(Event::Finished, call.origin(), summary)
        }
    });
    (reply, finished)
}
