//! Checks an agent's input against a form, then writes it into the controls.

use super::fields::{self, Field, Kind};
use crate::{
    context::HERE,
    idl,
    js::{self, Js, global},
};

/// Fills nothing unless all of the input is usable. The error is a message.
pub fn fill(form: Js, input: Js) -> Result<(), Js> {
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
            write(field, step.get(1));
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
    value.present().filter(|value| !value.is_object()).map(Js::text)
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
            let is_integer = value.is_a("number") && idl::matches(r"^-?\d+$".into(), text);
            let usable = is_integer || idl::matches("^(true|false|0|1)$".into(), text);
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

fn write(field: Field, value: Js) {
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
            for option in field.choices().items() {
                let selected = Js::from("selected");
                changed |= assign(option, selected, is_chosen(option).into(), selected);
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
