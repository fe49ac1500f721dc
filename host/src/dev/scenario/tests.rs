use serde_json::json;

use super::{
    receipt::{Receipt, proof},
    shell::script,
    *,
};

const CHECK: &str = r#"{"action": "presence", "tool": "a", "present": true}"#;

fn with_step(step: &str) -> String {
    format!(
        "{{\n\"version\": 1,\n\"name\": \"n\",\n\"url\": \"http://localhost\",\n\"steps\": [\n{CHECK},\n{step}\n]}}"
    )
}

fn parse(text: &str) -> Result<Scenario> {
    Scenario::parse(text, Path::new(""))
}

#[test]
fn a_fault_names_its_key_and_line() {
    let good = with_step(CHECK);
    for (text, line, named) in [
        (good.replace("\"url\"", "\"ulr\""), 4, "`ulr`"),
        (good.replace("\"version\": 1", "\"version\": 2"), 2, "`version`"),
        (good.replace("\"name\"", "\"url\""), 4, "`url` is there twice"),
        (good.replace("\"n\",", "\"n\", \"reset\": \"x\","), 3, "`reset`"),
        (with_step("{\"action\": \"click\",\n\"target\": {\n\"rol\": \"x\"}}"), 9, "`rol`"),
        (with_step("{\n\"action\": \"clik\"}"), 8, "`clik`"),
        (with_step("{\"action\": \"contract\", \"tool\": \"a\",\n\"equal\": 1}"), 8, "`equal`"),
        (with_step("{\"action\": \"contract\", \"tool\": \"a\",\n\"hash\": \"1\"}"), 8, "`hash`"),
        (with_step(r#"{"action": "click", "target": {"ref": "a1"}}"#), 7, "`ref`"),
        (with_step(r#"{"action": "wait"}"#), 7, "exactly one"),
        (with_step(&[CHECK; MAX_STEPS].join(",")), 5, "500 steps"),
        (with_step(&format!("{}{}", "[".repeat(40), "]".repeat(40))), 7, "32 deep"),
        (good.replace(CHECK, r#"{"action": "wait", "ms": 1}"#), 5, "nothing is checked"),
    ] {
        let error = parse(&text).err().expect(&text).to_string();
        assert!(error.starts_with(&format!("line {line}: ")) && error.contains(named), "{error}");
    }
}

#[test]
fn no_cut_or_dropped_character_makes_it_panic() {
    let text = with_step(r#"{"action": "fill", "target": {"text": "é😀"}, "value": "\u00e9"}"#);
    assert!(parse(&text).is_ok());
    for (at, c) in text.char_indices() {
        assert!(parse(&text[..at]).is_err());
        drop(parse(&format!("{}{}", &text[..at], &text[at + c.len_utf8()..])));
    }
}

#[test]
fn the_hash_follows_the_meaning() {
    let hash = |text: &str| parse(text).unwrap().hash;
    let text = with_step(CHECK);
    assert_eq!(hash(&text), hash(&text.replace('\n', " // note\r\n")));
    assert_ne!(hash(&text), hash(&text.replace("true", "false")));
}

#[cfg(unix)]
#[test]
fn a_placeholder_is_text_in_any_quotes() {
    let command =
        script(r#"printf '%s|' {data}/a "{data}/b" '{data}/c' \'{data} "${data}""#, false);
    let data = "a b'\"$(echo x)*";
    let mut shell = std::process::Command::new("sh");
    let printed = shell.args(["-c", &command]).env("SAW_DATA", data).env("data", "own").output();
    let printed = String::from_utf8(printed.unwrap().stdout).unwrap();
    assert_eq!(printed, format!("{data}/a|{data}/b|{data}/c|'{data}|own|"));
}

#[test]
fn a_fix_takes_a_failure_before_and_two_passes_after() {
    let receipt = |run: &str| -> Receipt {
        let (verdict, content) = run.split_once(':').unwrap();
        let evidence = json!({ "consoleErrors": 0, "places": [], "failedRequests": [] });
        // A star marks a run during which the content changed.
        let began_on = content.trim_end_matches('*');
        let content = Some(content).filter(|it| !it.is_empty() && !it.ends_with('*'));
        serde_json::from_value(json!({
            "scenario": "s", "content": content, "verdict": verdict, "freshProfile": true,
            "beganOn": began_on, "time": 0, "ms": 0, "release": "", "evidence": evidence,
        }))
        .unwrap()
    };
    for (runs, qualifies) in [
        ("fail:old pass:new pass:new", true),
        ("fail:old unknown:new pass:new pass:new", true),
        ("fail:old pass:new", false),
        ("fail:old pass:new pass:new fail:new*", false),
        ("pass:new pass:new", false),
        ("pass:new pass:new fail:old", false),
        ("unknown:old pass:new pass:new", false),
        ("fail: pass:new pass:new", false),
        ("fail:new pass:new pass:new", false),
        ("fail:old fail:new pass:new pass:new", false),
        ("fail:old pass:new pass:new unknown:new", false),
        ("fail:old pass:other pass:new", false),
    ] {
        let receipts: Vec<_> = runs.split(' ').map(receipt).collect();
        assert_eq!(proof(&receipts, "new").is_ok(), qualifies, "{runs}");
    }
}
