//! The MCP clients, and where each keeps its list of servers.

use std::path::{Path, PathBuf};

use super::{
    config::Format,
    places::{app_settings, browser_data, moved_by},
};
use crate::disk;

pub struct Client {
    /// Also the name that its grants are made to.
    pub id: &'static str,
    pub format: Format,
    /// A folder that shows that the client is there, and its config file.
    place: fn(&Path) -> (PathBuf, PathBuf),
}

const COMMON: Format = Format::Json { servers: "mcpServers", typed: false };

pub const ALL: &[Client] = &[
    Client { id: "claude-desktop", format: COMMON, place: claude_desktop },
    Client { id: "cursor", format: COMMON, place: |user| inside(user.join(".cursor"), "mcp.json") },
    Client {
        id: "claude-code",
        format: Format::Json { servers: "mcpServers", typed: true },
        place: |user| {
            let folder = |default| moved_by("CLAUDE_CONFIG_DIR", default);
            (folder(user.join(".claude")), folder(user.into()).join(".claude.json"))
        },
    },
    Client {
        id: "vscode",
        format: Format::Json { servers: "servers", typed: true },
        place: |user| inside(app_settings(user).join("Code").join("User"), "mcp.json"),
    },
    Client {
        id: "codex",
        format: Format::Toml,
        place: |user| inside(moved_by("CODEX_HOME", user.join(".codex")), "config.toml"),
    },
    Client {
        id: "gemini-cli",
        format: COMMON,
        place: |user| inside(user.join(".gemini"), "settings.json"),
    },
];

fn inside(folder: PathBuf, file: &str) -> (PathBuf, PathBuf) {
    (folder.clone(), folder.join(file))
}

/// The MSIX build on Windows reads a private copy of the roaming folder.
fn claude_desktop(user: &Path) -> (PathBuf, PathBuf) {
    let packages = disk::children(&browser_data(user).join("Packages")).into_iter();
    let packaged = packages
        .filter(|path| {
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("Claude_"))
        })
        .map(|package| package.join(r"LocalCache\Roaming\Claude"))
        .find(|folder| folder.exists());
    let folder = packaged.unwrap_or_else(|| app_settings(user).join("Claude"));
    inside(folder, "claude_desktop_config.json")
}

impl Client {
    pub fn named(id: &str) -> Option<&'static Self> {
        ALL.iter().find(|client| client.id == id)
    }

    pub fn name(&self) -> String {
        saw_core::policy::Caller::Client(self.id.into()).to_string()
    }

    pub fn config(&self, user: &Path) -> PathBuf {
        (self.place)(user).1
    }

    pub fn is_present(&self, user: &Path) -> bool {
        let (folder, config) = (self.place)(user);
        folder.exists() || config.exists()
    }
}
