//! `call_tool`, and the other ways to call a site's tool.

use saw_core::{
    Failure, FailureKind, Millis, Result, text::quoted, tools::CallTool, wire::page::ToPage,
};
use serde_json::{Map, Value};

use super::discover::tools_of;
use crate::{
    browser::{Document, tabs},
    call::Call,
    catalog::need,
    gate::{self, Need},
    library,
    output::Output,
    task::OnDrop,
};

/// A tool may wait for the user, as a form does that they have to submit.
const TOOL_TIME: Millis = 10 * 60 * 1000;

pub async fn run(call: &Call, CallTool { tab, name, arguments }: CallTool) -> Result<Output> {
    let tab = tab.as_deref();
    match library::meant(call, tab, &name).await? {
        Some(tool) => library::run(call, tab, &tool, arguments).await,
        None => pages_own(call, tabs::document(call, tab).await?, &name, arguments).await,
    }
}

/// A tool that a client calls by the name under which it is listed.
pub async fn listed(call: &Call, _arguments: Map<String, Value>) -> Result<Output> {
    Err(no_such_tool(&call.tool))
}

/// A script calls the stub of a saved tool.
pub async fn from_page(call: &Call, arguments: Map<String, Value>) -> Result<Output> {
    let tool = library::meant(call, None, &call.tool).await?;
    library::run(call, None, &*tool.ok_or_else(|| no_such_tool(&call.tool))?, arguments).await
}

fn no_such_tool(name: &str) -> Failure {
    FailureKind::NotFound.because(
        format!("There is no tool {}.", quoted(name)),
        "List the tools with discover_tools.",
    )
}

async fn pages_own(
    call: &Call,
    document: Document,
    name: &str,
    arguments: Map<String, Value>,
) -> Result<Output> {
    let page = gate::enter(call, document, Need::read("list this page's tools")).await?;
    let tools = tools_of(&page).await?;
    let Some(tool) = tools.iter().find(|tool| tool.name == name).cloned() else {
        let names: Vec<_> = tools.iter().map(|tool| tool.name.as_str()).collect();
        return Err(no_such_tool(name).with_page_text(format!("Tools here: {}", names.join(", "))));
    };
    page.also(need(tool.key(), false, &tool.description, &tool.input_schema, &arguments)?).await?;

    let abort = OnDrop::new(|| page.tell_page(ToPage::AbortTool { call: call.id.clone() }));
    let request = ToPage::CallTool { call: call.id.clone(), tool, arguments };
    let result: String = page.ask_page(&request, TOOL_TIME).await?;
    abort.dismiss();
    Ok(Output::default().quote(page.permit(), &result))
}
