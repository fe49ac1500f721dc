//! The extension's own pages. They share one module, and each names itself by its body's class.
//! The SDK shows the dialog's card and the drawer inside a site's page.

mod dialog;
mod hops;
mod panel;
mod popup;
mod welcome;
pub mod widgets;

pub use dialog::card::view as card;
pub use panel::Panel;
pub use popup::drawer::view as drawer;
use sycamore::web::document;

/// The context of a screen that is inside a site's page: the shadow root that holds it.
#[derive(Clone)]
pub struct InPage(pub web_sys::EventTarget);

pub fn start() {
    saw_chrome::report_panics();
    match document().body().map(|body| body.class_name()).as_deref() {
        Some("dialog") => sycamore::render(dialog::page),
        Some("popup") => sycamore::render(popup::page),
        Some("welcome") => sycamore::render(welcome::page),
        _ => wasm_bindgen::throw_str("the page's body does not name a screen"),
    }
}
