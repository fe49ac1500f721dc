//! Between the host and the service worker, over Chrome's native messaging.

use serde::{Deserialize, Serialize};

use super::{Call, Catalog, Reply, chunk::Chunk};
use crate::{Result, audit::Head, policy::Launch};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FromWorker {
    /// The first message. Its shape never changes, so any two releases can tell each other apart.
    Hello {
        protocol: u32,
        version: String,
        /// Random, and fixed for one installation of the extension in one profile.
        installation: String,
    },
    /// Exactly one for each [`ToWorker::Call`], unless that was cancelled.
    Reply {
        id: u64,
        reply: Reply,
    },
    Catalog(Catalog),
    /// The next lines of the audit trail, for the copy on disk.
    Audit(Vec<String>),
    /// Records of saved tools for the folder on disk, each as the text of its file.
    Library(Vec<String>),
    /// The user has come to a window of this profile.
    Focused,
    File {
        id: u64,
        request: FileRequest,
    },
    /// A piece of another of these messages.
    Chunk(Chunk),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToWorker {
    Welcome(Welcome),
    /// Sent in place of a welcome, to be shown to the user: which side to update, say.
    Rejected(String),
    /// The clients that are connected now.
    Clients(Vec<String>),
    /// Records of saved tools from the folder on disk, each as the text of its file.
    Library(Vec<String>),
    /// `id` is unique in this host process.
    Call {
        id: u64,
        call: Call,
    },
    /// The client has cancelled the call, or has gone before its reply.
    Cancel {
        id: u64,
    },
    File {
        id: u64,
        result: Result<File>,
    },
    /// A piece of another of these messages.
    Chunk(Chunk),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Welcome {
    pub version: String,
    /// The lower-case letters that start this profile's handles.
    pub profile: String,
    /// Default, except in an isolated browser.
    pub launch: Launch,
    /// Where the copy on disk ends.
    pub audit: Head,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileRequest {
    /// Finds what a path means, for the dialog. The file need not exist, but its folder must.
    Resolve { path: String, folder: Option<String> },
    /// `path` is a resolved path. Fails if it now resolves to another, or the size has changed.
    Read { path: String, size: u64 },
    /// `path` is a resolved path. Fails if a file is there, unless the user agreed to `replace` it.
    Write { path: String, base64: String, replace: bool },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    /// Absolute, with links followed.
    pub path: String,
    /// None where no file is there.
    pub size: Option<u64>,
    /// Inside the folder of `--allow-files`.
    pub in_allowed_folder: bool,
    /// The content, after a read.
    pub base64: Option<String>,
}
