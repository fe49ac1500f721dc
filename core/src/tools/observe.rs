//! `observe`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Tool;

#[derive(Deserialize, JsonSchema)]
pub struct Observe {
    pub tab: Option<String>,
}

impl Tool for Observe {
    const NAME: &'static str = "observe";
    const DESCRIPTION: &'static str = "Not in this release.";
    const READ_ONLY: bool = true;
}
