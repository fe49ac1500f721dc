use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Map, Value, json};

use super::repair;

#[track_caller]
fn check(original: Value, expected: Value) {
    assert_eq!(Value::Object(repair(&original).unwrap().schema), expected);
}

#[track_caller]
fn hopeless(original: Value, why: &str) {
    let fault = repair(&original).unwrap_err();
    assert!(fault.contains(why), "{fault}");
}

fn parameter(schema: Value) -> Value {
    json!({"type": "object", "properties": {"p": schema}})
}

#[test]
fn a_plain_schema_is_unchanged() {
    let mut plain = parameter(json!({"type": "number", "description": "Dose", "minimum": 0}));
    plain["required"] = json!(["p"]);
    check(plain.clone(), plain);
    check(json!({}), json!({"type": "object", "properties": {}}));
}

#[test]
fn a_required_member_that_may_be_null_is_left_out_for_it() {
    let object = |p: Value| json!({"type": "object", "properties": {"p": p}, "required": ["p"]});
    let mut schema = object(json!({"type": ["string", "null"]}));
    let row = object(json!({"anyOf": [{"type": "integer"}, {"type": "null"}]}));
    schema["properties"]["rows"] = json!({"type": "array", "items": row});
    let repaired = repair(&schema).unwrap();
    let listed = |kind| parameter(json!({"type": kind, "description": "(leave out for null)"}));
    let mut expected = listed("string");
    expected["properties"]["rows"] = json!({"type": "array", "items": listed("integer")});
    assert_eq!(Value::Object(repaired.schema.clone()), expected);
    let given = serde_json::from_value(json!({"rows": [{}, {"p": 1}]})).unwrap();
    let restored = json!({"rows": [{"p": null}, {"p": 1}], "p": null});
    assert_eq!(Value::Object(repaired.restore(given)), restored);
}

#[test]
fn what_clients_reject_is_rewritten() {
    for (original, expected) in [
        (json!({"type": "array"}), json!({"type": "array", "items": {}})),
        (json!({"type": ["string", "null"], "required": true}), json!({"type": "string"})),
        (json!({"anyOf": [{"type": "integer"}, {"type": "null"}]}), json!({"type": "integer"})),
        (json!({"const": 3}), json!({"enum": [3]})),
        (json!({"$ref": "#"}), json!({"type": "object"})),
        (
            json!({"pattern": "^a$", "description": "Id"}),
            json!({"description": "Id (pattern: \"^a$\")"}),
        ),
        (
            json!({"anyOf": [{"const": "de", "title": " Germany "}, {"const": "x", "title": "x"}]}),
            json!({"enum": ["de", "x"], "description": "(\"de\": Germany)"}),
        ),
        (
            json!({"description": "a\u{e0041} sk-Abcdefghij0123456789x"}),
            json!({"description": "a⟨U+E0041⟩ ••••"}),
        ),
    ] {
        check(parameter(original), parameter(expected));
    }
}

#[test]
fn a_root_of_alternatives_becomes_one_object() {
    let by = |kind: &str| json!({"properties": {"by": {"const": kind}, kind: {"type": "string"}}, "required": ["by", kind]});
    check(
        json!({"oneOf": [by("id"), {"$ref": "#/$defs/by%20name"}], "$defs": {"by name": by("name")}}),
        json!({"type": "object", "required": ["by"], "properties": {
            "by": {"anyOf": [{"enum": ["id"]}, {"enum": ["name"]}]},
            "id": {"type": "string"},
            "name": {"type": "string"},
        }}),
    );
}

#[test]
fn odd_parameter_names_go_there_and_back() {
    let own = json!({"user[email]": {}, "user_email": {}, "": {}, "größe": {}});
    let repaired = repair(&json!({"properties": own, "required": ["größe"]})).unwrap();
    let listed = repaired.schema["properties"].as_object().unwrap().clone();
    assert_eq!(repaired.schema["required"], json!(["gr__e"]));
    assert_eq!(Value::Object(repaired.restore(listed)), own);
}

