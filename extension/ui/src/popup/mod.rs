//! The toolbar popup, which also opens as a full page.

mod confirm;
pub mod drawer;
mod grants;
mod header;
mod library;
mod new_grant;
mod record;
mod sites;
mod status;
mod trail;

use saw_chrome::{self as chrome, member};
use serde::Deserialize;
use serde_json::json;
use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use web_sys::KeyboardEvent;

use crate::{
    panel::Panel,
    widgets::{action, each, focus, showing, when},
};

struct Section {
    id: &'static str,
    title: &'static str,
    view: fn(Panel) -> View,
}

const SECTIONS: &[Section] = &[
    Section { id: "tab-status", title: "Status", view: status::view },
    Section { id: "tab-grants", title: "Grants", view: grants::view },
    Section { id: "tab-activity", title: "Activity", view: trail::view },
    Section { id: "tab-library", title: "Library", view: library::view },
];

pub fn page() -> View {
    let panel = Panel::new();
    let in_toolbar = is_in_toolbar();
    wasm_bindgen_futures::spawn_local(async move {
        panel.connect(if in_toolbar { active_tab().await } else { tab_in_address() });
    });
    let wants_library = window().location().hash().is_ok_and(|hash| hash == library::FRAGMENT);
    let current = create_signal(if wants_library { SECTIONS.len() - 1 } else { 0 });
    let content = move || {
        let section = showing(move || current.get(), move |index| (SECTIONS[index].view)(panel));
        let name = move || SECTIONS[current.get()].id;
        let section = div().role("tabpanel").attr("aria-labelledby", name).children(section);
        (header::view(panel, in_toolbar), tabs(current), main().children(section))
    };
    let screen = (when(move || panel.is_ready(), content), header::problem(panel));
    div().class(if in_toolbar { "panel" } else { "panel full" }).children(screen).into()
}

fn tabs(current: Signal<usize>) -> View {
    let tab = |(index, section): (usize, &Section)| {
        action(section.title, move || current.set(index))
            .id(section.id)
            .role("tab")
            .attr("aria-selected", move || (current.get() == index).to_string())
            .attr("tabindex", move || if current.get() == index { "0" } else { "-1" })
    };
    let arrows = move |event: KeyboardEvent| {
        let step = match event.key().as_str() {
            "ArrowRight" => 1,
            "ArrowLeft" => SECTIONS.len() - 1,
            _ => return,
        };
        current.set((current.get() + step) % SECTIONS.len());
        focus(SECTIONS[current.get()].id);
    };
    let tabs = each(SECTIONS.iter().enumerate(), tab);
    div().role("tablist").on(events::keydown, arrows).children(tabs).into()
}

fn is_in_toolbar() -> bool {
    let popups = chrome::to_js(&[json!({ "type": "popup" })])
        .and_then(|filter| chrome::invoke("extension.getViews", &filter.into()));
    popups.is_ok_and(|popups| member(&popups, "0") == wasm_bindgen::JsValue::from(window()))
}

async fn active_tab() -> Option<i32> {
    #[derive(Deserialize)]
    struct Tab {
        id: i32,
    }
    let query = [json!({ "active": true, "currentWindow": true })];
    Some(chrome::call::<Vec<Tab>>("tabs.query", query).await.ok()?.first()?.id)
}

fn tab_in_address() -> Option<i32> {
    window().location().search().ok()?.strip_prefix("?tab=")?.parse().ok()
}
