//! The browser's tabs.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Tool;

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TabsAction {
    #[default]
    List,
    Open,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tabs {
    #[serde(default)]
    pub action: TabsAction,
    pub url: Option<String>,
}

impl Tool for Tabs {
    const NAME: &'static str = "tabs";
    const DESCRIPTION: &'static str = "List tabs, or open a url in a new background tab.";
    const READ_ONLY: bool = false;
}