#[test]
fn a_large_schema_loses_detail_before_it_is_given_up() {
    let many = |n: usize| -> Value {
        (0..n)
            .map(|i| (format!("p{i}"), json!({"type": "string", "description": "d".repeat(40)})))
            .collect()
    };
    let repaired = repair(&json!({"properties": many(200)})).unwrap();
    assert_eq!(repaired.schema["properties"]["p199"], json!({"type": "string"}));
    hopeless(json!({"properties": many(600)}), "over 8000 bytes");
    hopeless(json!({"properties": many(1000)}), "over 64000 bytes");
}

#[test]
fn hopeless_schemas_say_why() {
    hopeless(json!({"type": "string"}), "does not describe an object");
    hopeless(json!([]), "does not describe an object");
    hopeless(
        json!({"anyOf": [{"type": "string"}, {"type": "array"}]}),
        "does not describe an object",
    );
    hopeless(json!({"$ref": "#"}), "leads back to itself");
    hopeless(parameter(json!({"not": {"$ref": "#/properties/p"}})), "leads back to itself");
    hopeless(parameter(json!({"$ref": "https://a.test/s.json"})), "no pointer into the schema");
    hopeless(parameter(json!({"$dynamicRef": "#a"})), "not supported");
    hopeless((0..60).fold(json!({}), |inner, _| json!({"not": inner})), "levels deep");
    let chain = |link: fn(Value) -> Value, n: usize| {
        let links =
            (0..n).map(|i| (i.to_string(), link(json!({"$ref": format!("#/$defs/{}", i + 1)}))));
        json!({"$ref": "#/$defs/0", "$defs": links.chain([(n.to_string(), json!({}))]).collect::<Value>()})
    };
    hopeless(chain(|next| next, 1000), "levels deep");
    hopeless(chain(|next| json!({"allOf": [next, next]}), 20), "10000 subschemas");
}

fn names() -> impl Strategy<Value = &'static str> {
    prop::sample::select(vec!["a", "b", "a[b]", "", "type", "$ref"])
}

