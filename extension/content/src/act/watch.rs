//! Watches the page around one input: where a press came down, and what it set going.

use std::cell::{Cell, RefCell};

use gloo_events::{EventListener, EventListenerOptions, EventListenerPhase};
use gloo_timers::callback::Timeout;
use js_sys::{Array, Promise};
use saw_chrome::member;
use saw_core::steps::{
    Load,
    wire::{Point, Settled},
};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    Element, Event, EventTarget, MessageChannel, MutationObserver, MutationObserverInit,
    MutationRecord, Node, VisibilityState,
};

use super::{files, find_all, invoke, is, pointer, string, window};
use crate::see;

/// How long after the worker's last request the page is the user's again.
const LINGER: u32 = 2000;
/// Turns of the event loop that a page gets to stop changing. React needs two or three.
const MOST_TURNS: usize = 8;
/// Of the changed elements that are searched for signs of work.
const MOST_CHANGED: usize = 200;
const SIGNS_OF_WORK: &str = "[aria-busy=true],[role=progressbar]:not([aria-valuenow]),\
    [class*=spinner i],[class*=loading i]:not(html,body,img),[class*=skeleton i]";
const PRESS: [&str; 6] = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "dblclick"];
/// One of these is in the last task of any press, key or move.
const LAST_OF_INPUT: [&str; 3] = ["pointermove", "pointerup", "keyup"];

#[derive(Default)]
struct Seen {
    settled: Settled,
    changes: usize,
    changed: Vec<Element>,
}

struct Watch {
    observer: MutationObserver,
    _on_change: Closure<dyn Fn(Array)>,
    _listeners: Vec<EventListener>,
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.observer.disconnect();
    }
}

thread_local! {
    static WATCH: RefCell<Option<Watch>> = RefCell::default();
    static SEEN: RefCell<Seen> = RefCell::default();
    static END: Cell<Option<Timeout>> = Cell::default();
}

pub fn prolong() {
    END.set(Some(Timeout::new(LINGER, || {
        WATCH.take();
        SEEN.take();
        files::stop_catching();
    })));
}

fn note(change: impl FnOnce(&mut Settled)) {
    SEEN.with_borrow_mut(|seen| change(&mut seen.settled));
}

fn on(target: &EventTarget, kind: &'static str, f: impl Fn(&Event) + 'static) -> EventListener {
    let options = EventListenerOptions { phase: EventListenerPhase::Capture, passive: false };
    EventListener::new_with_options(target, kind, options, f)
}

fn note_changes(records: Array) {
    SEEN.with_borrow_mut(|seen| {
        seen.changes += 1;
        for record in records.iter().take(MOST_CHANGED).map(MutationRecord::unchecked_from_js) {
            let added = record.added_nodes();
            let own = record.target().filter(|_| record.attribute_name().is_some());
            let nodes = (0..added.length()).filter_map(|index| added.get(index)).chain(own);
            let elements = nodes.filter(|node| node.node_type() == Node::ELEMENT_NODE);
            let room = MOST_CHANGED - seen.changed.len();
            seen.changed.extend(elements.take(room).map(JsCast::unchecked_into));
        }
    });
}

fn note_input() {
    note(|settled| settled.drawn = false);
    let drawn = Closure::once_into_js(|| note(|settled| settled.drawn = true));
    let _ = window().request_animation_frame(drawn.unchecked_ref());
}

/// `press` is the element that is about to be pressed, and where.
pub fn start(press: Option<(Element, Point)>) {
    SEEN.take();
    files::stop_catching();
    let own = press.as_ref().and_then(|(element, _)| element.owner_document());
    let view = own.as_ref().and_then(|own| own.default_view()).unwrap_or_else(window);
    let mut listeners = press.map(|(element, at)| guard(&view, element, at)).unwrap_or_default();
    let navigation: EventTarget = member(&window(), "navigation").unchecked_into();
    listeners.push(on(&navigation, "navigate", |event| {
        if files::intercept(event) {
            event.prevent_default();
        } else if !member(event, "downloadRequest").is_null() {
            event.prevent_default();
            note(|settled| settled.stopped_download = true);
        } else {
            let stays = member(&member(event, "destination"), "sameDocument").is_truthy();
            note(|settled| settled.leaving = !stays);
        }
    }));
    for ending in ["currententrychange", "navigateerror"] {
        listeners.push(on(&navigation, ending, |_| note(|settled| settled.leaving = false)));
    }
    listeners.extend(LAST_OF_INPUT.map(|kind| on(&view, kind, |_| note_input())));
    // The browser's own menu and file chooser would open in the user's face.
    let late = EventListenerOptions::enable_prevent_default();
    listeners.push(EventListener::new_with_options(
        &view,
        "contextmenu",
        late,
        Event::prevent_default,
    ));

    let on_change = Closure::<dyn Fn(Array)>::new(note_changes);
    let observer = MutationObserver::new(on_change.as_ref().unchecked_ref()).unwrap_throw();
    let options = MutationObserverInit::new();
    options.set_subtree(true);
    options.set_child_list(true);
    options.set_attributes(true);
    options.set_character_data(true);
    for document in window().document().into_iter().chain(own) {
        observer.observe_with_options(&document, &options).expect_throw("the options are valid");
    }
    WATCH.set(Some(Watch { observer, _on_change: on_change, _listeners: listeners }));
}

