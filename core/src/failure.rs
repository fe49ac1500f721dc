//! Why a call did not succeed, and what to do about it.

use std::fmt;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// The category that starts a failure's text, so that a program can branch on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// The arguments are wrong, or past a limit.
    Invalid,
    /// The gate or the user said no. Nothing ran.
    Refused,
    Cancelled,
    /// No such tool, tab, call or element.
    NotFound,
    /// The tab closed, or the document or element was replaced.
    Gone,
    Timeout,
    Network,
    /// It ran and went wrong: code threw, or a step had no effect.
    Failed,
    /// A part that the call needs is missing: the browser, the debugger, storage.
    Unavailable,
    /// The connection broke in mid-call, so it may or may not have run.
    OutcomeUnknown,
}

impl FailureKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Invalid => "invalid",
            Self::Refused => "refused",
            Self::Cancelled => "cancelled",
            Self::NotFound => "not found",
            Self::Gone => "gone",
            Self::Timeout => "timeout",
            Self::Network => "network",
            Self::Failed => "failed",
            Self::Unavailable => "unavailable",
            Self::OutcomeUnknown => "outcome unknown",
        }
    }

    /// A failure of this kind. `cause` and `next` are whole sentences in our own words.
    pub fn because(self, cause: impl Into<String>, next: impl Into<String>) -> Failure {
        Failure { kind: self, cause: cause.into(), next: next.into(), page_text: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    pub cause: String,
    pub next: String,
    /// What the page contributed, such as an exception or candidate elements. It is kept apart
    /// because it reaches the model labelled as untrusted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page_text: Option<String>,
}

impl Failure {
    pub fn with_page_text(self, text: impl Into<String>) -> Self {
        Self { page_text: Some(text.into()), ..self }
    }
}

/// Our own words only: `page_text` is left out.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} {}", self.kind.label(), self.cause, self.next)
    }
}

impl std::error::Error for Failure {}
