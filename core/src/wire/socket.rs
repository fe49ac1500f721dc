//! Between an MCP server or the command line and a host, over a socket that only the user can
//! reach. Each message is JSON after its length, as in native messaging.

use serde::{Deserialize, Serialize};

use super::{Call, Catalog, PROTOCOL, Reply};
use crate::{Millis, VERSION};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToHost {
    /// The first message. Its shape never changes, so any two releases can tell each other apart.
    Hello {
        protocol: u32,
        version: String,
        /// None for a connection that only checks the host, and is not shown to the user.
        client: Option<String>,
    },
    /// `id` is unique on this connection.
    Call {
        id: u64,
        call: Call,
    },
    Cancel {
        id: u64,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FromHost {
    Welcome(Status),
    /// Sent in place of a welcome, to be shown to the user. Its shape never changes.
    Rejected(String),
    /// Exactly one for each [`ToHost::Call`], unless that was cancelled.
    Reply {
        id: u64,
        reply: Reply,
    },
    Catalog(Catalog),
    Focused(Millis),
    /// The last message could not be read, and why.
    Malformed(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub host_version: String,
    pub extension_version: String,
    pub catalog: Catalog,
    /// When the user last came to a window of this profile; 0 if never.
    pub focused: Millis,
    /// When this client last used this profile, on any connection; 0 if never.
    pub used: Millis,
    /// Why the audit trail is not being copied to disk.
    pub audit_fault: Option<String>,
}

/// Which side must be updated before the host can talk to a part that has greeted it.
pub fn mismatch(part: &str, protocol: u32, version: &str, update_part: &str) -> Option<String> {
    let version = crate::text::clip(version, 40);
    match protocol.cmp(&PROTOCOL) {
        std::cmp::Ordering::Equal => None,
        std::cmp::Ordering::Less => Some(format!(
            "The {part} ({version}) is older than the saw-bridge host ({VERSION}). {update_part}"
        )),
        std::cmp::Ordering::Greater => Some(format!(
            "The saw-bridge host ({VERSION}) is older than the {part} ({version}). Run \
             `saw-bridge install` from the newer release, then restart the browser."
        )),
    }
}
