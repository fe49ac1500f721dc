//! The approval dialog, in a frame of the page or in a window of its own.

mod arming;
pub mod card;
pub mod details;
mod highlight;
mod input;

use gloo_events::EventListener;
use saw_chrome::Port;
use saw_core::wire::dialog::{FromDialog, PORT, ToDialog};
use serde_json::json;
use sycamore::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{MessageEvent, MessagePort};

use crate::InPage;

pub fn page() -> View {
    let Ok(port) = Port::open("runtime.connect", [json!({ "name": PORT })]) else {
        return View::new();
    };
    let asked = create_signal(None);
    let queued = create_signal(0);
    port.on_message(move |message| match message {
        Ok(ToDialog::Show { question, deadline }) => asked.set(Some((question, deadline))),
        Ok(ToDialog::Queued(count)) => queued.set(count),
        Err(_) => leave(),
    });
    port.on_disconnect(move |_| {
        asked.set(None);
        leave();
    });
    let send = move |message: FromDialog| port.send(&message).unwrap_or_else(|_| leave());
    let hash = window().location().hash().unwrap_or_default();
    send(FromDialog::Ready { token: hash.trim_start_matches('#').into() });
    answer_content_script();

    let outcome = create_signal(None);
    let ended = create_selector(move || outcome.with(Option::is_some));
    create_effect(move || {
        if ended.get() {
            outcome.get_clone_untracked().map(&send);
        }
    });
    View::from_dynamic(move || {
        let (question, deadline) = asked.get_clone().filter(|_| !ended.get())?;
        Some(untrack(|| card::view(*question, deadline, *queued, outcome)))
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Frame,
    Window,
    /// The SDK's, among the page's own elements.
    Page,
}

impl Place {
    fn here() -> Self {
        match try_use_context::<InPage>() {
            Some(_) => Self::Page,
            None if is_framed() => Self::Frame,
            None => Self::Window,
        }
    }
}

/// Where the dialog's input comes through, and no other.
fn input_root() -> web_sys::EventTarget {
    try_use_context().map_or_else(|| window().into(), |InPage(root)| root)
}

fn is_framed() -> bool {
    window().parent().ok().flatten().is_some_and(|parent| parent != window())
}

/// A frame is removed by the content script, whose port ends with ours.
fn leave() {
    if !is_framed() {
        let _ = window().close();
    }
}

/// A blocked frame fires `load` too, so the content script asks whether we are really here.
fn answer_content_script() {
    let answer = |event: &web_sys::Event| {
        let port = event.unchecked_ref::<MessageEvent>().ports().get(0);
        if let Some(port) = port.dyn_ref::<MessagePort>() {
            let _ = port.post_message(&JsValue::NULL);
        }
    };
    EventListener::new(&window(), "message", answer).forget();
}
