//! `navigate`.

use saw_core::{
    Origin, Result,
    outline::DEFAULT_TOKENS,
    steps::{Destination, Step},
    tools::{Navigate, checked_query},
};

use super::act::{self, Report, Run};
use crate::{browser::tabs, call::Call, gate, output::Output};

/// Leaves room for notes on popups and dialogs.
pub const OUTLINE_TOKENS: usize = DEFAULT_TOKENS - 200;

pub async fn run(call: &Call, Navigate { tab, url, wait, query }: Navigate) -> Result<Output> {
    let query = checked_query(query)?;
    if let (None, Ok(Destination::Address(url, origin))) = (&tab, Destination::parse(&url, None))
        && needs_new_tab(call, &origin).await?
    {
        let opened = act::open_to_read(call, &url, wait).await?;
        return Report::new(opened, None).narrowed(query).outline(OUTLINE_TOKENS).await;
    }
    let tab = tabs::resolve(call, tab.as_deref()).await?;
    tabs::select(call, tab);
    let report = Run::start(call, tab, 0).await?.all(&[Step::Navigate { url, wait }]).await?;
    report.narrowed(query).outline(OUTLINE_TOKENS).await
}

/// A client's first call does not take the user away from a site that it has nothing to do with.
async fn needs_new_tab(call: &Call, origin: &Origin) -> Result<bool> {
    if let Some(last) = tabs::last_used(call) {
        return Ok(tabs::get(last).await.is_err());
    }
    let users = tabs::users_tab().await?.and_then(|tab| Origin::of(&tab.url));
    Ok(!users.is_some_and(|users| users == *origin || gate::may_read(call, &users)))
}
