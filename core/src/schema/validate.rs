//! Checks arguments against a tool's own schema.

use jsonschema::{Draft, PatternOptions, ValidationError};
use serde_json::Value;

use super::limits::{affordable, prepare};
use crate::{FailureKind, Result, text::clip};

const MOST_FAULTS: usize = 5;
/// For one pattern. With these a page's pattern cannot stall the worker or fill its memory.
const BACKTRACKS: usize = 100_000;
const PATTERN_BYTES: usize = 2 << 20;

pub struct Validator {
    compiled: jsonschema::Validator,
    schema: Value,
}

fn explain(error: &ValidationError) -> String {
    format!(
        "{} (at #{})",
        clip(&error.to_string(), 300),
        clip(&error.instance_path().to_string(), 200)
    )
}

/// The newest draft that a prepared schema is valid in. Few schemas name theirs, or the right one.
fn draft(schema: &Value) -> Result<Draft, String> {
    match jsonschema::draft202012::meta::validate(schema) {
        Ok(()) => Ok(Draft::Draft202012),
        Err(_) if jsonschema::draft7::meta::is_valid(schema) => Ok(Draft::Draft7),
        Err(_) if jsonschema::draft4::meta::is_valid(schema) => Ok(Draft::Draft4),
        Err(error) => Err(explain(&error)),
    }
}

impl Validator {
    /// A remote `$ref` is an error: nothing is fetched. The error may quote the schema.
    pub fn new(schema: &Value) -> Result<Self, String> {
        let schema = prepare(schema)?;
        let patterns =
            PatternOptions::fancy_regex().backtrack_limit(BACKTRACKS).size_limit(PATTERN_BYTES);
        // Formats are hints, and a form's schema has regular expressions there.
        let options =
            jsonschema::options().should_validate_formats(false).with_pattern_options(patterns);
        let compiled =
            options.with_draft(draft(&schema)?).build(&schema).map_err(|error| explain(&error))?;
        Ok(Self { compiled, schema })
    }

    /// Finds what [`Self::new`] would, except a bad pattern: compiling those is what takes time.
    pub fn vet(schema: &Value) -> Result<(), String> {
        draft(&prepare(schema)?).map(drop)
    }

    /// The faults quote the schema but never a value, which may be a password.
    pub fn check(&self, arguments: &Value) -> Result<()> {
        if !affordable(&self.schema, arguments) {
            return Err(FailureKind::Invalid.because(
                "The arguments are too large or too deeply nested to check against this inputSchema.",
                "Send less at a time; nothing ran.",
            ));
        }
        let faults = self.compiled.iter_errors(arguments).take(MOST_FAULTS).map(|error| {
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
