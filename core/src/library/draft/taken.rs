//! Steps that were taken, with their values turned into parameters.

use serde_json::{Value, json};

use super::{Draft, Names, identifier, label, literal_step};
use crate::{
    Origin, Result,
    library::{
        invalid, route, schema_of,
        template::{self, Slot, literal, placeholder},
        wire::Taken,
    },
    outline::Target,
    redact::handles_credentials,
    steps::{Destination, Step},
};

/// A shorter value would be found in text that has nothing to do with it.
const SHORTEST_ECHO: usize = 3;

/// What a target says of its element. In `input[name=email]` that is the name.
fn words(target: Option<&Target>) -> &str {
    let Some(Target { name, text, testid, css, role, .. }) = target else { return "" };
    let own = [name, text, testid, css, role].into_iter().find_map(Option::as_deref);
    let own = own.unwrap_or_default();
    own.split_once("[name=").filter(|_| css.is_some()).map_or(own, |(_, name)| name)
}

/// Leaves out the steps of each page on which somebody signed in. That is the user's to do.
fn without_sign_in(taken: &[Taken]) -> Vec<Taken> {
    let signs_in = |page: &[Taken]| {
        let says_so = |text: &str| {
            let text = text.to_lowercase().replace([' ', '-', '_'], "");
            ["login", "logon", "signin"].iter().any(|word| text.contains(word))
        };
        let named =
            |it: &Taken| matches!(it.step, Step::Click { .. }) && says_so(words(it.step.target()));
        page.iter().any(|it| it.is_credential)
            && (says_so(&route::relative(&route::page_of(&page[0].url))) || page.iter().any(named))
    };
    let pages = taken.chunk_by(|a, b| a.url == b.url).flat_map(|page| {
        // An app may go on at the same address, after the step that sends the credential.
        let typed = page.iter().rposition(|it| it.is_credential).filter(|_| signs_in(page));
        let sends = |it: &Taken| matches!(it.step, Step::Click { .. } | Step::Press { .. });
        let end = |at: usize| page[at..].iter().position(sends).map_or(page.len(), |n| at + n + 1);
        &page[typed.map_or(0, end)..]
    });
    pages.cloned().collect()
}

/// The address at which a tool of these steps starts, and the steps that it takes from there.
pub fn from_start(taken: &[Taken], origin: &Origin) -> Result<(String, Vec<Taken>)> {
    let mut taken = without_sign_in(taken);
    let mut start = taken.first().map(|first| first.url.clone());
    if let Some(Taken { step: Step::Navigate { url, .. }, .. }) = taken.first()
        && let Ok(Destination::Address(url, _)) = Destination::parse(url, start.as_deref())
    {
        start = Some(url);
        taken.remove(0);
    }
    let Some(start) = start.filter(|_| !taken.is_empty()) else {
        return Err(invalid(
            "There is no step to save. Opening a page and signing in do not count.",
            "Do the task once, then save it.",
        ));
    };
    if taken
        .iter()
        .map(|it| &it.url)
        .chain([&start])
        .any(|url| Origin::of(url).as_ref() != Some(origin))
    {
        let cause = format!("Some of these steps were not taken on {origin}.");
        return Err(invalid(cause, "A tool belongs to one origin; save fewer steps."));
    }
    Ok((format!("{origin}{}", route::relative(&start)), taken))
}

/// An address with a parameter in place of each query value that is `value`.
fn with_placeholder(url: &str, value: &str, name: &str) -> String {
    let part = |part: &str| {
        let (pair, end) = part.split_at(part.trim_end_matches(['?', '&', '#']).len());
        match pair.split_once('=').filter(|(_, own)| literal(&route::decoded(own)) == value) {
            Some((key, _)) => format!("{key}={}{end}", placeholder(name)),
            None => part.into(),
        }
    };
    url.split_inclusive(['?', '&', '#']).map(part).collect()
}

/// Has a step follow the arguments where it picks or awaits something that was typed before.
fn echo(step: &mut Value, typed: &[(String, String)]) {
    let is_check = matches!(step["action"].as_str(), Some("wait" | "assert"));
    template::strings(step, &mut |slot, text| {
        if slot == Slot::Url {
            let url = text.as_str().unwrap_or_default().to_owned();
            let follow =
                |url: String, (value, name): &(String, String)| with_placeholder(&url, value, name);
            let followed = typed.iter().rev().fold(url.clone(), follow);
            if followed != url {
                return *text = followed.into();
            }
        }
        let own = text.as_str().unwrap_or_default();
        let replaced = typed.iter().rev().find_map(|(value, name)| match slot {
            Slot::Name | Slot::Text if own == value && (is_check || slot == Slot::Name) => {
                Some(placeholder(name))
            }
            Slot::Name | Slot::Text | Slot::Url if is_check && own.contains(value) => {
                Some(own.replace(value, &placeholder(name)))
            }
            _ => None,
        });
        if let Some(replaced) = replaced {
            *text = replaced.into();
        }
    });
}

impl Draft {
    /// A value whose parameter is not `wanted` is saved as it was, unless it is a credential.
    pub fn of_steps(taken: &[Taken], wanted: &dyn Fn(&str) -> bool) -> Self {
        let (mut names, mut members, mut typed) = (Names::default(), Vec::new(), Vec::new());
        let (mut steps, mut focus, mut pressed) = (Vec::new(), None, None);
        for Taken { step, is_credential, .. } in taken {
            focus = step.focus_after(focus);
            let mut saved = literal_step(step);
            echo(&mut saved, &typed);
            let key = match step {
                Step::Fill { value, .. } if value.is_empty() && !is_credential => None,
                Step::Fill { .. } | Step::Type { .. } | Step::Select { .. } => Some("value"),
                Step::Dialog { value, .. } if value.is_some() || *is_credential => Some("value"),
                Step::Upload { .. } | Step::Download { .. } => Some("path"),
                Step::Click { target, .. } => {
                    let is_fixed = saved == literal_step(step);
                    pressed = target.name.as_deref().filter(|_| is_fixed).or(pressed);
                    None
                }
                _ => None,
            };
            if let Some(key) = key {
                let words = [words(focus)];
                let name =
                    if *is_credential { names.credential(&words) } else { names.plain(&words) };
                if *is_credential || wanted(&name) {
                    let text = json!({ "type": "string" });
                    let is_list = saved[key].is_array();
                    let schema =
                        if is_list { json!({ "type": "array", "items": text }) } else { text };
                    let value = step.typed().filter(|value| value.len() >= SHORTEST_ECHO);
                    typed.extend(value.map(|value| (literal(&value), name.clone())));
                    saved[key] = placeholder(&name).into();
                    members.push((name, schema, true));
                }
            }
            steps.push(saved);
        }
        let first = names.given.iter().find(|name| !handles_credentials(name));
        let words = match (pressed.and_then(identifier), first) {
            (Some(button), Some(first)) if button != *first => format!("{button} {first}"),
            (button, first) => button.or(first.cloned()).unwrap_or_default(),
        };
        let fills =
            (!names.given.is_empty()).then(|| format!("Fills in {}.", names.given.join(", ")));
        let presses = pressed.map(|button| format!("Presses {}.", label(button)));
        let description = fills.into_iter().chain(presses).reduce(|a, b| format!("{a} {b}"));
        Self {
            name: identifier(&words).unwrap_or("repeat_steps".into()),
            description: description.unwrap_or("Repeats the steps that were taken.".into()),
            input_schema: schema_of(members),
            steps,
        }
    }
}
