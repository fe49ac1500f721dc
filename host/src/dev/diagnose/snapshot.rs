//! A page's state at one moment.

use std::sync::LazyLock;

use regex::Regex;
use saw_core::{
    FailureKind,
    steps::Step,
    tools::{Observe, Tool},
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::logs;
use crate::dev::{
    page::{Descriptor, Page, Said},
    scenario::{
        Item,
        run::{self, Verdict},
    },
};

/// A long page. None of it reaches the client but what changed.
const OUTLINE_TOKENS: usize = 50_000;
/// The least that `observe` takes.
const HEADING_TOKENS: usize = 300;

/// Refs differ after a reload, and say nothing about the page.
static REF: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[[a-z]+[0-9]+ ").expect("it is a pattern"));

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    pub origin: String,
    path: String,
    /// How each stands.
    pub assertions: Vec<String>,
    pub outline: Vec<String>,
    pub tools: Vec<Descriptor>,
    pub errors: Vec<String>,
    pub requests: Vec<String>,
    pub is_cut: bool,
    /// Whether frames of other origins have a part in it.
    pub is_mixed: bool,
}

/// The origin and the path that an outline starts with.
fn heading(said: &Said) -> Result<(String, String), Said> {
    let first = said.quotes().next();
    let heading = first
        .and_then(|(origin, text)| Some((origin.into(), text.split_whitespace().next()?.into())));
    heading.ok_or_else(|| Said::ours(FailureKind::Failed, "The page gave no outline."))
}

pub async fn address(page: &mut Page<'_>) -> Result<String, Said> {
    let said = page.call(Observe::NAME, json!({ "max_tokens": HEADING_TOKENS })).await?;
    heading(&said).map(|(origin, path)| origin + &path)
}

async fn state(page: &mut Page<'_>, assertion: &Step, waits: bool) -> String {
    let mut step = assertion.clone();
    if let (Step::Assert(own), false) = (&mut step, waits) {
        own.timeout = Some(0);
    }
    match run::items(page, &[Item::Page(step.into())], "".as_ref()).await {
        Ok(()) => "holding".into(),
        Err(stop) if stop.verdict == Verdict::Fail => {
            format!("failing with {}", stop.said.quotes().next().unwrap_or_default().1)
        }
        Err(stop) => format!("unknown ({})", stop.said.first_line()),
    }
}

impl Snapshot {
    pub fn url(&self) -> String {
        format!("{}{}", self.origin, self.path)
    }

    /// With `waits`, assertions get their time first, so that the rest shows what they waited for.
    pub async fn take(page: &mut Page<'_>, steps: &[Step], waits: bool) -> Result<Self, Said> {
        // A refusal ends it here, rather than being asked again for each assertion.
        address(page).await?;
        let mut assertions = Vec::new();
        for step in steps {
            assertions.push(state(page, step, waits).await);
        }
        let said = page.call(Observe::NAME, json!({ "max_tokens": OUTLINE_TOKENS })).await?;
        let (origin, path) = heading(&said)?;
        let mut in_tools = false;
        let lines = said.quotes().flat_map(|(_, text)| text.lines()).filter(|line| {
            in_tools = *line == "Tools, for call_tool:" || (in_tools && line.starts_with(' '));
            !in_tools
        });
        let outline = lines.map(|line| REF.replace_all(line, "[").trim().into()).collect();
        let tools = page.tools().await?;
        let (console, network) = (logs::errors(page).await?, logs::requests(page, "info").await?);
        let all = [&said, &console, &network];
        Ok(Self {
            is_cut: all.iter().any(|said| said.has_note("Left out")),
            is_mixed: all.iter().flat_map(|said| said.quotes()).any(|(from, _)| from != origin),
            errors: logs::entries(&console),
            requests: logs::entries(&network),
            origin,
            path,
            assertions,
            outline,
            tools,
        })
    }
}
