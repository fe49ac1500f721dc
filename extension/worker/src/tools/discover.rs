//! `discover_tools`.

use saw_core::{
    Origin, Result,
    audit::{Event, Record},
    text::count,
    tools::DiscoverTools,
    wire::page::{Definition, ToPage},
};
use serde::Serialize;
use serde_json::json;

use crate::{
    audit,
    browser::tabs,
    call::Call,
    gate::{self, Need},
    library,
    output::Output,
    page::{PROMPT, Page},
};

#[derive(Serialize)]
struct Discovered<'a> {
    #[serde(flatten)]
    definition: &'a Definition,
    origin: &'a Origin,
}

/// The origin's saved tools, then the page's own. A saved tool hides a page's of the same name.
pub async fn tools_of(page: &Page) -> Result<Vec<Definition>> {
    let saved = library::applying(page.document());
    if !saved.is_empty() {
        library::publish(page).await?;
    }
    let mut own: Vec<Definition> = page.ask_page(&ToPage::ListTools, PROMPT).await?;
    own.retain(|tool| tool.is_pages_own() && saved.iter().all(|saved| saved.name != tool.name));
    Ok(saved.iter().map(|tool| Definition::from(&**tool)).chain(own).collect())
}

pub async fn run(call: &Call, DiscoverTools { tab, query }: DiscoverTools) -> Result<Output> {
    if let Some(query) = query {
        return library::search(call, &query).await;
    }
    let document = tabs::document(call, tab.as_deref()).await?;
    let page = gate::enter(call, document, Need::read("list this page's tools")).await?;
    let tools = tools_of(&page).await?;
    let names: Vec<_> = tools.iter().map(|tool| tool.name.as_str()).collect();
    let found = call.record(Event::Discovered, call.origin(), count(tools.len(), "tool"));
    audit::note(Record { detail: names.join(", "), ..found });

    let origin = &page.document().origin;
    let tools: Vec<_> = tools.into_iter().map(|tool| (origin.clone(), tool)).collect();
    Ok(Output::default().quote(page.permit(), &listing(&tools)))
}

/// The JSON that `discover_tools` answers with.
pub fn listing(tools: &[(Origin, Definition)]) -> String {
    let tools: Vec<_> =
        tools.iter().map(|(origin, definition)| Discovered { definition, origin }).collect();
    json!({ "totalDiscovered": tools.len(), "tools": tools }).to_string()
}

pub fn listen() {}
