//! The tools that a page offers, in brief.

use saw_core::{
    Millis,
    outline::{tokens, words},
    text::clip,
    wire::page::Definition,
};
use serde_json::Value;

use crate::{page::Page, task::within, tools::discover};

/// The page's own code lists its tools, and must not hold up the outline for long.
const PATIENCE: Millis = 3000;
const LONGEST_DESCRIPTION: usize = 160;
const LONGEST_SIGNATURE: usize = 240;
/// The tokens of the first line and of the last.
const FRAMING: usize = 30;

/// One line for each tool that fits, saved tools first; empty where there are none.
pub async fn tools(page: &Page, max_tokens: usize) -> String {
    let Some(Ok(tools)) = within(PATIENCE, discover::tools_of(page)).await else {
        return "Tools: no answer; try discover_tools.".into();
    };
    if tools.is_empty() {
        return String::new();
    }
    page.call().names_tools.set(true);
    let mut room = max_tokens.checked_sub(FRAMING);
    let fits = |line: &String| {
        room = room.and_then(|room| room.checked_sub(tokens::estimate(line) + 1));
        room.is_some()
    };
    let mut lines: Vec<_> = tools.iter().map(line).take_while(fits).collect();
    if lines.len() < tools.len() {
        lines.push(format!(" {} more: discover_tools", tools.len() - lines.len()));
    }
    format!("Tools, for call_tool:\n{}", lines.join("\n"))
}

/// As in `add_book(title, year?: integer) Adds a book.` A string's type goes unsaid.
fn line(tool: &Definition) -> String {
    let required = tool.input_schema.get("required").and_then(Value::as_array);
    let argument = |(name, schema): (&String, &Value)| {
        let is_required = required.is_some_and(|names| names.iter().any(|own| own == name));
        let choices = schema["enum"].as_array().map(|all| all.iter().map(Value::to_string));
        let kind = choices.map(|choices| choices.collect::<Vec<_>>().join("|"));
        let kind = kind
            .or_else(|| schema["type"].as_str().filter(|kind| *kind != "string").map(Into::into));
        let kind = kind.map(|kind| format!(": {kind}")).unwrap_or_default();
        format!("{name}{}{kind}", if is_required { "" } else { "?" })
    };
    let properties = tool.input_schema.get("properties").and_then(Value::as_object);
    let arguments: Vec<_> = properties.into_iter().flatten().map(argument).collect();
    let signature = words::tidy(&format!("{}({})", tool.name, arguments.join(", ")));
    let description = words::tidy(&tool.description);
    format!(" {} {}", clip(&signature, LONGEST_SIGNATURE), clip(&description, LONGEST_DESCRIPTION))
}
