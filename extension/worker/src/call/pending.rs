//! Answers a client before it gives up, and lets it come back for a call that is not done.

use std::{cell::RefCell, collections::HashMap};

use futures::channel::oneshot;
use saw_core::{
    Failure, FailureKind, Millis, Result,
    policy::{Caller, Refusal},
    text::quoted,
    tools::{Resume, Tool},
    wire::{self, MAX_PATIENCE, Reply},
};
use serde_json::{Map, Value};

use super::{Call, CallState, cancel_on_drop, start};
use crate::task::{now, sleep, unless, within};

/// How long a client has to come back for a reply.
const KEPT_FOR: Millis = 15 * 60 * 1000;
/// A form that has refused nothing after this long is filled in.
const FILL_TIME: Millis = 1000;

struct Waiting {
    call: Call,
    arguments: Map<String, Value>,
    reply: oneshot::Receiver<Reply>,
}

thread_local! {
    /// The calls that have answered `pending`, by id, with the time at which they did.
    static PENDING: RefCell<HashMap<String, (Waiting, Millis)>> = RefCell::default();
}

/// Dropping the future cancels the call.
pub async fn from_client(request: wire::Call) -> Reply {
    let patience = request.patience.min(MAX_PATIENCE);
    let mut waiting = match find_or_start(request) {
        Ok(waiting) => waiting,
        Err(failure) => return failure.into(),
    };
    let call = waiting.call.clone();
    // Its reply may have been kept since before the user stopped it.
    if let Some(refusal) = call.forbidden().or(call.is_revoked.get().then_some(Refusal::Revoked)) {
        return Failure::from(refusal).into();
    }
    call.attended.set(true);
    call.returned.raise();
    let cancel = cancel_on_drop(&call);
    let reply = within(patience, unless(&mut waiting.reply, call.reached_form.next())).await;
    cancel.dismiss();
    if let Some(Ok(reply)) = reply {
        return reply.expect("a call's task always replies");
    }
    call.attended.set(false);
    PENDING.with_borrow_mut(|pending| pending.insert(call.id.clone(), (waiting, now())));
    let state = if call.asking.get() {
        "The user has not answered the dialog in their browser yet"
    } else if call.is_at_form.get() {
        "The form is filled in, and the site leaves submitting it to the user. Ask them to"
    } else {
        "The call is still running"
    };
    Reply::text(format!("pending: {state}. Call resume with {{\"call\":\"{}\"}}.", call.id))
}

impl CallState {
    /// Waits for a form that the user has to submit. Only the caller can tell them so.
    pub async fn until_submitted<T>(&self, running: impl Future<Output = T>) -> T {
        let mut running = Box::pin(running);
        if let Ok(early) = unless(&mut running, sleep(FILL_TIME)).await {
            return early;
        }
        self.is_at_form.set(true);
        self.reached_form.raise();
        running.await
    }
}

/// The calls whose reply nobody has come back for.
pub fn unclaimed() -> Vec<Call> {
    PENDING.with_borrow(|pending| pending.values().map(|(it, _)| it.call.clone()).collect())
}

fn find_or_start(request: wire::Call) -> Result<Waiting> {
    let wire::Call { client, session, tool, arguments, folder, .. } = request;
    let caller = Caller::Client(client);
    if tool == Resume::NAME {
        let id = Resume::parse(arguments)?.call;
        return take(|waiting| waiting.call.caller == caller && waiting.call.id == id).ok_or_else(|| {
            FailureKind::NotFound.because(
                format!("Call {} is not pending: it has been answered, or the browser's side restarted.", quoted(&id)),
                "It will not run from now on. Check the page before you make it again.",
            )
        });
    }
    // A client that repeats a pending call means that call, not a second one.
    let retried = take(|Waiting { call, arguments: earlier, .. }| {
        call.caller == caller && call.tool == tool && *earlier == arguments
    });
    retried.map(Ok).unwrap_or_else(|| {
        let (call, reply) = start(caller, session, tool, arguments.clone(), folder, None)?;
        Ok(Waiting { call, arguments, reply })
    })
}

fn take(wanted: impl Fn(&Waiting) -> bool) -> Option<Waiting> {
    PENDING.with_borrow_mut(|pending| {
        pending.retain(|_, (_, since)| now() < *since + KEPT_FOR);
        pending
            .extract_if(|_, (waiting, _)| wanted(waiting))
            .next()
            .map(|(_, (waiting, _))| waiting)
    })
}
