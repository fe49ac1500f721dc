//! What a step would set off. Whether that is consequential is decided in `core/`.

use saw_core::{
    steps::{Facts, Intent},
    text::prefix,
};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlCollection};

use super::{control, field, is};
use crate::see::{self, tree};

const SUBMITS: &str =
    "button:not([type=button i],[type=reset i]),input:is([type=submit i],[type=image i])";
const ACTIVATES: &str = "button,a[href],input,summary,[role=button],[role=link],[role^=menuitem]";
const LONGEST_NAME: usize = 200;

/// `receiver` is what the input would reach: the element, or a part of it such as a row's button.
pub fn of(element: &Element, receiver: &Element, intent: Intent) -> Facts {
    let mut facts = Facts { is_credential: see::is_credential(receiver), ..Facts::default() };
    let takes_text = field::kind(receiver).is_some();
    let (form, pressed) = match intent {
        Intent::Enter { forced }
            if (forced || is(receiver, "input,select"))
                && !is(receiver, "button,[type=submit i],[type=image i],[type=button i]") =>
        {
            let form = control(receiver).form().or_else(|| receiver.closest("form").ok().flatten());
            (form.clone(), form.as_ref().and_then(default_button))
        }
        Intent::Enter { .. } | Intent::Space if takes_text => return facts,
        Intent::Click | Intent::Check | Intent::Upload | Intent::Enter { .. } | Intent::Space => {
            let labelled = |own: Element| match own.local_name().as_str() {
                "label" => control(&own).control(),
                _ => Some(own).filter(|own| is(own, ACTIVATES)),
            };
            let pressed = tree::ancestry(receiver).find_map(labelled);
            let submitter = pressed.as_ref().filter(|own| is(own, SUBMITS));
            let form = submitter.and_then(|own| control(own).form());
            (form, pressed.or_else(|| Some(element.clone()).filter(|own| !is(own, "html,body"))))
        }
        _ => return facts,
    };
    let own_method = pressed.as_ref().and_then(|button| button.get_attribute("formmethod"));
    let method = form.and_then(|form| own_method.or_else(|| form.get_attribute("method")));
    facts.posts =
        method.is_some_and(|m| !matches!(&*m.to_ascii_lowercase(), "" | "get" | "dialog"));
    // What opens a menu or a section carries nothing out.
    for pressed in pressed.iter().filter(|own| !is(own, "[aria-expanded],summary")) {
        let name = Some(see::name(pressed)).filter(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| see::text(pressed));
        facts.controls.push((see::role(pressed).into(), prefix(&name, LONGEST_NAME).into()));
    }
    facts
}

fn default_button(form: &Element) -> Option<Element> {
    let members = saw_chrome::member(form, "elements").dyn_into::<HtmlCollection>().ok();
    let members = members.iter().flat_map(|all| (0..all.length()).filter_map(|at| all.item(at)));
    // A field called "elements" hides the list, and an image button is never in it.
    let inside = form.query_selector(SUBMITS).ok().flatten();
    members.chain(inside).find(|member| is(member, SUBMITS))
}
