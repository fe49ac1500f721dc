//! Ends code that never gives the page back.
//!
//! An extension may not use `Runtime.terminateExecution`. The `timeout` of `Runtime.evaluate` ends a
//! loop in the code's first task. A loop in a later task has to be paused and then terminated, which
//! needs the Debugger domain to be on beforehand. That slows the page's WebAssembly and reports
//! each of its scripts, so it is on only while code runs that could loop late.

use std::cell::{Cell, RefCell};

use saw_chrome as chrome;
use saw_core::{Failure, FailureKind, Millis, Result};
use serde_json::{Value, json};

use super::Debugger;
use crate::{
    browser::TabId,
    task::{detached, sleep, unless, within},
};

/// How long code may keep a page from doing anything else.
const BUSY_TIME: Millis = 5000;
const PROBE_EVERY: Millis = 250;

thread_local! {
    /// The tab of each run that has the Debugger domain on.
    static PAUSABLE: RefCell<Vec<TabId>> = RefCell::default();
}

/// Evaluates `expression` in a task of its own, so that a loop is ended even if the call is
/// cancelled first.
pub fn evaluate(
    debugger: Debugger,
    tab: TabId,
    expression: String,
    may_loop_late: bool,
) -> impl Future<Output = Result<chrome::Result<Value>>> {
    detached(async move {
        let send = async |method, params| debugger.send::<Value>(method, params).await;
        if may_loop_late {
            PAUSABLE.with_borrow_mut(|tabs| tabs.push(tab));
            let _ = send("Debugger.enable", json!({})).await;
            // Or a `debugger` statement of the page would freeze it.
            let _ = send("Debugger.setBreakpointsActive", json!({ "active": false })).await;
        }
        let params = json!({
            "expression": expression,
            "awaitPromise": true,
            "returnByValue": true,
            "timeout": BUSY_TIME + 2 * PROBE_EVERY,
        });
        let stuck = Cell::new(false);
        let watching = watch(&debugger, may_loop_late, &stuck);
        let outcome = match unless(send("Runtime.evaluate", params), watching).await {
            Ok(Err(error)) if stuck.get() || error.0.contains("terminated") => Err(ended()),
            outcome => outcome,
        };
        if may_loop_late && was_last(tab) {
            within(PROBE_EVERY, send("Debugger.disable", json!({}))).await;
        }
        outcome
    })
}

fn was_last(tab: TabId) -> bool {
    PAUSABLE.with_borrow_mut(|tabs| {
        tabs.extract_if(.., |own| *own == tab).next();
        !tabs.contains(&tab)
    })
}

fn ended() -> Failure {
    FailureKind::Timeout.because(
        format!("The code kept the page busy for {} s and was ended.", BUSY_TIME / 1000),
        "The tab still works. Look for an endless loop.",
    )
}

/// Ends when the page has not got round to a trivial request for [`BUSY_TIME`].
async fn watch(debugger: &Debugger, can_pause: bool, stuck: &Cell<bool>) -> Failure {
    let send = async |method, params| debugger.send::<Value>(method, params).await;
    let answers = async || {
        within(BUSY_TIME, send("Runtime.evaluate", json!({ "expression": "0" }))).await.is_some()
    };
    while !stuck.get() {
        sleep(PROBE_EVERY).await;
        stuck.set(!answers().await && !debugger.shows_dialog());
    }
    if can_pause {
        let terminate = async {
            let _ = send("Debugger.pause", json!({})).await;
            // It is refused until the page has paused.
            while send("Debugger.resume", json!({ "terminateOnResume": true })).await.is_err() {
                sleep(10).await;
            }
        };
        within(BUSY_TIME, terminate).await;
    }
    if answers().await {
        return ended();
    }
    FailureKind::Timeout.because(
        "A script of the page's own is keeping it busy, and cannot be ended.",
        "Close the tab, and open the page again.",
    )
}
