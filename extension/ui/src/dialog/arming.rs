//! Decides when the user has had a fair look at the dialog.

use gloo_timers::callback::Interval;
use js_sys::Array;
use saw_chrome::member;
use saw_core::{Millis, question::ARMING_TIME};
use serde_json::json;
use sycamore::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{Element, IntersectionObserver, IntersectionObserverEntry};

use super::Place;
use crate::widgets::now;

const TICK: u32 = 50;

/// The least delay that `trackVisibility` accepts.
const OBSERVER_DELAY: u32 = 100;

/// How many ticks a frame may be obstructed before the question moves to a window. They add up
/// over its life, so a page gains nothing by flickering.
const PATIENCE_TICKS: u32 = 1500 / TICK;

/// The least width and height, in CSS pixels, in which a question can be read.
const LEAST_SIZE: (f64, f64) = (240.0, 160.0);

#[derive(Clone, Copy)]
pub struct Arming {
    armed: Signal<bool>,
    /// Since when the dialog has been in full view and has stood still.
    steady_since: Signal<Option<Millis>>,
}

impl Arming {
    pub fn new() -> Self {
        Self { armed: create_signal(false), steady_since: create_signal(None) }
    }

    pub fn is_armed(self) -> bool {
        self.armed.get()
    }

    /// Disarms, and starts the wait again.
    pub fn restart(self) {
        self.steady_since.set(None);
        self.set_armed(false);
    }

    fn set_armed(self, armed: bool) {
        if self.armed.get_untracked() != armed {
            self.armed.set(armed);
        }
    }

    /// Watches `card` for as long as the current scope lives.
    pub fn watch(self, card: Element, on_obstructed: impl Fn() + 'static) {
        let here = Place::here();
        let framed = here == Place::Frame;
        let uncovered = create_signal(None);
        if framed {
            observe(&card, move |visible| {
                uncovered.set(Some(visible));
                if !visible {
                    self.restart();
                }
            });
        }
        let mut last_place = place(&card);
        let mut obstructed_ticks = 0;
        let ticks = Interval::new(TICK, move || {
            let place = place(&card);
            let [.., width, height] = place;
            let in_view = if framed {
                // Before the observer's first report, nothing has been painted yet.
                let seen = uncovered
                    .get()
                    .map(|uncovered| uncovered && width >= LEAST_SIZE.0 && height >= LEAST_SIZE.1);
                obstructed_ticks += u32::from(seen == Some(false));
                seen == Some(true)
            } else if here == Place::Page {
                width >= LEAST_SIZE.0 && height >= LEAST_SIZE.1
            } else {
                document().has_focus().unwrap_or(false)
            };
            let moved = std::mem::replace(&mut last_place, place) != place;
            let hidden = document().hidden();
            match self.steady_since.get() {
                _ if moved || hidden || !in_view => self.restart(),
                None => self.steady_since.set(Some(now())),
                Some(since) => self.set_armed(now() >= since + ARMING_TIME),
            }
            if framed && (hidden || obstructed_ticks >= PATIENCE_TICKS) {
                on_obstructed();
            }
        });
        on_cleanup(move || drop(ticks));
    }
}

/// Where the card is on the screen, and its size.
fn place(card: &Element) -> [f64; 4] {
    let rect = card.get_bounding_client_rect();
    let offset = |name| member(&window(), name).as_f64().unwrap_or_default();
    [offset("screenX") + rect.x(), offset("screenY") + rect.y(), rect.width(), rect.height()]
}

/// Reports whether `card` is whole, opaque, undistorted and has nothing drawn over it.
fn observe(card: &Element, report: impl Fn(bool) + 'static) {
    // Rounding at fractional zoom levels keeps the ratio just short of 1.
    const WHOLE: f64 = 0.99;
    let callback = Closure::<dyn Fn(Array)>::new(move |entries: Array| {
        for entry in entries {
            let ratio = entry.unchecked_ref::<IntersectionObserverEntry>().intersection_ratio();
            report(ratio >= WHOLE && member(&entry, "isVisible").is_truthy());
        }
    });
    let options = json!({ "trackVisibility": true, "delay": OBSERVER_DELAY, "threshold": WHOLE });
    let options = saw_chrome::to_js(&options).unwrap_or_default();
    let observer = IntersectionObserver::new_with_options(
        callback.as_ref().unchecked_ref(),
        options.unchecked_ref(),
    )
    .expect_throw("the options are valid");
    observer.observe(card);
    on_cleanup(move || {
        observer.disconnect();
        drop(callback);
    });
}
