//! What the user may grant for each kind of call, and what a grant then covers.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Action, Caller, Request, ToolKey};
use crate::{Millis, Origin};

pub const HOUR: Millis = 60 * 60 * 1000;
const CODE_LIFETIME: Millis = HOUR / 4;
const COUNTED_ACTIONS: u32 = 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Scope {
    ListTabs,
    Read,
    /// Reading and ordinary input.
    Work,
    /// A number of ordinary input steps.
    Actions {
        left: u32,
    },
    CloseTabs,
    /// Calls of one tool, and with `consequential` also the consequential steps inside it.
    Tool {
        tool: ToolKey,
        consequential: bool,
    },
    Code,
}

impl Scope {
    fn covers(&self, action: &Action) -> bool {
        match (self, action) {
            (Self::ListTabs, Action::ListTabs)
            | (Self::Read | Self::Work, Action::Read)
            | (Self::Work, Action::Input { .. })
            | (Self::CloseTabs, Action::CloseTab)
            | (Self::Code, Action::RunCode) => true,
            (Self::Actions { left }, Action::Input { steps }) => steps <= left,
            (Self::Tool { tool: granted, .. }, Action::CallTool { tool, .. })
            | (
                Self::Tool { tool: granted, consequential: true },
                Action::Consequential { within: Some(tool) },
            ) => granted == tool,
            _ => false,
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ListTabs => f.write_str("List tabs"),
            Self::Read => f.write_str("Read this site"),
            Self::Work => f.write_str("Work on this site"),
            Self::Actions { left } => f.write_str(&crate::text::count(*left as usize, "action")),
            Self::CloseTabs => f.write_str("Close this site's tabs"),
            Self::Tool { tool, consequential: false } => write!(f, "Call {}", tool.name),
            Self::Tool { tool, .. } => write!(f, "Call {}, with consequential steps", tool.name),
            Self::Code => f.write_str("Run code"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grant {
    pub id: u32,
    pub caller: Caller,
    /// None for listing tabs.
    pub origin: Option<Origin>,
    pub scope: Scope,
    pub created: Millis,
    /// None means always.
    pub expires: Option<Millis>,
}

impl Grant {
    pub fn is_live(&self, now: Millis) -> bool {
        self.expires.is_none_or(|expires| now < expires) && self.scope != Scope::Actions { left: 0 }
    }

    pub fn is_counted(&self) -> bool {
        matches!(self.scope, Scope::Actions { .. })
    }

    pub(super) fn covers(&self, request: &Request, now: Millis) -> bool {
        self.origin == request.origin
            && self.caller == request.caller
            && self.is_live(now)
            && self.scope.covers(&request.action)
    }

    pub(super) fn repeats(&self, other: &Self) -> bool {
        (&self.caller, &self.origin, &self.scope) == (&other.caller, &other.origin, &other.scope)
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Grant {}: {}, ", self.id, self.scope)?;
        match self.expires {
            Some(expires) => write!(f, "for {} minutes", (expires - self.created) / 60_000),
            None => f.write_str("always"),
        }
    }
}

/// One way to say yes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choice {
    /// None allows this call alone.
    pub scope: Option<Scope>,
    /// None means always.
    pub lifetime: Option<Millis>,
}

impl Choice {
    pub const ONCE: Self = Self { scope: None, lifetime: None };

    pub fn label(&self) -> String {
        match (&self.scope, self.lifetime) {
            (None, _) => "Just this once".into(),
            (Some(Scope::Actions { left }), _) => format!("This and the next {left} actions"),
            (Some(Scope::Tool { .. }), _) => "Always allow this tool".into(),
            (Some(scope), None) => format!("{scope}, always"),
            (Some(scope), Some(HOUR)) => format!("{scope} for an hour"),
            (Some(scope), Some(ms)) => format!("{scope} for {} minutes", ms / 60_000),
        }
    }

    /// What the label leaves unsaid.
    pub fn note(&self) -> Option<&'static str> {
        Some(match self.scope.as_ref()? {
            Scope::Work => "Read, click and type. Sending, paying and deleting still ask.",
            Scope::Tool { .. } => "With any arguments, until its definition changes.",
            Scope::Code => "Code can do whatever this page can do, signed in as you.",
            _ => return None,
        })
    }
}

impl Action {
    /// The ways to allow this kind of call. The first is selected when the dialog opens.
    pub fn choices(&self) -> Vec<Choice> {
        let lasting = |scope, lifetime| Choice { scope: Some(scope), lifetime };
        let hour = |scope| lasting(scope, Some(HOUR));
        let always = |scope| lasting(scope, None);
        let once = Choice::ONCE;
        match self {
            Self::ListTabs => vec![once, hour(Scope::ListTabs), always(Scope::ListTabs)],
            // Reading asks once, so the selected choice outlasts the call.
            Self::Read => vec![
                hour(Scope::Read),
                always(Scope::Read),
                hour(Scope::Work),
                always(Scope::Work),
                once,
            ],
            Self::Input { .. } => vec![
                once,
                hour(Scope::Actions { left: COUNTED_ACTIONS }),
                hour(Scope::Work),
                always(Scope::Work),
            ],
            Self::CloseTab => vec![once, always(Scope::CloseTabs)],
            Self::CallTool { tool, .. } | Self::Register { tool, .. } => {
                vec![once, always(Scope::Tool { tool: tool.clone(), consequential: false })]
            }
            Self::RunCode => vec![once, lasting(Scope::Code, Some(CODE_LIFETIME))],
            Self::Consequential { .. } | Self::File { .. } | Self::ChangeLibrary => vec![once],
        }
    }
}
