//! The unit of trust: an exact http(s) origin.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use url::Url;

use crate::{Failure, FailureKind, Result};

/// Scheme, host and port as Chrome serialises them. The host is ASCII, so a look-alike letter
/// shows as punycode and compares unequal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(String);

impl Origin {
    /// The origin of a URL, if it is http(s).
    pub fn of(url: &str) -> Option<Self> {
        Self::of_parsed(&Url::parse(url).ok()?)
    }

    fn of_parsed(url: &Url) -> Option<Self> {
        matches!(url.scheme(), "http" | "https").then(|| Self(url.origin().ascii_serialization()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The host, without scheme or port.
    pub fn host(&self) -> &str {
        let authority = self.0.split_once("://").map_or(self.as_str(), |(_, rest)| rest);
        match authority.rsplit_once(':') {
            Some((host, port)) if !port.ends_with(']') => host,
            _ => authority,
        }
    }
}

/// Checks an address that an agent wants to visit, and gives it in the form that Chrome will use.
pub fn web_address(text: &str) -> Result<(String, Origin)> {
    let parsed = Url::parse(text).ok().and_then(|url| Some((Origin::of_parsed(&url)?, url)));
    parsed.map(|(origin, url)| (url.into(), origin)).ok_or_else(|| {
        FailureKind::Invalid.because(
            format!("{} is not an http(s) address.", crate::text::quoted(text)),
            "Give a whole address, such as https://example.com.",
        )
    })
}

/// Takes an origin as people type or paste it. A path is dropped; a wildcard is refused.
impl FromStr for Origin {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self> {
        let (_, origin) = web_address(text)?;
        if origin.0.contains('*') {
            return Err(FailureKind::Invalid.because(
                format!("{origin} has a wildcard."),
                "Name one exact origin, such as https://app.example.com.",
            ));
        }
        Ok(origin)
    }
}

impl TryFrom<String> for Origin {
    type Error = Failure;

    fn try_from(text: String) -> Result<Self> {
        web_address(&text).map(|(_, origin)| origin)
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_web_has_origins() {
        for (url, expected) in [
            ("HTTPS://Example.com:443/a?b#c", Some("https://example.com")),
            ("http://user:pw@example.com:8080/", Some("http://example.com:8080")),
            ("https://ex\u{430}mple.com", Some("https://xn--exmple-4nf.com")),
            ("https://example.com@evil.test/", Some("https://evil.test")),
            ("blob:https://example.com/1", None),
            ("chrome://settings", None),
            ("file:///etc/hosts", None),
            ("javascript:alert(1)", None),
            ("localhost:3000", None),
        ] {
            assert_eq!(Origin::of(url).as_ref().map(Origin::as_str), expected, "{url}");
        }
    }

    #[test]
    fn host_drops_scheme_and_port() {
        for (origin, host) in
            [("http://a.test:81", "a.test"), ("http://[::1]", "[::1]"), ("http://[::1]:8", "[::1]")]
        {
            assert_eq!(Origin::of(origin).unwrap().host(), host);
        }
    }

    #[test]
    fn a_typed_wildcard_is_refused() {
        assert!("https://*.example.com".parse::<Origin>().unwrap_err().cause.contains("wildcard"));
    }
}
