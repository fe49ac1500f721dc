//! `act`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Tool;

#[derive(Deserialize, JsonSchema)]
pub struct Act {
    pub tab: Option<String>,
}

impl Tool for Act {
    const NAME: &'static str = "act";
    const DESCRIPTION: &'static str = "Not in this release.";
    const READ_ONLY: bool = true;
}
