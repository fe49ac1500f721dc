//! `observe`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Tool;
use crate::{
    FailureKind, Result,
    outline::{DEFAULT_TOKENS, Mode, Reading, Target},
};

/// Below this, the labels around an outline leave no room for it.
const FEWEST_TOKENS: usize = 300;
/// The context of the largest models.
const MOST_TOKENS: usize = 1_000_000;
const LONGEST_QUERY: usize = 500;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Observe {
    pub tab: Option<String>,
    /// Only lines with these words; a|b for either
    pub query: Option<String>,
    pub target: Option<Target>,
    #[serde(default)]
    pub mode: Mode,
    /// From 300
    pub max_tokens: Option<usize>,
    pub cursor: Option<String>,
}

impl Tool for Observe {
    const NAME: &'static str = "observe";
    const DESCRIPTION: &'static str = "Read a page: its tools, then an outline with \
        [ref role \"name\"] items, from what is in view. Mode text gives Markdown.";
    const READ_ONLY: bool = true;
}

/// Some models fill in every argument.
fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

pub fn checked_query(query: Option<String>) -> Result<Option<String>> {
    if query.as_ref().is_some_and(|query| query.len() > LONGEST_QUERY) {
        return Err(FailureKind::Invalid
            .because(format!("The query is over {LONGEST_QUERY} bytes."), "Use a few words."));
    }
    Ok(given(query))
}

impl Observe {
    pub fn reading(self) -> Result<Reading> {
        let Self { query, target, mode, max_tokens, cursor, .. } = self;
        let max_tokens = max_tokens.unwrap_or(DEFAULT_TOKENS);
        if !(FEWEST_TOKENS..=MOST_TOKENS).contains(&max_tokens) {
            return Err(FailureKind::Invalid.because(
                format!("max_tokens must be from {FEWEST_TOKENS} to {MOST_TOKENS}."),
                format!("Leave it out for {DEFAULT_TOKENS}."),
            ));
        }
        target.as_ref().map(Target::by).transpose()?;
        let (query, cursor) = (checked_query(query)?, given(cursor));
        Ok(Reading { mode, query, target, cursor, max_tokens })
    }
}
