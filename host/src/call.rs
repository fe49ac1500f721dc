//! `saw-bridge call` and `saw-bridge tools`: the tools from a shell.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use saw_core::{
    tools::INSTRUCTIONS,
    wire::{Content, MAX_PATIENCE, chunk::MAX_MESSAGE, is_pending},
};
use serde_json::{Map, Value, json};

use crate::{
    disk,
    home::Target,
    output::{Output, exit_code},
    relay::{Patience, Relay},
};

/// The name that the command line's grants are made to.
pub const CLIENT: &str = "cli";

#[derive(clap::Args)]
pub struct Call {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    patience: Patience,
    /// A name that `saw-bridge tools` prints
    tool: String,
    /// A JSON object, or - to read one from standard input
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,
}

impl Call {
    pub async fn run(self, output: Output) -> Result<ExitCode> {
        let arguments = parse(&self.arguments)?;
        let relay = Relay::new(self.target.home()?, CLIENT, self.patience.pending_after);
        let reply = relay.call(&self.tool, arguments).await;
        let (mut blocks, mut lines) = (Vec::new(), Vec::new());
        for content in reply.content {
            match content {
                Content::Text(text) => {
                    blocks.push(json!({ "type": "text", "text": text }));
                    lines.push(text);
                }
                Content::Image { mime_type, base64 } => {
                    let path = save_image(&mime_type, &base64).context("cannot save the image")?;
                    blocks.push(json!({ "type": "image", "mimeType": mime_type, "path": path }));
                    lines.push(format!("Image saved to {path}"));
                }
            }
        }
        let is_pending = lines.first().is_some_and(|text| is_pending(text));
        output.print(&json!({ "content": blocks, "isError": reply.is_error }), lines.join("\n"))?;
        Ok(if is_pending { ExitCode::from(3) } else { exit_code(!reply.is_error) })
    }
}

fn parse(argument: &str) -> Result<Map<String, Value>> {
    let mut bytes = Vec::new();
    if argument == "-" {
        io::copy(&mut io::Read::take(io::stdin(), MAX_MESSAGE as u64 + 1), &mut bytes)?;
        ensure!(bytes.len() <= MAX_MESSAGE, "the arguments are over {} MiB", MAX_MESSAGE >> 20);
    } else {
        bytes.extend(argument.as_bytes());
    }
    let parsed = disk::text(&bytes).and_then(|text| Ok(serde_json::from_str(text)?));
    parsed.context(r#"the arguments must be one JSON object, such as '{"action": "list"}'"#)
}

fn save_image(mime_type: &str, base64: &str) -> Result<String> {
    let kind = mime_type.trim_start_matches("image/").replace(|c: char| !c.is_alphanumeric(), "");
    let suffix = format!(".{kind}");
    let mut file = tempfile::Builder::new().prefix("saw-bridge-").suffix(&suffix).tempfile()?;
    file.write_all(&BASE64_STANDARD.decode(base64)?)?;
    Ok(file.keep()?.1.to_string_lossy().into())
}

#[derive(clap::Args)]
pub struct Tools {
    #[command(flatten)]
    target: Target,
    /// Print only this tool
    name: Option<String>,
}

impl Tools {
    pub async fn run(self, output: Output) -> Result<ExitCode> {
        let mut tools = Relay::new(self.target.home()?, CLIENT, MAX_PATIENCE).tools().await;
        let mut paragraphs = Vec::new();
        if let Some(name) = self.name {
            tools.retain(|tool| tool.name == name);
            ensure!(!tools.is_empty(), "no tool is named {name}; `saw-bridge tools` lists them");
        } else {
            paragraphs.push(format!("Usage: saw-bridge call TOOL 'JSON'\n{INSTRUCTIONS}"));
        }
        let mut listed = Vec::new();
        for tool in tools {
            let (name, description) = (tool.name, tool.description);
            let schema = Value::Object(tool.input_schema);
            paragraphs.push(format!("{name}\n  {description}\n  {schema}"));
            listed.push(json!({ "name": name, "description": description, "inputSchema": schema }));
        }
        output.print(&listed, paragraphs.join("\n\n"))?;
        Ok(ExitCode::SUCCESS)
    }
}
