//! A site's own requests, reduced to what stays the same from one to the next.

use serde_json::Value;
use url::{Url, form_urlencoded};

use super::is_data;
use crate::{Origin, redact::is_credential_name};

const MOST_KEYS: usize = 10;
const DEPTH: u8 = 3;

/// `/api/books/{id}?limit&q`. None for another site's address, which is mostly analytics.
pub fn template(address: &str, page: &Origin) -> Option<String> {
    let (url, origin) = (Url::parse(address).ok()?, Origin::of(address)?);
    let site = page.host().strip_prefix("www.").unwrap_or(page.host());
    // A sibling, such as api.example.com of app.example.com.
    let parent = site.split_once('.').map(|(_, rest)| rest).filter(|rest| !is_suffix(rest));
    let site = parent.unwrap_or(site);
    let is_own =
        url.domain().is_some_and(|host| host == site || host.ends_with(&format!(".{site}")));
    let mut text = match origin == *page {
        true => String::new(),
        false if is_own => origin.as_str().into(),
        false => return None,
    };
    let mut before = "";
    for segment in url.path_segments()? {
        // Random ids may have no digit, but change case more often than words do.
        let turns = segment.as_bytes().windows(2);
        let turns =
            turns.filter(|w| w[0].is_ascii_lowercase() != w[1].is_ascii_lowercase()).count();
        let is_random = segment.len() >= 12 && 3 * turns > segment.len();
        let has_digit = segment.len() > 7 && segment.contains(|c: char| c.is_ascii_digit());
        let is_secret = is_credential_name(before) && segment.len() >= 12;
        text.push('/');
        text +=
            if is_data(segment) || is_random || has_digit || is_secret { "{id}" } else { segment };
        before = segment;
    }
    let names = field_names(url.query().unwrap_or_default());
    Some(if names.is_empty() { text } else { format!("{text}?{}", names.join("&")) })
}

/// `com`, or a country's `co.uk`.
fn is_suffix(domain: &str) -> bool {
    domain.split_once('.').is_none_or(|(second, top)| second.len() <= 3 && top.len() == 2)
}

/// A part with no `=` is a value of its own.
fn field_names(encoded: &str) -> Vec<String> {
    let pairs = encoded.split('&').filter(|pair| pair.contains('=') && !pair.ends_with("=="));
    let names = pairs.flat_map(|pair| form_urlencoded::parse(pair.as_bytes()));
    let mut names: Vec<_> =
        names.map(|(name, _)| name.into_owned()).filter(|name| !is_data(name)).collect();
    names.sort();
    names.dedup();
    names.truncate(MOST_KEYS);
    names
}

/// The shape of a body in JSON or in a form's encoding.
pub fn body_shape(media_type: &str, body: &str) -> Option<String> {
    if media_type.contains("x-www-form-urlencoded") {
        return Some(format!("form {{{}}}", field_names(body).join(", ")));
    }
    Some(shape(&serde_json::from_str(body).ok()?, DEPTH))
}

fn shape(value: &Value, depth: u8) -> String {
    match value {
        Value::Null => "null".into(),
        Value::Bool(_) => "boolean".into(),
        Value::Number(_) => "number".into(),
        Value::String(_) => "string".into(),
        Value::Array(items) => {
            let first = items.first().filter(|_| depth > 0);
            format!("{}[]", first.map(|first| shape(first, depth - 1)).unwrap_or_default())
        }
        Value::Object(_) if depth == 0 => "object".into(),
        Value::Object(members) => {
            let mut shown: Vec<_> = (members.iter().take(MOST_KEYS))
                .map(|(key, value)| {
                    let key = if is_data(key) { "[key]" } else { key };
                    format!("{key}: {}", shape(value, depth - 1))
                })
                .collect();
            shown.dedup();
            shown.extend((members.len() > MOST_KEYS).then(|| "…".into()));
            format!("{{{}}}", shown.join(", "))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_keeps_names_and_drops_values() {
        let page = Origin::of("https://app.shop.test").unwrap();
        for (address, expected) in [
            ("https://app.shop.test/v1/books/17?q=x&limit=5&q=y#z", Some("/v1/books/{id}?limit&q")),
            ("https://u:p@app.shop.test/users/ann@example.com?opaque", Some("/users/{id}")),
            ("https://app.shop.test/m/hXkPqRzLmNvBwTyc/raw", Some("/m/{id}/raw")),
            ("https://app.shop.test/token/abcdefghijklmn", Some("/token/{id}")),
            ("https://api.shop.test/getUserProfile", Some("https://api.shop.test/getUserProfile")),
            ("https://shop.test/api", Some("https://shop.test/api")),
            ("https://ads.test/collect", None),
        ] {
            assert_eq!(template(address, &page).as_deref(), expected, "{address}");
        }
        let page = Origin::of("https://www.shop.co.uk").unwrap();
        assert_eq!(template("https://ads.co.uk/collect", &page), None);
        assert!(template("https://api.shop.co.uk/cart", &page).is_some());
    }

    #[test]
    fn a_shape_keeps_names_and_drops_values() {
        let json = r#"{"rows":[{"id":1}],"by":{"ann@example.com":true,"bo@example.com":false}}"#;
        assert_eq!(body_shape("", json).unwrap(), "{rows: {id: number}[], by: {[key]: boolean}}");
        let form = "application/x-www-form-urlencoded";
        assert_eq!(body_shape(form, "b=1&a=secret").unwrap(), "form {a, b}");
        assert_eq!(body_shape("text/plain", "secret"), None);
    }
}
