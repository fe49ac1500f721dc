//! Tools as files that people read, edit and pass on: one tool as a JSON object, or a list of them.

use std::collections::HashSet;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::{Body, FORMAT, MAX_TOOLS, SavedTool, invalid, record::Record, schema_of};
use crate::{Failure, Origin, Result, text::clip};

/// In bytes: a full library of tools of 3 KB.
pub const MAX_FILE: usize = 16 << 20;

const UNCHANGED: &str = "Correct the file; nothing was changed.";

/// A tool's members in JSON.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Written {
    version: u32,
    origin: Origin,
    name: String,
    description: String,
    start_url: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    routes: Vec<String>,
    input_schema: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<Lines>,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    steps: Option<Vec<Value>>,
}

/// JSON has no string of several lines that a person could read.
#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a string, or a list of lines")]
enum Lines {
    One(String),
    Several(Vec<String>),
}

impl From<SavedTool> for Written {
    fn from(tool: SavedTool) -> Self {
        let (code, path, steps) = match tool.body {
            Body::Code(code) if code.contains('\n') => {
                (Some(Lines::Several(code.split('\n').map(Into::into).collect())), None, None)
            }
            Body::Code(code) => (Some(Lines::One(code)), None, None),
            Body::Path(path) => (None, Some(path), None),
            Body::Steps(steps) => (None, None, Some(steps)),
        };
        Self {
            version: FORMAT,
            origin: tool.origin,
            name: tool.name,
            description: tool.description,
            start_url: Some(tool.start_url),
            routes: tool.routes,
            input_schema: Some(tool.input_schema),
            code,
            path,
            steps,
        }
    }
}

impl TryFrom<Written> for SavedTool {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        let body = match (written.code, written.path, written.steps) {
            _ if written.version != FORMAT => return Err("unknown `version`"),
            (Some(Lines::One(code)), None, None) => Body::Code(code),
            (Some(Lines::Several(lines)), None, None) => Body::Code(lines.join("\n")),
            (None, Some(path), None) => Body::Path(path),
            (None, None, Some(steps)) => Body::Steps(steps),
            _ => return Err("a tool has exactly one of `code`, `path` and `steps`"),
        };
        Ok(Self {
            start_url: written.start_url.unwrap_or_else(|| format!("{}/", written.origin)),
            origin: written.origin,
            name: written.name,
            description: written.description,
            routes: written.routes,
            input_schema: written.input_schema.unwrap_or_else(|| schema_of([])),
            body,
        })
    }
}

pub fn too_large() -> Failure {
    invalid(format!("The file is over {} MiB.", MAX_FILE >> 20), "Split it into several.")
}

/// A syntax error names its line and column.
pub(super) fn json(text: &str) -> Result<Value> {
    if text.len() > MAX_FILE {
        return Err(too_large());
    }
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| invalid(format!("It is not JSON: {error}."), UNCHANGED))
}

/// Any other error names its key.
pub(super) fn typed<T: DeserializeOwned>(value: Value) -> Result<T> {
    if !value.is_object() {
        return Err(invalid("A tool is a JSON object.", UNCHANGED));
    }
    if value["version"].as_u64().is_some_and(|version| version > FORMAT.into()) {
        return Err(invalid("It is from a newer release.", "Update SAW Bridge."));
    }
    serde_path_to_error::deserialize(value)
        .map_err(|error| invalid(format!("{}.", clip(&error.to_string(), 400)), UNCHANGED))
}

/// Reads and checks every tool of a file, which may also be one of the library's own.
pub fn read(text: &str) -> Result<Vec<SavedTool>> {
    let items = match json(text)? {
        Value::Array(items) => items,
        only => vec![only],
    };
    if !(1..=MAX_TOOLS).contains(&items.len()) {
        return Err(invalid(format!("A file holds 1 to {MAX_TOOLS} tools."), UNCHANGED));
    }
    let mut seen = HashSet::new();
    let mut one = |item: Value| {
        let tool: SavedTool = if item.get("revisions").is_some() {
            let current = typed::<Record>(item)?.current().map(|tool| (**tool).clone());
            current.ok_or_else(|| invalid("It has been deleted.", UNCHANGED))?
        } else {
            typed(item)?
        };
        tool.check()?;
        let is_first = seen.insert((tool.origin.clone(), tool.name.clone()));
        is_first.then_some(tool).ok_or_else(|| invalid("It is in the file twice.", UNCHANGED))
    };
    let placed = |(index, item)| one(item).map_err(|failure| in_tool(index, failure));
    items.into_iter().enumerate().map(placed).collect()
}

pub fn in_tool(index: usize, failure: Failure) -> Failure {
    Failure { cause: format!("Tool {}: {}", index + 1, failure.cause), ..failure }
}

/// The text of a file with these tools.
pub fn write(tools: &[&SavedTool]) -> String {
    let text = match tools {
        [only] => serde_json::to_string_pretty(only),
        all => serde_json::to_string_pretty(all),
    };
    text.expect("a tool has only string keys") + "\n"
}
