//! The library's messages: with the content script, the popup and the command line.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Origin, outline::Target, steps::Step};

/// The port on which a content script sends each [`Taken`] step for as long as it is open.
pub const RECORDER_PORT: &str = "recorder";

/// The call that has the user review a file's tools. No tool can have a name with a space.
pub const IMPORT: &str = "library import";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Import {
    pub text: String,
}

impl Import {
    pub fn arguments(self) -> Map<String, Value> {
        Map::from_iter([("text".into(), self.text.into())])
    }
}

/// How many records travel in one native message. The largest record has under 3 MiB, and no
/// message more than 96.
pub const BATCH: usize = 16;

/// To the content script. None of these changes the page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Survey {
    /// Answered with a list of [`Form`]: the one at or around a target, or else the page's.
    Forms(Option<Target>),
    /// Answered with `bool`: whether the page asks the user to sign in.
    AsksToSignIn,
    /// Answered with a `bool` for each: whether it is a credential field now.
    AreCredentials(Vec<Target>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Form {
    pub reference: String,
    /// Its own name, or else the heading that it stands under.
    pub title: String,
    pub is_search: bool,
    pub signs_in: bool,
    pub fields: Vec<Field>,
    /// How many fields are past the limit.
    pub left_out: usize,
    /// The default button, with its name.
    pub submit: Option<(Target, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// For radio buttons, what holds them all.
    pub target: Target,
    pub label: String,
    /// The `name` attribute.
    pub name: String,
    pub kind: FieldKind,
    pub required: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FieldKind {
    /// With the input's `type`.
    Text(String),
    Credential,
    Check,
    File,
    /// The options' labels; none where there are too many to list.
    Select {
        options: Vec<String>,
        multiple: bool,
    },
    Radio(Vec<String>),
}

/// A step that an agent or the user has taken, with targets that hold no ref.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Taken {
    pub step: Step,
    /// The address of the page that it was taken on.
    pub url: String,
    /// It typed into a credential field. The text is not in `step`.
    pub is_credential: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Id {
    pub origin: Origin,
    pub name: String,
}

/// From the popup.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// These two ask for the notices of their names. Changes are sent unasked.
    Tools,
    Recording,
    Show(Id),
    /// With None, every tool.
    Export(Option<Id>),
    /// A file's text.
    Import(String),
    Delete(Id),
    RollBack(Id),
    /// Starts to record in this tab.
    Record(i32),
    StopRecording,
    SaveRecording {
        name: String,
        description: String,
    },
    DiscardRecording,
}

/// To the popup.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Notice {
    Tools {
        tools: Vec<Summary>,
        /// Stored records that could not be read.
        unreadable: usize,
    },
    /// A tool as its file has it, and what a rollback would change.
    Shown {
        id: Id,
        text: String,
        rollback: Option<String>,
    },
    File {
        name: String,
        text: String,
    },
    Recording(Option<Recording>),
    /// The recording was saved under this name.
    Recorded(String),
    Done(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub id: Id,
    pub description: String,
    pub kind: String,
    /// Differs for each definition.
    pub time: crate::Millis,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    pub origin: Origin,
    pub is_running: bool,
    /// It was stopped by the limit on steps.
    pub is_full: bool,
    /// The steps as they would be saved, in words.
    pub steps: Vec<String>,
    /// Proposed.
    pub name: String,
    pub description: String,
}
