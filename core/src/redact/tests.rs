use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;

use super::*;

fn mask(text: &str) -> String {
    Secrets::default().mask(text).into_owned()
}

#[test]
fn values_under_credential_names_are_masked() {
    for (text, expected) in [
        (r#"{"user":"al","password":"a\"b"}"#, r#"{"user":"al","password":"••••"}"#),
        (r#"{"body":"{\"apiKey\":\"abc\"}"}"#, r#"{"body":"{\"apiKey\":\"••••\"}"}"#),
        ("client_secret = 'abc';", "client_secret = '••••';"),
        ("/cb?code=abc&tab=2#access_token=xyz", "/cb?code=••••&tab=2#access_token=••••"),
        (r#"{"url":"/a?q=1&token=abc"}"#, r#"{"url":"/a?q=1&token=••••"}"#),
        ("postgres://al:hunter2@db/x", "postgres://al:••••@db/x"),
        ("a -----BEGIN RSA PRIVATE KEY-----\nMII\n-----END RSA PRIVATE KEY----- b", "a •••• b"),
        ("a -----BEGIN PRIVATE KEY-----\nMIIE", "a ••••"),
        (
            "-----BEGIN PRIVATE KEY-----\n MIIEvQIBADANBgkqhkiG\n+ 9w0BAQEFAASCBKcwggSj\n</p>",
            "••••\n</p>",
        ),
        (r#"["-----BEGIN PRIVATE KEY-----","MII","-----END PRIVATE KEY-----"]"#, r#"["••••"]"#),
        (r#"["-----BEGIN PRIVATE KEY-----","MIIEv\/QIBADANBgkqhkiG"] cut"#, r#"["••••"] cut"#),
        ("DB=pg://h/db?password=hunter22&ssl=1", "DB=pg://h/db?password=••••&ssl=1"),
        (r#"hint "-----BEGIN PRIVATE KEY-----"] Save"#, r#"hint "••••"] Save"#),
        (
            r#"{"cvv":737,"Password:":"a b","pin": 4711}"#,
            r#"{"cvv":"••••","Password:":"••••","pin": "••••"}"#,
        ),
        ("\"password=hunter22&user=al&pin=1\"", "\"password=••••&user=al&pin=••••\""),
    ] {
        assert_eq!(mask(text), expected);
    }
}

#[test]
fn ordinary_text_is_left_alone() {
    for text in [
        r#"{"nextPageToken":"abc","max_tokens":"9","author":"al","code":"GB","spinner":"on"}"#,
        "Password: forgot it?",
        r#"{"labels":["Password:","Password: ","Go"],"pass":421,"port":8000}"#,
        r#"{"url":"http://a.test","mail":"x@y"}"#,
        "/task-2024-planning-and-review-notes and /sk-learn-getting-started-guide",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 at http://localhost:8000/a@b",
    ] {
        assert_eq!(mask(text), text);
        assert!(!has_key(text));
    }
}

#[test]
fn code_that_handles_credentials_loses_its_strings() {
    let secrets = Secrets::default();
    assert_eq!(secrets.mask_code("$('#password').value = `x1`"), r#"$("••••").value = "••••""#);
    assert_eq!(secrets.mask_code("app.signIn('al', 'x1')"), r#"app.signIn("••••", "••••")"#);
    assert_eq!(secrets.mask_code("SSOLogin('x1')"), r#"SSOLogin("••••")"#);
    for code in ["app.filter('score', 7.4)", "logInfo(app.assignInvoice('a'))"] {
        assert_eq!(secrets.mask_code(code), code);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_key_is_masked_wherever_it_stands(
        before in r#"(.{0,20}( |"|=|\\n|%20))?"#,
        key in "(sk-ant-|ghp_|AIza|glpat-|xoxb-|sk_live_)7[A-Za-z0-9]{36}",
        after in ".{0,20}",
    ) {
        let text = format!("{before}{key}{after}");
        prop_assert!(has_key(&text));
        prop_assert!(!mask(&text).contains(&key[key.len() - 20..]));
    }

    #[test]
    fn a_learned_password_appears_in_no_spelling(
        password in r#"Zq7[ -~é\n]{1,12}"#,
        name in "password|newPassword2|user_pwd|X-API-Key|otp",
        noise in "[^Z]{0,20}",
    ) {
        let arguments = json!({ "form": [{ name: password, "note": format!("{noise}{password}") }] });
        let mut secrets = Secrets::default();
        secrets.learn_member("", &arguments);
        let query: String = url::form_urlencoded::byte_serialize(password.as_bytes()).collect();
        let echo = format!("{noise}{password}{noise}/a?x={query} {arguments}");
        prop_assert!(!secrets.mask(&echo).contains("Zq7"));
        prop_assert!(!secrets.mask_member("", &arguments).to_string().contains("Zq7"));
    }

    #[test]
    fn text_with_no_secret_is_unchanged(text in r#"[0-9xyz:="'\\?&# é\n]{0,60}"#) {
        prop_assert_eq!(mask(&text), text);
    }
}
