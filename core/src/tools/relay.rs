//! The tools that reach other tools and calls.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Tool;

/// Where a tool of a site comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    WebmcpImperative,
    WebmcpDeclarative,
    SawAssembled,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DiscoverTools {
    pub tab: Option<String>,
    /// Search the saved tools of all sites instead
    pub query: Option<String>,
}

impl Tool for DiscoverTools {
    const NAME: &'static str = "discover_tools";
    const DESCRIPTION: &'static str = "List the page's WebMCP tools and saved tools, with schemas.";
    const READ_ONLY: bool = true;
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CallTool {
    pub tab: Option<String>,
    pub name: String,
    #[serde(default)]
    pub arguments: Map<String, Value>,
}

impl Tool for CallTool {
    const NAME: &'static str = "call_tool";
    const DESCRIPTION: &'static str = "Call a page's WebMCP tool or a saved tool by name.";
    const READ_ONLY: bool = false;
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resume {
    pub call: String,
}

impl Tool for Resume {
    const NAME: &'static str = "resume";
    const DESCRIPTION: &'static str = "Keep waiting for a call that answered `pending`.";
    const READ_ONLY: bool = false;
}
