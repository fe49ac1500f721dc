//! An ordinary consumer of `document.modelContext`. Where that is the browser's own, this runs in
//! the isolated world, out of reach of the page's patches.

mod call;
mod forms;

pub use call::{abort, call};
use js_sys::{JSON, JsString, Reflect, Symbol};
use saw_core::{
    schema::MAX_SCHEMA,
    text::clip,
    tools::{is_meta_tool, is_tool_name},
    wire::page::{Fault, HINTS, MAX_DESCRIPTION, MAX_OFFERED, MAX_OFFERS, Offer, Offers},
};
use wasm_bindgen::prelude::*;

use crate::{js, stubs};

/// How deep frames without an address of their own may lie in their document.
const MAX_BLANK_FRAMES: usize = 8;

/// Undefined on an insecure page. Where the page's own object cannot list tools, our polyfill has
/// copied them to the one that it hides.
pub fn context() -> JsValue {
    let document = js::global("document");
    let own = js::get(&document, "modelContext");
    match js::get(&own, "getTools").is_function() {
        true => own,
        false => forms::inherited("Document", "modelContext", &document),
    }
}

/// What our polyfill can tell beyond the standard. Undefined where it is not in use.
fn extras() -> JsValue {
    Reflect::get(&js::global("document"), &Symbol::for_("saw.polyfill")).unwrap_or_default()
}

/// At most `most` UTF-16 units of a string, so that a huge one is never copied whole.
fn start_of(value: &JsValue, most: usize) -> Option<String> {
    value.dyn_ref::<JsString>().map(|text| text.slice(0, most as u32).into())
}

/// Drafts after Chrome 156 call it `source`, and a page's own implementation may give neither.
fn window_of(entry: &JsValue) -> JsValue {
    let windows = ["source", "window"].map(|name| js::get(entry, name));
    windows.into_iter().find(JsValue::is_object).unwrap_or_else(|| js_sys::global().into())
}

/// A frame with an address is asked for its own tools. Blank ones count as part of their parent.
fn is_of_this_document(entry: &JsValue) -> bool {
    let (origin, here) = (js::get(entry, "origin"), JsValue::from(js_sys::global()));
    // A sandboxed frame's origin is not that of its address.
    if origin.is_string() && origin != js::get(&js::get(&here, "location"), "origin") {
        return false;
    }
    let is_blank = |window: &JsValue| {
        let protocol = js::get(&js::get(window, "location"), "protocol");
        protocol == "about:" || protocol == "blob:"
    };
    let upwards = |window: &JsValue| is_blank(window).then(|| js::get(window, "parent"));
    std::iter::successors(Some(window_of(entry)), upwards)
        .take(MAX_BLANK_FRAMES)
        .any(|it| it == here)
}

/// The page's own tools whose names are `wanted`, each with the entry that runs it.
async fn entries(wanted: impl Fn(&str) -> bool) -> Vec<(String, JsValue)> {
    let entries = js::settled(js::call(&context(), "getTools", &[])).await.unwrap_or_default();
    let named = js::items(&entries)
        .filter_map(|entry| Some((start_of(&js::get(&entry, "name"), 200)?, entry)));
    let own = |(name, entry): &(String, JsValue)| {
        wanted(name)
            && is_tool_name(name)
            && !is_meta_tool(name)
            && js::get(entry, "title") != stubs::TITLE
            && is_of_this_document(entry)
    };
    named.filter(own).collect()
}

/// So far without its form.
fn describe(name: String, entry: &JsValue) -> Offer {
    let description =
        start_of(&js::get(entry, "description"), MAX_DESCRIPTION + 1).unwrap_or_default();
    let schema = match js::get(entry, "inputSchema") {
        none if none.is_undefined() || none.is_null() => r#"{"type":"object"}"#.into(),
        // As earlier drafts had it.
        text if text.is_string() => text,
        schema => JSON::stringify(&schema).map(JsValue::from).unwrap_or_default(),
    };
    let annotations = js::get(entry, "annotations");
    Offer {
        name,
        description: clip(&description, MAX_DESCRIPTION).into(),
        schema: start_of(&schema, MAX_SCHEMA + 1).filter(|schema| schema.len() <= MAX_SCHEMA),
        hints: HINTS.map(|hint| js::get(&annotations, hint).as_bool()),
        form: None,
    }
}

pub async fn list(containing: &str) -> Result<Offers, Fault> {
    let mut entries = entries(|name| name.contains(containing)).await;
    // The very name comes first, so that no limit keeps it from being found.
    if let Some(at) = entries.iter().position(|(name, _)| name == containing) {
        entries[..=at].rotate_right(1);
    }
    let (total, mut size) = (entries.len(), 0);
    let mut finder = forms::Finder::default();
    let described = entries.into_iter().take(MAX_OFFERS).map(|(name, entry)| {
        let offer = describe(name, &entry);
        Offer { form: finder.form_of(&offer, &entry), ..offer }
    });
    let fits = |offer: &Offer| {
        size += offer.size();
        size <= MAX_OFFERED
    };
    let tools: Vec<_> = described.take_while(fits).collect();
    Ok(Offers { more: (total - tools.len()) as u32, tools })
}
