//! What Chrome says about tabs and documents. Nothing here reads or changes a page.

pub mod activity;
mod document;
mod downloads;
pub mod tabs;

pub use document::Document;
use saw_core::{Failure, FailureKind};

/// Chrome's id of a tab. Clients see a handle instead.
pub type TabId = i32;

pub fn listen() {
    activity::listen();
    document::listen();
    downloads::listen();
    tabs::listen();
}

/// For an error of a `chrome.*` call that has no more exact meaning.
pub fn failure(error: saw_chrome::Error) -> Failure {
    FailureKind::Unavailable.because(
        format!("Chrome could not do this ({}).", error.0.trim_end_matches('.')),
        "Check with `tabs` that the tab is still there, then try again.",
    )
}
