//! The question, the ways to say yes, and the two buttons.

use gloo_events::EventListener;
use gloo_timers::callback::Interval;
use saw_core::{
    Millis,
    policy::{Choice, Scope},
    question::{Answer, Question},
    text::count,
    wire::dialog::FromDialog,
};
use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, KeyboardEvent};

use super::{Place, arming::Arming, details, input::guard, input_root};
use crate::widgets::{brand, each, fact, foreign, now, origin, when};

/// Sets `outcome` when the dialog has something to tell the worker.
pub fn view(
    question: Question,
    deadline: Millis,
    queued: ReadSignal<usize>,
    outcome: Signal<Option<FromDialog>>,
) -> View {
    let answer = move |answer| outcome.set(Some(FromDialog::Answer(answer)));
    let (chosen, consequential) = (create_signal(0), create_signal(false));
    let (card, deny) = (create_node_ref(), create_node_ref());
    let arming = Arming::new();
    guard(arming);
    on_mount(move || {
        let _ = deny.get().unchecked_into::<HtmlElement>().focus();
        arming
            .watch(card.get().unchecked_into(), move || outcome.set(Some(FromDialog::Obstructed)));
    });
    // A frame that is still being set up may not keep the focus that it takes on mounting.
    create_effect(move || {
        if arming.is_armed() {
            let card: web_sys::Element = card.get().unchecked_into();
            if !card.matches(":focus-within").unwrap_or(true) {
                let _ = deny.get().unchecked_into::<HtmlElement>().focus();
            }
        }
    });
    let escape = EventListener::new(&input_root(), "keydown", move |event| {
        if event.unchecked_ref::<KeyboardEvent>().key() == "Escape" {
            answer(Answer::Deny);
        }
    });
    on_cleanup(move || drop(escape));

    let waiting = move || match queued.get() {
        0 => String::new(),
        n => format!("{} waiting", count(n, "more request")),
    };
    let top =
        div().class("top").children((brand(), span().id("queue").role("status").children(waiting)));
    let request = div().class("request").role("group").attr("aria-label", "Request").children((
        heading(&question),
        each(&question.details, details::view),
        div().class("more").attr("aria-hidden", "true").children(span().children("More below ↓")),
    ));
    let buttons = div().class("buttons").children((
        countdown(deadline),
        button()
            .id("deny")
            .r#ref(deny)
            .on(events::click, move |_| answer(Answer::Deny))
            .children("Deny"),
        // Not `disabled`, which would take it out of the tab order each time it disarms.
        button()
            .id("allow")
            .class("primary")
            .attr("aria-disabled", move || (!arming.is_armed()).to_string())
            .on(events::click, move |_| {
                answer(Answer::Allow { choice: chosen.get(), consequential: consequential.get() });
            })
            .children("Allow"),
    ));
    let card = div()
        .class("card")
        .r#ref(card)
        .role("alertdialog")
        .attr("aria-modal", "true")
        .attr("aria-labelledby", "sentence")
        .attr("aria-describedby", "facts")
        .children((top, request, choices(&question, chosen, consequential), buttons));
    div()
        .class(if Place::here() == Place::Window { "in-window" } else { "in-frame" })
        .children(card)
        .into()
}

fn heading(question: &Question) -> View {
    let caller = b().children(foreign(&question.request.caller.to_string()));
    let site = question.request.origin.as_ref().map(|site| fact("Site", origin(site)));
    let tool = fact("Tool", code().children(foreign(&question.tool)));
    let sentence = h1().id("sentence").children((caller, " wants to ", foreign(&question.wish)));
    (sentence, dl().id("facts").children((site, tool))).into()
}

fn choices(question: &Question, chosen: Signal<usize>, consequential: Signal<bool>) -> View {
    let choices = question.request.action.choices();
    if choices.len() < 2 {
        return View::new();
    }
    let option = |(index, choice): (usize, &Choice)| {
        let radio = input().r#type("radio").name("choice").bool_attr("checked", index == 0).on(
            events::change,
            move |_| {
                chosen.set(index);
                consequential.set(false);
            },
        );
        labelled(radio, foreign(&choice.label()), choice.note())
    };
    let tool_choice = choices.iter().position(|c| matches!(c.scope, Some(Scope::Tool { .. })));
    let offered = tool_choice.filter(|_| question.offers_consequential);
    let extension = when(
        move || offered.is_some(),
        move || {
            let tick = input()
                .r#type("checkbox")
                .id("consequential")
                .disabled(move || offered != Some(chosen.get()))
                .bind(sycamore::web::bind::checked, consequential);
            let note = "It may then send, pay or delete without asking.";
            labelled(tick, "Also allow its consequential steps".into(), Some(note))
        },
    );
    let options = each(choices.iter().enumerate(), option);
    fieldset().children((legend().children("If you allow it"), options, extension)).into()
}

fn labelled(control: HtmlInput, text: View, note: Option<&'static str>) -> View {
    let note = note.map(|note| View::from(small().children(note)));
    label().children((control, span().children(text), note)).into()
}

/// Only shows the time: it is the worker that refuses at the deadline.
fn countdown(deadline: Millis) -> View {
    let seconds_left = move || deadline.saturating_sub(now()).div_ceil(1000);
    let left = create_signal(seconds_left());
    let ticks = Interval::new(1000, move || left.set(seconds_left()));
    on_cleanup(move || drop(ticks));
    let text = move || format!("Denies itself in {}:{:02}", left.get() / 60, left.get() % 60);
    span().id("countdown").role("timer").children(text).into()
}
