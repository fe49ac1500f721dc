//! Everything that touches a page. [`Page`] needs a permit from the gate, and each request that it
//! makes is addressed to one document, so a navigation can make it fail but cannot redirect it.
//!
//! Four things need no permit, as they serve the user and tell an agent nothing: [`dialog_frame`],
//! [`recorder`], [`webmcp::survey`] and [`publish_stubs`]. A [`webmcp::Watched`] document has a grant
//! in its place.

mod code;
pub mod debugger;
mod inject;
mod line;
pub mod webmcp;

use debugger::Debugger;
pub use inject::load;
use saw_chrome::Port;
use saw_core::{
    FailureKind, Millis, Result,
    wire::{content::ToContent, dialog::FRAME_PORT, page::ToPage},
};
use serde::de::DeserializeOwned;
use serde_json::json;
use wasm_bindgen::JsValue;

use crate::{
    browser::{self, Document},
    call::Call,
    gate::{self, Need, Permit},
    task::{unless, within},
};

/// How long a page has to answer a request that waits for nothing.
pub const PROMPT: Millis = 10_000;

pub fn start(page_functions: JsValue) {
    inject::set_functions(page_functions);
    debugger::listen();
    webmcp::listen();
}

#[derive(Clone)]
pub struct Page {
    permit: Permit,
    document: Document,
}

impl Page {
    /// None unless the permit is for the document's origin.
    pub fn new(permit: Permit, document: Document) -> Option<Self> {
        (permit.origin() == Some(&document.origin)).then_some(Self { permit, document })
    }

    pub fn permit(&self) -> &Permit {
        &self.permit
    }

    pub fn call(&self) -> &Call {
        self.permit.call()
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    /// Passes the gate again, for something more on this page.
    pub async fn also(&self, need: Need) -> Result<()> {
        gate::enter(self.call(), self.document.clone(), need).await.map(drop)
    }

    /// Waits for `work` until the document goes, a JavaScript dialog blocks it, or `limit` passes.
    pub async fn bounded<T>(
        &self,
        limit: Millis,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let unblocked = unless(work, debugger::blocked(self.document.tab));
        within(limit, unless(unblocked, self.document.gone())).await.ok_or_else(|| {
            FailureKind::Timeout.because(
                format!(
                    "The page did not answer in {} s; it may be busy or show an alert.",
                    limit / 1000
                ),
                "Look at the tab before you repeat anything.",
            )
        })???
    }

    /// Asks the content script, which is injected on first need.
    pub async fn ask_content<T: DeserializeOwned>(
        &self,
        request: &ToContent,
        limit: Millis,
    ) -> Result<T> {
        self.bounded(limit, inject::ask_content(&self.document, request)).await
    }

    /// Asks the page module, which is injected on first need. The page can forge its answers.
    pub async fn ask_page<T: DeserializeOwned>(
        &self,
        request: &ToPage,
        limit: Millis,
    ) -> Result<T> {
        self.bounded(limit, inject::ask_page(&self.document, request)).await
    }

    /// The names that a window of this document has before any script has run.
    pub async fn pristine_globals(&self) -> Result<Vec<String>> {
        let names = inject::call(&self.document, inject::World::Isolated, "globals", None);
        self.bounded(PROMPT, names).await
    }

    /// Attaches the debugger to this page's tab, unless it is attached.
    pub async fn debugger(&self) -> Result<Debugger> {
        if self.call().document.is_some() {
            return Err(FailureKind::Refused.because(
                "A page's script cannot use the debugger.",
                "Use an MCP client for this.",
            ));
        }
        self.bounded(PROMPT, Debugger::attach(self.document.tab)).await
    }
}

/// Puts the dialog at `url` into a document, for as long as the port is open.
pub async fn dialog_frame(document: &Document, url: &str) -> Result<Port> {
    connect(document, &format!("{FRAME_PORT}{url}")).await
}

/// Has a document report the user's steps, for as long as the port is open.
pub async fn recorder(document: &Document) -> Result<Port> {
    connect(document, saw_core::library::wire::RECORDER_PORT).await
}

async fn connect(document: &Document, name: &str) -> Result<Port> {
    inject::ask_content::<()>(document, &ToContent::Ping).await?;
    let options = json!({ "documentId": document.id, "name": name });
    Port::open("tabs.connect", (document.tab, options)).map_err(browser::failure)
}

/// Lists the origin's saved tools in a document where in-page agents are on. Calling one of them
/// goes through the gate.
pub async fn publish_stubs(document: &Document) {
    within(PROMPT, inject::ask_page::<()>(document, &crate::library::stubs(document))).await;
}
