//! What `install` has changed outside its own folder, so that `uninstall` can undo exactly that.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::browsers::Registration;
use crate::{disk, home::Home};

#[derive(Default, Serialize, Deserialize)]
pub struct Receipt {
    pub registrations: Vec<Registration>,
    pub configs: Vec<EditedConfig>,
    /// Those that did not exist, outermost first.
    pub folders: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub struct EditedConfig {
    pub client: String,
    pub path: PathBuf,
    /// A copy from before the first edit. None if there was no file.
    pub original: Option<PathBuf>,
}

impl Receipt {
    pub fn load(home: &Home) -> Result<Self> {
        Ok(disk::load(&home.receipt())?.unwrap_or_default())
    }

    /// Call this before the change that it records, so that a crash leaves nothing unrecorded.
    pub fn save(&self, home: &Home) -> Result<()> {
        disk::save(&home.receipt(), self)
    }

    pub fn make_folder_of(&mut self, file: &Path, home: &Home) -> Result<()> {
        let missing: Vec<_> = file.ancestors().skip(1).take_while(|path| !path.exists()).collect();
        self.folders.extend(missing.into_iter().rev().map(Path::to_owned));
        self.save(home)?;
        disk::private_folder(file.parent().unwrap_or(file))
    }
}
