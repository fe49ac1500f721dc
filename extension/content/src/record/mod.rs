//! What saved tools are made from: a page's forms, and the steps that the user takes.

mod forms;
mod recorder;

pub use recorder::listen;
use saw_core::library::wire::Survey;
use wasm_bindgen::JsCast;
use web_sys::{Element, Window};

use crate::{answer, see};

/// Inputs that take no text.
const NO_TEXT: &str = "[type=hidden i],[type=submit i],[type=button i],[type=reset i],\
    [type=image i],[type=checkbox i],[type=radio i],[type=file i]";

fn window() -> Window {
    js_sys::global().unchecked_into()
}

fn is(element: &Element, selector: &str) -> bool {
    element.matches(selector) == Ok(true)
}

fn takes_text(element: &Element) -> bool {
    is(element, "textarea,[contenteditable]:not([contenteditable=false i])")
        || (is(element, "input") && !is(element, NO_TEXT))
}

/// The elements below `top` that match, also in shadow roots and frames of this origin.
fn find_all(top: &Element, selector: &str) -> Vec<Element> {
    let mut found = Vec::new();
    see::tree::descendants(top, &mut |own, _| found.extend(is(own, selector).then(|| own.clone())));
    found
}

pub fn handle(request: Survey) -> crate::Answer {
    match request {
        Survey::Forms(None) => answer(Ok(forms::all())),
        Survey::Forms(Some(target)) => answer(see::resolve(&target).map(|it| [forms::around(&it)])),
        Survey::AsksToSignIn => answer(Ok(forms::asks_to_sign_in())),
        Survey::AreCredentials(targets) => {
            let is_credential = |target| {
                let found = see::matches(target).unwrap_or_default();
                // A step may name a field by its label, or by what is round it.
                let fields = found.iter().flat_map(|own| match takes_text(own) {
                    true => vec![own.clone()],
                    false => forms::control_of(own).into_iter().collect(),
                });
                { fields }.any(|field| see::is_credential(&field))
            };
            answer(Ok(targets.iter().map(is_credential).collect::<Vec<_>>()))
        }
    }
}
