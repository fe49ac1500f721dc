//! What every part of SAW Bridge agrees on. Nothing here does I/O or touches a browser, so it
//! builds for the host and for WASM, and its rules are tested natively.

pub mod audit;
pub mod code;
pub mod failure;
pub mod library;
pub mod origin;
pub mod outline;
pub mod policy;
pub mod question;
pub mod redact;
pub mod schema;
pub mod steps;
pub mod text;
pub mod tools;
pub mod wire;

pub use failure::{Failure, FailureKind, Result};
pub use origin::Origin;

/// The release that this part belongs to.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Milliseconds: a duration, or a time since the Unix epoch.
pub type Millis = u64;

/// SHA-256, in lower-case hex.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    use sha2::Digest;
    hex::encode(sha2::Sha256::digest(bytes))
}
