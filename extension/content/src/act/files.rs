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

/// Pages check the type of what they are given. These are the ones that forms commonly ask for.
const TYPES: &str = "csv text/csv,gif image/gif,htm text/html,html text/html,jpeg image/jpeg,\
    jpg image/jpeg,json application/json,md text/markdown,mp3 audio/mpeg,mp4 video/mp4,\
    pdf application/pdf,png image/png,svg image/svg+xml,txt text/plain,webp image/webp,\
    xml text/xml,zip application/zip,\
    docx application/vnd.openxmlformats-officedocument.wordprocessingml.document,\
    xlsx application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: RefCell<Option<Promise>> = RefCell::default();
}

fn file(Upload { name, base64 }: &Upload) -> File {
    let extension = name.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
    let known = TYPES.split(',').find_map(|pair| pair.strip_prefix(&extension)?.strip_prefix(' '));
    let options = FilePropertyBag::new();
    options.set_type(known.unwrap_or_default());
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

pub fn give(element: &Element, files: &[Upload]) -> Result<()> {
    let data = DataTransfer::new().unwrap_throw();
    files.iter().for_each(|upload| drop(data.items().add_with_file(&file(upload))));
    let refuse = |cause| {
        Err(FailureKind::Invalid
            .because(cause, "Target a file input, as in {\"css\":\"input[type=file]\"}.")
            .with_page_text(line(element)))
    };
    // A drop comes last, since many pages cancel every drop, and so seem to take any.
    let input = match field::kind(element) {
        Some(Field::File) => Some(element.clone()),
        Some(_) => None,
        None => opened_by(element),
    };
    let Some(input) = input else {
        let is_taken = synthetic::drop_on(element, &json!({}), &data);
        return if is_taken { Ok(()) } else { refuse("The element takes no files.") };
    };
    if files.len() > 1 && !input.has_attribute("multiple") {
        return refuse("The field takes one file.");
    }
    input.unchecked_ref::<HtmlInputElement>().set_files(data.files().as_ref());
    synthetic::changed(&input);
    Ok(())
}

pub fn catch(element: &Element) -> bool {
    let link = element.closest("a[href]:not([href^='#'],[href^='javascript:' i],[href=''])");
    let url = link.ok().flatten().and_then(|link| string(&link, "href"));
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
    Ok(Some(Fetched {
        url: string(&response, "url").unwrap_or_default(),
        status: member(&response, "status").as_f64().unwrap_or_default() as u16,
        base64: invoke(&bytes, "toBase64", &[]).as_string().unwrap_or_default(),
    }))
}
