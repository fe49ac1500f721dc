//! `saw_suggest_and_register_tool`.

use saw_core::{
    Failure, FailureKind, Result,
    audit::Event,
    library::{
        Body, SavedTool,
        draft::{self, Draft},
        properties, route, schema_of,
        signature::Signature,
        template,
        wire::{Field, FieldKind, Form, Survey},
    },
    outline::{Ref, Target},
    policy::Action,
    tools::RegisterTool,
    wire::content::ToContent,
};
use serde_json::{Map, Value, json};

use crate::{ask_content, audit, call::Call, code, gate, host, inspect, steps, tools};

/// Of each kind, so that an answer stays under about 1,000 tokens.
const MOST_SUGGESTED: usize = 10;

fn invalid(cause: &str, next: &str) -> Failure {
    FailureKind::Invalid.because(cause, next)
}

/// The forms that a tool can be made from.
async fn forms(target: Option<Target>) -> Result<Vec<Form>> {
    let mut forms: Vec<Form> = ask_content(ToContent::Survey(Survey::Forms(target))).await?;
    // A page cannot read the user's files.
    let is_file = |field: &Field| field.kind == FieldKind::File;
    forms.retain_mut(|form| {
        let needs_file = form.fields.iter().any(|field| is_file(field) && field.required);
        form.fields.retain(|field| !is_file(field));
        !needs_file && !form.signs_in && form.left_out == 0 && !form.fields.is_empty()
    });
    Ok(forms)
}

/// A field that `schema` lacks is no parameter.
async fn of_form(call: &Call, form: String, schema: Option<&Map<String, Value>>) -> Result<Draft> {
    let target = match Ref::parse(&form) {
        Ok(_) => Target::of_ref(form),
        Err(_) => Target { css: Some(form), ..Target::default() },
    };
    gate::pass(call, Action::Read, "read a form of this page", Vec::new()).await?;
    let form = forms(Some(target)).await?.into_iter().next().ok_or_else(|| {
        invalid(
            "That form signs in, needs a file, or has no fields or too many.",
            "Name another, or give `steps`.",
        )
    })?;
    let wanted = |name: &str| schema.is_none_or(|it| properties(it).any(|(own, _)| own == name));
    Ok(Draft::of_form(&form, &wanted))
}

pub async fn run(call: &Call, arguments: RegisterTool) -> Result<()> {
    let RegisterTool { name, description, input_schema, code, path, form, steps, .. } = arguments;
    if arguments.last.is_some() || arguments.url.is_some() || arguments.routes.is_some() {
        return Err(invalid(
            "A tool is for this page only.",
            "Leave out `last`, `url` and `routes`.",
        ));
    }
    let with_schema = |input_schema| Draft { input_schema, ..Draft::default() };
    let (body, draft) = match (code, path, form, steps) {
        (None, None, None, None) => return suggest(call, name).await,
        (Some(code), None, None, None) => (Body::Code(code), with_schema(schema_of([]))),
        (None, Some(path), None, None) => {
            let signature = Signature::parse_for(&path, &input_schema.clone().unwrap_or_default())?;
            (Body::Path(signature.to_string()), with_schema(signature.schema()))
        }
        (None, None, Some(form), None) => {
            let draft = of_form(call, form, input_schema.as_ref()).await?;
            (Body::Steps(draft.steps.clone()), draft)
        }
        (None, None, None, Some(steps)) => {
            let steps: Vec<_> = steps.into_iter().map(Value::Object).collect();
            let draft = with_schema(template::schema(&steps));
            (Body::Steps(steps), draft)
        }
        _ => {
            return Err(invalid("A tool has one of code, path, form and steps.", "Give only one."));
        }
    };
    let tool = SavedTool {
        origin: host::origin(),
        name: name.unwrap_or_else(|| unused(&draft.name)),
        description: description.unwrap_or(draft.description),
        start_url: route::page_of(&host::address()),
        routes: Vec::new(),
        input_schema: input_schema.unwrap_or(draft.input_schema),
        body,
    };
    tools::check(&tool).await?;
    match &tool.body {
        Body::Steps(templates) => {
            let sample = template::sample(&tool, templates)?;
            steps::check(&sample)?;
            steps::refuse_passwords(call, &sample).await?;
        }
        _ => code::check_available()?,
    }

    let action = Action::Register { tool: tool.key(), runs_code: tool.body.runs_code() };
    let details = tool.details(tools::find(&tool.name).as_deref());
    gate::pass(call, action, "add a tool to this page", details).await?;
    if let Body::Code(source) = &tool.body {
        code::check(source)?;
    }
    let name = tool.name.clone();
    tools::add(tool).await?;
    audit::record(call.record(Event::Assembled, &name));
    call.say(&format!("Added {name} to this page, until it unloads."));
    Ok(())
}

/// A name that nobody chose must not replace a tool.
fn unused(name: &str) -> String {
    draft::unused(name, |name| tools::find(name).is_some())
}

/// Each suggestion is the arguments of a call that would add it.
async fn suggest(call: &Call, like: Option<String>) -> Result<()> {
    gate::pass(call, Action::Read, "suggest tools for this page", Vec::new()).await?;
    let forms = forms(None).await?.into_iter().take(MOST_SUGGESTED);
    let mut all: Vec<_> =
        forms.map(|form| (Draft::of_form(&form, &|_| true), "form", form.reference)).collect();
    if gate::offers(&Action::RunCode) && code::check_available().is_ok() {
        let words = like.map(|name| name.replace(['_', '-'], " "));
        let callables = inspect::report(words, None).await?.callables();
        let functions = callables.iter().filter_map(Draft::of_function).take(MOST_SUGGESTED);
        all.extend(functions.map(|(draft, path)| (draft, "path", path)));
    }
    if all.is_empty() {
        call.say("Nothing to suggest. Give `steps`.");
        return Ok(());
    }
    let mut shown: Vec<Value> = Vec::new();
    for (Draft { name, description, .. }, kind, body) in all {
        let name = draft::unused(&unused(&name), |name| shown.iter().any(|it| it["name"] == name));
        shown.push(json!({ "name": name, "description": description, kind: body }));
    }
    call.quote(&Value::from(shown).to_string());
    call.say("Pass one back to add it.");
    Ok(())
}
