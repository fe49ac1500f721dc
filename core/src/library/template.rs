//! `{{name}}` in a saved tool's steps. Arguments go in as data, in one pass: what they hold is
//! never read as a parameter, a selector or a part of an address.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value, json};

use super::{SavedTool, invalid, properties, schema_of, secret_in};
use crate::{
    Result,
    outline::Target,
    redact::{Secrets, is_credential_name},
    steps::{self, Destination, Step, in_step},
    text::quoted,
};

/// All but RFC 3986's unreserved characters.
const IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

enum Piece<'t> {
    Text(&'t str),
    Parameter(&'t str),
}

/// `{{{{` stands for `{{`.
fn pieces(mut text: &str) -> impl Iterator<Item = Piece<'_>> {
    let is_part = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | ' ');
    std::iter::from_fn(move || {
        let inner = text.strip_prefix("{{").unwrap_or_default();
        let (name, after) = inner.split_at(inner.find(|c| !is_part(c)).unwrap_or(inner.len()));
        let (piece, length) = if text.starts_with("{{{{") {
            (Piece::Text("{{"), 4)
        } else if !name.trim().is_empty() && after.starts_with("}}") {
            (Piece::Parameter(name.trim()), name.len() + 4)
        } else {
            let first = text.chars().next()?.len_utf8();
            let length = text[first..].find('{').map_or(text.len(), |at| first + at);
            (Piece::Text(&text[..length]), length)
        };
        text = &text[length..];
        Some(piece)
    })
}

/// What stands for `text` itself in a saved step.
pub fn literal(text: &str) -> String {
    text.replace("{{", "{{{{")
}

pub fn placeholder(name: &str) -> String {
    format!("{{{{{name}}}}}")
}

fn names_in(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).filter_map(|piece| match piece {
        Piece::Parameter(name) => Some(name),
        Piece::Text(_) => None,
    })
}

/// What a string in a step is, by the key that it stands under.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Slot {
    Text,
    /// Picks an element, so it must not be empty.
    Name,
    Key,
    Url,
    Flag,
    Number,
    /// Takes no parameter.
    Fixed,
}

/// Calls `visit` with each string of a step.
pub(super) fn strings(step: &mut Value, visit: &mut dyn FnMut(Slot, &mut Value)) {
    fn walk(value: &mut Value, slot: Slot, depth: usize, visit: &mut dyn FnMut(Slot, &mut Value)) {
        match value {
            Value::String(_) => visit(slot, value),
            Value::Array(items) => items.iter_mut().for_each(|it| walk(it, slot, depth, visit)),
            Value::Object(members) => {
                for (key, member) in members {
                    let slot = match (depth, key.as_str()) {
                        (0, "value" | "text" | "equals" | "contains" | "path") => Slot::Text,
                        (0, "key") => Slot::Key,
                        (0, "url") => Slot::Url,
                        (0, "checked" | "accept") => Slot::Flag,
                        (0, "x" | "y") | (1.., "nth") => Slot::Number,
                        (1.., "name" | "text" | "testid") => Slot::Name,
                        _ => Slot::Fixed,
                    };
                    walk(member, slot, depth + 1, visit);
                }
            }
            _ => {}
        }
    }
    walk(step, Slot::Fixed, 0, visit);
}

fn uses(step: &Value) -> Vec<(String, Slot)> {
    let mut found = Vec::new();
    strings(&mut step.clone(), &mut |slot, text| {
        found.extend(names_in(text.as_str().unwrap_or_default()).map(|name| (name.into(), slot)));
    });
    found
}

/// The parameters whose arguments go into a field or a prompt.
pub(super) fn typed(steps: &[Value]) -> Vec<String> {
    let types = |step: &&Value| matches!(step["action"].as_str(), Some("fill" | "type" | "dialog"));
    let values = steps.iter().filter(types).filter_map(|step| step["value"].as_str());
    values.flat_map(names_in).map(Into::into).collect()
}

/// The schema of steps that came without one: every parameter is required.
pub fn schema(steps: &[Value]) -> Map<String, Value> {
    schema_of(steps.iter().flat_map(uses).map(|(name, slot)| {
        let kind = match slot {
            Slot::Flag => "boolean",
            Slot::Number => "integer",
            _ => "string",
        };
        (name, json!({ "type": kind }), true)
    }))
}

