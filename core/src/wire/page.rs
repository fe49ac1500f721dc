//! From the service worker to the page module, which runs in the page's own world. The page can
//! read each request and forge each answer, so an answer is a `Result<T, Fault>` whose text is
//! always treated as the page's.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    Failure, FailureKind, digest,
    library::SavedTool,
    policy::ToolKey,
    tools::{Source, is_meta_tool},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToPage {
    /// Answered with the report.
    Inspect(super::inspect::Inspect),
    /// Answered with the definitions of the page's own tools.
    ListTools,
    /// Runs the tool if it still has this definition. Answered with its result.
    CallTool {
        call: String,
        tool: Definition,
        arguments: Map<String, Value>,
    },
    AbortTool {
        call: String,
    },
    /// Makes these the saved tools that `document.modelContext` lists.
    Publish(Vec<Definition>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Definition {
    pub name: String,
    pub description: String,
    pub input_schema: Map<String, Value>,
    pub annotations: Map<String, Value>,
    pub source: Source,
}

impl Definition {
    pub fn key(&self) -> ToolKey {
        let definition = serde_json::to_string(self).expect("a tool has only string keys");
        ToolKey { name: self.name.clone(), hash: digest(definition) }
    }

    /// False where a page claims one of our names, or that the user saved its tool.
    pub fn is_pages_own(&self) -> bool {
        self.source != Source::SawAssembled && !is_meta_tool(&self.name)
    }
}

impl From<&SavedTool> for Definition {
    fn from(tool: &SavedTool) -> Self {
        Self {
            name: tool.name.clone(),
            description: tool.description.clone(),
            input_schema: tool.input_schema.clone(),
            annotations: Map::from_iter([("untrustedContentHint".into(), true.into())]),
            source: Source::SawAssembled,
        }
    }
}

/// What an agent's code may not reach for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Guarded {
    Cookies,
    Storage,
    Credentials,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    CodeThrew(String),
    Reached(Guarded),
    ToolFailed(String),
    /// The tool has gone, or is no longer the one that was approved.
    ToolChanged,
    /// Names the part of the path that leads nowhere.
    NoSuchPath(String),
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        use FailureKind::{Failed, Gone, NotFound, Refused};
        match fault {
            Fault::CodeThrew(error) => Failed
                .because("The code threw.", "What came before that did run.")
                .with_page_text(error),
            Fault::Reached(what) => Refused.because(
                match what {
                    Guarded::Cookies => "The code reached for cookies, and was stopped there.",
                    Guarded::Storage => {
                        "The code reached for the site's storage, and was stopped there."
                    }
                    Guarded::Credentials => {
                        "The code reached for credentials, and was stopped there."
                    }
                },
                "This is recorded. Use the page's own functions instead.",
            ),
            Fault::ToolFailed(error) => Failed
                .because("The page's tool failed.", "Check its arguments.")
                .with_page_text(error),
            Fault::ToolChanged => Gone.because(
                "The page changed or removed the tool before it could run.",
                "Nothing ran. List the tools again.",
            ),
            Fault::NoSuchPath(part) => NotFound
                .because("The path leads nowhere.", "Inspect without a path to see what there is.")
                .with_page_text(part),
        }
    }
}
