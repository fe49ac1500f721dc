//! Web IDL's conversions and errors.

use crate::js::{self, Js, UNDEFINED, global, throw};

#[inline(never)]
pub fn exception(name: Js, message: Js) -> Js {
    js::new("DOMException", (message, name))
}

pub fn refuse(name: &'static str, message: impl Into<Js>) -> ! {
    throw(exception(name.into(), message.into()))
}

pub fn invalid_state(message: impl Into<Js>) -> ! {
    refuse("InvalidStateError", message)
}

#[inline(never)]
pub fn type_error(subject: Js, complaint: Js) -> ! {
    throw(js::new("TypeError", subject.plus(complaint)))
}

#[inline(never)]
pub fn object(value: Js, subject: Js) -> Js {
    if !value.is_object() {
        type_error(subject, " must be an object.".into());
    }
    value
}

/// Null and undefined count as an empty dictionary.
#[inline(never)]
pub fn dictionary(value: Js, subject: Js) -> Js {
    value.present().map_or_else(js::object, |value| object(value, subject))
}

#[inline(never)]
pub fn required(dictionary: Js, member: Js) -> Js {
    let value = dictionary.get(member);
    if value.is_undefined() {
        type_error(member, " is required.".into());
    }
    value
}

/// Converts a member unless it is left out. `convert` also gets the member's name.
#[inline(never)]
pub fn optional(dictionary: Js, member: Js, convert: fn(Js, Js) -> Js) -> Js {
    let value = dictionary.get(member);
    if value.is_undefined() { UNDEFINED } else { convert(value, member) }
}

pub fn usv_string(value: Js, _: Js) -> Js {
    value.text().call("toWellFormed", ())
}

/// `None` for text with a lone surrogate, which Chromium loses on the way between its processes.
#[inline(never)]
pub fn well_formed(text: Js) -> Option<Js> {
    text.call("isWellFormed", ()).truthy().then_some(text)
}

pub fn strings(value: Js, subject: Js) -> Js {
    if !value.is_object() || !value.get(global("Symbol").get("iterator")).is_a("function") {
        type_error(subject, " must be a list.".into());
    }
    global("Array").call("from", (value, js::function(UNDEFINED, |_, [item, ..]| item.text())))
}

pub fn signal(value: Js, _: Js) -> Js {
    // The getter throws a TypeError for anything but a signal, of whichever frame.
    inherited("AbortSignal".into(), value, "aborted".into());
    value
}

/// Reads a property as an interface defines it, whatever the object itself has under that name.
#[inline(never)]
pub fn inherited(interface: Js, object: Js, property: Js) -> Js {
    global("Reflect").call("get", (js::WINDOW.get(interface).get("prototype"), property, object))
}

#[inline(never)]
pub fn stringify(value: Js) -> Js {
    global("JSON").call("stringify", value)
}

/// The JSON of a value that must have some.
pub fn json(value: Js, subject: Js) -> Js {
    let json = stringify(value);
    if json.is_undefined() {
        type_error(subject, " cannot be written as JSON.".into());
    }
    json
}

#[inline(never)]
pub fn parse(json: Js) -> Js {
    global("JSON").call("parse", json)
}

#[inline(never)]
pub fn matches(pattern: Js, text: Js) -> bool {
    js::new("RegExp", pattern).call("test", text).truthy()
}

#[inline(never)]
pub fn listen(target: Js, event: Js, listener: Js) -> Js {
    target.call("addEventListener", (event, listener));
    listener
}

#[inline(never)]
pub fn unlisten(target: Js, event: Js, listener: Js) {
    target.call("removeEventListener", (event, listener));
}

/// A signal that aborts with `signal`, and whose listeners are ours alone.
#[inline(never)]
pub fn follow(signal: Js) -> Js {
    global("AbortSignal").call("any", js::list(signal))
}
