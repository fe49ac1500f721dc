//! The JSON Schema of a form.

use super::fields::{self, Field, Kind};
use crate::{
    context::HERE,
    dom::{self, attribute, has_attribute},
    idl,
    js::{self, Js, NULL, global},
};

pub fn of(form: Js) -> Js {
    // Without a prototype, `__proto__` is a name like any other.
    let (properties, required) = (global("Object").call("create", NULL), js::list(()));
    for entry in dom::array(fields::by_name(form)).items() {
        let Some(field) = Field::new(entry.get(1)) else { continue };
        properties.set(entry.get(0), property(field));
        if field.controls.items().any(|control| has_attribute(control, "required")) {
            required.push(entry.get(0));
        }
    }
    typed("object".into()).set("properties", properties).set("required", required)
}

#[inline(never)]
fn typed(name: Js) -> Js {
    js::object().set("type", name)
}

fn property(field: Field) -> Js {
    let control = field.first;
    let mut description = description(field);
    let schema = match field.kind {
        Kind::Text => with_pattern(typed("string".into()), control),
        Kind::Number => with_pattern(numeric(control, false), control),
        Kind::Range => numeric(control, true),
        Kind::Formatted => typed("string".into()).set("format", format(control)),
        Kind::Checkbox => typed("boolean".into()),
        _ if field.is_multiple() => {
            typed("array".into()).set("items", choice(field.choices())).set("uniqueItems", true)
        }
        _ => choice(field.choices()),
    };
    if control.get("type").is("date") {
        let hint = Js::from("Dates MUST be provided in 'YYYY-MM-DD' format.");
        description =
            if description.truthy() { description.plus(" (").plus(hint).plus(")") } else { hint };
    }
    if description.truthy() { schema.set("description", description) } else { schema }
}

fn description(field: Field) -> Js {
    if field.controls.length() > 1 {
        return group_description(field.controls);
    }
    let own = attribute(field.first, "toolparamdescription");
    if own.truthy() {
        return own;
    }
    let label = label(field.first);
    if label.truthy() { label } else { attribute(field.first, "aria-description") }
}

/// From the nearest fieldset that holds the whole group.
fn group_description(controls: Js) -> Js {
    let (mut node, last) = (controls.get(0), controls.call("at", -1.0));
    while let Some(parent) = node.get("parentElement").present() {
        let Some(fieldset) = dom::closest(parent, "fieldset,form".into()) else { break };
        if fieldset.is(last.get("form")) {
            break;
        }
        if fieldset.call("contains", last).truthy() {
            return attribute(fieldset, "toolparamdescription");
        }
        node = fieldset;
    }
    NULL
}

#[inline(never)]
fn label(control: Js) -> Js {
    const SHOW_TEXT: u8 = 4;
    const LABELABLE: &str = "button,meter,output,progress,select,textarea";
    let texts = js::list(());
    for label in control.get("labels").present().unwrap_or(texts).items() {
        let walker = HERE.document().call("createTreeWalker", (label, SHOW_TEXT));
        let mut text = Js::from("");
        while let Some(node) = walker.call("nextNode", ()).present() {
            let holder = dom::closest(node.get("parentElement"), LABELABLE.into());
            if !holder.is_some_and(|holder| label.call("contains", holder).truthy()) {
                text = text.plus(node.get("data"));
            }
        }
        texts.push(text.call("trim", ()));
    }
    texts.call("join", "; ")
}

#[inline(never)]
fn choice(choices: Js) -> Js {
    let (alternatives, values) = (js::list(()), js::list(()));
    for choice in choices.items() {
        let alternative = typed("string".into()).set("const", choice.get("value"));
        let is_option = choice.get("localName").is("option");
        let title = if is_option { choice.get("textContent") } else { label(choice) };
        if is_option || title.truthy() {
            alternative.set("title", title);
        }
        alternatives.push(alternative);
        values.push(choice.get("value"));
    }
    typed("string".into()).set("anyOf", alternatives).set("enum", values)
}

#[inline(never)]
fn with_pattern(schema: Js, control: Js) -> Js {
    let pattern = attribute(control, "pattern");
    let applies = pattern.present().is_some() && control.get("localName").is("input");
    if applies && js::attempt(&|| js::new("RegExp", (pattern, "v"))).is_ok() {
        schema.set("pattern", pattern);
    }
    schema
}

/// NaN unless the text is what HTML calls a valid floating-point number.
#[inline(never)]
fn number(text: Js) -> f64 {
    let number = text.number();
    let valid = idl::matches(r"^-?(\d+|\d*\.\d+)([eE][-+]?\d+)?$".into(), text);
    if valid && number.abs() < f64::INFINITY { number } else { f64::NAN }
}

fn or(number: f64, default: f64) -> f64 {
    if number.is_nan() { default } else { number }
}

#[inline(never)]
fn step(control: Js, default: f64) -> f64 {
    let step = number(attribute(control, "step"));
    if step > 0.0 { step } else { default }
}

#[inline(never)]
fn numeric(control: Js, is_range: bool) -> Js {
    let schema = typed("number".into());
    let (mut min, mut max) = (number(attribute(control, "min")), number(attribute(control, "max")));
    let base = or(min, or(number(attribute(control, "value")), 0.0));
    if is_range {
        (min, max) = (or(min, 0.0), or(max, 100.0));
        max = if max < min { min } else { max };
    }
    if !min.is_nan() {
        schema.set("minimum", min);
    }
    if !max.is_nan() {
        schema.set("maximum", max);
    }
    let step = step(control, 1.0);
    // The browser divides decimals, where 0.3 is a multiple of 0.1.
    let steps = Js::from(base / step).call("toPrecision", 14).number();
    let any = !is_range && idl::matches("^[aA][nN][yY]$".into(), attribute(control, "step"));
    if !any && global("Number").call("isInteger", steps).truthy() {
        schema.set("multipleOf", step);
    }
    schema
}

fn format(control: Js) -> Js {
    let kind = control.get("type");
    let month = Js::from("^[0-9]{4}-(0[1-9]|1[0-2])");
    let start = match () {
        () if kind.is("date") => return kind,
        () if kind.is("color") => return "^#[0-9a-zA-Z]{6}$".into(),
        () if kind.is("week") => return "^[0-9]{4}-W(0[1-9]|[1-4][0-9]|5[0-3])$".into(),
        () if kind.is("month") => return month.plus("$"),
        () if kind.is("time") => "^".into(),
        () => month.plus("-[0-9]{2}T"),
    };
    let seconds: Js = match step(control, 60.0) {
        ..1.0 => r"(:[0-5][0-9](\.[0-9]{1,3})?)?$".into(),
        ..60.0 => "(:[0-5][0-9])?$".into(),
        _ => "$".into(),
    };
    start.plus("([01][0-9]|2[0-3]):[0-5][0-9]").plus(seconds)
}
