//! What every call of a site's tool brings to the gate, whether the tool is saved or the page's.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use saw_core::{
    Failure, FailureKind, Result,
    policy::{Action, ToolKey},
    question::Detail,
    redact::{MASK, Secrets, has_key},
    schema::Validator,
    text::clip,
};
use serde_json::{Map, Value};

use super::Entry;
use crate::{audit, gate::Need};

/// More than a client lists. Compiled patterns are large, so there is a limit.
const MOST_VALIDATORS: usize = 64;

thread_local! {
    /// By the hash of the tool's definition.
    static VALIDATORS: RefCell<HashMap<String, Rc<Result<Validator, String>>>> = RefCell::default();
}

/// Checks the arguments, and says what the user is asked. Those that are `typed` stay out of the
/// trail, since their fields may turn out to be for credentials.
pub fn need(
    tool: ToolKey,
    runs_code: bool,
    description: &str,
    schema: &Map<String, Value>,
    arguments: &Map<String, Value>,
    typed: &[String],
) -> Result<Need> {
    check(&tool, schema, arguments)?;
    let mut recorded = arguments.clone();
    recorded
        .iter_mut()
        .filter(|(name, _)| typed.contains(name))
        .for_each(|(_, it)| *it = MASK.into());
    Ok(question(tool, runs_code, description)
        .showing_but_recording(table(arguments), table(&recorded)))
}

/// [`need`], for a page's own tool. What goes to a form's password field is a credential, whatever
/// the field is called.
pub fn need_of(entry: &Entry, arguments: &Map<String, Value>) -> Result<Need> {
    let mut shown = arguments.clone();
    for name in entry
        .offer()
        .and_then(|offer| offer.form.as_ref())
        .iter()
        .flat_map(|form| &form.credentials)
    {
        if let Some(value) = shown.get_mut(name) {
            audit::secrets(|secrets| secrets.learn_member("password", value));
            *value = MASK.into();
        }
    }
    let tool = entry.definition().map_err(|fault| unusable(fault))?;
    entry.repaired().map_err(|fault| unusable(fault))?;
    let key = tool.key();
    check(&key, &tool.input_schema, arguments)?;
    Ok(question(key, false, &tool.description).showing(table(&shown)))
}

fn unusable(fault: &str) -> Failure {
    FailureKind::Failed
        .because(
            "The tool's inputSchema cannot be used.",
            "It cannot be called until the site corrects it.",
        )
        .with_page_text(fault)
}

fn holds_key(value: &Value) -> bool {
    match value {
        Value::String(text) => has_key(text),
        Value::Array(items) => items.iter().any(holds_key),
        Value::Object(members) => members.iter().any(|(name, it)| has_key(name) || holds_key(it)),
        _ => false,
    }
}

fn check(
    tool: &ToolKey,
    schema: &Map<String, Value>,
    arguments: &Map<String, Value>,
) -> Result<()> {
    let arguments = Value::Object(arguments.clone());
    if holds_key(&arguments) {
        return Err(FailureKind::Refused.because(
            "An argument is shaped like an API key or a private key.",
            "Nothing ran. Ask the user to enter it themselves.",
        ));
    }
    let validator = VALIDATORS.with_borrow_mut(|known| {
        if known.len() == MOST_VALIDATORS && !known.contains_key(&tool.hash) {
            known.clear();
        }
        let compile = || Rc::new(Validator::new(&Value::Object(schema.clone())));
        known.entry(tool.hash.clone()).or_insert_with(compile).clone()
    });
    (*validator).as_ref().map_err(|fault| unusable(fault))?.check(&arguments)
}

fn table(arguments: &Map<String, Value>) -> Detail {
    Detail::arguments(arguments, &Secrets::default())
}

fn question(tool: ToolKey, runs_code: bool, description: &str) -> Need {
    let wish = format!("call the tool {}", clip(&tool.name, 128));
    Need::new(Action::CallTool { tool, runs_code }, wish)
        .showing(Detail::text("The tool says of itself", clip(description, 500)))
}
