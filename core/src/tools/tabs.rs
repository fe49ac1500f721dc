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
    Focus,
    Close,
    Resize,
    Shutdown,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tabs {
    #[serde(default)]
    pub action: TabsAction,
    pub url: Option<String>,
    pub tab: Option<String>,
    pub width: Option<u32>,
    pub height: Option<u32>,
}

impl Tool for Tabs {
    const NAME: &'static str = "tabs";
    const DESCRIPTION: &'static str = "List tabs; open a url in a background tab and get its \
        outline; focus or close a tab; resize its viewport (no size resets); shutdown an isolated browser.";
    const READ_ONLY: bool = false;
}
