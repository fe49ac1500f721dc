//! Proposes tools for a page. Each is the arguments of a call that would save it.

use saw_core::{
    Result,
    library::{
        draft::{self, Draft},
        wire::Taken,
    },
    outline::tokens,
    steps::Step,
};
use serde_json::{Value, json};

use super::body;
use crate::{
    browser::Document,
    call::Call,
    gate::{self, Need},
    library,
    output::Output,
    tools::inspect,
};

/// In tokens. `name` narrows the list.
const BUDGET: usize = 900;
const MOST_FUNCTIONS: usize = 10;
/// So that one large object, such as a map, leaves room for the others.
const MOST_OF_ONE_OWNER: usize = 4;

/// The steps since the agent last came to a page by its address, or to this site.
fn last_steps(taken: &[Taken], document: &Document) -> Option<(Draft, &'static str, Value)> {
    let last_input = taken.iter().rposition(|it| it.step.is_input())?;
    let arrives = |it: &Taken| matches!(it.step, Step::Navigate { .. });
    let first = taken[..last_input].iter().rposition(arrives).unwrap_or(0);
    (first..=last_input).find_map(|from| {
        let (_, own) = draft::from_start(&taken[from..], &document.origin).ok()?;
        Some((Draft::of_steps(&own, &|_| true), "last", (taken.len() - from).into()))
    })
}

pub async fn run(call: &Call, document: Document, like: Option<String>) -> Result<Output> {
    let page = gate::enter(call, document, Need::read("suggest tools for this page")).await?;
    let document = page.document();
    let words = like.map(|name| name.replace(['_', '-'], " "));
    let (forms, functions) =
        futures::join!(body::forms(&page, None), inspect::callables(&page, words.clone()));

    let mut all = Vec::from_iter(last_steps(&body::recent(call, document), document));
    let forms = forms?;
    let usable = forms.iter().filter(|form| body::usable(Some(form)).is_ok());
    all.extend(
        usable.map(|it| (Draft::of_form(it, &|_| true), "form", it.reference.as_str().into())),
    );
    // A page that spoils inspection still has its forms.
    let functions = functions.unwrap_or_default();
    let of_owners = functions
        .chunk_by(|a, b| a.path.rsplit_once('.').unzip().0 == b.path.rsplit_once('.').unzip().0);
    let functions =
        of_owners.flat_map(|own| own.iter().filter_map(Draft::of_function).take(MOST_OF_ONE_OWNER));
    all.extend(functions.take(MOST_FUNCTIONS).map(|(draft, path)| (draft, "path", path.into())));
    if let Some(words) = words.map(|words| words.to_lowercase()) {
        all.sort_by_key(|(draft, ..)| {
            let text = format!("{} {}", draft.name, draft.description).to_lowercase();
            std::cmp::Reverse(words.split_whitespace().filter(|word| text.contains(word)).count())
        });
    }

    let (total, mut room) = (all.len(), BUDGET);
    let mut shown: Vec<Value> = Vec::new();
    for (Draft { name, description, input_schema, .. }, kind, body) in all {
        let is_taken = |name: &str| {
            shown.iter().any(|it| it["name"] == name)
                || library::find(&document.origin, name).is_some()
        };
        let name = draft::unused(&name, is_taken);
        let lean = json!({ "name": name, "description": description, kind: body });
        let mut full = lean.clone();
        // A path's schema would only repeat its parameters, and any schema is derived again.
        if kind != "path" {
            full["inputSchema"] = input_schema.into();
        }
        let cost = |it: &Value| tokens::estimate(&it.to_string());
        let fitting = Some(full)
            .filter(|it| cost(it) <= room / 2)
            .or(Some(lean).filter(|it| cost(it) <= room));
        room -= fitting.as_ref().map_or(0, cost);
        shown.extend(fitting);
    }
    let note = match total - shown.len() {
        _ if total == 0 => {
            let none = "Nothing to suggest. Do the task once with act and save it with `last`, or give `code`.";
            return Ok(Output::default().say(none));
        }
        0 => "Pass one back to save it.".into(),
        more => format!("Pass one back to save it. {more} more: give words as `name`."),
    };
    Ok(Output::default().quote_json(document.origin.as_str(), &shown.into()).say(note))
}
