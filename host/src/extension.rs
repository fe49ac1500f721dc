//! The extension that the binary carries, and the manifest that lets it start the host.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use saw_core::wire::{EXTENSION_ID, HOST_NAME};
use serde_json::{Value, json};

use crate::disk;

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/extension.rs"));

/// The carried files that `folder` lacks, or has in another version.
fn outdated(folder: &Path) -> impl Iterator<Item = &(&'static str, &'static [u8])> {
    FILES.iter().filter(|(name, content)| {
        std::fs::read(folder.join(name)).ok().as_deref() != Some(*content)
    })
}

pub fn files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    FILES.iter().map(|(name, _)| folder.join(name))
}

pub fn is_unpacked(folder: &Path) -> bool {
    folder.is_dir() && outdated(folder).next().is_none()
}

pub fn unpack(folder: &Path) -> Result<()> {
    ensure!(
        FILES.iter().any(|(name, _)| *name == "manifest.json"),
        "this binary was built without the extension; build it with scripts/build"
    );
    for (name, content) in outdated(folder) {
        let path = folder.join(name);
        disk::private_folder(path.parent().unwrap_or(folder))?;
        disk::write(&path, content)?;
    }
    Ok(())
}

/// The oldest major version of Chrome that runs the extension.
pub fn oldest_chrome() -> u32 {
    let manifest: Option<Value> = serde_json::from_str(include_str!("../../manifest.json")).ok();
    let version = manifest.and_then(|all| all["minimum_chrome_version"].as_str()?.parse().ok());
    version.expect("manifest.json names a major version")
}

/// Where a browser with this `--user-data-dir` looks for the host, on Linux and macOS.
pub fn host_manifest_in(data: &Path) -> PathBuf {
    data.join("NativeMessagingHosts").join(format!("{HOST_NAME}.json"))
}

pub fn host_manifest(binary: &Path) -> String {
    let manifest = json!({
        "name": HOST_NAME,
        "description": "SAW Bridge",
        "path": binary.to_string_lossy(),
        "type": "stdio",
        "allowed_origins": [format!("chrome-extension://{EXTENSION_ID}/")],
    });
    format!("{manifest:#}\n")
}
