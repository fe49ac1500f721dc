//! What the extension and the SDK both do to a call's arguments before the user is asked.

use serde_json::{Map, Value};

use super::{Body, SavedTool, invalid, properties, template};
use crate::{
    FailureKind, Result,
    redact::{MASK, has_key},
    text::quoted,
};

type Arguments = Map<String, Value>;

fn holds_key(members: &Arguments) -> bool {
    fn is_in(value: &Value) -> bool {
        match value {
            Value::String(text) => has_key(text),
            Value::Array(items) => items.iter().any(is_in),
            Value::Object(members) => holds_key(members),
            _ => false,
        }
    }
    members.iter().any(|(name, value)| has_key(name) || is_in(value))
}

pub fn refuse_keys(arguments: &Arguments) -> Result<()> {
    match holds_key(arguments) {
        false => Ok(()),
        true => Err(FailureKind::Refused.because(
            "An argument is shaped like an API key or a private key.",
            "Nothing ran. Ask the user to enter it themselves.",
        )),
    }
}

impl SavedTool {
    /// Adds the schema's defaults. Only code could make use of an argument that the schema lacks.
    pub fn completed(&self, mut arguments: Arguments) -> Result<Arguments> {
        let known: Vec<_> = properties(&self.input_schema).map(|(name, _)| name.as_str()).collect();
        let unknown = arguments.keys().find(|name| !known.contains(&name.as_str()));
        if let (Some(name), false) = (unknown, matches!(self.body, Body::Code(_))) {
            let failure =
                invalid(format!("The tool has no parameter {}.", quoted(name)), "Nothing ran.");
            return Err(failure.with_page_text(format!("Parameters: {}", known.join(", "))));
        }
        for (name, schema) in properties(&self.input_schema) {
            if let Some(default) = schema.get("default").filter(|it| !it.is_null()) {
                arguments.entry(name).or_insert_with(|| default.clone());
            }
        }
        Ok(arguments)
    }

    /// The arguments for the audit trail. Those that a step types stay out of it, since their
    /// fields may turn out to be for credentials.
    pub fn recorded(&self, arguments: &Arguments) -> Arguments {
        let mut recorded = arguments.clone();
        if let Body::Steps(steps) = &self.body {
            for name in template::typed(steps) {
                recorded.entry(name).and_modify(|value| *value = MASK.into());
            }
        }
        recorded
    }
}
