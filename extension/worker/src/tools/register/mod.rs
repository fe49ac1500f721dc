//! `saw_suggest_and_register_tool`.

mod body;
mod suggest;

use body::{Made, Source};
use saw_core::{
    FailureKind, Result,
    audit::Event,
    library::{Body, SavedTool, properties, route, schema_of},
    policy::Action,
    steps::Destination,
    tools::RegisterTool,
};

use crate::{
    audit, badge,
    browser::{Document, tabs},
    call::Call,
    gate::{self, Need},
    library,
    output::Output,
};

fn start_url(document: &Document, given: Option<String>, own: Option<String>) -> Result<String> {
    match given.map(|url| Destination::parse(&url, Some(&document.url))).transpose()? {
        Some(Destination::Address(url, _)) => Ok(url),
        Some(_) => {
            Err(FailureKind::Invalid.because("`url` is not an address.", "Start it with /."))
        }
        None => Ok(own.unwrap_or_else(|| route::page_of(&document.url))),
    }
}

pub async fn run(call: &Call, mut arguments: RegisterTool) -> Result<Output> {
    let source = Source::take(&mut arguments)?;
    let RegisterTool { tab, name, description, input_schema, url, routes, .. } = arguments;
    let document = tabs::document(call, tab.as_deref()).await?;
    let Some(source) = source else { return suggest::run(call, document, name).await };
    // A repair is sent from wherever the tool failed, so what it leaves out stays as it was.
    let is_written = matches!(source, Source::Code(_) | Source::Path(_) | Source::Steps(_));
    let old = name.as_deref().filter(|_| is_written && call.document.is_none());
    let old = old.and_then(|name| library::find(&document.origin, name));
    let is_code = matches!(source, Source::Code(_));
    let description = description.or_else(|| Some(old.as_ref()?.description.clone()));
    let routes = routes.or_else(|| Some(old.as_ref()?.routes.clone()));
    let input_schema =
        input_schema.or_else(|| Some(old.as_ref().filter(|_| is_code)?.input_schema.clone()));
    let Made { body, draft, start } = source.make(call, &document, input_schema.as_ref()).await?;
    let proposed = |text: String, what: &str| match text.is_empty() {
        true => {
            Err(FailureKind::Invalid.because(format!("The tool needs a `{what}`."), "Add one."))
        }
        false => Ok(text),
    };
    // A name that nobody chose must not replace a tool.
    let is_taken = |name: &str| library::find(&document.origin, name).is_some();
    let unused =
        || proposed(draft.name, "name").map(|it| saw_core::library::draft::unused(&it, is_taken));
    let tool = SavedTool {
        origin: document.origin.clone(),
        name: name.map_or_else(unused, Ok)?,
        description: description.map_or_else(|| proposed(draft.description, "description"), Ok)?,
        start_url: start_url(&document, url, start.or(old.map(|old| old.start_url.clone())))?,
        routes: routes.unwrap_or_default(),
        input_schema: input_schema
            .or(Some(draft.input_schema).filter(|schema| !schema.is_empty()))
            .unwrap_or_else(|| schema_of([])),
        body,
    };
    library::check(&tool)?;
    body::refuse_passwords(call, &document, &tool).await?;

    let (lasting, runs_code) = (call.document.is_none(), tool.body.runs_code());
    let replaced = library::find(&tool.origin, &tool.name).filter(|_| lasting);
    let wish = match (lasting, &replaced) {
        (false, _) => "add a tool to this page",
        (_, Some(_)) => "save a tool for this site, in place of an earlier one",
        (_, None) => {
            library::check_room(std::slice::from_ref(&tool))?;
            "save a tool for this site"
        }
    };
    let need = Need::new(Action::Register { tool: tool.key(), runs_code }, wish)
        .offering_consequential(lasting && !runs_code);
    let need = tool.details(replaced.as_deref()).into_iter().fold(need, Need::showing);
    let page = gate::enter(call, document, need).await?;
    if let Body::Code(code) = &tool.body {
        page.check_code(&page.backend().await, code).await?;
    }

    let (name, signature) = (tool.name.clone(), signature(&tool));
    // With `last` or `form`, the agent has not seen which steps it is saving.
    let steps = match &tool.body {
        Body::Steps(steps) => {
            let actions: Vec<_> = steps.iter().filter_map(|step| step["action"].as_str()).collect();
            format!(" Its steps: {}.", saw_core::text::clip(&actions.join(", "), 300))
        }
        _ => String::new(),
    };
    if lasting {
        library::save(tool).await?;
    } else {
        library::keep_for_document(page.document(), tool);
    }
    audit::note(call.record(Event::Assembled, call.origin(), &name));
    // The tool is saved, whether or not the page takes its stub.
    library::publish(&page).await.or_else(|failure| if lasting { Ok(()) } else { Err(failure) })?;
    badge::refresh(page.document().tab);
    let origin = &page.document().origin;
    Ok(Output::default().say(match (lasting, replaced) {
        (false, _) => format!("Added {name} to this page, until it unloads."),
        (_, Some(_)) => format!("Updated {signature} for {origin}.{steps} Call it with call_tool."),
        (_, None) => format!("Saved {signature} for {origin}.{steps} Call it with call_tool."),
    }))
}

/// As in `search(query, page?)`, since the agent may not have named the parameters itself.
fn signature(tool: &SavedTool) -> String {
    let required = tool.input_schema.get("required").and_then(|names| names.as_array());
    let word = |(name, _): (&String, _)| {
        let is_required = required.is_some_and(|names| names.iter().any(|own| own == name));
        format!("{name}{}", if is_required { "" } else { "?" })
    };
    let words: Vec<_> = properties(&tool.input_schema).map(word).collect();
    format!("{}({})", tool.name, saw_core::text::clip(&words.join(", "), 600))
}
