//! `act`.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::Value;

use super::Tool;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Act {
    pub tab: Option<String>,
    // Read by `steps::parse`, whose errors name the step.
    #[schemars(schema_with = "steps_schema")]
    pub steps: Vec<Value>,
    /// Return only the lines with these words, as observe does
    pub query: Option<String>,
}

/// The keys of each action are in `act`'s description, which costs a fifth of their schemas.
pub fn steps_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "type": "array", "items": { "type": "object" } })
}

impl Tool for Act {
    const NAME: &'static str = "act";
    const DESCRIPTION: &'static str = r#"Run steps in order, across pages, until one fails. Waits for elements, loads and fetches, and returns what changed, so batch steps and skip observe.
Step: {"action":"fill","target":{"ref":"a3"},"value":"x"}. Target: {ref}, {role,name}, {text}, {testid} or {css}; may add within (a target), nth (from 0). Actions and keys:
click target button?:right count? modifiers?:[Shift]
fill target value
type target? value (key by key)
press target? key (Enter, Control+a)
select target value (or list)
check target checked?
hover target
scroll target? x? y? (pixels)
drag target to
upload target path
download target|url path
dialog accept:bool value? (open alert, confirm, prompt)
navigate url wait?
wait target|text|url|ms|state:load,idle gone? timeout?
extract target? as?:text,table,list attributes?:[href]
assert target property:count,value,text,checked,disabled equals|contains timeout?"#;
    const READ_ONLY: bool = false;
}
