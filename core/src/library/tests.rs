use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;

use super::{draft::Draft, record::Record, wire::Taken, *};
use crate::steps::Step;

const SITE: &str = "https://shop.test";

fn written(more: Value) -> Value {
    let mut tool = json!({ "version": 1, "origin": SITE, "name": "t", "description": "A tool." });
    tool.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    tool
}

fn read(more: Value) -> Result<SavedTool> {
    file::read(&written(more).to_string()).map(|mut tools| tools.remove(0))
}

fn of_steps(steps: &Value) -> Result<SavedTool> {
    read(json!({ "steps": steps, "inputSchema": template::schema(steps.as_array().unwrap()) }))
}

fn fill(steps: Value, arguments: Value) -> Result<Value> {
    let tool = of_steps(&steps)?;
    let filled = template::fill(&tool, steps.as_array().unwrap(), arguments.as_object().unwrap())?;
    Ok(filled.iter().map(|it| json!(it.step)).collect())
}

fn code(text: &str) -> SavedTool {
    read(json!({ "code": text })).unwrap()
}

#[test]
fn steps_that_cannot_be_stored_are_refused() {
    let fills =
        |target: Value, value: &str| json!({ "action": "fill", "target": target, "value": value });
    let goes = |url: &str| json!({ "action": "navigate", "url": url });
    for (step, cause) in [
        (fills(json!({ "css": "#{{id}}" }), "a"), "cannot stand in css"),
        (fills(json!({ "ref": "a1" }), "a"), "does not outlast"),
        (fills(json!({ "role": "textbox", "name": "Password" }), "hunter2"), "never stored"),
        (fills(json!({ "css": "[name=pwd]" }), "{{a}}-stored"), "never stored"),
        (goes("/a?access_token=abc"), "never stored"),
        (goes("{{url}}"), "stays on"),
        (goes("https://{{host}}.test/"), "stays on"),
        (goes("https://shop.test{{rest}}"), "stays on"),
        (goes("https://other.test/"), "stays on"),
    ] {
        let failure = of_steps(&json!([step])).unwrap_err();
        assert!(failure.cause.contains(cause), "{step}: {failure}");
        assert!(failure.cause.contains("Step 1"), "{failure}");
    }
    assert!(of_steps(&json!([fills(json!({ "css": "[name=pwd]" }), "{{password}}")])).is_ok());
}

#[test]
fn a_step_without_its_argument_is_left_out_and_a_lone_one_keeps_its_type() {
    let target = json!({ "css": "a" });
    let steps = json!([
        { "action": "fill", "target": target, "value": "{{note}}" },
        { "action": "check", "target": target, "checked": "{{on}}" },
        { "action": "select", "target": target, "value": "{{sizes}}" },
        { "action": "assert", "target": target, "property": "count", "equals": "{{n}}" },
    ]);
    let filled = fill(steps, json!({ "on": false, "sizes": ["S", "M"], "n": 2 })).unwrap();
    let expected = [&json!(false), &json!(["S", "M"]), &json!(2)];
    assert_eq!([&filled[0]["checked"], &filled[1]["value"], &filled[2]["equals"]], expected);
}

#[test]
fn an_argument_cannot_widen_a_target_or_climb_a_path() {
    let row = json!([{ "action": "click", "target": { "role": "row", "text": "{{who}}" } }]);
    assert!(fill(row, json!({ "who": " " })).unwrap_err().cause.contains("is empty"));
    let go = json!([{ "action": "navigate", "url": "/users/{{id}}/edit" }]);
    assert!(fill(go, json!({ "id": ".." })).is_err());
}

#[test]
fn a_signature_orders_the_arguments() {
    let signature = Signature::parse("@pinia(cart).add(id, {size, gift?}, n?, ...more)").unwrap();
    assert_eq!(signature.to_string(), "@pinia(cart).add(id, {size, gift?}, n?, ...more)");
    assert_eq!(signature.schema()["required"], json!(["id", "size"]));
    let values = |arguments: Value| signature.values(arguments.as_object().unwrap());
    let all = values(json!({ "more": [3, 4], "n": 2, "size": "S", "id": 1 })).unwrap();
    assert_eq!(json!(all), json!([1, { "size": "S" }, 2, 3, 4]));
    assert!(values(json!({ "id": 1, "more": [3] })).unwrap_err().cause.contains("n is needed"));
    assert!(Signature::parse("app.add(1 + 1)").is_err());
}

