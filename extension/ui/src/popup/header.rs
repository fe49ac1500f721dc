//! What shows above every section: the master switch, Stop, and whatever holds agents back.

use saw_core::{
    policy::Caller,
    wire::panel::{FromPanel, State},
};
use serde_json::json;
use sycamore::{prelude::*, web::tags::*};

use crate::{
    panel::Panel,
    widgets::{action, brand, each, foreign, prose, showing, switch},
};

pub fn view(panel: Panel, in_toolbar: bool) -> View {
    let stopped = move || panel.read(|state| state.settings.stopped);
    // One button for both, so that it keeps the focus.
    let stop =
        action("", move || panel.send(if stopped() { FromPanel::Resume } else { FromPanel::Stop }))
            .id(move || if stopped() { "resume" } else { "stop" })
            .class(move || if stopped() { "primary" } else { "danger" })
            .children(move || if stopped() { "Resume" } else { "Stop" });
    let enabled = switch(
        "SAW Bridge on",
        move || panel.read(|state| state.settings.enabled),
        move |on| panel.send(FromPanel::SetEnabled(on)),
    );
    let expand = in_toolbar.then(|| View::from(full_page(panel)));
    let held = showing(
        move || panel.read(held_back),
        |why| why.map(|why| View::from(p().class("warning").children(why))),
    );
    let paused = showing(
        move || panel.read(|state| state.settings.paused.clone()),
        move |callers| each(callers, |caller| paused(panel, caller)),
    );
    let bar = header().children((h1().children(brand()), expand, stop, enabled.id("enabled")));
    (bar, div().class("notices").role("status").children((held, paused))).into()
}

fn held_back(state: &State) -> Option<&'static str> {
    if state.managed.disable_bridge {
        Some("An administrator has switched SAW Bridge off.")
    } else if !state.settings.enabled {
        Some("SAW Bridge is off. Every call is refused.")
    } else {
        state.settings.stopped.then_some("Stopped. Nothing runs until you resume.")
    }
}

fn paused(panel: Panel, caller: Caller) -> HtmlDiv {
    let words = p().children((foreign(&caller.to_string()), " is paused after three refusals."));
    let resume = action("Resume", move || panel.send(FromPanel::Unpause(caller.clone())));
    div().class("paused warning row").children((words, resume))
}

fn full_page(panel: Panel) -> HtmlButton {
    let open = move || {
        let tab = panel.page.with(|page| page.as_ref().map(|page| format!("?tab={}", page.tab)));
        let url = saw_chrome::extension_url("popup.html") + &tab.unwrap_or_default();
        drop(saw_chrome::run("tabs.create", [json!({ "url": url })]));
    };
    action("Full page", open).id("full-page").class("plain")
}

pub fn problem(panel: Panel) -> View {
    let problem = showing(move || panel.problem.get_clone(), |text| text.map(|text| prose(&text)));
    div().id("problem").role("alert").children(problem).into()
}
