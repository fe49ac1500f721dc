//! `logs`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Tool;
use crate::outline::logs::{Level, LogKind};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Logs {
    pub tab: Option<String>,
    #[serde(default)]
    pub kind: LogKind,
    #[serde(default)]
    pub level: Level,
    pub query: Option<String>,
    pub limit: Option<usize>,
}

impl Tool for Logs {
    const NAME: &'static str = "logs";
    const DESCRIPTION: &'static str = "A tab's latest console messages or requests.";
    const READ_ONLY: bool = true;
}
