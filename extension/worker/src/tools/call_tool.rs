//! `call_tool`, and the other ways to call a site's tool.

use saw_core::{
    Failure, FailureKind, Millis, Result,
    library::{Body, SavedTool},
    policy::{Action, ToolKey},
    question::Detail,
    redact::Secrets,
    schema::Validator,
    text::{clip, quoted},
    tools::CallTool,
    wire::page::ToPage,
};
use serde_json::{Map, Value};

use super::{discover::tools_of, execute::execute};
use crate::{
    browser::{Document, tabs},
    call::Call,
    gate::{self, Need},
    library,
    output::Output,
    task::OnDrop,
};

/// A tool may wait for the user, as a form does that they have to submit.
const TOOL_TIME: Millis = 10 * 60 * 1000;

pub async fn run(call: &Call, CallTool { tab, name, arguments }: CallTool) -> Result<Output> {
    let document = tabs::document(call, tab.as_deref()).await?;
    match library::find(&document.origin, &name) {
        Some(tool) => saved(call, document, &tool, arguments).await,
        None => pages_own(call, document, &name, arguments).await,
    }
}

/// A tool that a client calls by the name under which it is listed.
pub async fn listed(call: &Call, _arguments: Map<String, Value>) -> Result<Output> {
    Err(no_such_tool(&call.tool))
}

/// A script calls the stub of a saved tool.
pub async fn from_page(call: &Call, arguments: Map<String, Value>) -> Result<Output> {
    let document = tabs::document(call, None).await?;
    let unsaved = || library::unsaved(&document).into_iter().find(|tool| tool.name == call.tool);
    let tool = library::find(&document.origin, &call.tool).or_else(unsaved);
    saved(call, document, &*tool.ok_or_else(|| no_such_tool(&call.tool))?, arguments).await
}

fn no_such_tool(name: &str) -> Failure {
    FailureKind::NotFound.because(
        format!("There is no tool {}.", quoted(name)),
        "List the tools with discover_tools.",
    )
}

/// Checks the arguments, and says what the user is asked.
fn need(
    tool: ToolKey,
    runs_code: bool,
    description: &str,
    schema: &Map<String, Value>,
    arguments: &Map<String, Value>,
) -> Result<Need> {
    let validator = Validator::new(&Value::Object(schema.clone())).map_err(|fault| {
        FailureKind::Failed
            .because(
                "The tool's inputSchema is not valid.",
                "It cannot be called until the site corrects it.",
            )
            .with_page_text(fault)
    })?;
    validator.check(&Value::Object(arguments.clone()))?;
    let wish = format!("call the tool {}", clip(&tool.name, 128));
    Ok(Need::new(Action::CallTool { tool, runs_code }, wish)
        .showing(Detail::text("The tool says of itself", clip(description, 500)))
        .showing(Detail::arguments(arguments, &Secrets::default())))
}

async fn saved(
    call: &Call,
    document: Document,
    tool: &SavedTool,
    arguments: Map<String, Value>,
) -> Result<Output> {
    let need = need(tool.key(), true, &tool.description, &tool.input_schema, &arguments)?;
    let page = gate::enter(call, document, need).await?;
    let Body::Code(code) = &tool.body;
    execute(&page, code, &arguments).await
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
