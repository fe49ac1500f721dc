//! Saved tools: what one is, how it is written down, and how one is drawn from a form or from steps.

pub mod arguments;
pub mod draft;
pub mod file;
pub mod record;
pub mod route;
pub mod signature;
pub mod template;
#[cfg(test)]
mod tests;
pub mod wire;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use signature::Signature;

use crate::{
    Failure, FailureKind, Origin, Result, code, digest,
    policy::ToolKey,
    question::Detail,
    redact::{Secrets, has_key, is_credential_name},
    text::quoted,
    tools::{is_meta_tool, is_tool_name, listed_name},
};

pub const FORMAT: u32 = 1;

/// The worker keeps every tool in memory.
pub const MAX_TOOLS: usize = 5000;
/// Of one tool as JSON: the longest code, with room for its escapes and a schema.
pub const MAX_TOOL: usize = 256 << 10;
/// Claude Code cuts a longer description.
const MAX_DESCRIPTION: usize = 2048;

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Code(String),
    /// As [`Signature::parse`] takes it.
    Path(String),
    /// Steps as JSON, since a `{{parameter}}` may stand for more than text.
    Steps(Vec<Value>),
}

impl Body {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Code(_) => "code",
            Self::Path(_) => "path",
            Self::Steps(_) => "steps",
        }
    }

    pub fn runs_code(&self) -> bool {
        !matches!(self, Self::Steps(_))
    }

    /// With one step to a line.
    pub fn text(&self) -> String {
        match self {
            Self::Code(text) | Self::Path(text) => text.clone(),
            Self::Steps(steps) => steps.iter().map(Value::to_string).collect::<Vec<_>>().join("\n"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "file::Written", into = "file::Written")]
pub struct SavedTool {
    pub origin: Origin,
    pub name: String,
    pub description: String,
    /// Where the tool starts when no tab is ready for it.
    pub start_url: String,
    /// The pages on which it is offered; with none, the whole origin.
    pub routes: Vec<String>,
    pub input_schema: Map<String, Value>,
    pub body: Body,
}

pub(crate) fn invalid(cause: impl Into<String>, next: impl Into<String>) -> Failure {
    FailureKind::Invalid.because(cause, next)
}

/// Refuses to store what `place` holds.
pub fn secret_in(place: &str) -> Failure {
    FailureKind::Refused.because(
        format!("{place} holds a password or a key, and those are never stored."),
        "Leave signing in to the user. For any other secret, use a parameter such as {{password}}.",
    )
}

/// The parameters that a schema describes.
pub fn properties(schema: &Map<String, Value>) -> impl Iterator<Item = (&String, &Value)> {
    schema.get("properties").and_then(Value::as_object).into_iter().flatten()
}

/// The schema of an object with these members, each with whether it is required.
pub fn schema_of(members: impl IntoIterator<Item = (String, Value, bool)>) -> Map<String, Value> {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for (name, schema, is_required) in members {
        if properties.insert(name.clone(), schema).is_none() && is_required {
            required.push(name);
        }
    }
    let mut schema = Map::from_iter([("type".into(), "object".into())]);
    schema.extend((!properties.is_empty()).then(|| ("properties".into(), properties.into())));
    schema.extend((!required.is_empty()).then(|| ("required".into(), required.into())));
    schema
}

impl SavedTool {
    /// What a grant is bound to.
    pub fn key(&self) -> ToolKey {
        ToolKey { name: self.name.clone(), hash: digest(self.json()) }
    }

    fn json(&self) -> String {
        serde_json::to_string(self).expect("a tool has only string keys")
    }

    /// The name under which clients list it.
    pub fn listed_name(&self) -> String {
        listed_name(&self.origin, &self.name, "saved")
    }

    /// Whether it is offered at this address of its origin.
    pub fn applies_at(&self, url: &str) -> bool {
        self.routes.is_empty() || route::any_matches(&self.routes, url)
    }

    /// Everything that needs neither a page nor a schema validator.
    pub fn check(&self) -> Result<()> {
        self.check_heading()?;
        route::check(&self.routes)?;
        if Origin::of(&self.start_url).as_ref() != Some(&self.origin) {
            let cause = format!("The start address is not on {}.", self.origin);
            return Err(invalid(cause, "A tool belongs to one origin."));
        }
        if !self.applies_at(&self.start_url) {
            let cause = format!("No route matches the start address {}.", quoted(&self.start_url));
            return Err(invalid(cause, "Correct the routes, or start the tool elsewhere."));
        }
        match &self.body {
            Body::Code(code) => code::check_size(code)?,
            Body::Path(path) => Signature::parse(path)?.check(&self.input_schema)?,
            Body::Steps(steps) => template::check(self, steps)?,
        }
        self.check_secrets()
    }

    fn check_heading(&self) -> Result<()> {
        let (cause, next) = if !is_tool_name(&self.name) {
            let cause = format!("{} cannot be a tool's name.", quoted(&self.name));
            (cause, "Use 1 to 128 ASCII letters, digits, _, - and dots.".into())
        } else if is_meta_tool(&self.name) {
            (format!("{} is a meta-tool's name.", self.name), "Choose another.".into())
        } else if self.description.trim().is_empty() || self.description.len() > MAX_DESCRIPTION {
            let next = format!("Say what the tool does, in up to {MAX_DESCRIPTION} bytes.");
            ("The description is empty or too long.".into(), next)
        } else if self.input_schema.get("type").is_none_or(|kind| kind != "object") {
            let next = r#"Give it "type": "object", with the parameters under "properties"."#;
            ("The inputSchema does not describe an object.".into(), next.into())
        } else if self.json().len() > MAX_TOOL {
            (format!("The tool is over {} KiB.", MAX_TOOL >> 10), "Pass data as arguments.".into())
        } else {
            return Ok(());
        };
        Err(invalid(cause, next))
    }

    fn check_secrets(&self) -> Result<()> {
        let gives_value = |(name, schema): (&String, &Value)| {
            let is_text = |value: &Value| value.is_string() || value.is_number();
            let has_text = |key| is_text(&schema[key]) || is_text(&schema[key][0]);
            is_credential_name(name) && ["default", "const", "examples"].into_iter().any(has_text)
        };
        if properties(&self.input_schema).any(gives_value) {
            Err(secret_in("The inputSchema"))
        } else if Secrets::default().mask(&self.start_url) != self.start_url {
            Err(secret_in("The start address"))
        } else if has_key(&self.json()) {
            Err(secret_in("The tool"))
        } else {
            Ok(())
        }
    }

    /// All of the tool for the dialog, after how it differs from the one that it replaces.
    pub fn details(&self, replaced: Option<&Self>) -> Vec<Detail> {
        let mut details = vec![Detail::text("Name", &self.name)];
        details.extend(replaced.filter(|old| *old != self).map(|old| Detail::Diff {
            title: "Changes to the saved tool".into(),
            diff: self.diff(old),
        }));
        details.push(Detail::text("Description", &self.description));
        details.push(Detail::text("Starts at", &self.start_url));
        if !self.routes.is_empty() {
            details.push(Detail::text("Routes", self.routes.join("  ")));
        }
        let schema = format!("{:#}", Value::Object(self.input_schema.clone()));
        details.extend([Detail::code("Input schema", schema), self.body_detail()]);
        details
    }

    pub fn body_detail(&self) -> Detail {
        let title = match self.body {
            Body::Code(_) => "Code",
            Body::Path(_) => "Calls the page's function",
            Body::Steps(_) => "Steps",
        };
        Detail::code(title, self.body.text())
    }

    /// A unified diff from `old`, without file names.
    pub fn diff(&self, old: &Self) -> String {
        let text = |tool: &Self| {
            format!(
                "description: {}\nstartUrl: {}\nroutes: {}\ninputSchema: {:#}\n{}:\n{}\n",
                Value::from(tool.description.as_str()),
                tool.start_url,
                Value::from(tool.routes.clone()),
                Value::Object(tool.input_schema.clone()),
                tool.body.kind(),
                tool.body.text()
            )
        };
        let (old, new) = (text(old), text(self));
        // The time that a diff takes can grow with the square of the lines.
        const MOST_LINES: usize = 4000;
        if old.lines().count() + new.lines().count() > MOST_LINES {
            return "@@ Too long to compare: read the whole tool below @@\n".into();
        }
        similar::TextDiff::from_lines(&old, &new).unified_diff().context_radius(2).to_string()
    }
}
