//! The first-run page: live checks, and the one thing to do next.

use gloo_timers::callback::Interval;
use saw_core::wire::{
    EXTENSION_ID,
    panel::{Host, State},
};
use serde_json::json;
use sycamore::{prelude::*, web::tags::*};
use wasm_bindgen::prelude::*;

use crate::{
    hops,
    panel::Panel,
    widgets::{action, brand, hint, prose, showing, titled},
};

const FIRST_PROMPT: &str =
    "Use SAW Bridge to look at the page I have open, and tell me what you could do there.";

/// Chrome has no event for the "Allow User Scripts" switch.
const SWITCH_POLL: u32 = 1000;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = ["navigator", "clipboard"], js_name = writeText)]
    fn write_to_clipboard(text: &str) -> js_sys::Promise;
}

pub fn page() -> View {
    let panel = Panel::new();
    panel.connect(None);
    let step = move || panel.problem.get_clone().unwrap_or_else(|| panel.read(next_step));
    let step = p().id("next").role("status").children(showing(step, |step| prose(&step)));
    let banner = "While an agent clicks, types or runs code, Chrome shows a bar that says SAW Bridge \
        has started debugging this browser. The debugger is how input becomes real and how an \
        endless loop gets ended. The bar goes when the agent is idle, and its Cancel button stops \
        every agent.";
    main()
        .children((
            brand(),
            h1().children("Let your agent work in this browser"),
            hint("It asks before it reads or changes a site, and you can see all that it did."),
            titled("Next step", step).class("next"),
            titled("Checks", hops::view(panel)),
            titled("A first prompt to try", prompt()),
            titled("The debugging bar", p().children(banner)),
            titled("Optional: Allow User Scripts", user_scripts()),
        ))
        .into()
}

fn next_step(state: &State) -> String {
    match &state.host {
        _ if state.managed.disable_bridge => {
            "An administrator has switched SAW Bridge off. Ask them to allow it.".into()
        }
        Host::Connecting => "Wait a moment while the host starts.".into(),
        Host::Down { next, .. } => next.clone(),
        _ if !state.settings.enabled => "Switch SAW Bridge on in its toolbar popup.".into(),
        _ if state.settings.stopped => "Press Resume in the toolbar popup of SAW Bridge.".into(),
        _ if state.clients.is_empty() => "Start or restart your MCP client. If it is not set up \
            yet, run `saw-bridge install` first."
            .into(),
        _ => format!(
            "All set. Open any site and give {} the prompt below.",
            hops::client_names(state)
        ),
    }
}

fn prompt() -> View {
    let outcome = create_signal("");
    let copy = action("Copy", move || {
        wasm_bindgen_futures::spawn_local(async move {
            let copied = wasm_bindgen_futures::JsFuture::from(write_to_clipboard(FIRST_PROMPT));
            outcome.set(copied.await.map_or("Select the text to copy it.", |_| "Copied."));
        });
    });
    let row = div().class("row").children((blockquote().children(FIRST_PROMPT), copy.id("copy")));
    (row, small().role("status").children(move || outcome.get())).into()
}

fn user_scripts() -> View {
    // The namespace is missing, or its methods throw, while the switch is off.
    let allowed = create_signal(false);
    let check = move || {
        wasm_bindgen_futures::spawn_local(async move {
            allowed.set(saw_chrome::run("userScripts.getScripts", [json!({})]).await.is_ok());
        });
    };
    check();
    Interval::new(SWITCH_POLL, check).forget();
    let open = action("Open settings", || {
        let url = format!("chrome://extensions/?id={EXTENSION_ID}");
        drop(saw_chrome::run("tabs.create", [json!({ "url": url })]));
    });
    let state = move || if allowed.get() { "It is on." } else { "It is off." };
    let why = "This switch lets approved code run where the debugger cannot attach, as when a \
        password manager has its menu open. ";
    let words = p().children((why, b().id("user-scripts").children(state)));
    div().class("row").children((words, open.id("settings"))).into()
}
