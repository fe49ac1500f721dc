//! The messages between the parts, one module for each hop.

pub mod chunk;
pub mod content;
pub mod dialog;
pub mod inspect;
pub mod native;
pub mod page;
pub mod panel;
pub mod socket;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Failure, Millis};

/// Parts with different numbers cannot talk. The lower one is the one to update.
pub const PROTOCOL: u32 = 1;

/// Follows from the `key` in `manifest.json`.
pub const EXTENSION_ID: &str = "abgkcchjjcfhabklddkafdcifphalkjk";

/// The name under which browsers know the native messaging host.
pub const HOST_NAME: &str = "dev.saw_bridge.host";

/// The longest that a call waits before it answers `pending`. The most impatient client gives up
/// after 60 s.
pub const MAX_PATIENCE: Millis = 45_000;

/// Whether a reply's text says that its call is not done. The same call again goes on waiting.
pub fn is_pending(reply: &str) -> bool {
    reply.starts_with("pending:")
}

/// One tool call from a client, as it travels to the worker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// The installed client, which grants name.
    pub client: String,
    /// Tells apart the servers of one client, as for two windows of an editor. Each has a current
    /// tab of its own. The command line has none, so that its calls go on from one another.
    pub session: Option<String>,
    pub tool: String,
    pub arguments: Map<String, Value>,
    /// When to answer `pending`; at most [`MAX_PATIENCE`].
    pub patience: Millis,
    /// The client's working folder, against which a relative file path is resolved.
    pub folder: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Text(String),
    Image { mime_type: String, base64: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub content: Vec<Content>,
    pub is_error: bool,
}

impl Reply {
    pub fn text(text: impl Into<String>) -> Self {
        Self { content: vec![Content::Text(text.into())], is_error: false }
    }
}

/// For failures that happen before a page is reached.
impl From<Failure> for Reply {
    fn from(failure: Failure) -> Self {
        Self { is_error: true, ..Self::text(failure.to_string()) }
    }
}

/// A tool as `tools/list` gives it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListedTool {
    pub name: String,
    pub description: String,
    pub input_schema: Map<String, Value>,
    pub read_only: bool,
}

/// The tools that one profile offers beside the fixed ones, most wanted first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    /// From the library. They can be listed with no browser running.
    pub saved: Vec<ListedTool>,
    /// From open pages of sites that the user allowed.
    pub live: Vec<ListedTool>,
}

/// Splits the handle of a tab or a call into the profile's letters and a number: `a12`.
pub fn split_handle(handle: &str) -> Option<(&str, u64)> {
    let (letters, number) = handle.split_at(handle.find(|c: char| !c.is_ascii_lowercase())?);
    (!letters.is_empty()).then_some((letters, number.parse().ok()?))
}
