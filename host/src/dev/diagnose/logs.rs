//! Console errors and requests, as `logs` gives them.

use std::{collections::HashMap, sync::LazyLock};

use regex::Regex;
use saw_core::tools::{Logs, Tool};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::places::Places;
use crate::dev::{
    Repo,
    page::{Page, Said},
};

/// As many lines as the worker keeps.
const MOST: usize = 1000;
const MOST_PLACES: usize = 10;

/// A request's time, and how often a line came in a row.
static ENDING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?: [0-9]+ ms)?(?: \(×([0-9]+)\))?$").expect("it is a pattern"));
static FAILED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("^((?:GET|HEAD|POST|PUT|PATCH|DELETE) )?.* ([0-9]{3}|net::ERR_[A-Z_]+) [a-z_]+$")
        .expect("it is a pattern")
});

pub async fn errors(page: &mut Page<'_>) -> Result<Said, Said> {
    page.call(Logs::NAME, json!({ "level": "error", "limit": MOST })).await
}

pub async fn requests(page: &mut Page<'_>, level: &str) -> Result<Said, Said> {
    page.call(Logs::NAME, json!({ "kind": "network", "level": level, "limit": MOST })).await
}

/// One for each time that it happened.
pub fn entries(said: &Said) -> Vec<String> {
    let mut whole = Vec::<String>::new();
    for line in said.quotes().flat_map(|(_, text)| text.lines()) {
        match whole.last_mut().filter(|_| line.starts_with("  ")) {
            Some(last) => last.extend(["\n", line]),
            None => whole.push(line.into()),
        }
    }
    let each = whole.iter().flat_map(|entry| {
        let times = ENDING.captures(entry).and_then(|it| it.get(1)?.as_str().parse().ok());
        std::iter::repeat_n(ENDING.replace(entry, "").into_owned(), times.unwrap_or(1))
    });
    each.take(MOST).collect()
}

/// What `after` has more of than `before`.
pub fn added(before: &[String], after: &[String]) -> Vec<String> {
    let mut known = HashMap::<&String, isize>::new();
    before.iter().for_each(|entry| *known.entry(entry).or_default() += 1);
    let is_new = |entry| {
        let left = known.entry(entry).or_default();
        *left -= 1;
        (*left < 0).then_some(entry)
    };
    let new: Vec<_> = after.iter().filter_map(is_new).collect();
    let run = |run: &[&String]| match run.len() {
        1 => run[0].clone(),
        times => format!("{times}× {}", run[0]),
    };
    new.chunk_by(|a, b| a == b).map(run).collect()
}

/// What went wrong on a page, without a word of the page's.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    pub console_errors: usize,
    /// Files of the repository, with a line: where each error began.
    pub places: Vec<String>,
    /// The method and the status of each.
    pub failed_requests: Vec<String>,
}

impl Evidence {
    pub async fn of(page: &mut Page<'_>, repo: &Repo) -> Result<Self, Said> {
        let errors = entries(&errors(page).await?);
        let requests = entries(&requests(page, "error").await?);
        let mut finder = Places::new(repo);
        let mut places: Vec<_> = errors.iter().filter_map(|error| finder.first(error)).collect();
        places.dedup();
        places.truncate(MOST_PLACES);
        let failed = requests.iter().filter(|it| FAILED.is_match(it));
        let failed_requests = failed.map(|it| FAILED.replace(it, "$1$2").into()).collect();
        Ok(Self { console_errors: errors.len(), places, failed_requests })
    }
}