#[test]
fn routes_match_paths_and_fragments() {
    for (route, url, matches) in [
        ("/cart", "/cart?step=2#top", true),
        ("/cart", "/cart/pay", false),
        ("/users/*/edit", "/users/7/edit", true),
        ("/a*a", "/a", false),
        ("/café/*", "/caf%C3%A9/1", true),
        ("/#/inbox*", "/#/inbox/3?x", true),
        ("/#/inbox*", "/#/sent", false),
    ] {
        assert_eq!(route::any_matches(&[route.into()], &format!("{SITE}{url}")), matches, "{url}");
    }
}

#[test]
fn a_file_is_read_as_editors_save_it_and_a_broken_one_names_the_place() {
    let tool = code("one();\r\ntwo();\n");
    let text = file::write(&[&tool]);
    assert_eq!(file::read(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), Ok(vec![tool]));
    let cause = |text: &str| file::read(text).unwrap_err().cause;
    assert!(cause(&text.replace("\"t\",", "\"t\"")).contains("line 5 column 3"));
    assert!(cause(&format!("[{text},{text}]")).contains("Tool 2: It is in the file twice"));
    assert!(cause(&text.replace("\"name\": \"t\"", "\"name\": 7")).contains("name: invalid type"));
    assert!(cause(&text.replace("\"version\": 1", "\"version\": 2")).contains("newer release"));
}

#[test]
fn history_is_bounded_and_a_deletion_outlasts_an_old_copy() {
    let mut record = Record::new(Origin::of(SITE).unwrap(), "t".into());
    (0..20).for_each(|n| record.set(Some(code(&n.to_string())), 100 - n));
    assert_eq!(record.definitions().count(), record::HISTORY + 1);
    record.roll_back(2, 0).unwrap();
    assert_eq!(**record.current().unwrap(), code("17"));
    let old = record.clone();
    record.set(None, 0);
    assert_eq!(old.merge(&record), record);
    assert!(!record.text().contains("code"));
}

#[test]
fn signing_in_is_left_out_and_values_become_parameters() {
    let taken = |path: &str, step: Value, is_credential| Taken {
        step: serde_json::from_value::<Step>(step).unwrap(),
        url: format!("{SITE}{path}"),
        is_credential,
    };
    let named = |role: &str, name: &str| json!({ "role": role, "name": name });
    let fills = |name, value: &str| json!({ "action": "fill", "target": named("textbox", name), "value": value });
    let clicks = |name| json!({ "action": "click", "target": named("link", name) });
    let all = [
        taken("/login", fills("User", "ann"), false),
        taken("/login", fills("Password", ""), true),
        taken("/login", clicks("Go"), false),
        taken("/new?kind=a", fills("Full name", "Bo Sample"), false),
        taken("/new?kind=a", fills("Password", ""), true),
        taken("/new?kind=a", fills("Password again", ""), true),
        taken("/new?kind=a", clicks("Save {{all}}"), false),
        taken("/list", clicks("Bo Sample"), false),
    ];
    let (start, own) = draft::from_start(&all, &Origin::of(SITE).unwrap()).unwrap();
    assert_eq!(start, format!("{SITE}/new?kind=a"));
    let Draft { steps, input_schema, .. } = Draft::of_steps(&own, &|_| true);
    assert_eq!(input_schema["required"], json!(["full_name", "password"]));
    let filled = fill(steps.into(), json!({ "full_name": "Cy", "password": "p" })).unwrap();
    let expected = [fills("Full name", "Cy"), fills("Password", "p"), fills("Password again", "p")];
    let expected = [&expected[..], &[clicks("Save {{all}}"), clicks("Cy")]].concat();
    assert_eq!(filled, json!(expected));
}

