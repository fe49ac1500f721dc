//! Finds and masks secrets: by their shape, by the name they stand under, and by having been seen
//! as a credential before. Like every such detector, it is a heuristic.

mod names;
#[cfg(test)]
mod tests;

use std::{borrow::Cow, collections::VecDeque, ops::Range, sync::LazyLock};

pub use names::{is_credential_name, speaks_of_signing_in};
#[cfg(not(feature = "regex-lite"))]
use regex::Regex;
#[cfg(feature = "regex-lite")]
use regex_lite::Regex;
use serde_json::Value;

pub const MASK: &str = "••••";

/// A shorter value would be found all over ordinary text.
const SHORTEST_SECRET: usize = 4;
const SHORTEST_RARE: usize = 8;
const MOST_SECRETS: usize = 256;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the patterns are fixed, and tested")
}

/// The formats that issuers document for their keys. A private key lasts to its last line. That is
/// missing in a result that was cut and in a page's hint, where it lasts as long as its material.
static KEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
        -----BEGIN[A-Z0-9\ ]*PRIVATE\ KEY (?:\ BLOCK)? -*
            (?: (?: [^-] | -{1,4}[^-] )* -----END[A-Z0-9\ ]*-----
              | (?: (?: [\ \t\r\n+~|>\#*,\x22'] | \\+[nr\x22] | <br> )*
                    (?: (?: [A-Za-z0-9+/=] | \\+/ ){16,}
                      | (?:Proc-Type|DEK-Info|Version|Comment):\ [^\n\\]+ ) )*
                (?: [\ \r\n]* [A-Za-z0-9+/=]* \z )? )
        | (?: sk-[A-Za-z0-9_-]{20,} | [sr]k_(?:live|test)_[A-Za-z0-9]{16,}
            | gh[pousr]_[A-Za-z0-9]{30,} | github_pat_[A-Za-z0-9_]{30,} | glpat-[A-Za-z0-9_-]{20,}
            | A[KS]IA[A-Z0-9]{16} | AIza[A-Za-z0-9_-]{30,} | ya29\.[A-Za-z0-9_-]{20,}
            | xox[abeprs]-[A-Za-z0-9-]{10,} | (?:npm|hf)_[A-Za-z0-9]{30,}
            | SG\.[A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]{16,}
            | eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*
            | Bearer\ [A-Za-z0-9._~+/=-]{20,} )",
    )
});

