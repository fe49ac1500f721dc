//! A saved tool, as the library stores it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    FailureKind, Origin, Result, digest, policy::ToolKey, text::quoted, tools::is_meta_tool,
};

pub const FORMAT: u32 = 1;

/// WebMCP's limit.
const MAX_NAME: usize = 128;
/// Claude Code cuts a longer description.
const MAX_DESCRIPTION: usize = 2048;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    Code(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedTool {
    pub version: u32,
    pub origin: Origin,
    pub name: String,
    pub description: String,
    /// Where the tool starts when no tab is open.
    pub start_url: String,
    pub input_schema: Map<String, Value>,
    #[serde(flatten)]
    pub body: Body,
}

impl SavedTool {
    /// What a grant is bound to.
    pub fn key(&self) -> ToolKey {
        let definition = serde_json::to_string(self).expect("a tool has only string keys");
        ToolKey { name: self.name.clone(), hash: digest(definition) }
    }

    pub fn check(&self) -> Result<()> {
        let allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
        let (cause, next) = if !(1..=MAX_NAME).contains(&self.name.len())
            || !self.name.chars().all(allowed)
        {
            let cause = format!("{} cannot be a tool's name.", quoted(&self.name));
            (cause, format!("Use 1 to {MAX_NAME} ASCII letters, digits, _, - and dots."))
        } else if is_meta_tool(&self.name) {
            (format!("{} is a meta-tool's name.", self.name), "Choose another.".into())
        } else if self.description.trim().is_empty() || self.description.len() > MAX_DESCRIPTION {
            let next = format!("Say what the tool does, in up to {MAX_DESCRIPTION} bytes.");
            ("The description is empty or too long.".into(), next)
        } else if self.input_schema.get("type").is_none_or(|kind| kind != "object") {
            let next = r#"Give it "type": "object", with the parameters under "properties"."#;
            ("The inputSchema does not describe an object.".into(), next.into())
        } else {
            return Ok(());
        };
        Err(FailureKind::Invalid.because(cause, next))
    }
}
