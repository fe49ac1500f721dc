//! `navigate`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Tool;

#[derive(Deserialize, JsonSchema)]
pub struct Navigate {
    pub tab: Option<String>,
}

impl Tool for Navigate {
    const NAME: &'static str = "navigate";
    const DESCRIPTION: &'static str = "Not in this release.";
    const READ_ONLY: bool = true;
}
