//! Record: the user does a task once, and saves it as a tool.

use saw_core::{
    library::wire::{Notice, Recording, Request},
    text::count,
    wire::panel::{FromPanel, ToPanel},
};
use sycamore::{
    prelude::*,
    web::{bind, events, tags::*},
};
use web_sys::SubmitEvent;

use crate::{
    panel::Panel,
    widgets::{action, each, foreign, origin, showing},
};

/// Calls `heard` with each notice, and asks for the first ones, also after the worker restarts.
pub fn follow(panel: Panel, first: Request, heard: impl Fn(&Notice) + 'static) {
    panel.listen(move |message| {
        if let ToPanel::Library(notice) = message {
            heard(notice);
        }
    });
    create_effect(move || {
        if panel.is_connected() {
            ask(panel, first.clone());
        }
    });
}

pub fn ask(panel: Panel, request: Request) {
    panel.send(FromPanel::Library(request));
}

pub fn view(panel: Panel) -> View {
    let (recording, saved) = (create_signal(None), create_signal(String::new()));
    follow(panel, Request::Recording, move |notice| match notice {
        Notice::Recording(now) => recording.set(now.clone()),
        Notice::Recorded(name) => saved.set(format!("Saved {name}. Agents can call it now.")),
        _ => {}
    });
    let state = showing(
        move || recording.get_clone(),
        move |recording: Option<Recording>| match recording {
            None => idle(panel, saved),
            Some(recording) if recording.is_running => running(panel, &recording),
            Some(recording) => review(panel, recording),
        },
    );
    div().id("recorder").children(state).into()
}

fn idle(panel: Panel, saved: Signal<String>) -> View {
    let tab = move || panel.page.with(|page| page.as_ref().map(|page| page.tab));
    let start = move || {
        saved.set(String::new());
        tab().into_iter().for_each(|tab| ask(panel, Request::Record(tab)));
    };
    let note = move || match saved.get_clone() {
        said if said.is_empty() => "Do it once on this page, and keep it as a tool.".into(),
        said => said,
    };
    let words = span().children(("Record a task", small().role("status").children(note)));
    let button = action("Record", start).id("record").disabled(move || tab().is_none());
    div().class("row record").children((words, button)).into()
}

fn running(panel: Panel, recording: &Recording) -> View {
    let so_far = format!(
        "{} so far. Do the task, then come back here.",
        count(recording.steps.len(), "step")
    );
    let words =
        span().children(("Recording on ", origin(&recording.origin), small().children(so_far)));
    let finish = action("Finish", move || ask(panel, Request::StopRecording));
    div()
        .class("row record")
        .children((words, finish.id("finish-recording").class("primary")))
        .into()
}

fn review(panel: Panel, recording: Recording) -> View {
    let (name, description) = (create_signal(recording.name), create_signal(recording.description));
    let save = move |event: SubmitEvent| {
        event.prevent_default();
        let (name, description) = (name.get_clone(), description.get_clone());
        ask(panel, Request::SaveRecording { name, description });
    };
    let field = |title: &'static str, id: &'static str, value: Signal<String>| {
        label().children((span().children(title), input().id(id).bind(bind::value, value)))
    };
    let note = match (recording.steps.is_empty(), recording.is_full) {
        (true, _) => "No step was recorded. Signing in does not count.",
        (_, true) => "Recording stopped at the limit on steps. Check that the task is whole.",
        _ => "What you typed is not kept: each value is a parameter.",
    };
    let steps = each(&recording.steps, |step| li().children(foreign(step)));
    let discard = action("Discard", move || ask(panel, Request::DiscardRecording));
    let keep = button().id("save-recording").class("primary").disabled(recording.steps.is_empty());
    form()
        .attr("aria-label", "Recorded tool")
        .on(events::submit, save)
        .children((
            p().children(("Recorded on ", origin(&recording.origin))),
            ol().class("steps").children(steps),
            small().children(note),
            field("Name", "recording-name", name),
            field("Does", "recording-description", description),
            div()
                .class("actions")
                .children((discard.id("discard-recording"), keep.children("Save tool"))),
        ))
        .into()
}
