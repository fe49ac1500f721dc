//! What the page module is asked when a page is inspected, and what it finds. The page can forge
//! all of it.

pub mod api;
mod text;

use serde::{Deserialize, Serialize};
pub use text::BUDGET;

use crate::code::path::Path;

/// The name of the error with which `saw.at` rejects a path that leads nowhere.
pub const PATH_ERROR: &str = "PathError";

/// The path that lists the site's requests.
pub const API: &str = "@api";

/// The events through which a user does something. Others are mostly a library's plumbing.
pub const ACTIONS: &[&str] = &[
    "click",
    "submit",
    "change",
    "input",
    "keydown",
    "keyup",
    "dblclick",
    "drop",
    "mousedown",
    "pointerdown",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inspect {
    /// The globals that are the browser's and not the page's.
    pub pristine: Vec<String>,
    pub query: Option<String>,
    pub path: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// The most useful first.
    pub findings: Vec<Finding>,
    pub left_out: usize,
    /// The addresses that the page has fetched. Only their templates are ever shown.
    pub requests: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub head: Entry,
    pub members: Vec<Entry>,
    pub left_out: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// A whole path for a finding. For a member, what is added to that.
    pub path: String,
    /// Only a function has them: `min?, ...rest`.
    pub parameters: Option<String>,
    /// A shape, or a note on a function.
    pub about: String,
}

/// A function that a tool can be made from.
#[derive(Clone, Debug, PartialEq)]
pub struct Callable {
    pub path: String,
    /// As the source has them, perhaps minified: `min`, `max?`, `{a, b}`, `...rest`.
    pub parameters: Vec<String>,
    /// What its owner is, such as "Leaflet map"; may be empty.
    pub owner: String,
    /// What else is known of it, such as the members that it uses; may be empty.
    pub about: String,
}

impl Report {
    /// The functions among the findings, the most useful first. Each path parses.
    pub fn callables(&self) -> Vec<Callable> {
        let all = self.findings.iter().flat_map(|Finding { head, members, .. }| {
            let members = members.iter().map(|member| member.callable(&head.path, &head.about));
            [head.callable("", "")].into_iter().chain(members)
        });
        all.flatten().collect()
    }
}

impl Entry {
    fn callable(&self, prefix: &str, owner: &str) -> Option<Callable> {
        let parameters = self.parameters.as_ref().filter(|_| self.about != "class")?;
        let mut depth = 0;
        let parameters = parameters.split(|c| {
            depth += i32::from(matches!(c, '{' | '[')) - i32::from(matches!(c, '}' | ']'));
            c == ',' && depth == 0
        });
        Some(Callable {
            path: Path::parse(&format!("{prefix}{}", self.path)).ok()?.to_string(),
            parameters: parameters
                .map(str::trim)
                .filter(|p| !p.is_empty())
                .map(Into::into)
                .collect(),
            owner: owner.into(),
            about: self.about.clone(),
        })
    }
}

/// Whether a key or a URL's segment is more likely data than a name that a programmer chose: an
/// id, an address, a token.
pub fn is_data(name: &str) -> bool {
    let digits = name.bytes().filter(u8::is_ascii_digit).count();
    name.len() > 48
        || digits > 3
        || (digits > 0 && (2 * digits > name.len() || name.len() > 24))
        || name.contains(|c: char| !(c.is_alphanumeric() || "_$-/.:[]".contains(c)))
}

#[cfg(test)]
mod tests {
    use super::*;

    pub fn entry(path: &str, parameters: Option<&str>, about: &str) -> Entry {
        Entry { path: path.into(), parameters: parameters.map(Into::into), about: about.into() }
    }

    #[test]
    fn callables_have_whole_paths_and_separate_parameters() {
        let members = vec![
            entry(".add", Some("{a, b?}, ...rest"), ""),
            entry(".Row", Some(""), "class"),
            entry(";forged()", Some(""), ""),
            entry(".rows", None, "[3]"),
        ];
        let findings = vec![Finding { head: entry("@x(y)", None, "store"), members, left_out: 0 }];
        let [only] = &Report { findings, ..Report::default() }.callables()[..] else { panic!() };
        assert_eq!((only.path.as_str(), only.owner.as_str()), ("@x(y).add", "store"));
        assert_eq!(only.parameters, ["{a, b?}", "...rest"]);
    }

    #[test]
    fn ids_and_addresses_are_data() {
        for name in ["17", "ann@example.com", "Ann Lee", "a%20b", "3f2b8c1e-77aa", "user_20417"] {
            assert!(is_data(name), "{name}");
        }
        for name in ["v1", "toBase64Image", "cart/add", "openapi.json", "password2"] {
            assert!(!is_data(name), "{name}");
        }
    }
}
