//! The tools that reach other tools and calls.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Tool;
use crate::{Origin, digest, text::prefix};

/// Cursor allows 60 characters for the server's name and the tool's together.
const MAX_LISTED_NAME: usize = 40;
const TAG: usize = 6;

/// How the reply starts when a tool's page has gone without answering.
pub const NO_RESULT: &str = "The tool gave no result, as its page went away first.";

/// WebMCP's rule for a tool's name.
pub fn is_tool_name(name: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    (1..=128).contains(&name.len()) && name.chars().all(allowed)
}

/// The name under which clients list a site's tool: as much of its own as fits, then a tag that
/// follows from all three arguments. `place` tells apart an origin's tools of one name.
pub fn listed_name(origin: &Origin, name: &str, place: &str) -> String {
    let mut stem = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    // Gemini's API wants a letter or an underscore first.
    if stem.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
        stem.insert(0, '_');
    }
    let hash = digest(format!("{origin} {place} {name}"));
    format!("{}_{}", prefix(&stem, MAX_LISTED_NAME - TAG - 1), &hash[..TAG])
}

/// Where a tool of a site comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    WebmcpImperative,
    WebmcpDeclarative,
    SawAssembled,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DiscoverTools {
    pub tab: Option<String>,
    /// Search the saved tools of all sites instead
    pub query: Option<String>,
    /// Only names containing this; a saved tool's whole name shows its body
    pub name: Option<String>,
}

impl Tool for DiscoverTools {
    const NAME: &'static str = "discover_tools";
    const DESCRIPTION: &'static str = "List the page's WebMCP tools and saved tools, with schemas.";
    const READ_ONLY: bool = true;
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CallTool {
    pub tab: Option<String>,
    pub name: String,
    #[serde(default)]
    pub arguments: Map<String, Value>,
}

impl Tool for CallTool {
    const NAME: &'static str = "call_tool";
    const DESCRIPTION: &'static str = "Call a page's WebMCP tool or a saved tool by name.";
    const READ_ONLY: bool = false;
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resume {
    pub call: String,
}

impl Tool for Resume {
    const NAME: &'static str = "resume";
    const DESCRIPTION: &'static str = "Keep waiting for a call that answered `pending`.";
    const READ_ONLY: bool = false;
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::tools::fixed_tools;

    #[test]
    fn no_fixed_tool_ends_like_a_listed_name() {
        for tool in fixed_tools() {
            let tag = tool.name.rsplit_once('_').map_or("", |(_, tag)| tag);
            assert!(
                tag.len() != TAG || !tag.chars().all(|c| c.is_ascii_hexdigit()),
                "{}",
                tool.name
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default() })]

        #[test]
        fn listed_names_fit_every_client_and_differ(name in "[a-zA-Z0-9_.-]{1,128}|\\PC{0,60}") {
            let [a, b] = ["https://a.test", "https://b.test"].map(|it| Origin::of(it).unwrap());
            let listed = listed_name(&a, &name, "0");
            let portable = regex::Regex::new("^[A-Za-z_][A-Za-z0-9_-]{0,39}$").unwrap();
            prop_assert!(portable.is_match(&listed));
            prop_assert_ne!(&listed, &listed_name(&b, &name, "0"));
            prop_assert_ne!(&listed, &listed_name(&a, &name, "1"));
            prop_assert_ne!(&listed, &listed_name(&a, &format!("{name}."), "0"));
        }
    }
}
