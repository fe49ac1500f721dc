//! `call_tool`, and the other ways to call a site's tool.

use std::rc::Rc;

use saw_core::{
    Failure, FailureKind, Result,
    policy::{Action, Request},
    text::quoted,
    tools::{CallTool, is_tool_name},
    wire::page::Fault,
};
use serde_json::{Map, Value};

use super::discover::{groups_of, reading};
use crate::{
    browser::{Document, tabs},
    call::Call,
    catalog::{self, Entry, Group, Kind},
    gate, library,
    output::Output,
    page::webmcp::Search,
    settings,
};

/// How many names a failure offers in place of a wrong one.
const MOST_SUGGESTED: usize = 30;

pub async fn run(call: &Call, CallTool { tab, name, arguments }: CallTool) -> Result<Output> {
    let tab = tab.as_deref();
    if let Some(tool) = library::meant(call, tab, &name).await? {
        return library::run(call, tab, &tool, arguments).await;
    }
    if let Some((group, at)) = catalog::find(&name) {
        return by_listed_name(call, tab, group, at, arguments).await;
    }
    let top = tabs::document(call, tab).await?;
    let named = |group: &Rc<Group>| {
        Some((group.clone(), group.entries.iter().position(|it| it.name() == name)?))
    };
    if gate::may_read(call, &top.origin) {
        let known = catalog::found_in(&top).unwrap_or_default();
        let known =
            known.iter().filter(|group| gate::may_read(call, &group.origin)).find_map(named);
        if let Some((group, at)) = known {
            return known_tool(call, &group, at, arguments).await;
        }
    }
    let page = gate::enter(call, top, reading()).await?;
    if is_tool_name(&name)
        && let Some((group, at)) =
            groups_of(&page, &name, Search::Thorough).await?.iter().find_map(named)
    {
        return offered(call, &group, &group.entries[at], arguments).await;
    }
    let groups = groups_of(&page, "", Search::Quick).await?;
    // The grant that was just made may have brought the name back.
    if let Some((group, at)) = catalog::find_soon(&name).await {
        return by_listed_name(call, tab, group, at, arguments).await;
    }
    let saved = library::applying(page.document());
    let own = groups
        .iter()
        .filter(|group| group.origin == page.document().origin)
        .flat_map(|group| &group.entries);
    let names: Vec<_> = saved
        .iter()
        .map(|tool| tool.name.as_str())
        .chain(own.map(Entry::name))
        .take(MOST_SUGGESTED)
        .collect();
    Err(match names.as_slice() {
        [] => no_such_tool(&name),
        names => no_such_tool(&name).with_page_text(format!("Tools here: {}", names.join(", "))),
    })
}

/// A tool that a client calls by the name under which it is listed.
pub async fn listed(call: &Call, arguments: Map<String, Value>) -> Result<Output> {
    let Some((group, at)) = catalog::find_soon(&call.tool).await else {
        // After Stop no tool is listed, and the caller should hear why.
        let request = Request { caller: call.caller.clone(), origin: None, action: Action::Read };
        let refusal = settings::policy(|policy| policy.forbids(&request));
        return Err(refusal.map_or_else(|| no_such_tool(&call.tool), Failure::from));
    };
    by_listed_name(call, None, group, at, arguments).await
}

/// A script calls the stub of a saved tool.
pub async fn from_page(call: &Call, arguments: Map<String, Value>) -> Result<Output> {
    let tool = library::meant(call, None, &call.tool).await?;
    library::run(call, None, &*tool.ok_or_else(|| no_such_tool(&call.tool))?, arguments).await
}

fn no_such_tool(name: &str) -> Failure {
    FailureKind::NotFound.because(
        format!("There is no tool {}.", quoted(name)),
        "Its page may have changed or closed. List the tools with discover_tools.",
    )
}

async fn by_listed_name(
    call: &Call,
    tab: Option<&str>,
    group: Rc<Group>,
    at: usize,
    arguments: Map<String, Value>,
) -> Result<Output> {
    let entry = &group.entries[at];
    if let Kind::Saved(tool) = &entry.kind {
        return library::run(call, tab, tool, entry.own_arguments(arguments)).await;
    }
    let (document, _) = group.page();
    if tab.is_some() && tabs::resolve(call, tab).await? != document.tab {
        return Err(FailureKind::Invalid.because(
            format!("This name is that of a tool in tab {}.", tabs::handle(document.tab)),
            "Leave `tab` out, or give the tool's own name.",
        ));
    }
    // A document in the back/forward cache would run the tool when it is shown again.
    document.confirm().await?;
    if !gate::may_read(call, &document.origin) {
        gate::enter(call, document.clone(), reading()).await?;
    }
    tabs::select(call, document.tab);
    known_tool(call, &group, at, arguments).await
}

/// Calls a tool as the catalog knows it, in one trip to the page. The page is asked again if that
/// proves out of date before the user has seen it.
async fn known_tool(
    call: &Call,
    group: &Group,
    at: usize,
    arguments: Map<String, Value>,
) -> Result<Output> {
    let (entry, (document, _)) = (&group.entries[at], group.page());
    let mut failure = None;
    // A field can become a password field with no change to the form's schema.
    if entry.offer().is_some_and(|offer| offer.form.is_none()) {
        let waited = call.waited.get();
        match offered(call, group, entry, arguments.clone()).await {
            Err(stale) if call.waited.get() == waited && is_stale(&stale) => failure = Some(stale),
            result => return result,
        }
    }
    let fresh = reread(call, document, entry).await?;
    let namesakes = |it: &&Entry| it.name() == entry.name();
    let repeat = group.entries[..at].iter().filter(namesakes).count();
    match (fresh.entries.iter().filter(namesakes).nth(repeat), failure) {
        (Some(now), Some(failure)) if now.offer() == entry.offer() => Err(failure),
        (Some(now), _) => offered(call, &fresh, now, arguments).await,
        (None, _) => Err(no_such_tool(entry.name())),
    }
}

/// Whether a newer definition might have done better. Nothing has run.
fn is_stale(failure: &Failure) -> bool {
    failure.kind == FailureKind::Invalid || *failure == Fault::ToolChanged.into()
}

async fn reread(call: &Call, document: &Document, entry: &Entry) -> Result<Rc<Group>> {
    let page = gate::enter(call, document.clone(), reading()).await?;
    catalog::group_of(&page, entry.name(), Search::Quick).await
}

async fn offered(
    call: &Call,
    group: &Group,
    entry: &Entry,
    arguments: Map<String, Value>,
) -> Result<Output> {
    let ((document, world), offer) =
        (group.page(), entry.offer().expect("a document's group holds offers"));
    let arguments = entry.own_arguments(arguments);
    let page = gate::enter(call, document.clone(), catalog::need_of(entry, &arguments)?).await?;
    let running = page.run_tool(*world, offer.clone(), arguments);
    let outcome = match offer.form.as_ref().is_some_and(|form| form.user_submits) {
        true => call.until_submitted(running).await,
        false => running.await,
    };
    catalog::output_of(&page, outcome).await
}
