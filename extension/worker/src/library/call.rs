//! Finds the saved tool that a call means, and runs it.

use std::rc::Rc;

use saw_core::{
    Result,
    library::{Body, SavedTool},
};
use serde_json::{Map, Value};

use crate::{
    browser::{Document, tabs},
    call::Call,
    catalog, gate,
    output::Output,
    tools::execute::execute,
};

/// The saved tools that a client can call in this document.
pub fn applying(document: &Document) -> Vec<Rc<SavedTool>> {
    super::of(&document.origin)
}

/// The saved tool that `name` means in this call. None leaves the name to the page's own tools, so
/// every call of one of those comes through here first.
pub async fn meant(call: &Call, tab: Option<&str>, name: &str) -> Result<Option<Rc<SavedTool>>> {
    if call.document.is_none() && super::named(name).is_empty() {
        return Ok(None);
    }
    let document = tabs::document(call, tab).await?;
    let unsaved = call.document.iter().flat_map(super::unsaved);
    Ok(applying(&document).into_iter().chain(unsaved).find(|tool| tool.name == name))
}

/// Runs a saved tool, in the tab that the call means.
pub async fn run(
    call: &Call,
    tab: Option<&str>,
    tool: &SavedTool,
    arguments: Map<String, Value>,
) -> Result<Output> {
    let need = catalog::need(tool.key(), true, &tool.description, &tool.input_schema, &arguments)?;
    let document = tabs::document(call, tab).await?;
    if document.origin != tool.origin {
        return Err(saw_core::FailureKind::NotFound.because(
            format!("This tool belongs to {}, and the tab is on another site.", tool.origin),
            "Open that site with `tabs`, then call it again.",
        ));
    }
    let page = gate::enter(call, document, need).await?;
    let Body::Code(code) = &tool.body;
    execute(&page, code, &arguments).await
}
