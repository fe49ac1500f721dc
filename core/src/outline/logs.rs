//! How a page's console messages and requests are written.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::{Origin, redact::MASK};

/// A query value this long with both letters and digits is taken for a secret, whatever its name.
const SHORTEST_TOKEN: usize = 20;
/// After a part of a path with one of these in it, even what looks like an id lets its holder in.
const BEFORE_TOKENS: [&str; 10] =
    ["activat", "auth", "confirm", "hook", "invit", "magic", "reset", "share", "token", "verif"];

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LogKind {
    #[default]
    Console,
    Network,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Debug,
    #[default]
    Info,
    #[serde(alias = "warn")]
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    Pending,
    Status(u16),
    /// Chrome's name for it, such as `net::ERR_CONNECTION_REFUSED`.
    Error(String),
    Unknown,
}

/// One request. It has no place for a header or a body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    /// In milliseconds since the Unix epoch.
    pub began: f64,
    /// Resource Timing does not keep it.
    pub method: Option<String>,
    pub url: String,
    /// What made it, in the words of `webRequest` or of Resource Timing.
    pub kind: String,
    pub outcome: Outcome,
    pub duration: Option<f64>,
}

impl Exchange {
    /// `page`, `frame`, `fetch` or `socket`; none for an image, a script and the like.
    pub fn purpose(&self) -> Option<&'static str> {
        match self.kind.as_str() {
            "main_frame" | "navigation" => Some("page"),
            "sub_frame" | "iframe" | "frame" => Some("frame"),
            "xmlhttprequest" | "fetch" | "ping" | "beacon" => Some("fetch"),
            "websocket" => Some("socket"),
            _ => None,
        }
    }

    pub fn level(&self) -> Level {
        match &self.outcome {
            // The page itself gave it up, or left.
            Outcome::Error(name) if name.ends_with("ERR_ABORTED") => Level::Info,
            Outcome::Error(_) | Outcome::Status(400..) => Level::Error,
            _ if self.purpose().is_none() => Level::Debug,
            _ => Level::Info,
        }
    }

    /// As in `POST /api/books 201 fetch 12 ms`. The URL of `origin` itself is only a path.
    pub fn line(&self, origin: &Origin) -> String {
        let outcome = match &self.outcome {
            Outcome::Pending => "pending".into(),
            Outcome::Status(status) => status.to_string(),
            Outcome::Error(name) => name.clone(),
            Outcome::Unknown => "?".into(),
        };
        let url = plain_url(&self.url);
        let path = url.strip_prefix(origin.as_str()).filter(|path| path.starts_with('/'));
        let method = self.method.as_ref().map(|method| format!("{method} ")).unwrap_or_default();
        let time = self.duration.map(|ms| format!(" {} ms", ms.round() as u64)).unwrap_or_default();
        let purpose = self.purpose().unwrap_or(&self.kind);
        format!("{method}{} {outcome} {purpose}{time}", path.unwrap_or(&url))
    }
}

fn is_random(word: &str) -> bool {
    word.len() >= SHORTEST_TOKEN
        && word.contains(|c: char| c.is_ascii_digit())
        && word.contains(|c: char| c.is_ascii_alphabetic())
}

/// Slugs, UUIDs and the names of files stay: they tell which request this is.
fn plain_path<'p>(path: &'p str) -> String {
    let mut is_announced = false;
    let plain = |text: &'p str| {
        let is_file = text.rsplit_once('.').is_some_and(|(_, kind)| (1..=5).contains(&kind.len()));
        let is_mixed_case = text.contains(char::is_uppercase) && text.contains(char::is_lowercase);
        let is_secret = is_random(text)
            && (is_announced
                || !is_file
                    && !text.contains('%')
                    && (is_mixed_case || text.split(['-', '_']).any(is_random)));
        is_announced |= BEFORE_TOKENS.iter().any(|word| text.to_ascii_lowercase().contains(word));
        if is_secret { MASK } else { text }
    };
    path.split('/').map(plain).collect::<Vec<_>>().join("/")
}

/// A URL without its user, its fragment, and the parts of its path and query that look random.
/// Values under a credential's name are masked with the rest of the text.
pub fn plain_url(url: &str) -> String {
    let Some(url) = Url::parse(url).ok().filter(Url::has_host) else {
        return format!("{}:…", url.split(':').next().unwrap_or_default());
    };
    let plain = |pair: &str| {
        let (name, value) = pair.split_at(pair.find('=').map_or(0, |at| at + 1));
        if value.split('+').flat_map(|part| part.split("%20")).any(is_random) {
            format!("{name}{MASK}")
        } else {
            pair.into()
        }
    };
    let query = url.query().map(|query| query.split('&').map(plain).collect::<Vec<_>>().join("&"));
    let query = query.map(|query| format!("?{query}")).unwrap_or_default();
    format!("{}{}{query}", url.origin().ascii_serialization(), plain_path(url.path()))
}

