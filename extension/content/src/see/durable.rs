//! From an element to a target that will find it on another visit.

use saw_core::outline::{
    TEST_ID_ATTRIBUTE, Target,
    role::{self, GENERIC, Kind},
    words::LONGEST_NAME,
};
use wasm_bindgen::prelude::*;
use web_sys::Element;

use super::links::Links;
use super::{dom::El, name, resolve, search, tree};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = CSS)]
    fn escape(identifier: &str) -> String;
}

/// Where the common testing libraries look.
const TEST_IDS: [&str; 5] = [TEST_ID_ATTRIBUTE, "data-test-id", "data-test", "data-cy", "data-qa"];

/// How many of the elements around one are tried as its `within`. Each try searches the page.
const MOST_SCOPES: usize = 4;

/// A target without a ref that matches this element and no other at this moment. It prefers what
/// outlasts a redesign: a test id, a role and name, a field's name, then those within a row or a
/// region, and last a position.
pub fn durable(element: &Element) -> Target {
    let own = descriptions(element);
    let is_only = |target: &Target, element: &Element| {
        resolve::all(target).is_ok_and(|found| found == std::slice::from_ref(element))
    };
    if let Some(target) = own.iter().find(|target| is_only(target, element)) {
        return target.clone();
    }
    let around = tree::ancestry(element).skip(1).map(|outer| (descriptions(&outer), outer));
    let scopes = around.filter(|(all, _)| !all.is_empty()).take(MOST_SCOPES);
    for (all, outer) in scopes {
        let Some(scope) = all.into_iter().find(|scope| is_only(scope, &outer)) else { continue };
        let within = Some(Box::new(scope));
        let mut scoped = own.iter().map(|own| Target { within: within.clone(), ..own.clone() });
        if let Some(target) = scoped.find(|target| is_only(target, element)) {
            return target;
        }
    }
    let by_tag = css(escape(&element.tag()));
    let placed = own.into_iter().chain([by_tag.clone()]).find_map(|target| {
        let index = resolve::all(&target).ok()?.iter().position(|found| found == element)?;
        Some(Target { nth: Some(index as i32), ..target })
    });
    placed.unwrap_or_else(|| css(path(element)))
}

fn css(selector: String) -> Target {
    Target { css: Some(selector), ..Target::default() }
}

/// For a hidden element among visible ones of its kind.
fn path(element: &Element) -> String {
    let step = |element: Element| {
        let index = std::iter::successors(Some(element), Links::previous_element).count();
        format!(":nth-child({index})")
    };
    let steps = std::iter::successors(Some(element.clone()), |element| element.outer());
    let mut steps: Vec<_> = steps.map(step).collect();
    steps.reverse();
    steps.join(">")
}

/// The ways to speak of an element, best first.
fn descriptions(element: &Element) -> Vec<Target> {
    let el = El::of(element);
    let role = super::role::of(&el);
    let short = |text: String| Some(text).filter(|text| (1..=LONGEST_NAME).contains(&text.len()));
    let of_role = |name, text| Target { role: Some(role.into()), name, text, ..Target::default() };
    let mut all = Vec::new();
    all.extend(TEST_IDS.into_iter().find_map(|name| {
        let attribute = (name != TEST_ID_ATTRIBUTE).then(|| name.into());
        Some(Target { testid: Some(el.attribute(name)?), attribute, ..Target::default() })
    }));
    if matches!(role, "row" | "listitem") {
        let parts = std::iter::successors(el.first_element_child(), Links::next_element);
        let texts = parts.filter_map(|part| short(search::text(&part))).take(2);
        all.extend(texts.map(|text| of_role(None, Some(text))));
    } else if role != GENERIC {
        all.extend(short(name::of(&el, role)).map(|name| of_role(Some(name), None)));
    }
    let field =
        el.attribute("name").map(|name| format!("{}[name={}]", escape(&el.tag), escape(&name)));
    // An id with digits or colons is usually generated, and differs on the next visit.
    let id = el
        .attribute("id")
        .and_then(short)
        .filter(|id| !id.contains(|c: char| c.is_numeric() || ":«".contains(c)));
    all.extend(field.into_iter().chain(id.map(|id| format!("#{}", escape(&id)))).map(css));
    if role::kind(role) != Kind::Other {
        all.extend((role::kind(role) != Kind::NamedRegion).then(|| of_role(None, None)));
    } else if el.child_element_count() == 0 {
        all.extend(
            short(search::text(element)).map(|t| Target { text: Some(t), ..Target::default() }),
        );
    }
    all
}
