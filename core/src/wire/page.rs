//! From the service worker to the page module, which runs in the page's own world. The page can
//! read each request and forge each answer, so an answer is a `Result<T, Fault>` whose text is
//! always treated as the page's.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Failure, FailureKind, digest, library::SavedTool, policy::ToolKey, tools::Source};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToPage {
    /// Answered with the report.
    Inspect(super::inspect::Inspect),
    /// Answered with the [`Offers`] whose names contain this.
    ListTools(String),
    /// Runs the tool if the page still offers it so. Answered with its [`Outcome`].
    CallTool {
        call: String,
        tool: Offer,
        arguments: Map<String, Value>,
    },
    AbortTool {
        call: String,
    },
    /// Makes these the saved tools that `document.modelContext` lists.
    Publish(Vec<Definition>),
}

/// The most tools that one answer describes. A tool beyond them is found by its name.
pub const MAX_OFFERS: usize = 200;
/// The most bytes of descriptions and schemas in one answer.
pub const MAX_OFFERED: usize = 500_000;
/// Claude Code reads no more of a description.
pub const MAX_DESCRIPTION: usize = 2000;
/// UTF-16 units of a tool's result: room for an image of 3 MB, which models' APIs still take.
pub const MAX_RESULT: usize = 4_000_000;

/// A document's own tools.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Offers {
    pub tools: Vec<Offer>,
    /// How many more there are.
    pub more: u32,
}

/// A tool as its page describes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    pub name: String,
    pub description: String,
    /// JSON text, so that one bad schema cannot spoil the answer. None where it is too large.
    pub schema: Option<String>,
    /// The hints that are given, in the order of [`HINTS`].
    pub hints: [Option<bool>; HINTS.len()],
    pub form: Option<Form>,
}

/// WebMCP's annotations, then those that MCP-B sites take from MCP.
pub const HINTS: [&str; 7] = [
    "consequentialHint",
    "debugging",
    "readOnlyHint",
    "untrustedContentHint",
    "destructiveHint",
    "idempotentHint",
    "openWorldHint",
];

impl Offer {
    /// What counts against [`MAX_OFFERED`].
    pub fn size(&self) -> usize {
        let form =
            self.form.iter().flat_map(|form| form.credentials.iter().chain([&form.selector]));
        form.chain(&self.schema).chain([&self.description]).map(|text| text.len() + 1).sum()
    }
}

/// The form behind a declarative tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    pub selector: String,
    /// The parameters that go to a field for a password or a code.
    pub credentials: Vec<String>,
    /// It has no `toolautosubmit`, so a call only fills it in.
    pub user_submits: bool,
}

/// What came of running a page's tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// None where a form was submitted in the ordinary way.
    pub text: Option<String>,
    /// The result was longer than [`MAX_RESULT`].
    pub cut: bool,
    /// The document's URL has changed.
    pub moved: bool,
    /// A navigation to another document has begun.
    pub leaving: bool,
    pub tools_changed: bool,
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
    /// The call was rejected while the document was on its way out.
    ToolLeft,
    /// The request was not made, as the document may be about to be left.
    Unsteady,
    /// The tool is still running in a page that has yet to load. The same request goes on waiting.
    Loading,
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
            Fault::ToolLeft => Failed.because(
                "The page's tool failed, and began a navigation.",
                "Look at the tab before you repeat anything.",
            ),
            Fault::Unsteady => {
                Gone.because("The page is being left.", "Nothing ran. Look at the tab again.")
            }
            Fault::Loading => Failed.because("The page is still loading.", "Try again."),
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
