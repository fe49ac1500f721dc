//! Who wants to do what, and where.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Origin;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Caller {
    /// An installed client, such as `claude-desktop` or `cli`; not one of its connections.
    Client(String),
    /// A script in a page of this origin.
    Page(Origin),
}

impl fmt::Display for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Page(origin) => write!(f, "A script on {origin}"),
            Self::Client(id) => f.write_str(match id.as_str() {
                "claude-desktop" => "Claude Desktop",
                "claude-code" => "Claude Code",
                "cursor" => "Cursor",
                "vscode" => "VS Code",
                "codex" => "Codex",
                "gemini-cli" => "Gemini CLI",
                "cli" => "The command line",
                other => other,
            }),
        }
    }
}

/// One definition of one tool. Any change to the definition changes the hash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolKey {
    pub name: String,
    pub hash: String,
}

/// The kinds of call: the rows of the gate's table in `docs/security.md`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Action {
    ListTabs,
    /// Open, navigate, scroll, and everything that only looks.
    Read,
    Input {
        steps: u32,
    },
    /// A step that sends, pays, deletes or signs in. `within` is the saved tool it belongs to.
    Consequential {
        within: Option<ToolKey>,
    },
    /// Upload, download, or save to a file.
    File {
        in_allowed_folder: bool,
    },
    /// Close a tab that the agent did not open.
    CloseTab,
    CallTool {
        tool: ToolKey,
        runs_code: bool,
    },
    RunCode,
    Register {
        tool: ToolKey,
        runs_code: bool,
    },
    /// Add tools from a file to the library, or remove or roll back one that is there.
    ChangeLibrary,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub caller: Caller,
    /// None where the call concerns no site, as in listing tabs.
    pub origin: Option<Origin>,
    pub action: Action,
}
