//! Checks arguments against a tool's own schema.

use jsonschema::PatternOptions;
use serde_json::Value;

use crate::{FailureKind, Result, text::clip};

const MOST_FAULTS: usize = 5;

pub struct Validator(jsonschema::Validator);

impl Validator {
    /// A remote `$ref` is an error: nothing is fetched. The error may quote the schema.
    pub fn new(schema: &Value) -> Result<Self, String> {
        // A page's pattern must not be able to stall the worker.
        let patterns = PatternOptions::fancy_regex().backtrack_limit(100_000);
        let built = jsonschema::options().with_pattern_options(patterns).build(schema);
        built.map(Self).map_err(|error| {
            format!("{} (at #{})", clip(&error.to_string(), 300), error.instance_path())
        })
    }

    /// The faults quote the schema but never a value, which may be a password.
    pub fn check(&self, arguments: &Value) -> Result<()> {
        let faults = self.0.iter_errors(arguments).take(MOST_FAULTS).map(|error| {
            format!(
                "arguments{}: {}",
                error.instance_path(),
                clip(&error.masked().to_string(), 300)
            )
        });
        let faults: Vec<_> = faults.collect();
        if faults.is_empty() {
            return Ok(());
        }
        Err(FailureKind::Invalid
            .because(
                "The arguments do not fit the tool's inputSchema.",
                "Correct them; nothing ran.",
            )
            .with_page_text(faults.join("\n")))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_fault_names_its_place_and_not_its_value() {
        let schema = json!({"properties": {"n": {"type": "number"}}, "required": ["n"]});
        let validator = Validator::new(&schema).unwrap();
        assert_eq!(validator.check(&json!({"n": 7.4})), Ok(()));
        let fault = validator.check(&json!({"n": "hunter2"})).unwrap_err().page_text.unwrap();
        assert_eq!(fault, r#"arguments/n: value is not of type "number""#);
    }

    #[test]
    fn broken_and_remote_schemas_are_refused() {
        assert!(Validator::new(&json!({"type": "float"})).is_err());
        assert!(Validator::new(&json!({"$ref": "http://localhost:1/s.json"})).is_err());
    }
}
