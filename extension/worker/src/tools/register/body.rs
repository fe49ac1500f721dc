//! From what an agent gives to a body that can be stored.

use saw_core::{
    FailureKind, Result,
    library::{
        Body, SavedTool,
        draft::{self, Draft},
        properties, secret_in,
        signature::Signature,
        template,
        wire::{Form, Survey, Taken},
    },
    outline::{Ref, Target},
    redact::MASK,
    steps::Request,
    text::count,
    tools::RegisterTool,
    wire::content::ToContent,
};
use serde_json::{Map, Value};

use crate::{
    audit,
    browser::Document,
    call::Call,
    gate::{self, Need},
    page::{PROMPT, Page},
    tools::{act, observe},
};

pub enum Source {
    Code(String),
    Path(String),
    Form(String),
    Steps(Vec<Value>),
    Last(usize),
}

pub struct Made {
    pub body: Body,
    /// What stands in for a name, a description or a schema that was left out.
    pub draft: Draft,
    /// Where it starts, if not on this page.
    pub start: Option<String>,
}

async fn read(call: &Call, document: &Document) -> Result<Page> {
    let page = gate::enter(call, document.clone(), Need::read("read this page")).await?;
    observe::prepare(&page).await.map(|_| page)
}

pub async fn forms(page: &Page, target: Option<Target>) -> Result<Vec<Form>> {
    observe::prepare(page).await?;
    page.ask_content(&ToContent::Survey(Survey::Forms(target)), PROMPT).await
}

/// The steps that have worked for this caller in this tab, oldest first.
pub fn recent(call: &Call, document: &Document) -> Vec<Taken> {
    let taken = act::recent(&call.caller, document.tab).into_iter().map(|ran| Taken {
        step: ran.step,
        url: ran.place.map(|(_, url)| url).unwrap_or_default(),
        is_credential: ran.is_credential,
    });
    taken.collect()
}

/// Inspection names a form by a selector, by its label, or by one of its fields.
fn form_target(text: &str) -> Target {
    let css = |css: String| Target { css: Some(css), ..Target::default() };
    let Some(key) = text.trim().strip_prefix("@form(").and_then(|rest| rest.strip_suffix(')'))
    else {
        return Ref::parse(text).map_or_else(|_| css(text.into()), |_| Target::of_ref(text));
    };
    let tagged =
        |mark: char| key.split_once(mark).filter(|(tag, _)| ["form", "input"].contains(tag));
    let string = |text: &str| Value::from(text);
    css(if let Some((tag, label)) = tagged(':') {
        format!("{tag}[aria-label={}]", string(label))
    } else if let Some((start, value)) = key.strip_suffix(']').and_then(|it| it.split_once('=')) {
        format!("{start}={}]", string(value))
    } else if let Some(id) = key.strip_prefix('#') {
        format!("[id={}]", string(id))
    } else if let Some((tag, class)) = tagged('.') {
        format!("{tag}[class~={}]", string(class))
    } else {
        let field =
            format!(":is([name={0}],[id={0}],[aria-label={0}],[placeholder={0}])", string(key));
        format!("form:has({field}),input{field}:not(form *)")
    })
}

/// Puts a target that lasts in place of each ref.
async fn replace_refs(page: &Page, step: &mut Value) -> Result<()> {
    for key in ["target", "to"] {
        let mut level = step.get_mut(key);
        while let Some(target) = level {
            if let Some(reference) = target["ref"].as_str() {
                let request = ToContent::Act(Request::Durable(Target::of_ref(reference)));
                *target = draft::literal_target(&page.ask_content(&request, PROMPT).await?);
                break;
            }
            level = target.get_mut("within");
        }
    }
    Ok(())
}

impl Source {
    /// None asks for suggestions.
    pub fn take(arguments: &mut RegisterTool) -> Result<Option<Self>> {
        let steps = arguments.steps.take().map(|all| all.into_iter().map(Value::Object).collect());
        let given = [
            arguments.code.take().map(Self::Code),
            arguments.path.take().map(Self::Path),
            arguments.form.take().map(Self::Form),
            steps.map(Self::Steps),
            arguments.last.map(Self::Last),
        ];
        let mut given = given.into_iter().flatten();
        match (given.next(), given.next()) {
            (first, None) => Ok(first),
            _ => Err(FailureKind::Invalid
                .because("A tool has one of code, path, form, steps and last.", "Give only one.")),
        }
    }

