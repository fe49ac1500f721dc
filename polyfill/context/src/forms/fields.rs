//! Groups a form's controls into the parameters of its tool.

use crate::{
    dom::{self, attribute, has_attribute},
    idl,
    js::{self, Js},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    Number,
    Range,
    /// A date, a time or a colour.
    Formatted,
    Checkbox,
    Checkboxes,
    Radios,
    Select,
    MultipleSelect,
}

/// The controls that share a name.
#[derive(Clone, Copy)]
pub struct Field {
    pub controls: Js,
    pub first: Js,
    pub kind: Kind,
}

/// A `Map` from each name to its controls, in the order of the document.
#[inline(never)]
pub fn by_name(form: Js) -> Js {
    let groups = js::new("Map", ());
    // `elements` leaves out image buttons, but their names count.
    let images =
        dom::member_of_form(form, "querySelectorAll".into()).invoke(form, "input[type=image]");
    let elements = dom::array(dom::member_of_form(form, "elements".into()));
    for control in elements.call("concat", dom::array(images)).items() {
        if is_locked(control) {
            continue;
        }
        let name = attribute(control, "name").present().unwrap_or("".into()).call("trim", ());
        let group = groups.call("get", name).present().unwrap_or_else(|| js::list(()));
        groups.call("set", (name, group.push(control)));
    }
    groups
}

fn is_locked(control: Js) -> bool {
    const IGNORES_READONLY: &str = "^(checkbox|radio|range|color|hidden|file|submit|reset|button)$";
    control.call("matches", ":disabled:not(fieldset),object").truthy()
        || control.get("readOnly").truthy() && !type_matches(control, IGNORES_READONLY.into())
}

#[inline(never)]
pub fn type_matches(control: Js, pattern: Js) -> bool {
    control.call("matches", "input,select,textarea").truthy()
        && idl::matches(pattern, control.get("type"))
}

impl Field {
    /// `None` for controls that an agent cannot fill.
    pub fn new(controls: Js) -> Option<Field> {
        kind(controls).map(|kind| Field { controls, first: controls.get(0), kind })
    }

    /// The options, radio buttons or checkboxes to choose from.
    pub fn choices(self) -> Js {
        self.first.get("options").present().unwrap_or(self.controls)
    }

    pub fn is_multiple(self) -> bool {
        matches!(self.kind, Kind::Checkboxes | Kind::MultipleSelect)
    }
}

#[inline(never)]
fn kind(controls: Js) -> Option<Kind> {
    let first = controls.present()?.get(0);
    let all = |pattern: &'static str| all_match(controls, pattern.into());
    let alone = controls.length() == 1;
    Some(match () {
        () if all("radio") => Kind::Radios,
        () if all("checkbox") && alone => Kind::Checkbox,
        () if all("checkbox") => Kind::Checkboxes,
        () if !alone => return None,
        () if all("text|search|email|url|tel|password") => Kind::Text,
        () if all("hidden") && attribute(first, "toolparamdescription").truthy() => Kind::Text,
        () if all("number") => Kind::Number,
        () if all("range") => Kind::Range,
        () if all("date|month|week|time|color") => Kind::Formatted,
        () if all("select") && has_attribute(first, "multiple") => Kind::MultipleSelect,
        () if all("select") => Kind::Select,
        () => return None,
    })
}

#[inline(never)]
fn all_match(controls: Js, types: Js) -> bool {
    controls.items().all(|control| type_matches(control, types))
}
