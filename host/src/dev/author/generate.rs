//! Code that a site can ship, from a saved tool or from a function of its own.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use saw_core::{
    Origin,
    code::is_identifier,
    tools::{is_meta_tool, is_tool_name},
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{form, saved};
use crate::{
    dev::{Answer, Repo, js, json::js_lines, page::Page, request::Tab},
    home::Home,
    relay::Relay,
};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Shape {
    /// A module that registers the tool until a signal aborts
    #[default]
    Imperative,
    /// A form that is the tool
    Form,
    /// A module that answers that form
    Handler,
}

#[derive(clap::Args, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Generate {
    /// A file that `library export` wrote
    file: Option<PathBuf>,
    /// The tool's name. Without a file or a module, a saved tool of the tab's page
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// What the tool does
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// The JSON Schema of its input
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<Map<String, Value>>(text))]
    schema: Option<Map<String, Value>>,
    /// What the code imports the function from, such as ./cart.js
    #[arg(long, value_name = "SPECIFIER")]
    module: Option<String>,
    /// The function, which takes the input and {signal}
    #[arg(long, value_name = "NAME")]
    export: Option<String>,
    #[arg(long = "as", value_enum, default_value_t)]
    #[serde(default, rename = "as")]
    shape: Shape,
    #[command(flatten)]
    #[serde(default)]
    pub tab: Tab,
}

pub struct Draft {
    /// Of a saved tool.
    pub origin: Option<Origin>,
    pub name: String,
    pub description: String,
    pub schema: Map<String, Value>,
    /// Code that defines `run(args, {signal})`, or why there can be none.
    pub run: Result<String>,
}

impl Generate {
    pub fn paths(&mut self) -> Vec<&mut PathBuf> {
        self.file.iter_mut().collect()
    }

    pub async fn answer(self, repo: &Repo, relay: &Relay, home: &Home) -> Result<Answer> {
        let Self { file, tool, description, schema, module, export, shape, tab, .. } = self;
        let mut draft = match (file, tool, &schema) {
            (Some(file), tool, _) => saved::in_file(repo, &file, tool.as_deref())?,
            (None, Some(tool), None) if module.is_none() => {
                saved::on_page(&mut Page::new(relay, tab.tab), home, &tool).await?
            }
            (None, Some(name), Some(_)) => Draft {
                origin: None,
                name,
                description: String::new(),
                schema: Map::new(),
                run: Err(anyhow::anyhow!("name the function with `module` and `export`")),
            },
            _ => bail!(
                "give a saved `tool`, a `file`, or a `tool` with a `description` and a `schema`"
            ),
        };
        draft.description = description.unwrap_or(draft.description);
        draft.schema = schema.unwrap_or(draft.schema);
        if module.is_some() || export.is_some() {
            let (module, export) = module.zip(export).context("give both `module` and `export`")?;
            ensure!(
                export == "default" || is_identifier(&export),
                "`export` is not a function's name"
            );
            draft.run = Ok(format!("import {{ {export} as run }} from {};", js(module)));
        }
        let (origin, code) = (draft.origin.clone(), draft.code(shape)?);
        Ok(Answer { origin, ..Answer::new(code.clone(), json!({ "code": code })) })
    }
}

impl Draft {
    fn code(self, shape: Shape) -> Result<String> {
        let Self { name, description, schema, run, .. } = self;
        ensure!(
            is_tool_name(&name) && !is_meta_tool(&name),
            "a tool's name has 1 to 128 ASCII letters, digits, _, - and dots, and is no meta-tool's"
        );
        ensure!(!description.trim().is_empty(), "a tool needs a `description`");
        let is_object = schema.get("type").is_some_and(|kind| kind == "object");
        ensure!(is_object, r#"the schema needs "type": "object""#);
        Ok(match shape {
            Shape::Form => form::html(&name, &description, &form::fields(&schema)?),
            Shape::Handler => form::handler(&name, &run?, &form::fields(&schema)?),
            Shape::Imperative => format!(
                "{}

/**
 * Offers the tool until `signal` aborts.
 * @param {{AbortSignal}} signal
 */
export async function register(signal) {{
  await document.modelContext?.registerTool(
    {{
      name: {},
      description: {},
      inputSchema: {},
      execute: (args, options) => run(args, {{ signal: options?.signal }}),
    }},
    {{ signal }},
  );
}}",
                run?,
                js(name),
                js(description),
                js_lines(&schema.into(), 6)
            ),
        })
    }
}