/// An argument that a tool takes and never uses would be dropped in silence.
pub(super) fn check_names(used: &[String], schema: &Map<String, Value>) -> Result<()> {
    let declared: Vec<_> = properties(schema).map(|(name, _)| name).collect();
    let cause = if let Some(name) = declared.iter().find(|name| !used.contains(name)) {
        format!("The inputSchema has {}, which the tool does not use.", quoted(name))
    } else if let Some(name) = used.iter().find(|name| !declared.contains(name)) {
        format!("The parameter {} is not in the inputSchema.", quoted(name))
    } else {
        return Ok(());
    };
    Err(invalid(cause, "Use the same names in both, or leave the inputSchema out."))
}

/// A string with its arguments in place. A lone parameter keeps a list, a flag or a number whole.
fn filled(text: &str, slot: Slot, argument: &dyn Fn(&str, Slot) -> Option<Value>) -> Result<Value> {
    let pieces: Vec<_> = pieces(text).collect();
    let mut filled = String::new();
    for piece in &pieces {
        let name = match piece {
            Piece::Text(text) => {
                filled.push_str(text);
                continue;
            }
            Piece::Parameter(name) => name,
        };
        let unfit =
            |why: &str| invalid(format!("The argument {} {why}.", quoted(name)), "Nothing ran.");
        let text = match (slot, argument(name, slot)) {
            (Slot::Fixed, _) => {
                return Err(invalid(
                    "A parameter cannot stand in css, a role or an action.",
                    "Put it in a value, a url, or a target's name, text or testid.",
                ));
            }
            (Slot::Flag | Slot::Number, Some(whole))
            | (Slot::Text, Some(whole @ Value::Array(_)))
                if pieces.len() == 1 =>
            {
                return Ok(whole);
            }
            (_, Some(Value::String(text))) => text,
            (_, Some(other)) => other.to_string(),
            (_, None) => String::new(),
        };
        match slot {
            Slot::Name if text.trim().is_empty() => {
                return Err(unfit("picks an element, and is empty"));
            }
            // No escape keeps these from being read as a way up the path.
            Slot::Url if matches!(text.as_str(), "." | "..") && !filled.contains(['?', '#']) => {
                return Err(unfit("cannot be a part of an address's path"));
            }
            Slot::Url => filled.extend(utf8_percent_encode(&text, IN_URL)),
            _ => filled.push_str(&text),
        }
    }
    Ok(filled.into())
}

fn fill_step(
    tool: &SavedTool,
    template: &Value,
    argument: &dyn Fn(&str, Slot) -> Option<Value>,
) -> Result<Value> {
    let (mut step, mut outcome) = (template.clone(), Ok(()));
    strings(&mut step, &mut |slot, text| match filled(
        text.as_str().unwrap_or_default(),
        slot,
        argument,
    ) {
        Ok(filled) => *text = filled,
        Err(failure) => outcome = Err(failure),
    });
    outcome?;
    let is_equal_to_text = matches!(step["property"].as_str(), Some("text" | "value") | None);
    if let Some(whole) = step["equals"].as_str().filter(|_| !is_equal_to_text) {
        step["equals"] = serde_json::from_str(whole).unwrap_or_else(|_| whole.into());
    }
    if let (Some(written), Some(url), false) =
        (template["url"].as_str(), step["url"].as_str(), step["action"] == "wait")
    {
        // With its origin written out, an empty argument cannot turn "/{{a}}/b" into "//b".
        let url = if url.starts_with('/') { format!("{}{url}", tool.origin) } else { url.into() };
        let is_rooted = written.starts_with(['/', '?', '#', '.'])
            || written.starts_with(&format!("{}/", tool.origin));
        let stays = (is_rooted || names_in(written).next().is_none())
            && !matches!(Destination::parse(&url, Some(&tool.start_url))?,
                Destination::Address(_, origin) if origin != tool.origin);
        if !stays {
            let cause = format!("A saved tool stays on {}.", tool.origin);
            return Err(invalid(cause, "Start the url with /."));
        }
        step["url"] = url.into();
    }
    Ok(step)
}

