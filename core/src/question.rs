//! What the dialog shows, and what the user can answer. Every string is shown as text, through
//! [`crate::text::visible`].

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    Millis,
    policy::{Choice, Request, Scope},
    redact::Secrets,
};

/// How long a question waits for an answer before it is refused.
pub const ANSWER_TIME: Millis = 120_000;

/// How long the dialog must have been fully visible before Allow works.
pub const ARMING_TIME: Millis = 500;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub request: Request,
    /// The tool that the caller used, such as `act` or `saw_execute_code_mode`.
    pub tool: String,
    /// Completes "Claude Desktop wants to …", as in "run code on this page".
    pub wish: String,
    pub details: Vec<Detail>,
    /// Offer a separate, unticked choice that extends a tool's grant to its consequential steps.
    pub offers_consequential: bool,
}

impl Question {
    /// What an answer grants, or None where it allows nothing.
    pub fn choice(&self, answer: Answer) -> Option<Choice> {
        let Answer::Allow { choice, consequential: ticked } = answer else { return None };
        let mut choice = self.request.action.choices().into_iter().nth(choice)?;
        if let Some(Scope::Tool { consequential, .. }) = &mut choice.scope {
            *consequential = ticked && self.offers_consequential;
        }
        Some(choice)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Detail {
    /// Arguments, steps or files. Credentials are already masked.
    Table {
        title: String,
        rows: Vec<(String, String)>,
    },
    Text {
        title: String,
        text: String,
    },
    /// JavaScript or JSON, whole and unmasked, so that nothing can hide behind a mask.
    Code {
        title: String,
        code: String,
    },
    /// A unified diff: each line starts with `+`, `-`, a space or `@@`.
    Diff {
        title: String,
        diff: String,
    },
    /// A sentence of ours that the user should not miss.
    Warning {
        text: String,
    },
}

impl Detail {
    /// One row for each argument, as JSON, so that `7.4` and `"7.4"` differ.
    pub fn arguments(arguments: &Map<String, Value>, secrets: &Secrets) -> Self {
        let rows = arguments
            .iter()
            .map(|(name, value)| (name.clone(), secrets.mask_member(name, value).to_string()));
        Self::Table { title: "Arguments".into(), rows: rows.collect() }
    }

    pub fn text(title: &str, text: impl Into<String>) -> Self {
        Self::Text { title: title.into(), text: text.into() }
    }

    pub fn code(title: &str, code: impl Into<String>) -> Self {
        Self::Code { title: title.into(), code: code.into() }
    }

    /// The detail as the audit trail keeps it: plain text, with secrets masked in code too.
    pub fn for_audit(&self, secrets: &Secrets) -> String {
        match self {
            Self::Table { title, rows } => {
                let rows: String = rows.iter().map(|(k, v)| format!("\n  {k}: {v}")).collect();
                secrets.mask(&format!("{title}:{rows}")).into_owned()
            }
            Self::Text { title, text } => format!("{title}: {}", secrets.mask(text)),
            Self::Code { title, code } | Self::Diff { title, diff: code } => {
                format!("{title}:\n{}", secrets.mask_code(code))
            }
            Self::Warning { text } => secrets.mask(text).into_owned(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// `choice` is a position in [`crate::policy::Action::choices`].
    Allow {
        choice: usize,
        consequential: bool,
    },
    Deny,
}