/// The page may move between aim and press. A press that would reach something else is swallowed,
/// so there is no need to wait for animations first.
fn guard(view: &EventTarget, element: Element, point: Point) -> Vec<EventListener> {
    let corner = pointer::corner(&element);
    let is_first = std::rc::Rc::new(Cell::new(true));
    let listen = |kind| {
        let (element, is_first) = (element.clone(), is_first.clone());
        on(view, kind, move |event| {
            let is_near = |name, own: f64| {
                member(event, name).as_f64().is_some_and(|given| (given - own).abs() <= 1.5)
            };
            if !is_near("clientX", point.x - corner.x) || !is_near("clientY", point.y - corner.y) {
                return;
            }
            if is_first.replace(false) && pointer::reaches(&element, point).is_none() {
                note(|settled| settled.missed = true);
            }
            if SEEN.with_borrow(|seen| seen.settled.missed) {
                event.prevent_default();
                event.stop_immediate_propagation();
            }
        })
    };
    PRESS.map(listen).into()
}

/// Lets the page run what it has queued. Unlike a timer, a message is never throttled.
async fn next_turn() {
    let channel = MessageChannel::new().unwrap_throw();
    let turn = Promise::new(&mut |done, _| channel.port1().set_onmessage(Some(&done)));
    let _ = channel.port2().post_message(&JsValue::NULL);
    let _ = JsFuture::from(turn).await;
    channel.port1().close();
}

/// A page that is not being drawn has no frames, so this is bounded.
async fn next_frame() {
    const LONGEST_FRAME: i32 = 50;
    let frame = Promise::new(&mut |done, _| {
        let _ = window().request_animation_frame(&done);
        let _ =
            window().set_timeout_with_callback_and_timeout_and_arguments_0(&done, LONGEST_FRAME);
    });
    let _ = JsFuture::from(frame).await;
}

fn shows_work(element: &Element) -> bool {
    // A backdrop that is fading in announces a dialog.
    let is_backdrop = || {
        element.client_height()
            >= window().inner_height().ok().and_then(|h| h.as_f64()).unwrap_or(0.0) as i32
            && !element.has_child_nodes()
            && member(&invoke(element, "getAnimations", &[]), "length").is_truthy()
    };
    element.is_connected()
        && ((is(element, SIGNS_OF_WORK) && see::is_visible(element))
            || find_all(element, SIGNS_OF_WORK).iter().any(see::is_visible)
            || is_backdrop())
}

pub async fn settle(frame: bool) -> Settled {
    let document = window().document().unwrap_throw();
    if WATCH.with_borrow(Option::is_none) {
        start(None);
    }
    if frame && document.visibility_state() == VisibilityState::Visible {
        next_frame().await;
    }
    for _ in 0..MOST_TURNS {
        let before = SEEN.with_borrow(|seen| seen.changes);
        next_turn().await;
        if SEEN.with_borrow(|seen| seen.changes) == before {
            break;
        }
    }
    let load = match string(&document, "readyState").as_deref() {
        Some("complete") => Load::Load,
        Some("interactive") => Load::DomContentLoaded,
        _ => Load::Commit,
    };
    let (settled, changes, changed) =
        SEEN.with_borrow(|seen| (seen.settled.clone(), seen.changes, seen.changed.clone()));
    Settled { load, changed: changes > 0, busy: changed.iter().any(shows_work), ..settled }
}
