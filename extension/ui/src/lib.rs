//! The extension's own pages. They share one module, and each names itself by its body's class.

mod dialog;
mod hops;
mod panel;
mod popup;
mod welcome;
mod widgets;

use sycamore::web::document;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(start)]
fn start() {
    saw_chrome::report_panics();
    match document().body().map(|body| body.class_name()).as_deref() {
        Some("dialog") => sycamore::render(dialog::page),
        Some("popup") => sycamore::render(popup::page),
        Some("welcome") => sycamore::render(welcome::page),
        _ => wasm_bindgen::throw_str("the page's body does not name a screen"),
    }
}
