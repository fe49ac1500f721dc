//! The tools that agents have added to this page. They last until it unloads.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use saw_core::{
    FailureKind, Result,
    library::{Body, SavedTool, arguments::refuse_keys, signature::Signature, template},
    policy::Action,
    question::Detail,
    schema::BasicValidator,
    text::clip,
    wire::page::{Definition, Offers, ToPage},
};
use serde_json::{Map, Value};
use wasm_bindgen::JsValue;

use crate::{ask_page, call::Call, code, gate, steps};

/// More than any client lists.
const MAX_TOOLS: usize = 200;

thread_local! {
    static TOOLS: RefCell<BTreeMap<String, Rc<SavedTool>>> = RefCell::default();
}

pub fn find(name: &str) -> Option<Rc<SavedTool>> {
    TOOLS.with_borrow(|tools| tools.get(name).cloned())
}

fn validator(tool: &SavedTool) -> Result<BasicValidator> {
    BasicValidator::new(&Value::Object(tool.input_schema.clone())).map_err(|fault| {
        let cause = format!("The inputSchema cannot be used: {fault}.");
        FailureKind::Invalid.because(cause, "Correct or simplify it.")
    })
}

/// Everything that can be told before the user is asked.
pub async fn check(tool: &SavedTool) -> Result<()> {
    tool.check()?;
    validator(tool)?;
    let own: Offers = ask_page(&ToPage::ListTools(tool.name.clone()), JsValue::UNDEFINED).await?;
    let (cause, next) = if own.tools.iter().any(|own| own.name == tool.name) {
        (format!("The page has a tool of its own called {}.", tool.name), "Choose another name.")
    } else if find(&tool.name).is_none() && TOOLS.with_borrow(BTreeMap::len) >= MAX_TOOLS {
        (format!("{MAX_TOOLS} tools have been added."), "Replace one, or reload the page.")
    } else {
        return Ok(());
    };
    Err(FailureKind::Invalid.because(cause, next))
}

/// Keeps a tool, and lists it in `document.modelContext`.
pub async fn add(tool: SavedTool) -> Result<()> {
    let all = TOOLS.with_borrow_mut(|tools| {
        tools.insert(tool.name.clone(), Rc::new(tool));
        tools.values().map(|tool| Definition::from(&**tool)).collect()
    });
    ask_page(&ToPage::Publish(all), JsValue::UNDEFINED).await
}

pub async fn run(call: &Call, arguments: Map<String, Value>) -> Result<()> {
    let tool = find(&call.tool).ok_or_else(|| {
        FailureKind::NotFound.because("There is no such tool.", "List them again.")
    })?;
    let arguments = tool.completed(arguments)?;
    refuse_keys(&arguments)?;
    validator(&tool)?.check(&arguments.clone().into())?;
    let pass = async || {
        let details = |arguments| {
            vec![
                Detail::text("The tool says of itself", clip(&tool.description, 500)),
                Detail::arguments(arguments, &call.secrets()),
            ]
        };
        let recorded = tool.recorded(&arguments);
        let wish = format!("call the tool {}", tool.name);
        let action = Action::CallTool { tool: tool.key(), runs_code: tool.body.runs_code() };
        gate::pass_but_record(call, action, &wish, details(&arguments), &details(&recorded)).await
    };
    match &tool.body {
        Body::Code(source) => {
            pass().await?;
            code::run(call, source, arguments.clone().into()).await
        }
        Body::Path(path) => {
            let signature = Signature::parse(path)?;
            let values = signature.values(&arguments)?;
            pass().await?;
            code::call_path(call, &signature.path.to_string(), values).await
        }
        Body::Steps(templates) => {
            let filled = template::fill(&tool, templates, &arguments)?;
            steps::check(&filled)?;
            steps::learn_credentials(call, &filled).await?;
            pass().await?;
            steps::run(call, &tool.key(), &filled).await
        }
    }
}
