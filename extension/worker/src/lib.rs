//! The service worker. A call comes from [`link`] or [`in_page`], is kept by [`call`], and runs one
//! of [`tools`], which can reach a [`page`] only with a permit from the [`gate`].

mod audit;
mod badge;
mod browser;
mod call;
mod catalog;
mod db;
mod files;
mod gate;
mod in_page;
mod library;
mod link;
mod output;
mod page;
mod panel;
mod settings;
mod task;
mod tools;

use futures::{
    FutureExt,
    future::{LocalBoxFuture, Shared},
};
use saw_chrome::Port;
use saw_core::{Result, wire};
use wasm_bindgen::prelude::*;

thread_local! {
    static LOADED: Shared<LocalBoxFuture<'static, Result<()>>> = load().boxed_local().shared();
}

/// Waits until everything that is stored has been read. Nothing is decided before that, and
/// nothing is allowed if it fails.
async fn loaded() -> Result<()> {
    LOADED.with(Shared::clone).await
}

async fn load() -> Result<()> {
    db::open().await?;
    futures::try_join!(
        settings::load(),
        audit::load(),
        library::load(),
        browser::tabs::load(),
        page::load()
    )?;
    Ok(())
}

/// Chrome wakes a worker only for listeners that were added in its first turn.
#[wasm_bindgen]
pub fn start(page_functions: JsValue) {
    saw_chrome::report_panics();
    page::start(page_functions);
    settings::listen();
    browser::listen();
    gate::listen();
    in_page::listen();
    badge::listen();
    catalog::listen();
    library::listen();
    panel::listen();
    tools::listen();
    Port::accept(|port| match port.name().as_str() {
        wire::dialog::PORT if is_own_page(&port) => gate::accept_dialog(port),
        wire::panel::PORT if is_own_page(&port) && port.sender().frame_id.unwrap_or(0) == 0 => {
            panel::accept(port);
        }
        in_page::PORT => in_page::accept(port),
        _ => port.disconnect(),
    });
    link::start();
}

/// A content script's port has the origin of the web page, so it cannot pass.
fn is_own_page(port: &Port) -> bool {
    format!("{}/", port.sender().origin) == saw_chrome::extension_url("")
}
