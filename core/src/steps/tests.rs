use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::{keys::Chord, *};
use crate::FailureKind;

fn read(steps: Value) -> crate::Result<Vec<Step>> {
    parse(serde_json::from_value(steps).unwrap())
}

#[test]
fn every_step_is_written_as_it_was_read() {
    let target = json!({"role": "button", "name": "Save"});
    let steps = json!([
        {"action": "click", "target": target},
        {"action": "click", "target": target, "button": "right", "count": 2, "modifiers": ["Shift"]},
        {"action": "fill", "target": {"ref": "a1"}, "value": "{{query}}"},
        {"action": "type", "value": "abc"},
        {"action": "press", "key": "Control+a"},
        {"action": "select", "target": target, "value": "One"},
        {"action": "select", "target": target, "value": ["One", "Two"]},
        {"action": "check", "target": target, "checked": false},
        {"action": "hover", "target": target},
        {"action": "scroll", "y": -300},
        {"action": "drag", "target": target, "to": {"css": "#bin"}},
        {"action": "upload", "target": target, "path": "a.txt"},
        {"action": "download", "url": "/a.csv", "path": "a.csv"},
        {"action": "dialog", "accept": true, "value": "yes"},
        {"action": "navigate", "url": "back", "wait": "domcontentloaded"},
        {"action": "wait", "text": "Saving", "gone": true, "timeout": 100},
        {"action": "extract", "target": target, "as": "list", "attributes": ["href"]},
        {"action": "assert", "target": target, "property": "disabled", "equals": false},
    ]);
    let parsed = read(steps.clone()).unwrap();
    assert_eq!(serde_json::to_value(&parsed).unwrap(), steps);
    for (step, written) in parsed.iter().zip(steps.as_array().unwrap()) {
        assert_eq!(step.action(), written["action"]);
    }
}

#[test]
fn a_fault_names_its_step_and_key() {
    let target = json!({"ref": "a1"});
    for (step, expected) in [
        (json!({"target": target}), "missing field `action`"),
        (json!({"action": "clik"}), "action: unknown variant `clik`, expected one of `click`"),
        (json!({"action": "fill", "target": target}), "missing field `value`"),
        (json!({"action": "fill", "target": target, "value": []}), "fill.value: expected a string"),
        (json!({"action": "hover", "target": {"rol": "link"}}), "hover.target.rol: unknown field"),
        (json!({"action": "hover", "target": {}}), "exactly one of ref"),
        (json!({"action": "click", "target": target, "count": 9}), "`count` is 1, 2 or 3"),
        (json!({"action": "press", "key": "Entr"}), "`key` \"Entr\" is not a key"),
        (json!({"action": "wait", "ms": 1, "text": "a"}), "exactly one of `target`"),
        (json!({"action": "wait", "ms": 120_001}), "120000 at most"),
        (json!({"action": "navigate", "url": "file:///a"}), "not an http(s) address"),
        (json!({"action": "assert", "target": target, "property": "count"}), "a whole number"),
    ] {
        let cause = read(json!([{"action": "wait", "ms": 1}, step])).unwrap_err().cause;
        assert!(cause.starts_with("Step 2: ") && cause.contains(expected), "{cause}");
    }
    assert!(parse(vec![json!({}); 101]).unwrap_err().cause.contains("1 to 100 steps"));
}

#[test]
fn chords_are_read_and_the_reserved_ones_refused() {
    for (text, key, code, modifiers) in [
        ("enter", "Enter", "Enter", 0),
        ("Ctrl+A", "a", "KeyA", 2),
        ("Shift+Meta+z", "Z", "KeyZ", 12),
        ("Control++", "+", "Equal", 2),
        ("Space", " ", "Space", 0),
        ("é", "é", "", 0),
    ] {
        let chord = Chord::parse(text).unwrap();
        assert_eq!((&*chord.key, &*chord.code, chord.modifiers), (key, code, modifiers));
    }
    for text in ["Control+v", "cmd+shift+V", "Shift+Insert", "Control+c", "Control+w", "Alt+F4"] {
        assert_eq!(Chord::parse(text).unwrap_err().kind, FailureKind::Refused, "{text}");
    }
}

#[test]
fn names_that_are_consequential() {
    for (role, name, expected) in [
        ("button", "Pay $12.00", true),
        ("button", "Yes, delete it", true),
        ("button", "Place your order", true),
        ("menuitem", "Move to trash", true),
        ("link", "Delete this account", true),
        ("button", "Konto löschen", true),
        ("button", "立即支付", true),
        ("link", "How to pay less tax", false),
        ("link", "Deleted items", false),
        ("button", "Sort order", false),
        ("button", "Sender", false),
        ("checkbox", "Send me news", false),
    ] {
        let facts = Facts { controls: vec![(role.into(), name.into())], ..Facts::default() };
        assert_eq!(facts.consequence(Intent::Click).is_some(), expected, "{name}");
    }
}

#[test]
fn a_credential_field_matters_only_to_typing() {
    let facts = Facts { is_credential: true, ..Facts::default() };
    assert_eq!(facts.consequence(Intent::Character), Some(Consequence::Credential));
    assert_eq!(facts.consequence(Intent::Click), None);
}

#[test]
fn assertions_compare_by_property() {
    for (property, test, expected, actual, holds) in [
        ("text", "equals", json!(" a \n b"), json!("a b"), true),
        ("value", "equals", json!("a  b"), json!("a b"), false),
        ("value", "equals", json!(7), json!("7"), true),
        ("text", "contains", json!("B"), json!("a b"), false),
        ("checked", "equals", json!(false), json!(null), false),
        ("count", "equals", json!(0), json!(0), true),
    ] {
        let assertion = json!({"target": {"css": "a"}, "property": property, test: expected});
        let assertion: Assertion = serde_json::from_value(assertion).unwrap();
        assert_eq!(assertion.holds(&actual), holds, "{assertion:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), ..ProptestConfig::default() })]

    #[test]
    fn a_key_is_refused_however_it_is_split(tail in "[A-Z0-9]{36}", size in 1..40usize, apart: bool) {
        let key: Vec<_> = format!("ghp_{tail}").chars().collect();
        let other = json!({"action": "fill", "target": {"css": "#other"}, "value": "a b"});
        let mut steps = vec![other.clone()];
        for piece in key.chunks(size).map(String::from_iter) {
            steps.push(match size {
                1 => json!({"action": "press", "target": {"css": "#key"}, "key": piece}),
                _ => json!({"action": "type", "target": {"css": "#key"}, "value": piece}),
            });
            steps.extend(apart.then(|| other.clone()));
        }
        prop_assert!(refuse_keys(&parse(steps).unwrap()).is_err());
        prop_assert!(refuse_keys(&parse(vec![other; size]).unwrap()).is_ok());
    }

    #[test]
    fn no_chord_pastes(held in "((Shift|Alt)\\+){0,2}(Control|Meta|cmd)\\+(shift\\+)?[vV]", any in ".{0,12}") {
        prop_assert!(Chord::parse(&held).is_err());
        prop_assert!(Chord::parse(&any).map_or(true, |chord| !chord.key.is_empty()));
    }
}
