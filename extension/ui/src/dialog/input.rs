//! Lets through only the input that the user meant for the dialog.

use gloo_events::{EventListener, EventListenerOptions, EventListenerPhase};
use saw_core::question::ARMING_TIME;
use sycamore::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, KeyboardEvent, MouseEvent};

use super::{arming::Arming, input_root};
use crate::widgets::now;

pub fn guard(arming: Arming) {
    guard_pointer(arming);
    guard_keys();
}

fn guard_pointer(arming: Arming) {
    let pressed_early = create_signal(false);
    filter("pointerdown", move |_| {
        pressed_early.set(!arming.is_armed());
        if !arming.is_armed() {
            // Someone who is clicking away at the page must stop before a click counts.
            arming.restart();
        }
        true
    });
    filter("click", move |event| {
        let by_pointer = event.unchecked_ref::<MouseEvent>().detail() > 0;
        let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
        target.is_some_and(|target| target.id() == "deny")
            || (arming.is_armed() && !(by_pointer && pressed_early.get()))
    });
}

/// The dialog takes the focus from someone who may be in mid-sentence, and whose next space or
/// Enter would press a button. So keys count only after a pause, and typing starts it again.
fn guard_keys() {
    let quiet_until = create_signal(now() + ARMING_TIME);
    filter("keydown", move |event| {
        let event = event.unchecked_ref::<KeyboardEvent>();
        let key = event.key();
        let answers = matches!(key.as_str(), "Enter" | " " | "Escape");
        if !answers && (event.ctrl_key() || event.meta_key()) {
            return true;
        }
        let types = key.trim().chars().count() == 1
            || matches!(key.as_str(), "Backspace" | "Delete" | "Dead" | "Process");
        let stray = types || now() < quiet_until.get() || (answers && event.repeat());
        if stray {
            quiet_until.set(now() + ARMING_TIME);
        }
        !stray
    });
}

/// Swallows each event of this kind that is synthetic or that `passes` turns down.
fn filter(kind: &'static str, passes: impl Fn(&Event) -> bool + 'static) {
    let options = EventListenerOptions { phase: EventListenerPhase::Capture, passive: false };
    let listener = EventListener::new_with_options(&input_root(), kind, options, move |event| {
        if !(event.is_trusted() && passes(event)) {
            event.prevent_default();
            event.stop_propagation();
        }
    });
    on_cleanup(move || drop(listener));
}
