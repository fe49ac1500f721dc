//! Where on its site a tool starts, and where it is offered.

use url::{Position, Url};

use super::invalid;
use crate::{Result, redact::Secrets};

const MOST_ROUTES: usize = 20;
const LONGEST_ROUTE: usize = 300;

pub(super) fn check(routes: &[String]) -> Result<()> {
    let is_route =
        |it: &String| it.starts_with('/') && it.len() <= LONGEST_ROUTE && !it.contains('?');
    if routes.len() <= MOST_ROUTES && routes.iter().all(is_route) {
        return Ok(());
    }
    Err(invalid(
        format!(
            "A tool has up to {MOST_ROUTES} routes, each a path that starts with / and has no query."
        ),
        "For example: /orders/* or /#/inbox.",
    ))
}

/// `*` stands for any text. The fragment counts only for a route that has one.
pub fn any_matches(routes: &[String], url: &str) -> bool {
    let Ok(url) = Url::parse(url) else { return false };
    let (path, place) = (decoded(url.path()), decoded(&place(&url)));
    routes.iter().any(|it| matches(&decoded(it), if it.contains('#') { &place } else { &path }))
}

fn matches(route: &str, text: &str) -> bool {
    let mut parts = route.split('*');
    let Some(mut rest) = text.strip_prefix(parts.next().unwrap_or_default()) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    parts.all(|part| rest.split_once(part).map(|(_, after)| rest = after).is_some())
        && rest.ends_with(last)
}

/// The path, and the fragment where an app keeps its route there.
fn place(url: &Url) -> String {
    let route = url.fragment().filter(|fragment| fragment.starts_with(['/', '!']));
    match route.and_then(|route| route.split('?').next()) {
        Some(route) => format!("{}#{route}", url.path()),
        None => url.path().into(),
    }
}

/// A part of an address as it reads, however a form or a script has escaped it.
pub fn decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into()
}

/// Whether an address has `part`. A secret in it cannot be spelled out this way.
pub fn contains(url: &str, part: &str) -> bool {
    let url = Secrets::default().mask(url);
    url.contains(part) || decoded(&url).contains(&decoded(part))
}

/// An address without its query, which may hold a token or state that does not last.
pub fn page_of(url: &str) -> String {
    let page = |url: Url| format!("{}{}", url.origin().ascii_serialization(), place(&url));
    Url::parse(url).map(page).unwrap_or_default()
}

/// An address from its path on, with its query unless that holds a secret.
pub fn relative(url: &str) -> String {
    let Ok(url) = Url::parse(url) else { return "/".into() };
    let whole = &url[Position::BeforePath..];
    if Secrets::default().mask(whole) == whole { whole.into() } else { place(&url) }
}
