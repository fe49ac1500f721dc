//! Where state is kept: one home for the user's own browsers, and one in each isolated profile.

use std::{
    env,
    fs::File,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use saw_core::wire::ListedTool;
use serde::{Deserialize, Serialize};

use crate::disk;

pub const HOME_VARIABLE: &str = "SAW_BRIDGE_HOME";

const INSIDE_PROFILE: &str = "SawBridgeIsolated";

/// How long a host waits for the one before it to end. Chrome allows that one 2 s.
const HANDOVER: Duration = Duration::from_secs(5);

/// The flag that points a command at an isolated browser.
#[derive(Clone, Default, clap::Args)]
pub struct Target {
    /// Use the isolated browser with this profile folder, and not your own
    #[arg(long, value_name = "DIR", env = "SAW_BRIDGE_PROFILE")]
    pub profile: Option<PathBuf>,
}

impl Target {
    pub fn home(&self) -> Result<Home> {
        let Some(profile) = &self.profile else { return Home::own() };
        let home = Home::inside(&std::path::absolute(profile)?);
        ensure!(
            home.is_isolated(),
            "{0} is not an isolated browser's profile. Start one with: saw-bridge browser --profile {0}",
            profile.display()
        );
        Ok(home)
    }
}

pub fn user_folder() -> Result<PathBuf> {
    env::home_dir().context("cannot find your home folder; set HOME")
}

#[derive(Clone)]
pub struct Home(PathBuf);

impl Home {
    /// Clients strip `XDG_*` and most other variables, so none is needed: an installed binary
    /// knows its home by where it is.
    pub fn own() -> Result<Self> {
        if let Some(path) = env::var_os(HOME_VARIABLE).filter(|path| !path.is_empty()) {
            return Ok(Self(std::path::absolute(path)?));
        }
        let binary = env::current_exe().and_then(dunce::canonicalize).unwrap_or_default();
        match binary.ancestors().nth(2).map(|path| Self(path.into())) {
            Some(home) if home.binary() == binary && home.receipt().exists() => Ok(home),
            _ => Ok(Self(user_folder()?.join(".saw-bridge"))),
        }
    }

    /// The home of the isolated browser with this profile folder.
    pub fn inside(profile: &Path) -> Self {
        Self(profile.join(INSIDE_PROFILE))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn binary(&self) -> PathBuf {
        self.0.join("bin").join(format!("saw-bridge{}", env::consts::EXE_SUFFIX))
    }

    pub fn extension(&self) -> PathBuf {
        self.0.join("extension")
    }

    /// What `install` has changed.
    pub fn receipt(&self) -> PathBuf {
        self.0.join("installed.json")
    }

    /// Clients' configs as they were before `install` edited them.
    pub fn backups(&self) -> PathBuf {
        self.0.join("backups")
    }

    /// Present only in a profile that was made for an isolated browser.
    pub fn isolated_mark(&self) -> PathBuf {
        self.0.join("isolated.json")
    }

    /// An isolated browser's home need not exist yet, so this goes by its name.
    pub fn is_own(&self) -> bool {
        !self.0.ends_with(INSIDE_PROFILE)
    }

    pub fn is_isolated(&self) -> bool {
        self.isolated_mark().exists()
    }

    /// Where the process that started an isolated browser listens.
    pub fn launcher(&self) -> PathBuf {
        self.0.join("launcher")
    }

    fn profile(&self, letters: String) -> Profile {
        let catalog = self.0.join("catalog.json");
        Profile { folder: self.0.join("profiles").join(&letters), letters, catalog }
    }

    /// Every browser profile that has ever connected.
    pub fn profiles(&self) -> Vec<Profile> {
        let folders = disk::children(&self.0.join("profiles"));
        let names = folders.iter().filter_map(|folder| folder.file_name()?.to_str());
        let letters = names.filter(|name| name.bytes().all(|byte| byte.is_ascii_lowercase()));
        letters.map(|letters| self.profile(letters.into())).collect()
    }

    /// The profile of one installation of the extension. A new one gets the first free letters.
    pub fn profile_of(&self, installation: &str) -> Result<Profile> {
        disk::private_folder(&self.0.join("profiles"))?;
        let turn = disk::private_file(&self.0.join("profiles.lock"))?;
        turn.lock()?;
        let identity = Identity { installation: installation.into() };
        let known = |profile: &Profile| {
            disk::load(&profile.identity()).is_ok_and(|found| found.as_ref() == Some(&identity))
        };
        if let Some(profile) = self.profiles().into_iter().find(known) {
            return Ok(profile);
        }
        let mut candidates = (0..).map(|number| self.profile(letters(number)));
        let profile =
            candidates.find(|profile| !profile.folder.exists()).expect("there is no last");
        disk::private_folder(&profile.folder)?;
        disk::save(&profile.identity(), &identity)?;
        Ok(profile)
    }
}

/// a to z, then aa. There is no `e`, which starts an element's ref.
fn letters(number: usize) -> String {
    const ALPHABET: &[u8] = b"abcdfghijklmnopqrstuvwxyz";
    let (rest, last) = (number / ALPHABET.len(), ALPHABET[number % ALPHABET.len()]);
    let start = if rest == 0 { String::new() } else { letters(rest - 1) };
    format!("{start}{}", char::from(last))
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Identity {
    installation: String,
}

#[derive(Serialize, Deserialize)]
struct SavedTools {
    tools: Vec<ListedTool>,
}

/// What is kept for one browser profile.
#[derive(Clone)]
pub struct Profile {
    /// What its handles start with.
    pub letters: String,
    pub folder: PathBuf,
    /// Shared like the library, so that a profile which is no longer used lists nothing outdated.
    catalog: PathBuf,
}

impl Profile {
    fn identity(&self) -> PathBuf {
        self.folder.join("profile.json")
    }

    pub fn socket(&self) -> PathBuf {
        self.folder.join("socket")
    }

    pub fn audit(&self) -> PathBuf {
        self.folder.join("audit")
    }

    /// The saved tools as last listed. It is only a cache, so a damaged one is empty.
    pub fn saved_tools(&self) -> Vec<ListedTool> {
        let cache = disk::load::<SavedTools>(&self.catalog);
        cache.ok().flatten().map(|cache| cache.tools).unwrap_or_default()
    }

    pub fn keep_saved_tools(&self, tools: Vec<ListedTool>) -> Result<()> {
        disk::save(&self.catalog, &SavedTools { tools })
    }

    /// Waits until no host serves this profile. None will while the file is open.
    pub async fn lock(&self) -> Result<File> {
        let start = tokio::time::Instant::now();
        while start.elapsed() < HANDOVER {
            if let Some(lock) = disk::try_lock(&self.folder.join("host.lock"))? {
                return Ok(lock);
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        bail!(
            "Another running browser profile has the same identity, so one is a copy of the \
             other. Close one, or remove the extension from the copy and load it again."
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_installation_keeps_letters_of_its_own() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home(folder.path().into());
        let all = || (0..30).map(|n| home.profile_of(&format!("../{n}")).unwrap().letters);
        let first: Vec<_> = all().collect();
        assert_eq!([&first[0], &first[4], &first[24], &first[25]], ["a", "f", "z", "aa"]);
        assert_eq!(all().collect::<Vec<_>>(), first);
        assert_eq!(home.profiles().len(), 30);
    }
}
