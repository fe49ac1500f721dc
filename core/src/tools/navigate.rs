//! `navigate`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Tool;
use crate::steps::Load;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Navigate {
    pub tab: Option<String>,
    pub url: String,
    pub wait: Option<Load>,
    /// As for act
    pub query: Option<String>,
}

impl Tool for Navigate {
    const NAME: &'static str = "navigate";
    const DESCRIPTION: &'static str =
        "Go to a url, or \"back\", \"forward\" or \"reload\". Returns the page's outline.";
    const READ_ONLY: bool = false;
}
