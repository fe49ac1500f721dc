//! An isolated browser's profile folder.

use std::{
    fs::{self, File},
    hash::{BuildHasher, RandomState},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde_json::Map;

use crate::{
    disk, extension,
    home::Home,
    install::{browsers::CHROME_KEY, registry},
};

const LOCK: &str = "launcher.lock";

/// A name for a profile that lasts as long as this process.
pub fn temporary() -> Result<PathBuf> {
    let name = format!("{:08x}", RandomState::new().hash_one(std::process::id()) as u32);
    Ok(Home::own()?.path().join("temporary").join(name))
}

/// The right to run a browser on a profile folder.
pub struct Claim {
    folder: PathBuf,
    temporary: bool,
    lock: Option<File>,
}

impl Claim {
    /// Refuses any folder that could be a person's profile.
    pub fn new(folder: &Path, temporary: bool) -> Result<Self> {
        let home = Home::inside(folder);
        ensure!(
            home.is_isolated() || disk::children(folder).iter().all(|path| path == home.path()),
            "{} is not empty, and saw-bridge did not make it. Give --profile a new or empty folder",
            folder.display()
        );
        if temporary {
            sweep(folder.parent().unwrap_or(folder));
        }
        disk::private_folder(home.path())?;
        let lock = disk::try_lock(&home.path().join(LOCK))?.with_context(|| {
            format!(
                "another saw-bridge has a browser on {0}. To share it, use `mcp --profile {0}` \
                 without --isolated",
                folder.display()
            )
        })?;
        let claim = Self { folder: folder.into(), temporary, lock: Some(lock) };
        if !home.is_isolated() {
            disk::save(&home.isolated_mark(), &Map::new())?;
        }
        extension::unpack(&home.extension())?;
        register_host(folder)?;
        Ok(claim)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        // Windows cannot remove a file that is open.
        self.lock = None;
        if self.temporary {
            remove(&self.folder);
        }
    }
}

fn register_host(folder: &Path) -> Result<()> {
    let path = extension::host_manifest_in(folder);
    disk::private_folder(path.parent().unwrap_or(folder))?;
    disk::write(&path, extension::host_manifest(&std::env::current_exe()?).as_bytes())?;
    // Windows has no place for a manifest that only one profile reads. An installed host serves.
    if cfg!(windows) && !registry::manifest(CHROME_KEY).is_some_and(|known| known.exists()) {
        registry::set(CHROME_KEY, Some(&path))?;
    }
    Ok(())
}

/// Removes the temporary profiles of launchers that were killed.
fn sweep(parent: &Path) {
    for folder in disk::children(parent) {
        let home = Home::inside(&folder);
        if home.is_isolated() && matches!(disk::try_lock(&home.path().join(LOCK)), Ok(Some(_))) {
            remove(&folder);
        }
    }
}

fn remove(folder: &Path) {
    let home = Home::inside(folder);
    crate::endpoint::remove(&home.launcher());
    home.profiles().iter().for_each(|profile| crate::endpoint::remove(&profile.socket()));
    fs::remove_dir_all(folder).ok();
}
