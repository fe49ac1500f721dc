//! Starts the worker again after Chrome has stopped it.
//!
//! Nothing outside the browser can do that, and the host ends with the worker. So an alarm rings:
//! often while a client may be waiting, and seldom otherwise, to spare the battery.

use std::cell::Cell;

use saw_chrome as chrome;
use serde::de::IgnoredAny;
use serde_json::json;

/// Chrome's shortest period for an unpacked extension. It makes it 30 s for a packed one.
const OFTEN_SECONDS: u32 = 1;
const SELDOM_SECONDS: u32 = 30;

/// Ten minutes. A shell agent is connected only during each call, and pauses between them.
const RINGS_WITHOUT_CLIENT: u32 = 600;

thread_local! {
    static RINGS_LEFT: Cell<u32> = const { Cell::new(0) };
}

/// The worker connects whenever it starts, so a listener need only exist.
pub fn start() {
    chrome::listen("runtime.onStartup", |_: (IgnoredAny, IgnoredAny, IgnoredAny)| {});
    chrome::listen("alarms.onAlarm", |_: (IgnoredAny, IgnoredAny, IgnoredAny)| {
        if !super::clients().is_empty() {
            expect_calls();
        } else if RINGS_LEFT.replace(RINGS_LEFT.get().saturating_sub(1)) == 1 {
            ring_every(SELDOM_SECONDS);
        }
    });
    expect_calls();
}

pub fn expect_calls() {
    if RINGS_LEFT.replace(RINGS_WITHOUT_CLIENT) == 0 {
        ring_every(OFTEN_SECONDS);
    }
}

fn ring_every(seconds: u32) {
    let period = json!({ "periodInMinutes": f64::from(seconds) / 60.0 });
    drop(chrome::run("alarms.create", ("connect", period)));
}
