//! Files into the page and out of it. The browser's own chooser and download folder play no part,
//! so every file passes the gate.

use std::cell::{Cell, RefCell};

use gloo_events::{EventListener, EventListenerOptions, EventListenerPhase};
use js_sys::{Array, Object, Promise, Reflect, Uint8Array};
use saw_chrome::member;
use saw_core::{
    FailureKind, Result,
    steps::wire::{Fetched, Field, MAX_FILE_BYTES, Upload},
};
use serde_json::json;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{DataTransfer, Element, Event, File, FilePropertyBag, HtmlInputElement};

use super::{field, invoke, line, string, synthetic, window};

#[wasm_bindgen]
extern "C" {
    fn fetch(url: &str, init: &Object) -> Promise;
    #[wasm_bindgen(js_namespace = Uint8Array, js_name = fromBase64)]
    fn decode(base64: &str) -> Uint8Array;
    type URLSearchParams;
    #[wasm_bindgen(constructor)]
    fn new(form: &JsValue) -> URLSearchParams;
}

/// What is meant to be clicked, and leads to no other page.
const BUTTON: &str = "button,label,[role=button],a[href^='#'],a[href^='javascript:' i],a[href='']";

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: RefCell<Option<Promise>> = RefCell::default();
}

fn file(Upload { name, media_type, base64 }: &Upload) -> File {
    let options = FilePropertyBag::new();
    options.set_type(media_type);
    File::new_with_u8_array_sequence_and_options(&Array::of1(&decode(base64)), name, &options)
        .unwrap_throw()
}

/// The file input that a click on a styled button opens, which is kept from opening.
fn opened_by(button: &Element) -> Option<Element> {
    let opened = std::rc::Rc::new(Cell::new(None));
    let note = opened.clone();
    let options = EventListenerOptions { phase: EventListenerPhase::Capture, passive: false };
    let _listener = EventListener::new_with_options(&window(), "click", options, move |event| {
        let target: Element = event.composed_path().get(0).unchecked_into();
        if field::kind(&target) == Some(Field::File) {
            event.prevent_default();
            note.set(Some(target));
        }
    });
    invoke(button, "click", &[]);
    opened.take()
}

/// Whether something below the body takes a drop here. Many pages cancel every drop further up.
fn is_drop_zone(element: &Element, data: &DataTransfer) -> bool {
    let Some(body) = element.owner_document().and_then(|own| own.body()) else { return false };
    let _listener = EventListener::new(&body, "dragover", Event::stop_immediate_propagation);
    synthetic::hold_over(element, &json!({}), data)
}

/// False where only the page as a whole took a drop, which may mean nothing.
pub fn give(element: &Element, files: &[Upload]) -> Result<bool> {
    let data = DataTransfer::new().unwrap_throw();
    files.iter().for_each(|upload| drop(data.items().add_with_file(&file(upload))));
    let refuse = |cause| {
        Err(FailureKind::Invalid
            .because(cause, "Target a file input, as in {\"css\":\"input[type=file]\"}.")
            .with_page_text(line(element)))
    };
    let is_in = |selector| element.closest(selector).is_ok_and(|found| found.is_some());
    let kind = field::kind(element);
    let is_zone = kind.is_none() && !is_in(BUTTON) && is_drop_zone(element, &data);
    let input = match kind {
        Some(Field::File) => Some(element.clone()),
        None if is_in(BUTTON) || !(is_zone || is_in("a[href]")) => opened_by(element),
        _ => None,
    };
    let Some(input) = input else {
        let is_taken = synthetic::drop_on(element, &json!({}), &data);
        return if is_taken { Ok(is_zone) } else { refuse("The element takes no files.") };
    };
    if files.len() > 1 && !input.has_attribute("multiple") {
        return refuse("The field takes one file.");
    }
    input.unchecked_ref::<HtmlInputElement>().set_files(data.files().as_ref());
    synthetic::changed(&input);
    Ok(true)
}

pub fn catch(element: &Element, by_click: bool) -> bool {
    let link = element.closest("a[href]:not([href^='#'],[href^='javascript:' i],[href=''])");
    let url = link.ok().flatten().filter(|_| !by_click).and_then(|link| string(&link, "href"));
    CAUGHT.set(url.as_ref().map(|url| fetch(url, &Object::new())));
    CATCHING.set(url.is_none());
    url.is_some()
}

pub fn stop_catching() {
    CATCHING.set(false);
}

/// Takes over a `navigate` event. It fetches at once, since a page revokes a blob's address as soon
/// as it has clicked on it.
pub fn intercept(event: &Event) -> bool {
    let destination = member(event, "destination");
    if member(&destination, "sameDocument").is_truthy() || !CATCHING.replace(false) {
        return false;
    }
    let (init, form) = (Object::new(), member(event, "formData"));
    if form.is_truthy() {
        let _ = Reflect::set(&init, &"method".into(), &"POST".into());
        let _ = Reflect::set(&init, &"body".into(), &URLSearchParams::new(&form));
    }
    CAUGHT.set(string(&destination, "url").map(|url| fetch(&url, &init)));
    true
}

pub async fn fetched(url: Option<String>) -> Result<Option<Fetched>> {
    let request = url.map(|url| fetch(&url, &Object::new())).or_else(|| CAUGHT.take());
    let Some(request) = request else { return Ok(None) };
    let unreadable = |_| {
        FailureKind::Network.because(
            "The file did not arrive, or is on a site that this page may not read.",
            "Check the address. For another site's file, open that site and download by url.",
        )
    };
    let response = JsFuture::from(request).await.map_err(unreadable)?;
    let read =
        |from: &JsValue, method| JsFuture::from(Promise::resolve(&invoke(from, method, &[])));
    // Chrome keeps a large blob on disk.
    let blob = read(&response, "blob").await.map_err(unreadable)?;
    if member(&blob, "size").as_f64() > Some(MAX_FILE_BYTES as f64) {
        let cause = format!("The file is over the limit of {} MiB.", MAX_FILE_BYTES >> 20);
        return Err(FailureKind::Invalid.because(cause, "Ask the user to download it."));
    }
    let bytes = Uint8Array::new(&read(&blob, "arrayBuffer").await.map_err(unreadable)?);
    let headers = member(&response, "headers");
    let header = |name| invoke(&headers, "get", &[json!(name)]).as_string().unwrap_or_default();
    let url = string(&response, "url").unwrap_or_default();
    Ok(Some(Fetched {
        is_page: url.starts_with("http")
            && header("content-type").starts_with("text/html")
            && !header("content-disposition").contains("filename")
            && !header("content-disposition").starts_with("attachment"),
        url,
        status: member(&response, "status").as_f64().unwrap_or_default() as u16,
        base64: invoke(&bytes, "toBase64", &[]).as_string().unwrap_or_default(),
    }))
}
