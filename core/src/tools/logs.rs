//! `logs`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Tool;

#[derive(Deserialize, JsonSchema)]
pub struct Logs {
    pub tab: Option<String>,
}

impl Tool for Logs {
    const NAME: &'static str = "logs";
    const DESCRIPTION: &'static str = "Not in this release.";
    const READ_ONLY: bool = true;
}
