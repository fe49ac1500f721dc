//! `saw_suggest_and_register_tool`.

use saw_core::{
    FailureKind, Result,
    audit::Event,
    code,
    library::{Body, FORMAT, SavedTool},
    policy::Action,
    question::Detail,
    schema::Validator,
    tools::RegisterTool,
};
use serde_json::{Map, Value};

use crate::{
    audit, badge,
    browser::tabs,
    call::Call,
    gate::{self, Need},
    library,
    output::Output,
};

pub async fn run(call: &Call, arguments: RegisterTool) -> Result<Output> {
    let RegisterTool { tab, name, description, input_schema, code } = arguments;
    code::check_size(&code)?;
    let document = tabs::document(call, tab.as_deref()).await?;
    let tool = SavedTool {
        version: FORMAT,
        origin: document.origin.clone(),
        name: name.clone(),
        description,
        // A query or a fragment may hold a token, or state that does not last.
        start_url: document.url.split(['?', '#']).next().unwrap_or_default().into(),
        input_schema: input_schema
            .unwrap_or_else(|| Map::from_iter([("type".into(), "object".into())])),
        body: Body::Code(code.clone()),
    };
    tool.check()?;
    let schema = Value::Object(tool.input_schema.clone());
    Validator::new(&schema).map_err(|fault| {
        FailureKind::Invalid
            .because(format!("The inputSchema is not valid: {fault}."), "Correct it.")
    })?;

    let lasting = call.document.is_none();
    let wish = if lasting { "save a tool for this site" } else { "add a tool to this page" };
    let need = Need::new(Action::Register { tool: tool.key(), runs_code: true }, wish)
        .showing(Detail::text("Name", &name))
        .showing(Detail::text("Description", &tool.description))
        .showing(Detail::code("Input schema", format!("{schema:#}")))
        .showing(Detail::code("Code", &code));
    let page = gate::enter(call, document, need).await?;
    page.check_code(&page.backend().await, &code).await?;

    if lasting {
        library::save(tool).await?;
    } else {
        library::keep_for_document(page.document(), tool);
    }
    audit::note(call.record(Event::Assembled, call.origin(), &name));
    library::publish(&page).await?;
    badge::refresh(page.document().tab);
    Ok(Output::default().say(if lasting {
        format!("Saved {name} for {}. Call it with call_tool.", page.document().origin)
    } else {
        format!("Added {name} to this page, until it unloads.")
    }))
}