fn values() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        (-2..3).prop_map(Value::from),
        any::<bool>().prop_map(Value::from),
        "[ab]{0,2}".prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((names(), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

/// Mostly valid schemas, with now and then a keyword that has any value at all.
fn schemas() -> impl Strategy<Value = Value> {
    use prop::{collection::vec, sample::select};
    let kinds =
        || select(vec!["object", "array", "string", "number", "integer", "boolean", "null"]);
    let any_keyword = select(vec![
        "type",
        "enum",
        "items",
        "required",
        "properties",
        "anyOf",
        "$ref",
        "minimum",
        "minItems",
        "description",
        "$id",
    ]);
    let plain = prop_oneof![
        6 => kinds().prop_map(|kind| ("type", json!(kind))),
        2 => vec(kinds(), 1..3).prop_map(|kinds| ("type", json!(kinds))),
        2 => vec(values(), 0..3).prop_map(|values| ("enum", json!(values))),
        2 => vec(names(), 0..2).prop_map(|names| ("required", json!(names))),
        2 => (select(vec!["minimum", "maxLength", "minItems", "exclusiveMaximum"]), 0..3).prop_map(|(k, n)| (k, json!(n))),
        1 => (select(vec!["const", "default"]), values()),
        1 => select(vec!["#", "#/$defs/a", "#/properties/a"]).prop_map(|to| ("$ref", json!(to))),
        1 => (any_keyword, values()),
    ];
    vec(plain.clone(), 0..3).prop_map(Value::from_iter).prop_recursive(4, 40, 4, move |inner| {
        let one =
            select(vec!["items", "not", "additionalProperties", "if", "unevaluatedProperties"]);
        let several = select(vec!["anyOf", "oneOf", "allOf", "prefixItems", "items"]);
        let named =
            select(vec!["properties", "properties", "properties", "$defs", "patternProperties"]);
        let keyword = prop_oneof![
            plain.clone(),
            (one, inner.clone()),
            (several, vec(inner.clone(), 1..3).prop_map(Value::from)),
            (named, vec((names(), inner), 0..3).prop_map(Value::from_iter)),
        ];
        vec(keyword, 0..4).prop_map(Value::from_iter)
    })
}

fn assert_portable(schema: &Map<String, Value>) {
    for (keyword, value) in schema {
        let inner: Vec<_> = match keyword.as_str() {
            "properties" => value.as_object().unwrap().values().collect(),
            "anyOf" => value.as_array().unwrap().iter().collect(),
            "items" | "additionalProperties" => vec![value],
            "type" => {
                assert!(value.is_string() && value != "null");
                assert!(value != "array" || schema.contains_key("items"));
                vec![]
            }
            "description" | "enum" | "required" | "minimum" | "maximum" | "minLength"
            | "maxLength" | "minItems" | "maxItems" => vec![],
            other => panic!("{other} was let through"),
        };
        inner.into_iter().for_each(|inner| assert_portable(inner.as_object().unwrap()));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_client_takes_a_repaired_schema(original in schemas()) {
        let Ok(repaired) = repair(&original) else { return Ok(()) };
        let schema = &repaired.schema;
        assert_portable(schema);
        prop_assert!(schema["type"] == "object" && !schema.contains_key("anyOf") && !schema.contains_key("enum"));
        let name = regex::Regex::new("^[a-zA-Z0-9_.-]{1,64}$").unwrap();
        prop_assert!(schema["properties"].as_object().unwrap().keys().all(|it| name.is_match(it)));
        #[cfg(feature = "validate")]
        prop_assert!(jsonschema::draft7::meta::is_valid(&Value::Object(schema.clone())));
    }

    /// Otherwise a client that checks arguments would refuse what the page takes.
    #[cfg(feature = "validate")]
    #[test]
    fn a_repaired_parameter_takes_what_the_original_does(schema in schemas(), values in prop::collection::vec(values(), 20)) {
        let original = parameter(schema);
        // Older drafts ignore what stands beside a reference.
        let current = jsonschema::draft202012::meta::is_valid(&original);
        let (true, Ok(strict), Ok(repaired)) = (current, super::Validator::new(&original), repair(&original)) else {
            return Ok(());
        };
        let guide = jsonschema::draft7::new(&Value::Object(repaired.schema)).unwrap();
        for arguments in values.into_iter().map(|value| json!({"p": value})) {
            prop_assert!(strict.check(&arguments).is_err() || guide.is_valid(&arguments), "{arguments}");
        }
    }
}

#[cfg(feature = "validate")]
#[test]
fn costly_checks_are_refused_and_ordinary_recursion_is_not() {
    let cause = |schema: Value, value: Value| {
        super::Validator::new(&parameter(schema))
            .unwrap()
            .check(&json!({"p": value}))
            .err()
            .map(|it| it.cause)
    };
    let nested = |n: usize| (0..n).fold(json!([]), |inner, _| json!([inner]));
    let again = json!({"items": {"$ref": "#/properties/p"}});
    assert_eq!(cause(again.clone(), nested(30)), None);
    assert!(cause(json!({"allOf": [again, again]}), nested(28)).unwrap().contains("too large"));
    let almost = json!("a".repeat(60) + "!");
    for pattern in ["^(a+)+$", r"^(a|a?)+\1(?=b)$"] {
        assert!(cause(json!({"pattern": pattern}), almost.clone()).unwrap().contains("do not fit"));
    }
    // Draft 7's tuples, and draft 4's bounds.
    assert!(cause(json!({"items": [{"type": "string"}]}), json!([1])).is_some());
    assert!(cause(json!({"minimum": 1, "exclusiveMinimum": true}), json!(1)).is_some());
}
