//! Reports the user's steps while the worker keeps a port open. Only the browser's own events
//! count, so a page cannot add a step. A credential's value is never read.

use std::{cell::RefCell, rc::Rc};

use gloo_events::{EventListener, EventListenerOptions};
use saw_chrome::{Port, member};
use saw_core::{
    library::wire::{RECORDER_PORT, Taken},
    outline::Target,
    steps::{Button, Step, Strings},
};
use wasm_bindgen::JsCast;
use web_sys::{Element, Event};

use super::{find_all, forms, is, takes_text, window};
use crate::see::{self, tree};

const CONTROLS: &str = "a[href],button,input,select,textarea,summary,label,[onclick],\
    [contenteditable],[role=button],[role=link],[role=tab],[role=option],[role^=menuitem],\
    [role=checkbox],[role=radio],[role=switch],[role=treeitem],[role=combobox]";

struct Recorder {
    port: Port,
    /// The element in use, and its target from before the page reacted to it.
    current: RefCell<Option<(Element, Target)>>,
}

pub fn listen() {
    Port::accept(|port| {
        if port.name() != RECORDER_PORT {
            return;
        }
        let recorder = Rc::new(Recorder { port: port.clone(), current: RefCell::default() });
        let listeners = ["pointerdown", "click", "input", "keydown"].map(|kind| {
            let (recorder, first) =
                (recorder.clone(), EventListenerOptions::run_in_capture_phase());
            EventListener::new_with_options(&window(), kind, first, move |event| {
                event.is_trusted().then(|| recorder.notice(kind, event));
            })
        });
        port.on_disconnect(move |_| drop(listeners));
    });
}

fn click(target: Target) -> Step {
    Step::Click { target, button: Button::Left, count: None, modifiers: Vec::new() }
}

impl Recorder {
    fn notice(&self, kind: &str, event: &Event) -> Option<()> {
        let innermost =
            Some(event.composed_path().get(0)).filter(|it| member(it, "nodeType") == 1)?;
        let innermost: Element = innermost.unchecked_into();
        let element = tree::ancestry(&innermost).find(|it| is(it, CONTROLS)).unwrap_or(innermost);
        if matches!(kind, "pointerdown" | "keydown") {
            // Has each password field remembered, before a "show password" button changes it.
            let fields = window().document()?.query_selector_all("input[type=password i]").ok()?;
            (0..fields.length()).filter_map(|at| fields.get(at)).for_each(|field| {
                see::is_credential(field.unchecked_ref());
            });
        }
        if is(&element, "html,body") || forms::is_for_signing_in(&element) {
            return None;
        }
        let is_credential = kind == "input" && see::is_credential(&element);
        let step = match kind {
            "pointerdown" => {
                self.current.take();
                self.target(&element);
                return None;
            }
            "click" => self.clicked(&element, event)?,
            "input" => self.changed(&element, is_credential)?,
            _ => self.pressed(&element, event)?,
        };
        let url = window().location().href().ok()?;
        self.port.send(&Taken { step, url, is_credential }).ok()
    }

    fn target(&self, element: &Element) -> Target {
        let known = self.current.take().filter(|(own, _)| own == element);
        let (own, target) = known.unwrap_or_else(|| (element.clone(), see::durable(element)));
        self.current.replace(Some((own, target.clone())));
        target
    }

    fn clicked(&self, element: &Element, event: &Event) -> Option<Step> {
        // These report what came of the click instead.
        let is_field = is(element, "select,[type=checkbox i],[type=radio i],[type=file i]")
            || (takes_text(element) && !is(element, "[readonly],[role=combobox]"))
            || (is(element, "label") && member(element, "control").is_object());
        // Enter in a field clicks its form's button, and is a step already.
        let is_implied = member(event, "detail") == 0 && tree::focused().as_ref() != Some(element);
        (!is_field && !is_implied).then(|| click(self.target(element)))
    }

    fn changed(&self, element: &Element, is_credential: bool) -> Option<Step> {
        Some(if is(element, "select") {
            let chosen = find_all(element, "option:checked");
            let labels = chosen.iter().filter_map(|option| member(option, "label").as_string());
            Step::Select { target: self.target(element), value: Strings(labels.collect()) }
        } else if is(element, "[type=file i]") {
            Step::Upload { target: self.target(element), path: Strings(vec![String::new()]) }
        } else if takes_text(element) {
            let value = if is_credential { String::new() } else { see::value(element)? };
            Step::Fill { target: self.target(element), value }
        } else {
            // A styled box is often hidden, and its label takes the click.
            let label = member(&member(element, "labels"), "0");
            let label = Some(label).filter(|it| it.is_object() && !see::is_visible(element));
            let shown = label.map_or_else(|| element.clone(), JsCast::unchecked_into);
            Step::Check { checked: see::checked(element)?, target: self.target(&shown) }
        })
    }

    /// The keys that do something other than edit text.
    fn pressed(&self, element: &Element, event: &Event) -> Option<Step> {
        let (key, holds) = (member(event, "key").as_string()?, |key| member(event, key) == true);
        let is_line = takes_text(element) && is(element, "input");
        let key = match key.as_str() {
            _ if holds("isComposing") || holds("repeat") => return None,
            "Enter" if takes_text(element) && holds("ctrlKey") => "Control+Enter".into(),
            "Enter" if takes_text(element) && holds("metaKey") => "Meta+Enter".into(),
            "Enter" if is_line => key,
            "ArrowDown" | "ArrowUp" if is(element, "[role=combobox]:not(select)") => key,
            "Escape" => return Some(Step::Press { target: None, key }),
            _ => return None,
        };
        Some(Step::Press { target: Some(self.target(element)), key })
    }
}
