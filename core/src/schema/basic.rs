//! A small validator, for the SDK, which has no room for the full one. It refuses a schema with a
//! keyword that it cannot check, so no constraint is ever passed over in silence.

use std::{cell::Cell, collections::HashSet};

use serde_json::{Map, Value};

use super::limits::prepare;
use crate::{
    FailureKind, Result,
    text::{clip, quoted},
};

/// Comparisons for one call: some tens of milliseconds.
const BUDGET: usize = 1_000_000;
const TYPES: [&str; 7] = ["array", "boolean", "integer", "null", "number", "object", "string"];

pub struct BasicValidator(Value);

/// Equal values become identical: JSON Schema takes 1.0 for 1, and gives members no order.
fn canonical(value: &Value) -> Value {
    match value {
        // Adding zero turns -0 into 0.
        Value::Number(number) => number.as_f64().map(|number| number + 0.0).into(),
        Value::Array(items) => items.iter().map(canonical).collect(),
        Value::Object(members) => {
            let mut members: Map<_, _> =
                members.iter().map(|(name, it)| (name.clone(), canonical(it))).collect();
            members.sort_keys();
            members.into()
        }
        other => other.clone(),
    }
}

fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn is_whole(value: &Value) -> bool {
    value.as_f64().is_some_and(|number| number.fract() == 0.0)
}

fn vet(schema: &Value) -> Result<(), String> {
    let members = match schema {
        Value::Bool(_) => return Ok(()),
        Value::Object(members) => members,
        _ => return Err("a subschema is no object".into()),
    };
    for (keyword, value) in members {
        let is_sound = match keyword.as_str() {
            // These constrain nothing. A format is a hint, as it is in the extension.
            "title" | "description" | "default" | "examples" | "format" | "deprecated"
            | "readOnly" | "writeOnly" | "$comment" | "const" => true,
            "type" => one_or_many(value).iter().all(|it| TYPES.iter().any(|name| it == name)),
            "enum" => value.is_array(),
            "required" => value.as_array().is_some_and(|names| names.iter().all(Value::is_string)),
            "uniqueItems" => value.is_boolean(),
            "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => value.is_number(),
            "minLength" | "maxLength" | "minItems" | "maxItems" => {
                is_whole(value) && value.as_f64() >= Some(0.0)
            }
            "items" | "additionalProperties" | "not" => vet(value).map(|()| true)?,
            "allOf" | "anyOf" | "oneOf" => {
                one_or_many(value).iter().try_for_each(vet)?;
                value.get(0).is_some()
            }
            "properties" => {
                value.as_object().into_iter().flat_map(Map::values).try_for_each(vet)?;
                value.is_object()
            }
            _ => return Err(format!("the keyword {} cannot be checked here", quoted(keyword))),
        };
        if !is_sound {
            return Err(format!("its {keyword} has a value of the wrong kind"));
        }
    }
    Ok(())
}

fn has_type(value: &Value, name: &Value) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(_) => name == "number" || (name == "integer" && is_whole(value)),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

/// What is left of [`BUDGET`].
struct Walk(Cell<usize>);

impl Walk {
    /// The first fault, after the path to it. It quotes the schema, and never a value.
    fn fault(&self, schema: &Value, value: &Value) -> Option<String> {
        let size = |it: &Value| match it {
            Value::String(text) => text.len() / 64,
            Value::Array(items) => items.len(),
            other => other.as_object().map_or(0, Map::len),
        };
        let price = 1 + size(value) + size(&schema["enum"]) + size(&schema["required"]);
        self.0.set(self.0.get().saturating_sub(price));
        if *schema == false || self.0.get() == 0 {
            return Some(": no value is allowed here".into());
        }
        schema.as_object()?.iter().find_map(|(keyword, rule)| {
            let inner = |place: &dyn ToString, schema, value| {
                let fault = self.fault(schema, value)?;
                Some(format!("/{}{fault}", clip(&place.to_string(), 100)))
            };
            let mut members = value.as_object().into_iter().flatten();
            match keyword.as_str() {
                "properties" => members.find_map(|(name, it)| inner(name, rule.get(name)?, it)),
                "additionalProperties" => members
                    .filter(|(name, _)| schema["properties"].get(name).is_none())
                    .find_map(|(name, it)| inner(name, rule, it)),
                "items" => {
                    value.as_array()?.iter().zip(0..).find_map(|(it, at)| inner(&at, rule, it))
                }
                "allOf" => one_or_many(rule).iter().find_map(|rule| self.fault(rule, value)),
                "required" => {
                    let (members, mut names) = (value.as_object()?, one_or_many(rule).iter());
                    let is_given = |name: &str| members.contains_key(name);
                    let missing = names.find(|name| !name.as_str().is_some_and(is_given))?;
                    Some(format!(": {missing} is required"))
                }
                _ if self.holds(keyword, rule, value)? => None,
                _ => Some(format!(": it must meet {keyword} {}", clip(&rule.to_string(), 200))),
            }
        })
    }

