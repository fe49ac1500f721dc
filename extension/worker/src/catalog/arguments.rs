//! What every call of a site's tool brings to the gate, whether the tool is saved or the page's.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use saw_core::{
    Failure, FailureKind, Result,
    library::{SavedTool, arguments::refuse_keys},
    policy::{Action, ToolKey},
    question::Detail,
    redact::{MASK, Secrets},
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

/// Checks the arguments of a saved tool, and says what the user is asked.
pub fn need(tool: &SavedTool, key: ToolKey, arguments: &Map<String, Value>) -> Result<Need> {
    check(&key, &tool.input_schema, arguments)?;
    Ok(question(key, tool.body.runs_code(), &tool.description)
        .showing_but_recording(table(arguments), table(&tool.recorded(arguments))))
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

fn check(
    tool: &ToolKey,
    schema: &Map<String, Value>,
    arguments: &Map<String, Value>,
) -> Result<()> {
    refuse_keys(arguments)?;
    let validator = VALIDATORS.with_borrow_mut(|known| {
        if known.len() == MOST_VALIDATORS && !known.contains_key(&tool.hash) {
            known.clear();
        }
        let compile = || Rc::new(Validator::new(&Value::Object(schema.clone())));
        known.entry(tool.hash.clone()).or_insert_with(compile).clone()
    });
    (*validator).as_ref().map_err(|fault| unusable(fault))?.check(&Value::Object(arguments.clone()))
}

fn table(arguments: &Map<String, Value>) -> Detail {
    Detail::arguments(arguments, &Secrets::default())
}

fn question(tool: ToolKey, runs_code: bool, description: &str) -> Need {
    let wish = format!("call the tool {}", clip(&tool.name, 128));
    Need::new(Action::CallTool { tool, runs_code }, wish)
        .showing(Detail::text("The tool says of itself", clip(description, 500)))
}