/// A step that is ready to run.
pub struct Filled {
    /// Its place in the tool, from 0.
    pub index: usize,
    pub step: Step,
    /// It types text that is stored in the tool, and so must not go to a credential field.
    pub types_literal: bool,
}

fn fill_all(
    tool: &SavedTool,
    templates: &[Value],
    argument: &dyn Fn(&str, Slot) -> Option<Value>,
) -> Result<Vec<Filled>> {
    let (mut places, mut filled) = (Vec::new(), Vec::new());
    for (index, template) in templates.iter().enumerate() {
        let used = uses(template);
        let is_absent =
            |(name, slot): &(String, Slot)| *slot != Slot::Url && argument(name, *slot).is_none();
        if used.is_empty() || !used.iter().all(is_absent) {
            filled.push(fill_step(tool, template, argument).map_err(|it| in_step(index, it))?);
            places.push(index);
        }
    }
    let ready = |(index, step): (usize, Step)| {
        let typed = ["value", "text", "key"].map(|key| templates[index][key].as_str());
        // A default is stored text too.
        let has_default = |name: &str| {
            properties(&tool.input_schema).any(|(own, it)| own == name && !it["default"].is_null())
        };
        let is_argument = typed.into_iter().flatten().any(|text| {
            matches!(pieces(text).collect::<Vec<_>>()[..], [Piece::Parameter(it)] if !has_default(it))
        });
        let types_literal = !is_argument && step.typed().is_some_and(|text| !text.is_empty());
        Filled { index, step, types_literal }
    };
    Ok(places.into_iter().zip(steps::parse(filled)?).map(ready).collect())
}

/// The steps of one call. A step is left out where the call gives none of its parameters.
pub fn fill(
    tool: &SavedTool,
    templates: &[Value],
    arguments: &Map<String, Value>,
) -> Result<Vec<Filled>> {
    fill_all(tool, templates, &|name, _| arguments.get(name).filter(|it| !it.is_null()).cloned())
}

/// Every step, with a stand-in for each argument.
pub fn sample(tool: &SavedTool, templates: &[Value]) -> Result<Vec<Filled>> {
    let equals_flag =
        |step: &Value| matches!(step["property"].as_str(), Some("checked" | "disabled"));
    let flags: Vec<_> = templates.iter().filter(|step| equals_flag(step)).flat_map(uses).collect();
    fill_all(tool, templates, &|name, slot| {
        let is_flag = slot == Slot::Flag || flags.contains(&(name.into(), Slot::Text));
        Some(if is_flag { true.into() } else { 1.into() })
    })
}

/// The steps that type stored text, each with the target that has the focus by then.
pub fn literals(steps: &[Filled]) -> Vec<(&Filled, Option<&Target>)> {
    let mut focus = None;
    let focused = steps.iter().map(|it| {
        focus = it.step.focus_after(focus);
        (it, focus)
    });
    focused.filter(|(it, _)| it.types_literal).collect()
}

pub(super) fn check(tool: &SavedTool, templates: &[Value]) -> Result<()> {
    let steps = sample(tool, templates)?;
    let used: Vec<_> = templates.iter().flat_map(uses).map(|(name, _)| name).collect();
    check_names(&used, &tool.input_schema)?;
    for (it, focus) in literals(&steps) {
        let words = focus.iter().flat_map(|it| [&it.name, &it.text, &it.testid, &it.css]);
        if words.flatten().any(|words| is_credential_name(words)) {
            return Err(secret_in(&format!("Step {}", it.index + 1)));
        }
    }
    for Filled { index, step, .. } in &steps {
        let to = if let Step::Drag { to, .. } = step { Some(to) } else { None };
        if step.target().into_iter().chain(to).any(|target| target.anchor().is_some()) {
            let failure = invalid("A ref does not outlast its page.", "Use a role and a name.");
            return Err(in_step(*index, failure));
        }
        let url = templates[*index]["url"].as_str().unwrap_or_default();
        let stored: String = pieces(url)
            .map(|piece| if let Piece::Text(text) = piece { text } else { "" })
            .collect();
        if Secrets::default().mask(&stored) != stored {
            return Err(secret_in(&format!("Step {}", index + 1)));
        }
    }
    Ok(())
}
