//! One thing that `install` does. Each can say whether it is needed before it is done.

use std::{
    fmt, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use super::{
    browsers::Registration,
    clients::Client,
    config::Entry,
    receipt::{EditedConfig, Receipt},
    registry,
};
use crate::{disk, extension, home::Home, process::now};

pub enum Change {
    Binary(PathBuf),
    Extension(PathBuf),
    Register { browser: String, registration: Registration },
    Configure { client: &'static Client, path: PathBuf },
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Binary(path) => write!(f, "Copy this program to {}", path.display()),
            Self::Extension(path) => write!(f, "Put the extension in {}", path.display()),
            Self::Register { browser, registration } => {
                write!(f, "Register the host with {browser}: {registration}")
            }
            Self::Configure { client, path } => {
                write!(f, "Add the server to {}: {}", client.name(), path.display())
            }
        }
    }
}

impl fmt::Display for Registration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Manifest(path) => path.display().fmt(f),
            Self::Registry(vendor) => write!(f, r"HKCU\{}", registry::key(vendor)),
        }
    }
}

impl Registration {
    /// The manifest that the browser would read.
    pub fn manifest(&self) -> Option<PathBuf> {
        match self {
            Self::Manifest(path) => Some(path.clone()),
            Self::Registry(vendor) => registry::manifest(vendor),
        }
    }
}

/// Arguments that the user has set stay: dropping `--isolated` would hand over their own browser.
/// So does a wrapper around the server, such as `xvfb-run` or `sh -c`.
pub fn entry(client: &Client, binary: &Path, old: Option<Entry>) -> Entry {
    let is_wrapped = |old: &&Entry| {
        let mut words = old.args.iter().flat_map(|arg| arg.split_whitespace());
        words.next().is_some_and(|first| first != "mcp") && words.any(|word| word == "mcp")
    };
    if let Some(wrapped) = old.as_ref().filter(is_wrapped) {
        return wrapped.clone();
    }
    let kept = old.map(|old| old.args).filter(|args| args.first().is_some_and(|arg| arg == "mcp"));
    let args = kept.unwrap_or_else(|| ["mcp", "--client", client.id].map(String::from).into());
    Entry { command: binary.to_string_lossy().into(), args }
}

/// The file as it is, and as it should be.
fn edit(client: &Client, path: &Path, home: &Home) -> Result<(Option<Vec<u8>>, Vec<u8>)> {
    let before = disk::read(path)?;
    let file = before.as_deref().unwrap_or_default();
    let after = client
        .format
        .entry(file)
        .and_then(|old| client.format.with_entry(file, Some(&entry(client, &home.binary(), old))));
    let left = || format!("{} was left alone; correct it and run this again", path.display());
    Ok((before, after.with_context(left)?))
}

impl Change {
    pub fn is_needed(&self, home: &Home) -> Result<bool> {
        Ok(match self {
            Self::Binary(path) => disk::read(path)? != disk::read(&std::env::current_exe()?)?,
            Self::Extension(path) => !extension::is_unpacked(path),
            Self::Register { registration, .. } => {
                let present =
                    registration.manifest().and_then(|path| fs::read_to_string(path).ok());
                present != Some(extension::host_manifest(&home.binary()))
            }
            Self::Configure { client, path } => {
                let (before, after) = edit(client, path, home)?;
                before != Some(after)
            }
        })
    }

    pub fn apply(&self, home: &Home, receipt: &mut Receipt) -> Result<()> {
        match self {
            Self::Binary(path) => {
                copy_binary(path).with_context(|| format!("cannot write {}", path.display()))
            }
            Self::Extension(path) => extension::unpack(path),
            Self::Register { registration, .. } => register(registration, home, receipt),
            Self::Configure { client, path } => configure(client, path, home, receipt),
        }
    }
}

fn copy_binary(path: &Path) -> Result<()> {
    disk::private_folder(path.parent().unwrap_or(path))?;
    let staged = path.with_extension("new");
    fs::copy(std::env::current_exe()?, &staged)?;
    // Windows lets a running program be renamed, but not replaced.
    if cfg!(windows) && path.exists() {
        let folder = disk::children(path.parent().unwrap_or(path)).into_iter();
        let old = folder.filter(|file| file.extension().is_some_and(|ending| ending == "old"));
        old.for_each(|file| drop(fs::remove_file(file)));
        fs::rename(path, path.with_extension(format!("{}.old", now())))?;
    }
    Ok(fs::rename(staged, path)?)
}

/// The one manifest that every registry key names.
pub fn shared_manifest(home: &Home) -> PathBuf {
    home.binary().with_file_name("saw-bridge-host.json")
}

fn register(registration: &Registration, home: &Home, receipt: &mut Receipt) -> Result<()> {
    if !receipt.registrations.contains(registration) {
        receipt.registrations.push(registration.clone());
    }
    let path = match registration {
        Registration::Manifest(path) => path.clone(),
        Registration::Registry(_) => shared_manifest(home),
    };
    receipt.make_folder_of(&path, home)?;
    disk::write(&path, extension::host_manifest(&home.binary()).as_bytes())?;
    match registration {
        Registration::Manifest(_) => Ok(()),
        Registration::Registry(vendor) => registry::set(vendor, Some(&path)),
    }
}

/// Whether a file is named as [`configure`] names its backups.
pub fn is_backup(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    super::clients::ALL.iter().any(|client| {
        let rest = name.strip_prefix(client.id).and_then(|rest| rest.strip_prefix('-'));
        rest.and_then(|rest| rest.split_once('-')).is_some_and(|(it, _)| it.parse::<u64>().is_ok())
    })
}

/// Reads the file afresh, since its client may have written it while the user was being asked.
fn configure(client: &Client, path: &Path, home: &Home, receipt: &mut Receipt) -> Result<()> {
    let (before, after) = edit(client, path, home)?;
    let mut backup = None;
    if let Some(before) = before {
        let name = path.file_name().unwrap_or_default().display();
        let copy = home.backups().join(format!("{}-{}-{name}", client.id, now()));
        disk::private_folder(&home.backups())?;
        disk::write(&copy, &before)?;
        backup = Some(copy);
    }
    if !receipt.configs.iter().any(|config| config.path == path) {
        let edited = EditedConfig { client: client.id.into(), path: path.into(), original: backup };
        receipt.configs.push(edited);
    }
    receipt.make_folder_of(path, home)?;
    disk::write(path, &after)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_isolated_server_stays_isolated() {
        let client = Client::named("cursor").unwrap();
        for (command, args, expected) in [
            ("old", &["mcp", "--isolated"][..], "new"),
            ("xvfb-run", &["saw-bridge", "mcp", "--isolated"], "xvfb-run"),
            ("sh", &["-c", "saw-bridge mcp --isolated"], "sh"),
        ] {
            let args: Vec<_> = args.iter().map(ToString::to_string).collect();
            let old = Entry { command: command.into(), args: args.clone() };
            let new = entry(client, Path::new("new"), Some(old));
            assert_eq!(new, Entry { command: expected.into(), args });
        }
    }
}
