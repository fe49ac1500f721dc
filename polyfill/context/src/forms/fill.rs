//! Checks an agent's input against a form, then writes it into the controls.

use super::fields::{self, Field, Kind};
use crate::{
    context::HERE,
    idl,
    js::{self, Js, global},
};

/// Fills nothing unless all of the input is usable. The error is a message.
pub fn fill(form: Js, input: Js, exact: bool) -> Result<(), Js> {
    if is_array(input) {
        return Err("The input of a form must be an object, not an array.".into());
    }
    let (groups, plan) = (fields::by_name(form), js::list(()));
    for name in global("Object").call("keys", input).items() {
        let field = Field::new(groups.call("get", name));
        let field =
            field.ok_or_else(|| Js::from("The form has no parameter called ").plus(name))?;
        let value = convert(field, input.get(name));
        let value = value.ok_or_else(|| Js::from("Invalid value for the parameter ").plus(name))?;
        plan.push(js::list((field.controls, value)));
    }
    for step in plan.items() {
        // A listener of an earlier control may have changed this one.
        if let Some(field) = Field::new(step.get(0)) {
            write(field, step.get(1), exact);
        }
    }
    Ok(())
}

#[inline(never)]
fn is_array(value: Js) -> bool {
    global("Array").call("isArray", value).truthy()
}

#[inline(never)]
fn scalar(value: Js) -> Option<Js> {
    let value = value.present().filter(|value| !value.is_object())?;
    if !value.is_a("number") || is_small_integer(value) {
        return idl::well_formed(value.text());
    }
    // Chromium keeps six digits of any other number.
    let digits = value.call("toPrecision", 6);
    Some(if digits.has("e".into()) { digits } else { Js::from(digits.number()).text() })
}

/// Whether it is a number that fits an `i32`.
fn is_small_integer(value: Js) -> bool {
    global("Math").call("imul", (value, 1)).is(value)
}

/// Text, a boolean, or the `Set` of the values chosen.
fn convert(field: Field, value: Js) -> Option<Js> {
    match field.kind {
        Kind::Text => scalar(value),
        Kind::Number | Kind::Range | Kind::Formatted => {
            let text = scalar(value)?;
            let probe = HERE.document().call("createElement", "input");
            probe.set("type", field.first.get("type")).set("value", text);
            let usable = if text.truthy() {
                probe.get("value").truthy()
            } else {
                field.kind == Kind::Formatted
            };
            usable.then_some(text)
        }
        Kind::Checkbox => {
            let text = scalar(value)?.call("toLowerCase", ());
            let usable = is_small_integer(value) || idl::matches("^(true|false|0|1)$".into(), text);
            usable.then(|| (!text.is("false") && !text.is("0")).into())
        }
        _ => {
            let values = if field.is_multiple() { value } else { js::list(value) };
            let (offered, chosen) = (js::new("Set", ()), js::new("Set", ()));
            for choice in field.choices().items() {
                offered.call("add", choice.get("value"));
            }
            for value in is_array(values).then_some(values)?.items() {
                let text = scalar(value)?;
                offered.call("delete", text).truthy().then(|| chosen.call("add", text))?;
            }
            Some(chosen)
        }
    }
}

fn write(field: Field, value: Js, exact: bool) {
    let control = field.first;
    let is_chosen = |choice: Js| value.call("has", choice.get("value")).truthy();
    match field.kind {
        Kind::Checkbox => check(control, value.truthy()),
        Kind::Checkboxes | Kind::Radios => {
            for choice in field.controls.items() {
                if field.kind == Kind::Checkboxes || is_chosen(choice) {
                    check(choice, is_chosen(choice));
                }
            }
        }
        Kind::MultipleSelect => {
            let mut changed = false;
            // Chromium takes an option's index for a place among options, groups and rules alike.
            let places = match exact {
                true => field.choices(),
                false => control.call("querySelectorAll", "option,optgroup,hr"),
            };
            let (mut meant, selected) = (field.choices().items(), Js::from("selected"));
            for place in places.items() {
                let is_meant = meant.next().is_some_and(is_chosen);
                if place.get("localName").is("option") {
                    changed |= assign(place, selected, is_meant.into(), selected);
                }
            }
            if changed {
                notify(control, true);
            }
        }
        Kind::Select => {
            if assign(control, "value".into(), value.values().get(0), "selectedIndex".into()) {
                notify(control, true);
            }
        }
        _ => change(control, value),
    }
}

#[inline(never)]
fn change(control: Js, value: Js) {
    if assign(control, "value".into(), value, "value".into()) && !control.get("type").is("hidden") {
        notify(control, true);
    }
}

/// Chromium fires `change` here even if nothing changed.
#[inline(never)]
fn check(control: Js, checked: bool) {
    notify(control, assign(control, "checked".into(), checked.into(), "checked".into()));
}

/// Goes past a setter on the element itself, by which React tells its own writes from the user's.
/// Says whether the `watched` property changed.
#[inline(never)]
fn assign(element: Js, property: Js, value: Js, watched: Js) -> bool {
    let prototype = global("Object").call("getPrototypeOf", element);
    let getter = prototype.call("__lookupGetter__", watched);
    let before = getter.invoke(element, ());
    prototype.call("__lookupSetter__", property).invoke(element, value);
    !getter.invoke(element, ()).is(before)
}

#[inline(never)]
fn notify(control: Js, with_input: bool) {
    let init = js::object().set("bubbles", true);
    if with_input {
        control.call("dispatchEvent", js::new("Event", ("input", init.set("composed", true))));
    }
    control.call("dispatchEvent", js::new("Event", ("change", init.set("composed", false))));
}
