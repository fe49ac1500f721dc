//! On Windows, browsers find a host's manifest through the registry.

use std::path::{Path, PathBuf};

use anyhow::Result;

pub fn key(vendor: &str) -> String {
    format!(r"Software\{vendor}\NativeMessagingHosts\{}", saw_core::wire::HOST_NAME)
}

#[cfg(windows)]
pub fn manifest(vendor: &str) -> Option<PathBuf> {
    Some(windows_registry::CURRENT_USER.open(key(vendor)).ok()?.get_string("").ok()?.into())
}

/// Names a manifest, or with None removes the key.
#[cfg(windows)]
pub fn set(vendor: &str, path: Option<&Path>) -> Result<()> {
    let user = windows_registry::CURRENT_USER;
    match path {
        Some(path) => user.create(key(vendor))?.set_string("", path.to_string_lossy())?,
        None if manifest(vendor).is_some() => user.remove_tree(key(vendor))?,
        None => {}
    }
    Ok(())
}

#[cfg(not(windows))]
pub fn manifest(_: &str) -> Option<PathBuf> {
    None
}

#[cfg(not(windows))]
pub fn set(vendor: &str, _: Option<&Path>) -> Result<()> {
    anyhow::bail!("{} is a key of Windows", key(vendor))
}
