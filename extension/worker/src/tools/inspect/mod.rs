//! `saw_inspect_page_scope`.

mod api;

pub use api::listen;
use saw_core::{
    Result,
    audit::Event,
    code::path::Path,
    outline::tokens,
    tools::InspectScope,
    wire::{
        inspect::{API, BUDGET, Callable, Inspect, Report},
        page::ToPage,
    },
};

use crate::{
    audit,
    browser::tabs,
    call::Call,
    gate::{self, Need},
    output::Output,
    page::{PROMPT, Page, debugger::Debugger},
};

pub async fn run(call: &Call, InspectScope { tab, query, path }: InspectScope) -> Result<Output> {
    let path = match path.as_deref().map(str::trim) {
        None | Some("") => None,
        Some(API) => Some(API.into()),
        Some(path) => Some(Path::parse(path)?.to_string()),
    };
    let document = tabs::document(call, tab.as_deref()).await?;
    let page = gate::enter(call, document, Need::read("inspect this page's scripts")).await?;
    let debugger = page.debugger().await.ok();
    let only_api = path.as_deref() == Some(API);
    // A page's own script has no debugger, and is told nothing that the debugger saw.
    let watcher = debugger.as_ref().filter(|_| only_api || path.is_none());
    let (report, watched) = futures::join!(
        report(&page, debugger.clone(), query.clone(), path),
        api::watched(&page, watcher)
    );
    let report = report?;
    let requests = api::text(&page, &watched, &report.requests, query.as_deref(), only_api);
    let findings = report.text(BUDGET.saturating_sub(tokens::estimate(&requests)));
    audit::note(call.record(Event::Discovered, call.origin(), "The page's objects and functions"));
    let output = match format!("{findings}\n{requests}").trim() {
        "" => Output::default().say("Nothing found."),
        text => Output::default().quote(page.permit(), text),
    };
    let notes = [
        debugger.is_none().then_some(
            "Without the debugger, closures and top-level let, const and class are not listed.",
        ),
        (!findings.is_empty()).then_some("In code: (await saw.at(\"PATH.member\"))(…)"),
    ];
    Ok(notes.into_iter().flatten().fold(output, Output::say))
}

/// The page's functions that a tool can be made from, the most useful first. `query` keeps those
/// with one of its words in a name. Every string in them is the page's, and so untrusted.
pub async fn callables(page: &Page, query: Option<String>) -> Result<Vec<Callable>> {
    Ok(report(page, page.debugger().await.ok(), query, None).await?.callables())
}

async fn report(
    page: &Page,
    debugger: Option<Debugger>,
    query: Option<String>,
    path: Option<String>,
) -> Result<Report> {
    let request = async {
        let pristine = if path.is_none() { page.pristine_globals().await? } else { Vec::new() };
        Ok(ToPage::Inspect(Inspect { pristine, query, path: path.clone() }))
    };
    match debugger {
        Some(debugger) => page.ask_page_with_debugger(debugger, request, path.as_deref()).await,
        None => page.ask_page(&request.await?, PROMPT).await,
    }
}
