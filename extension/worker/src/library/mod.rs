//! The saved tools. Their code is kept here, out of every page's reach, and the host mirrors them
//! on disk.

mod call;
mod manage;
mod offered;
mod place;
mod recorder;
mod search;
mod steps;
mod store;

pub use call::{meant, run};
pub use manage::{import, serve};
pub use offered::{applying, keep_for_document, publish, stubs};
pub use recorder::is_recorded;
use saw_core::{FailureKind, Result, library::SavedTool, schema::Validator};
pub use search::search;
use serde_json::Value;
pub use store::{all, changed, check_room, find, mirror_all, of, receive, save};

pub async fn load() -> Result<()> {
    recorder::load().await;
    store::load().await
}

pub fn listen() {
    offered::listen();
    recorder::listen();
}

/// Everything about a tool that can be checked without a page.
pub fn check(tool: &SavedTool) -> Result<()> {
    tool.check()?;
    Validator::new(&Value::Object(tool.input_schema.clone())).map(drop).map_err(|fault| {
        FailureKind::Invalid
            .because(format!("The inputSchema is not valid: {fault}."), "Correct it.")
    })
}
