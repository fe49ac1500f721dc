//! The meta-tools: inspect a page, save a tool for it, run code once.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Tool;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InspectScope {
    pub tab: Option<String>,
    /// Words to look for in names
    pub query: Option<String>,
    /// A finding to expand
    pub path: Option<String>,
}

impl Tool for InspectScope {
    const NAME: &'static str = "saw_inspect_page_scope";
    const DESCRIPTION: &'static str = "Find what code can call in a page: globals, stores, \
        components, editors, maps, charts, closures, forms, API calls. Gives paths and shapes.";
    const READ_ONLY: bool = true;
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct RegisterTool {
    pub tab: Option<String>,
    pub name: Option<String>,
    pub description: Option<String>,
    /// Derived if left out, except for code
    pub input_schema: Option<Map<String, Value>>,
    /// As in code mode; input is `args`
    pub code: Option<String>,
    /// As inspection shows it: map.setView(latLng, zoom?)
    pub path: Option<String>,
    /// A ref, CSS or @form(…)
    pub form: Option<String>,
    /// As in act, with {{parameter}}
    pub steps: Option<Vec<Map<String, Value>>>,
    /// Your last N steps; values become parameters
    pub last: Option<usize>,
    /// Start page, if not this one or the saved one
    pub url: Option<String>,
    /// Offer it only on these paths: /cart/*
    pub routes: Option<Vec<String>>,
}

impl Tool for RegisterTool {
    const NAME: &'static str = "saw_suggest_and_register_tool";
    const DESCRIPTION: &'static str = "Save or update a lasting tool for this site, so that next \
        time the task is one call_tool. Give one of code, path, form, steps, last. With none, \
        suggests tools (like `name`) to pass back.";
    const READ_ONLY: bool = false;
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExecuteCode {
    pub tab: Option<String>,
    /// An expression, or a body with return; may await
    pub code: String,
}

impl Tool for ExecuteCode {
    const NAME: &'static str = "saw_execute_code_mode";
    const DESCRIPTION: &'static str = "Run JavaScript once in the page and return its value. \
        `await saw.at(\"PATH\")` gives what inspection found. No cookies or storage.";
    const READ_ONLY: bool = false;
}
