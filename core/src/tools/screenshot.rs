//! `screenshot`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Tool;

#[derive(Deserialize, JsonSchema)]
pub struct Screenshot {
    pub tab: Option<String>,
}

impl Tool for Screenshot {
    const NAME: &'static str = "screenshot";
    const DESCRIPTION: &'static str = "Not in this release.";
    const READ_ONLY: bool = true;
}
