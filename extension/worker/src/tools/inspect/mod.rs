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
        inspect::{BUDGET, Callable, Inspect, Report},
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

/// The path that lists the site's requests.
const API: &str = "@api";

pub async fn run(call: &Call, InspectScope { tab, query, path }: InspectScope) -> Result<Output> {
    let path = path.filter(|path| !path.trim().is_empty());
    let only_api = path.as_deref() == Some(API);
    let path = path.filter(|_| !only_api).map(|path| Path::parse(&path)).transpose()?;
    let document = tabs::document(call, tab.as_deref()).await?;
    let page = gate::enter(call, document, Need::read("inspect this page's scripts")).await?;
    let debugger = page.debugger().await.ok();
    let (report, requests) = futures::join!(
        async {
            match only_api {
                true => Ok(Report::default()),
                false => report(&page, debugger.clone(), query.clone(), path.as_ref()).await,
            }
        },
        async {
            match path {
                Some(_) => String::new(),
                None => api::text(&page, debugger.as_ref(), query.as_deref(), only_api).await,
            }
        },
    );
    let findings = report?.text(BUDGET.saturating_sub(tokens::estimate(&requests)));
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
#[allow(dead_code)]
pub async fn callables(page: &Page, query: Option<String>) -> Result<Vec<Callable>> {
    Ok(report(page, page.debugger().await.ok(), query, None).await?.callables())
}

async fn report(
    page: &Page,
    debugger: Option<Debugger>,
    query: Option<String>,
    path: Option<&Path>,
) -> Result<Report> {
    let path = path.map(Path::to_string);
    let pristine = page.pristine_globals().await?;
    let request = ToPage::Inspect(Inspect { pristine, query, path: path.clone() });
    match debugger {
        Some(debugger) => page.ask_page_with_debugger(debugger, &request, path.as_deref()).await,
        None => page.ask_page(&request, PROMPT).await,
    }
}
