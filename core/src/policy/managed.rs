//! What an administrator has set through Chrome's managed storage.

use serde::{Deserialize, Serialize};

use super::{Action, Refusal};
use crate::Origin;

/// Mirrors `extension/static/managed-schema.json`, which Chrome checks values against.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Managed {
    pub disable_bridge: bool,
    pub disable_reading: bool,
    pub disable_input: bool,
    pub disable_code: bool,
    /// Where present, only these origins may be used.
    pub allowed_origins: Option<Vec<String>>,
    pub blocked_origins: Vec<String>,
}

impl Managed {
    pub(super) fn forbids(&self, origin: Option<&Origin>, action: &Action) -> Option<Refusal> {
        // Every call to a page returns something of it, a tool may change the site, and code can
        // do both. So each switch also covers the kinds of call that would get round it.
        let (changes, runs_code) = match action {
            Action::ListTabs | Action::Read | Action::ChangeLibrary => (false, false),
            Action::Input { .. }
            | Action::Consequential { .. }
            | Action::File { .. }
            | Action::CloseTab => (true, false),
            Action::CallTool { runs_code, .. } | Action::Register { runs_code, .. } => {
                (true, *runs_code)
            }
            Action::RunCode => (true, true),
        };
        let what = if self.disable_bridge {
            "SAW Bridge"
        } else if self.disable_reading {
            "reading pages"
        } else if self.disable_input && changes {
            "acting on pages"
        } else if self.disable_code && runs_code {
            "running code"
        } else if origin.is_some_and(|origin| !self.permits(origin)) {
            "this site"
        } else {
            return None;
        };
        Some(Refusal::Managed(what))
    }

    fn permits(&self, origin: &Origin) -> bool {
        let listed = |patterns: &[String]| patterns.iter().any(|pattern| matches(pattern, origin));
        !listed(&self.blocked_origins) && self.allowed_origins.as_deref().is_none_or(listed)
    }
}

/// A pattern is a host or an origin, and either may start its host with `*.`, which stands for
/// that domain and all below it. A bare host covers both schemes and every port.
fn matches(pattern: &str, origin: &Origin) -> bool {
    let pattern = pattern.trim();
    if pattern == "*" {
        return true;
    }
    let (scheme, rest) = pattern.split_once("://").map_or((None, pattern), |(s, r)| (Some(s), r));
    let (below, rest) = rest.strip_prefix("*.").map_or((false, rest), |rest| (true, rest));
    let (own_scheme, own_port) = scheme_and_port(origin);
    let scheme = scheme.filter(|scheme| *scheme != "*");
    let Some(named) = Origin::of(&format!("{}://{rest}", scheme.unwrap_or(own_scheme))) else {
        return false;
    };
    let (named_scheme, named_port) = scheme_and_port(&named);
    // "example.com." is another origin but the same server, so it must not get past a block.
    let (host, named_host) = (origin.host().trim_end_matches('.'), named.host());
    let host_fits = host == named_host
        || (below && host.strip_suffix(named_host).is_some_and(|sub| sub.ends_with('.')));
    let any_port = scheme.is_none() && named_port.is_empty();
    host_fits && named_scheme == own_scheme && (any_port || named_port == own_port)
}

fn scheme_and_port(origin: &Origin) -> (&str, &str) {
    let (scheme, authority) = origin.as_str().split_once("://").unwrap_or_default();
    (scheme, &authority[origin.host().len()..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns() {
        for (pattern, origin, expected) in [
            ("https://a.test", "https://a.test", true),
            (" HTTPS://A.test/ ", "https://a.test", true),
            ("https://a.test", "http://a.test", false),
            ("https://a.test", "https://a.test:8443", false),
            ("https://a.test", "https://a.test.", true),
            ("a.test", "http://a.test:81", true),
            ("a.test:81", "http://a.test:82", false),
            ("a.test", "https://b.a.test", false),
            ("*.a.test", "https://c.b.a.test", true),
            ("https://*.a.test", "https://a.test", true),
            ("*://*.a.test/*", "http://b.a.test", true),
            ("*.a.test", "https://evila.test", false),
            ("bücher.test", "https://xn--bcher-kva.test", true),
            ("*", "https://a.test", true),
            ("", "https://a.test", false),
        ] {
            let origin = Origin::of(origin).unwrap();
            assert_eq!(matches(pattern, &origin), expected, "{pattern} on {origin}");
        }
    }
}
