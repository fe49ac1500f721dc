//! What every call of a site's tool brings to the gate, whether the tool is saved or the page's.

use saw_core::{
    FailureKind, Result,
    policy::{Action, ToolKey},
    question::Detail,
    redact::Secrets,
    schema::Validator,
    text::clip,
};
use serde_json::{Map, Value};

use crate::gate::Need;

/// Checks the arguments, and says what the user is asked.
pub fn need(
    tool: ToolKey,
    runs_code: bool,
    description: &str,
    schema: &Map<String, Value>,
    arguments: &Map<String, Value>,
) -> Result<Need> {
    let validator = Validator::new(&Value::Object(schema.clone())).map_err(|fault| {
        FailureKind::Failed
            .because(
                "The tool's inputSchema is not valid.",
                "It cannot be called until the site corrects it.",
            )
            .with_page_text(fault)
    })?;
    validator.check(&Value::Object(arguments.clone()))?;
    let wish = format!("call the tool {}", clip(&tool.name, 128));
    Ok(Need::new(Action::CallTool { tool, runs_code }, wish)
        .showing(Detail::text("The tool says of itself", clip(description, 500)))
        .showing(Detail::arguments(arguments, &Secrets::default())))
}
