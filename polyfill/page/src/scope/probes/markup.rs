//! Forms, tables and JSON-LD. A form's or a table's path gives its element.

use std::collections::BTreeSet;

use saw_core::{text::clip, wire::inspect::is_data};
use wasm_bindgen::prelude::*;

use super::{Candidate, rank};
use crate::{
    js,
    scope::{Survey, dom, shape},
};

const MOST_FIELDS: usize = 12;
/// In bytes.
const LONGEST_HEADING: usize = 24;
/// In characters. Parsing more would take most of an inspection's time.
const LARGEST_JSON: u32 = 500_000;
const SEARCH: &str = "search *, [role=search], [role=search] *, [type=search], :has([type=search])";

fn element(element: JsValue, more_keys: Vec<String>, about: String, rank: i32) -> Candidate {
    let keys = dom::labels(&element).into_iter().chain(more_keys).collect();
    Candidate { keys, value: element, listed: Some(Vec::new()), about, rank }
}

fn list(mut names: Vec<String>) -> String {
    if names.len() > MOST_FIELDS {
        names.splice(MOST_FIELDS.., ["…".into()]);
    }
    names.join(", ")
}

/// A field's key, and its line: `email*: email` for a required one. Hidden fields hold tokens, and
/// are nothing to fill in.
fn field(control: &JsValue) -> Option<(String, String)> {
    let kind = dom::attribute(control, "type").unwrap_or_else(|| dom::tag(control));
    if matches!(kind.as_str(), "hidden" | "submit" | "button" | "reset" | "image") {
        return None;
    }
    let name = ["name", "id"].into_iter().find_map(|name| dom::attribute(control, name));
    let name = name.filter(|name| !is_data(name)).map(|name| (name.clone(), name));
    let (key, name) = name.or_else(|| {
        let label = ["aria-label", "placeholder"]
            .into_iter()
            .find_map(|name| dom::attribute(control, name))?;
        let shown = format!("\"{}\"", clip(&label, LONGEST_HEADING));
        Some((label, shown))
    })?;
    let kind = if matches!(kind.as_str(), "text" | "input") {
        String::new()
    } else {
        format!(": {}", clip(&kind, 16))
    };
    let required = if dom::matches(control, ":required") { "*" } else { "" };
    Some((key, format!("{name}{required}{kind}")))
}

pub fn forms(survey: &Survey) -> Vec<Candidate> {
    let candidate = |form: JsValue| {
        let is_form = dom::tag(&form) == "form";
        let controls = match is_form {
            true => js_sys::Array::from(&js::inherited(
                &dom::prototype("HTMLFormElement"),
                "elements",
                &form,
            )),
            false => js_sys::Array::of1(&form),
        };
        let mut seen = BTreeSet::new();
        let controls =
            controls.into_iter().filter(|control| dom::matches(control, "input, select, textarea"));
        let fields = controls
            .filter_map(|control| field(&control))
            .filter(|(name, _)| seen.insert(name.clone()));
        let (names, fields): (Vec<_>, Vec<_>) = fields.take(MOST_FIELDS + 1).unzip();
        let is_search = dom::matches(&form, SEARCH) || names.iter().any(|name| name == "q");
        let method = dom::attribute(&form, "method").unwrap_or("get".into()).to_ascii_uppercase();
        let about = match (is_form, is_search) {
            (true, true) => format!("search, {} {{{}}}", clip(&method, 8), list(fields)),
            (true, false) => format!("{} {{{}}}", clip(&method, 8), list(fields)),
            (false, _) => "search field".into(),
        };
        let rank = if names.is_empty() { rank::HIDDEN } else { rank::FORM + i32::from(is_search) };
        element(form, names, about, rank)
    };
    survey.select("form, input[type=search]:not(form *)").map(candidate).collect()
}

pub fn tables(survey: &Survey) -> Vec<Candidate> {
    let candidate = |table: JsValue| {
        let headings = dom::select(
            &table,
            ":scope > thead th, th[scope=col], [role=columnheader], :scope > tbody > tr:first-child:not(:has(td)) > th",
        );
        let headings =
            headings.into_iter().map(|heading| dom::text(&heading, LONGEST_HEADING as u32));
        let headings: Vec<_> =
            headings.filter(|text| !text.is_empty()).take(MOST_FIELDS + 1).collect();
        let rows = dom::select(
            &table,
            ":scope > tbody > tr:has(td), [role=row]:has([role=cell], [role=gridcell])",
        )
        .length();
        let about = format!(
            "{} of {}",
            saw_core::text::count(rows as usize, "row"),
            list(headings.clone())
        );
        // One without headings is there for layout.
        let rank = if headings.is_empty() { rank::HIDDEN } else { rank::CLOSURE + 5 };
        element(table, headings, about, rank)
    };
    survey.select("table, [role=table], [role=grid]").map(candidate).collect()
}

pub fn linked_data(survey: &Survey) -> Vec<Candidate> {
    let parsed = survey.select("script[type='application/ld+json']").filter_map(|script| {
        let text = dom::property(&script, "textContent").dyn_into::<js_sys::JsString>().ok()?;
        js_sys::JSON::parse(&Some(text).filter(|text| text.length() <= LARGEST_JSON)?.as_string()?)
            .ok()
    });
    let items = parsed.flat_map(|json| {
        let graph = if js::is_array(&json) { json.clone() } else { js::data(&json, "@graph") };
        js::elements(&graph, 100).chain([json])
    });
    let candidate = |item: JsValue| {
        let kind = js::data(&item, "@type");
        let kind = kind.as_string().or_else(|| js::elements(&kind, 1).next()?.as_string())?;
        let listed = Some(shape::members(&item));
        Some(Candidate {
            keys: vec![kind],
            value: item,
            listed,
            about: String::new(),
            rank: rank::CLOSURE + 5,
        })
    };
    items.filter_map(candidate).collect()
}
