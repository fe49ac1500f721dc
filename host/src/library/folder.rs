//! The library on disk: one file for each tool, shared by every browser profile of a home. So it
//! outlasts the extension's own storage.

use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Context, Result, anyhow};
use saw_core::{
    Origin, digest,
    library::{file, record::Record},
    text::prefix,
};

use crate::{disk, home::Home, relay::Link};

/// Of each part of a file's name. Windows takes paths of 260 characters.
const LONGEST_STEM: usize = 48;

#[derive(Clone)]
pub struct Folder {
    home: Home,
    path: PathBuf,
}

/// The text of a tool file, which is not read past its limit.
pub fn read_text(source: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(file::MAX_FILE as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > file::MAX_FILE {
        return Err(plain(file::too_large()));
    }
    Ok(disk::text(&bytes)?.into())
}

/// A failure without its kind, for a person.
pub fn plain(failure: saw_core::Failure) -> anyhow::Error {
    anyhow!("{} {}", failure.cause, failure.next)
}

fn read(path: &Path) -> Result<Option<Record>> {
    let read = || {
        let Some(file) = disk::if_present(File::open(path))? else { return Ok(None) };
        Record::read(&read_text(file)?).map(Some).map_err(plain)
    };
    read().with_context(|| format!("cannot use {}", path.display()))
}

impl Folder {
    pub fn of(home: &Home) -> Self {
        Self { home: home.clone(), path: home.path().join("library") }
    }

    /// The tag keeps apart names that a file system would take for one.
    fn file(&self, origin: &Origin, name: &str) -> PathBuf {
        let stem = |text: &str| {
            prefix(text, LONGEST_STEM).replace(|c: char| !c.is_ascii_alphanumeric(), "_")
        };
        let tag = digest(format!("{origin} {name}"));
        self.path.join(format!("{}-{}-{}.json", stem(origin.host()), stem(name), &tag[..12]))
    }

    pub fn files(&self) -> Vec<PathBuf> {
        let mut files = disk::children(&self.path);
        files.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
        files
    }

    /// A copy under another name is refused, or an old one could bring a deleted tool back.
    pub fn record_at(&self, path: &Path) -> Result<Option<Record>> {
        let record = read(path)?;
        match record.as_ref().map(|record| self.file(&record.origin, &record.name)) {
            Some(own) if own != path => Err(anyhow!(
                "cannot use {}: its tool belongs in {}; import it, or move it away",
                path.display(),
                own.display()
            )),
            _ => Ok(record),
        }
    }

    pub fn record(&self, origin: &Origin, name: &str) -> Result<Option<Record>> {
        self.record_at(&self.file(origin, name))
    }

    /// Differs after each change, so that nobody has to look at every file to see that there is none.
    pub fn stamp(&self) -> Vec<u8> {
        fs::read(self.path.join("changed")).unwrap_or_default()
    }

    /// Replaces a tool's record by what `change` makes of it, and gives whether that differs. A file
    /// that cannot be read is left alone, since it may hold somebody's edit.
    pub fn update(
        &self,
        origin: &Origin,
        name: &str,
        change: impl FnOnce(Record) -> Result<Record>,
    ) -> Result<bool> {
        disk::private_folder(&self.path)?;
        let turn = disk::private_file(&self.path.join("lock"))?;
        turn.lock()?;
        let path = self.file(origin, name);
        let before = self.record_at(&path)?;
        let before = before.unwrap_or_else(|| Record::new(origin.clone(), name.into()));
        let after = change(before.clone())?;
        if after != before {
            disk::write(&path, after.text().as_bytes())?;
            let stamp = format!("{:?} {}", SystemTime::now(), std::process::id());
            fs::write(self.path.join("changed"), stamp)?;
        }
        Ok(after != before)
    }

    /// Ends when every running browser has been sent the changes. A host looks for them before it
    /// greets a connection.
    pub async fn announce(&self) {
        let greetings = self.home.profiles().into_iter().map(async |profile| {
            if let Ok(link) = Link::open(&profile, None, Default::default()).await {
                link.greeted().await;
            }
        });
        futures::future::join_all(greetings).await;
    }
}
