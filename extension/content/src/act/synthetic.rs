//! DOM events, for what the debugger cannot send and for when it is not to be had. A page can tell
//! them from the user's.

use js_sys::{Array, Function, Reflect};
use saw_core::steps::{
    Button,
    keys::{Chord, Modifier},
    wire::Point,
};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;
use web_sys::{DataTransfer, Element};

use super::{control, field, invoke, is, pointer, window};
use crate::see::tree;

/// False where the page prevented the default.
fn fire(
    to: &Element,
    class: &str,
    kind: &str,
    mut init: Value,
    data: Option<&DataTransfer>,
) -> bool {
    for flag in ["bubbles", "cancelable", "composed"] {
        init[flag] = true.into();
    }
    let init = saw_chrome::to_js(&init).unwrap_or_default();
    for member in ["dataTransfer", "clipboardData"] {
        data.map(|data| Reflect::set(&init, &member.into(), data));
    }
    let class: Function = saw_chrome::member(&window(), class).unchecked_into();
    let event = Reflect::construct(&class, &Array::of2(&kind.into(), &init));
    event.and_then(|event| to.dispatch_event(event.unchecked_ref())).unwrap_or(true)
}

fn held(modifiers: u8) -> Value {
    let is = |key: Modifier| key.is_in(modifiers);
    json!({
        "altKey": is(Modifier::Alt), "ctrlKey": is(Modifier::Control),
        "metaKey": is(Modifier::Meta), "shiftKey": is(Modifier::Shift),
    })
}

fn at(element: &Element, point: Point, modifiers: u8) -> Value {
    let (mut init, corner) = (held(modifiers), pointer::corner(element));
    init["clientX"] = (point.x - corner.x).into();
    init["clientY"] = (point.y - corner.y).into();
    init["pointerType"] = "mouse".into();
    init
}

/// The pointer event and the mouse event of one `phase`, such as "down".
fn mouse(to: &Element, phase: &str, init: &Value) -> bool {
    fire(to, "PointerEvent", &format!("pointer{phase}"), init.clone(), None);
    fire(to, "MouseEvent", &format!("mouse{phase}"), init.clone(), None)
}

pub fn changed(element: &Element) {
    for kind in ["input", "change"] {
        fire(element, "Event", kind, json!({}), None);
    }
}

pub fn hover(element: &Element, point: Point) -> bool {
    for phase in ["over", "enter", "move"] {
        mouse(element, phase, &at(element, point, 0));
    }
    true
}

pub fn click(element: &Element, point: Point, button: Button, count: u8, modifiers: u8) -> bool {
    let Some(to) = pointer::reaches(element, point) else { return false };
    hover(&to, point);
    let mut init = at(&to, point, modifiers);
    let (number, kind) = if button == Button::Right { (2, "contextmenu") } else { (0, "click") };
    init["button"] = number.into();
    for detail in 1..=count {
        init["detail"] = detail.into();
        if mouse(&to, "down", &init) {
            control(element).focus();
        }
        mouse(&to, "up", &init);
        fire(&to, "PointerEvent", kind, init.clone(), None);
        if detail == 2 {
            fire(&to, "MouseEvent", "dblclick", init.clone(), None);
        }
    }
    true
}

pub fn insert(element: &Element, text: &str) -> bool {
    let command = if text.is_empty() { "delete" } else { "insertText" };
    let arguments = [command.into(), false.into(), text.into()];
    element.owner_document().is_some_and(|own| invoke(&own, "execCommand", &arguments).is_truthy())
}

/// A synthetic key does nothing by itself, so the common defaults are carried out here.
pub fn key(chord: &Chord) -> bool {
    let Some(to) = tree::focused() else { return false };
    let mut init = held(chord.modifiers);
    init["key"] = chord.key.as_str().into();
    init["code"] = chord.code.as_str().into();
    init["keyCode"] = chord.key_code.into();
    let send = |kind| fire(&to, "KeyboardEvent", kind, init.clone(), None);
    if send("keydown") && (chord.text().is_none() || send("keypress")) {
        match (chord.key.as_str(), field::kind(&to).is_some()) {
            ("Enter", true) if is(&to, "input") => {
                control(&to).form().map(|form| {
                    match form.query_selector(":default:is(button,[type=submit])") {
                        Ok(Some(button)) => invoke(&button, "click", &[]),
                        _ => invoke(&form, "requestSubmit", &[]),
                    }
                });
            }
            ("Enter", true) => drop(insert(&to, "\n")),
            ("Enter" | " ", false) => drop(invoke(&to, "click", &[])),
            ("Backspace", true) => drop(insert(&to, "")),
            (_, true) => drop(chord.character().map(|text| insert(&to, text))),
            _ => {}
        }
    }
    send("keyup");
    true
}

/// An editor takes a paste as it is, where it would indent typed text and close its brackets.
pub fn paste(element: &Element, text: &str) -> bool {
    let data = DataTransfer::new().unwrap_throw();
    let _ = data.set_data("text/plain", text);
    !fire(element, "ClipboardEvent", "paste", json!({}), Some(&data))
}

/// Whether the page would take a drop.
pub fn hold_over(to: &Element, init: &Value, data: &DataTransfer) -> bool {
    fire(to, "DragEvent", "dragenter", init.clone(), Some(data));
    !fire(to, "DragEvent", "dragover", init.clone(), Some(data))
}

/// Whether the page took the drop.
pub fn drop_on(to: &Element, init: &Value, data: &DataTransfer) -> bool {
    hold_over(to, init, data) && !fire(to, "DragEvent", "drop", init.clone(), Some(data))
}

pub fn draggable(element: &Element) -> Option<Element> {
    tree::ancestry(element).find(|own| saw_chrome::member(own, "draggable").is_truthy())
}

pub fn drag(source: &Element, to: &Element, point: Point) -> bool {
    let (data, end) = (DataTransfer::new().unwrap_throw(), at(to, point, 0));
    let own = source.get_bounding_client_rect();
    let start =
        json!({ "clientX": own.x() + own.width() / 2.0, "clientY": own.y() + own.height() / 2.0 });
    mouse(source, "down", &start);
    if let Some(source) = &draggable(source) {
        fire(source, "DragEvent", "dragstart", start, Some(&data));
        drop_on(to, &end, &data);
        fire(source, "DragEvent", "dragend", end, Some(&data));
    } else {
        mouse(to, "move", &end);
        mouse(to, "up", &end);
    }
    true
}