/// A value under a name: in JSON or code, in JSON inside a JSON string, as a number in JSON, in a
/// URL, or first in a form's body.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x)
          ([A-Za-z][A-Za-z0-9_-]*) (?: :? \\?["'] )? \ ? [:=] \ ?
            (?: "((?:[^"\\\n]|\\.)+)" | '((?:[^'\\\n]|\\.)+)' | \\"((?:[^"\\\n]|\\\\(?:\\.|[^\\]))+)\\" )
        | " ([A-Za-z][A-Za-z0-9_-]*) ": \ ? ([0-9]{3,}) [,}\n]
        | [?&\#] ([A-Za-z0-9_.%\[\]-]+) = ([^&\#\ \n"'<>\\]+)
        | ([A-Za-z][A-Za-z0-9_-]*) = ([^&?\#\ \n"'<>\\]+) &"#,
    )
});

static URL_PASSWORD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"://[^/ \n:@"]*:([^/ \n@"]+)@"#));

static STRING_LITERAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|(?s:\\.))*`"#));

/// In a URL these also carry a sign-in, as in OAuth's `code` and a signed link's `sig`.
const URL_SECRETS: &[&str] = &["code", "key", "sid", "sig", "signature", "x-amz-signature"];

fn keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    KEY.find_iter(text).map(|found| found.range()).filter(|range| {
        let (before, key) = (&text.as_bytes()[..range.start], &text[range.clone()]);
        // Not the end of a word, as in "task-…". An escape before it, as in `\nsk-…`, is no word.
        let starts_word = !before.last().is_some_and(u8::is_ascii_alphanumeric)
            || matches!(before, [.., b'\\', _] | [.., b'%', _, _]);
        // Nor a slug such as "sk-learn-getting-started-guide".
        let random = key.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase());
        key.starts_with('-') || (starts_word && random)
    })
}

/// Whether `text` holds something shaped like an API key or a private key.
pub fn has_key(text: &str) -> bool {
    keys(text).next().is_some()
}

/// Whether code speaks of credentials or of signing in.
pub fn handles_credentials(code: &str) -> bool {
    is_credential_name(code) || speaks_of_signing_in(code)
}

fn named_values(text: &str, found: &mut Vec<Range<usize>>) {
    let mut from = 0;
    while let Some(captures) = NAMED.captures_at(text, from) {
        let mut groups = captures.iter().skip(1).flatten();
        let (Some(name), Some(value)) = (groups.next(), groups.next()) else { break };
        let (is_string, is_number) = (captures.get(1).is_some(), captures.get(5).is_some());
        let in_url = !is_string && !is_number;
        // In `["Password:","Go"]`, what looks like a value is the gap between two strings.
        let is_gap = is_string
            && matches!(
                text[name.end()..value.start()].trim_end_matches(['\\', '"', '\'', ' ']),
                ":" | "="
            )
            && value.as_str().starts_with([',', ']', '}']);
        let is_count = is_number && names::may_be_a_count(name.as_str());
        let secret = !is_gap
            && !is_count
            && (is_credential_name(name.as_str())
                || (in_url && URL_SECRETS.iter().any(|s| s.eq_ignore_ascii_case(name.as_str()))));
        if secret {
            found.push(value.range());
        }
        // A harmless string may hold a URL or JSON of its own.
        from = if secret || in_url { value.end() } else { value.start() };
    }
}

/// Masks text. The default knows shapes and names; [`Secrets::learn`] adds values.
#[derive(Clone, Debug, Default)]
pub struct Secrets {
    known: VecDeque<String>,
}

impl Secrets {
    /// Remembers a credential, also as it would read inside JSON or a URL.
    pub fn learn(&mut self, value: &str) {
        if value.len() < SHORTEST_SECRET {
            return;
        }
        let json = Value::from(value).to_string();
        let form: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
        for spelling in [value, &json[1..json.len() - 1], &form, &form.replace('+', "%20")] {
            if !self.known.iter().any(|known| known == spelling) {
                self.known.push_front(spelling.into());
            }
        }
        self.known.truncate(MOST_SECRETS);
    }

    /// Learns every value in an argument that stands under a credential's name.
    pub fn learn_member(&mut self, name: &str, value: &Value) {
        match value {
            Value::Object(members) => members.iter().for_each(|(k, v)| self.learn_member(k, v)),
            Value::Array(items) => items.iter().for_each(|item| self.learn_member(name, item)),
            Value::String(text) if is_credential_name(name) => self.learn(text),
            Value::Number(number) if is_credential_name(name) => self.learn(&number.to_string()),
            _ => {}
        }
    }

    pub fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut found: Vec<_> = keys(text).collect();
        named_values(text, &mut found);
        let url_passwords = URL_PASSWORD.captures_iter(text).filter_map(|url| url.get(1));
        found.extend(url_passwords.map(|password| password.range()));
        self.mask_found(text, found)
    }

    /// Masks only the values that were learned, in text that has been through [`Self::mask`].
    pub fn mask_known<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.mask_found(text, Vec::new())
    }

    /// Whether `text` holds a learned value that could hardly be there by chance, as a word such as
    /// "admin" could.
    pub fn is_plainly_in(&self, text: &str) -> bool {
        let is_rare = |known: &&String| {
            known.len() >= SHORTEST_RARE && !known.bytes().all(|b| b.is_ascii_lowercase())
        };
        self.known.iter().filter(is_rare).any(|known| text.contains(known))
    }

    fn mask_found<'t>(&self, text: &'t str, mut found: Vec<Range<usize>>) -> Cow<'t, str> {
        for known in &self.known {
            found.extend(text.match_indices(known).map(|(at, _)| at..at + known.len()));
        }
        if found.is_empty() {
            return text.into();
        }
        found.sort_by_key(|range| range.start);
        let (mut masked, mut done) = (String::new(), 0);
        for range in found {
            if range.start > done || masked.is_empty() {
                // In place of a number in JSON, the mask is a string.
                let is_number = text[..range.start].trim_end_matches(' ').ends_with("\":")
                    && text[range.end..].starts_with([',', '}', '\n'])
                    && text[range.clone()].bytes().all(|b| b.is_ascii_digit());
                let quote = if is_number { "\"" } else { "" };
                masked.extend([&text[done..range.start], quote, MASK, quote]);
            }
            done = done.max(range.end);
        }
        (masked + &text[done..]).into()
    }

    /// Masks the value of an argument or member called `name`.
    pub fn mask_member(&self, name: &str, value: &Value) -> Value {
        match value {
            Value::Object(members) => {
                members.iter().map(|(k, v)| (k.clone(), self.mask_member(k, v))).collect()
            }
            Value::Array(items) => items.iter().map(|item| self.mask_member(name, item)).collect(),
            Value::String(_) | Value::Number(_) if is_credential_name(name) => MASK.into(),
            Value::String(text) => self.mask(text).into(),
            other => other.clone(),
        }
    }

    /// Masks code. Where it handles credentials any string may be one, so all are masked.
    pub fn mask_code(&self, code: &str) -> String {
        if handles_credentials(code) {
            self.mask(&STRING_LITERAL.replace_all(code, format!("\"{MASK}\""))).into_owned()
        } else {
            self.mask(code).into_owned()
        }
    }
}