    /// None where the keyword says nothing about such a value.
    fn holds(&self, keyword: &str, rule: &Value, value: &Value) -> Option<bool> {
        let fitting = || one_or_many(rule).iter().filter(|it| self.fault(it, value).is_none());
        let length = || value.as_str().map(|text| text.chars().count() as f64);
        let items = || value.as_array().map(|items| items.len() as f64);
        Some(match keyword {
            "type" => one_or_many(rule).iter().any(|name| has_type(value, name)),
            "const" => rule == value,
            "enum" => one_or_many(rule).contains(value),
            "minimum" => value.as_f64()? >= rule.as_f64()?,
            "maximum" => value.as_f64()? <= rule.as_f64()?,
            "exclusiveMinimum" => value.as_f64()? > rule.as_f64()?,
            "exclusiveMaximum" => value.as_f64()? < rule.as_f64()?,
            "minLength" => length()? >= rule.as_f64()?,
            "maxLength" => length()? <= rule.as_f64()?,
            "minItems" => items()? >= rule.as_f64()?,
            "maxItems" => items()? <= rule.as_f64()?,
            "uniqueItems" if *rule == true => {
                let mut seen = HashSet::new();
                value.as_array()?.iter().all(|item| seen.insert(item.to_string()))
            }
            "anyOf" => fitting().next().is_some(),
            "oneOf" => fitting().count() == 1,
            "not" => fitting().next().is_none(),
            _ => return None,
        })
    }
}

impl BasicValidator {
    /// The error may quote the schema.
    pub fn new(schema: &Value) -> Result<Self, String> {
        let schema = prepare(schema)?;
        vet(&schema).map(|()| Self(canonical(&schema)))
    }

    pub fn check(&self, arguments: &Value) -> Result<()> {
        let walk = Walk(Cell::new(BUDGET));
        let fault = walk.fault(&self.0, &canonical(arguments));
        let invalid = |cause, next| FailureKind::Invalid.because(cause, next);
        match fault {
            _ if walk.0.get() == 0 => Err(invalid(
                "The arguments are too large to check against this inputSchema.",
                "Send less at a time; nothing ran.",
            )),
            Some(fault) => {
                let cause = "The arguments do not fit the tool's inputSchema.";
                let failure = invalid(cause, "Correct them; nothing ran.");
                Err(failure.with_page_text(format!("arguments{fault}")))
            }
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_fault_names_its_place_and_not_its_value() {
        let schema = json!({"properties": {"n": {"items": {"type": "number"}}}, "required": ["n"]});
        let validator = BasicValidator::new(&schema).unwrap();
        let fault = |arguments| validator.check(&arguments).unwrap_err().page_text.unwrap();
        assert_eq!(
            fault(json!({"n": [1, "hunter2"]})),
            r#"arguments/n/1: it must meet type "number""#
        );
        assert_eq!(fault(json!({})), r#"arguments: "n" is required"#);
    }

    #[test]
    fn what_cannot_be_checked_is_refused() {
        for inner in [
            json!({"pattern": "^a"}),
            json!({"$ref": "#"}),
            json!({"type": "float"}),
            json!({"items": [{}]}),
            json!({"exclusiveMinimum": true}),
            json!({"anyOf": [{"multipleOf": 2}]}),
        ] {
            assert!(BasicValidator::new(&json!({"properties": {"a": inner}})).is_err(), "{inner}");
        }
    }

    #[test]
    fn running_out_of_time_is_no_pass() {
        let schema = json!({"not": {"items": {"allOf": vec![json!({}); 2000]}}});
        let failure = BasicValidator::new(&schema).unwrap().check(&json!(vec![0; 1000]));
        assert!(failure.unwrap_err().cause.contains("too large"));
    }

    #[cfg(feature = "validate")]
    mod beside_the_full_validator {
        use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

        use super::*;

        fn object(inner: BoxedStrategy<Value>) -> impl Strategy<Value = Value> {
            vec(("[ab]", inner), 0..3).prop_map(|mut members| {
                // The full validator compares objects in the order of their members.
                members.sort_by(|a, b| a.0.cmp(&b.0));
                Value::from_iter(members)
            })
        }

        fn value() -> BoxedStrategy<Value> {
            let leaves = json!([null, true, 0, 1, 1.0, 1.5, 2, -1, "", "é", "😀b"]);
            let nested = select(one_or_many(&leaves).to_vec()).prop_recursive(2, 8, 3, |inner| {
                prop_oneof![vec(inner.clone(), 0..3).prop_map(Value::from), object(inner)]
            });
            nested.boxed()
        }

        fn schema() -> impl Strategy<Value = Value> {
            let named = |names: &'static str| select(names.split(' ').collect::<Vec<_>>());
            any::<bool>().prop_map(Value::from).prop_recursive(3, 24, 3, move |inner| {
                let bounds = "minimum maximum exclusiveMinimum exclusiveMaximum \
                    minLength maxLength minItems maxItems";
                let keyword = prop_oneof![
                    (named("type"), select(&TYPES[..]).prop_map(Value::from)),
                    (named(bounds), (0..3).prop_map(Value::from)),
                    (named("const"), value()),
                    (named("enum"), vec(value(), 1..3).prop_map(Value::from)),
                    (named("required"), "[ab]".prop_map(|name| json!([name]))),
                    (named("uniqueItems"), any::<bool>().prop_map(Value::from)),
                    (named("items additionalProperties not"), inner.clone()),
                    (named("allOf anyOf oneOf"), vec(inner.clone(), 1..3).prop_map(Value::from)),
                    (named("properties"), object(inner)),
                ];
                vec(keyword, 1..3).prop_map(Value::from_iter)
            })
        }

        proptest! {
            #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..Default::default() })]

            #[test]
            fn it_agrees(schema in schema(), values in vec(value(), 16)) {
                let basic = BasicValidator::new(&schema).unwrap();
                let full = crate::schema::Validator::new(&schema).unwrap();
                for value in values {
                    prop_assert_eq!(basic.check(&value).is_ok(), full.check(&value).is_ok(), "{}", value);
                }
            }
        }
    }
}