    /// `schema` is the one that the agent gave. A field or a value that it lacks is no parameter.
    pub async fn make(
        self,
        call: &Call,
        document: &Document,
        schema: Option<&Map<String, Value>>,
    ) -> Result<Made> {
        let wanted =
            |name: &str| schema.is_none_or(|it| properties(it).any(|(own, _)| own == name));
        let made = |body, input_schema| Made {
            body,
            draft: Draft { input_schema, ..Draft::default() },
            start: None,
        };
        let drafted =
            |draft: Draft, start| Made { body: Body::Steps(draft.steps.clone()), draft, start };
        Ok(match self {
            Self::Code(code) => {
                saw_core::code::check_size(&code)?;
                made(Body::Code(code), Map::new())
            }
            Self::Path(path) => {
                let signature = Signature::parse_for(&path, schema.unwrap_or(&Map::new()))?;
                made(Body::Path(signature.to_string()), signature.schema())
            }
            Self::Steps(mut steps) => {
                if steps.iter().any(|step| step.to_string().contains("\"ref\":")) {
                    let page = read(call, document).await?;
                    for step in &mut steps {
                        replace_refs(&page, step).await?;
                    }
                }
                let schema = template::schema(&steps);
                made(Body::Steps(steps), schema)
            }
            Self::Form(form) => {
                let found = forms(&read(call, document).await?, Some(form_target(&form))).await?;
                drafted(Draft::of_form(usable(found.first())?, &wanted), None)
            }
            Self::Last(last) => {
                let taken = recent(call, document);
                let from = taken.len().checked_sub(last).filter(|_| last > 0).ok_or_else(|| {
                    FailureKind::Invalid.because(
                        format!("You have taken {} in this tab.", count(taken.len(), "step")),
                        "Do the task once with act, and give the number of its steps as `last`.",
                    )
                })?;
                let (start, taken) = draft::from_start(&taken[from..], &document.origin)?;
                drafted(Draft::of_steps(&taken, &wanted), Some(start))
            }
        })
    }
}

pub fn usable(form: Option<&Form>) -> Result<&Form> {
    let (cause, next) = match form {
        Some(form) if form.signs_in => (
            "This form signs in, and a password is never stored.",
            "Ask the user to sign in; saved tools then use their session.",
        ),
        Some(form) if form.left_out > 0 => (
            "The form has more fields than a tool may have steps.",
            "Give `steps` for those that matter.",
        ),
        Some(form) if !form.fields.is_empty() => return Ok(form),
        _ => ("That has no field to fill in.", "Name a form, or give `steps`."),
    };
    Err(FailureKind::Invalid.because(cause, next))
}

/// Refuses text that has been seen as a credential, or that would go to a credential field of this
/// page. It comes before the gate, which would show the text and record it.
pub async fn refuse_passwords(call: &Call, document: &Document, tool: &SavedTool) -> Result<()> {
    let masked = |text: &str| audit::secrets(|secrets| secrets.mask_known(text).into_owned());
    let holds_one = |text: &str| audit::secrets(|secrets| secrets.is_plainly_in(text));
    let is_one = |value: &Value| {
        let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
        text != MASK && masked(&text) == MASK
    };
    if properties(&tool.input_schema).any(|(_, schema)| is_one(&schema["default"]))
        || holds_one(&Value::from(tool.input_schema.clone()).to_string())
    {
        return Err(secret_in("The inputSchema"));
    }
    if [&tool.description, &tool.start_url, &tool.body.text()].into_iter().any(|it| holds_one(it)) {
        return Err(secret_in("The tool"));
    }
    let steps = match &tool.body {
        Body::Steps(steps) => template::sample(tool, steps)?,
        body => {
            let (text, quotes) = (body.text(), ['"', '\'', '`']);
            let quotes_one =
                |text: &str| quotes.iter().any(|q| text.contains(&format!("{q}{MASK}{q}")));
            let is_secret = quotes_one(&masked(&text)) && !quotes_one(&text);
            return if is_secret { Err(secret_in("The code")) } else { Ok(()) };
        }
    };
    let literals = template::literals(&steps);
    let targets: Vec<_> = literals.iter().filter_map(|(_, focus)| focus.cloned()).collect();
    let mut are_credentials = Vec::new();
    if !targets.is_empty() {
        let request = ToContent::Survey(Survey::AreCredentials(targets));
        are_credentials = read(call, document).await?.ask_content(&request, PROMPT).await?;
    }
    let mut are_credentials = are_credentials.into_iter();
    for (it, focus) in literals {
        let is_known = it.step.typed().is_some_and(|text| is_one(&text.into()));
        if (focus.is_some() && are_credentials.next() == Some(true)) || is_known {
            return Err(secret_in(&format!("Step {}", it.index + 1)));
        }
    }
    Ok(())
}
