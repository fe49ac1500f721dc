//! The audit drawer, and the worker's end of its line.

use std::cell::OnceCell;

use gloo_timers::callback::Timeout;
use saw_core::{
    audit::Event,
    policy::Refusal,
    wire::panel::{FromPanel, State, ToPanel},
};
use saw_ui::Panel;
use sycamore::prelude::*;
use wasm_bindgen_futures::spawn_local;

use crate::{audit, call, gate, host::host, stage::Stage};

const CSS: &str = include_str!("../../../extension/static/popup.css");

struct Drawer {
    stage: Stage,
    panel: Panel,
    is_open: Signal<bool>,
}

thread_local! {
    static DRAWER: OnceCell<Drawer> = const { OnceCell::new() };
}

/// Leaves time for a quick first call to be answered, and is too short for a user to notice.
const DELAY_MS: u32 = 100;

pub fn start_soon() {
    Timeout::new(DELAY_MS, start).forget();
}

fn start() {
    if DRAWER.with(|drawer| drawer.get().is_some()) {
        return;
    }
    let mut parts = None;
    let stage = Stage::new("div", CSS, || {
        let (panel, is_open) = *parts.insert((Panel::new(), create_signal(false)));
        // Answered later, as over a port, since the screen asks while it is being built.
        panel.attach(|request| {
            spawn_local(async { serve(request) });
            true
        });
        saw_ui::drawer(panel, is_open, || host().save("saw-audit.jsonl", &audit::text()))
    });
    if let (Ok(stage), Some((panel, is_open))) = (stage, parts) {
        DRAWER.with(|drawer| drop(drawer.set(Drawer { stage, panel, is_open })));
        refresh();
    }
}

fn with(work: impl FnOnce(&Drawer)) {
    DRAWER.with(|drawer| {
        if let Some(drawer) = drawer.get() {
            drawer.stage.restore();
            drawer.stage.run(|| work(drawer));
        }
    });
}

pub fn show() {
    start();
    with(|drawer| drawer.is_open.set(true));
}

/// Before the drawer is there, nothing is lost: it asks for the state and the trail as it starts.
pub fn tell(message: ToPanel) {
    with(|drawer| drawer.panel.receive(message));
}

pub fn refresh() {
    tell(ToPanel::State(Box::new(State {
        settings: gate::settings(),
        host: Default::default(),
        clients: Vec::new(),
        calls: 0,
        managed: Default::default(),
        launch: Default::default(),
    })));
}

fn serve(request: FromPanel) {
    match request {
        FromPanel::Audit { id, filter, before, limit } => {
            let (entries, more) = audit::search(&filter, before, limit);
            tell(ToPanel::Audit { id, entries, more });
        }
        FromPanel::Stop | FromPanel::Resume => gate::change(Event::Changed, |settings| {
            settings.stopped = request == FromPanel::Stop;
            if settings.stopped { "Stopped" } else { "Resumed" }.into()
        }),
        FromPanel::SetEnabled(on) => gate::change(Event::Changed, |settings| {
            settings.enabled = on;
            if on { "Switched on" } else { "Switched off" }.into()
        }),
        FromPanel::Unpause(caller) => gate::change(Event::Changed, |settings| {
            settings.paused.remove(&caller);
            "Resumed after three refusals".into()
        }),
        FromPanel::Revoke { grant } => revoke(|id| id == grant),
        FromPanel::RevokeAll => revoke(|_| true),
        _ => {}
    }
}

fn revoke(is_meant: impl Fn(u32) -> bool) {
    for grant in gate::settings().grants.into_iter().filter(|grant| is_meant(grant.id)) {
        gate::change(Event::Revoked, |settings| {
            settings.grants.retain(|other| other.id != grant.id);
            grant.to_string()
        });
    }
    call::end_all(&Refusal::Revoked);
}