/// A value of the DevTools protocol (a `RemoteObject` or a `PropertyPreview`), on a console's terms.
pub fn remote_text(value: &Value) -> String {
    let description = value["description"].as_str();
    let is_plain = matches!(value["subtype"].as_str(), None | Some("array"));
    match (&value["value"], value["preview"]["properties"].as_array()) {
        (_, Some(members)) if is_plain => {
            let members = members.iter().map(|member| (&member["name"], member));
            members_text(members, value["subtype"] == "array", value["preview"]["overflow"] == true)
        }
        (Value::String(text), _) => text.clone(),
        (Value::Null, _) if value["subtype"] == "null" => "null".into(),
        (Value::Null, _) => description.or(value["type"].as_str()).unwrap_or_default().into(),
        (other, _) => other.to_string(),
    }
}

/// An object or an array, from its members' names and values. Strings are quoted, so that one
/// under a credential's name is recognised.
pub fn members_text<'v>(
    members: impl Iterator<Item = (&'v Value, &'v Value)>,
    is_array: bool,
    has_more: bool,
) -> String {
    let member = |(name, value): (&Value, &Value)| {
        let text = remote_text(value);
        let text = if value["type"] == "string" { Value::from(text).to_string() } else { text };
        if is_array { text } else { format!("{}: {text}", name.as_str().unwrap_or_default()) }
    };
    let parts: Vec<_> = members.map(member).chain(has_more.then(|| "…".into())).collect();
    if is_array { format!("[{}]", parts.join(", ")) } else { format!("{{{}}}", parts.join(", ")) }
}

/// Joins a console call's arguments, filling in the first one's `%s` and the like.
pub fn console_text(arguments: &[&str]) -> String {
    let mut rest = arguments.iter().copied();
    let mut parts = rest.next().unwrap_or_default().split('%');
    let mut text = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let is_slot = part.starts_with(['s', 'd', 'i', 'f', 'o', 'O', 'c']);
        match is_slot.then(|| rest.next()).flatten() {
            Some(_style) if part.starts_with('c') => text.push_str(&part[1..]),
            Some(value) => text.extend([value, &part[1..]]),
            None => text.extend(["%", part]),
        }
    }
    text.extend(rest.flat_map(|argument| [" ", argument]));
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_lose_what_could_sign_in() {
        for (url, plain) in [
            (
                "https://me:pw@example.com/a?q=red+shoes#access=1",
                "https://example.com/a?q=red+shoes",
            ),
            ("http://example.com/?s=a1b2c3d4e5f6a7b8c9d0e1&n=2", "http://example.com/?s=••••&n=2"),
            ("wss://example.com/live?a1b2c3d4e5f6a7b8c9d0e1", "wss://example.com/live?••••"),
            ("data:text/plain,private", "data:…"),
        ] {
            assert_eq!(plain_url(url), plain);
        }
    }

    #[test]
    fn a_path_loses_its_tokens_and_keeps_its_ids() {
        const UUID: &str = "3f2b8c1e-7d4a-4e9b-a5c6-0f1e2d3c4b5a";
        for (path, plain) in [
            ("/reset/MQ/cf3k2a-5d41402abc4b2a76b9719d911017c592/", "/reset/MQ/••••/"),
            ("/s/Zk3-9fQx_Lm2Vb7-TtYp0a/open", "/s/••••/open"),
            ("/d/5d41402abc4b2a76b9719d911017c592", "/d/••••"),
            (&format!("/Invitations/{UUID}"), "/Invitations/••••"),
        ] {
            assert_eq!(plain_path(path), plain);
        }
        for path in [
            &format!("/api/orders/{UUID}/lines"),
            "/blog/2030-12-31-ten-ways-to-save",
            "/assets/vendor-react-dom-BxY3k9Qz.js",
            "/wiki/Sample%20page%20of%20the%20year",
        ] {
            assert_eq!(plain_path(path), path);
        }
    }

    #[test]
    fn a_format_string_is_filled_in() {
        assert_eq!(
            console_text(&["%c%s of %d", "color: red", "one", "2", "more"]),
            "one of 2 more"
        );
        assert_eq!(console_text(&["100%sure, 5%"]), "100%sure, 5%");
        assert_eq!(console_text(&[]), "");
    }
}