#[test]
fn an_address_follows_what_was_typed_and_a_secret_answer_stays_a_parameter() {
    let taken = |step: Value, is_credential| Taken {
        step: serde_json::from_value(step).unwrap(),
        url: SITE.into(),
        is_credential,
    };
    let who = json!({ "role": "textbox", "name": "Who" });
    let all = [
        taken(json!({ "action": "fill", "target": who, "value": "Ann Lee" }), false),
        taken(json!({ "action": "navigate", "url": "/users?q=Ann+Lee&page=2" }), false),
        taken(json!({ "action": "wait", "url": "q=Ann%20Lee" }), false),
        taken(json!({ "action": "dialog", "accept": true }), true),
    ];
    let Draft { steps, .. } = Draft::of_steps(&all, &|_| true);
    let expected = ["/users?q={{who}}&page=2", "q={{who}}", "{{secret}}"];
    assert_eq!([&steps[1]["url"], &steps[2]["url"], &steps[3]["value"]], expected);
    assert!(route::contains("https://shop.test/?q=Bo+Li", "q=Bo%20Li"));
    assert!(!route::contains("https://shop.test/?q=Bo+Li&token=abc", "token=a"));
}

#[test]
fn a_default_is_stored_text() {
    let field = json!({ "role": "textbox", "name": "Password" });
    let steps = json!([{ "action": "fill", "target": field, "value": "{{word}}" }]);
    for (body, properties) in [
        (json!({ "steps": steps }), json!({ "word": { "default": "sample" } })),
        (json!({ "code": "1" }), json!({ "pin": { "default": 4711 } })),
    ] {
        let mut tool = body;
        tool["inputSchema"] = json!({ "type": "object", "properties": properties });
        assert!(read(tool).unwrap_err().cause.contains("never stored"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn arguments_and_literals_stay_data(a in r#"[{}ab$"'<>/\\é ]{0,12}"#, own in "[{}ab ]{0,9}") {
        let value = format!("{}-{{{{a}}}}{{{{b}}}}", template::literal(&own));
        let steps = json!([{ "action": "type", "value": value }]);
        let filled = fill(steps, json!({ "a": a, "b": "{{a}}" })).unwrap();
        prop_assert_eq!(&filled[0]["value"], &json!(format!("{own}-{a}{{{{a}}}}")));
    }

    #[test]
    fn an_address_keeps_its_shape(a in r"[/\\@:?#&=%a é]{0,6}", b in r"[/\\@:?#&=%a. ]{0,6}") {
        let steps = json!([{ "action": "navigate", "url": "/{{a}}/x?q={{b}}" }]);
        let filled = fill(steps, json!({ "a": a, "b": b })).unwrap();
        let url = url::Url::parse(filled[0]["url"].as_str().unwrap()).unwrap();
        prop_assert_eq!(url.origin().ascii_serialization(), SITE);
        prop_assert_eq!(url.path_segments().unwrap().count(), 2);
        prop_assert_eq!(url.query_pairs().collect::<Vec<_>>(), [("q".into(), b.as_str().into())]);
    }

    /// Three profiles edit, delete and meet the folder in any order.
    #[test]
    fn copies_agree_in_the_end(events in prop::collection::vec((0..3usize, 0..4u8, 0..6u64), 0..30)) {
        let mut disk = Record::new(Origin::of(SITE).unwrap(), "t".into());
        let mut profiles = vec![disk.clone(); 3];
        let meetings = [0, 1, 2, 0, 1, 2].map(|profile| (profile, 3, 0));
        for (profile, event, time) in events.into_iter().chain(meetings) {
            let own = &mut profiles[profile];
            match event {
                0 => own.set(None, time),
                1 | 2 => own.set(Some(code(&format!("{profile}{time}"))), time),
                _ => {
                    disk = disk.merge(own);
                    *own = Record::read(&disk.text()).unwrap().merge(own);
                }
            }
        }
        prop_assert!(profiles.iter().all(|own| own.current() == disk.current()));
    }

    #[test]
    fn noise_is_read_or_refused(text in r"[a.,(){}?@\[\] é]{0,14}") {
        if let Ok(signature) = Signature::parse(&text) {
            prop_assert_eq!(Signature::parse(&signature.to_string()), Ok(signature));
        }
    }
}
