//! The host's part: keeps one browser profile's library and the folder in step.

use std::{collections::HashMap, path::PathBuf, time::SystemTime};

use anyhow::Result;
use saw_core::{
    library::{record::Record, wire::BATCH},
    wire::native::ToWorker,
};

use super::folder::{Folder, plain};
use crate::{home::Home, output::warn};

pub struct Mirror {
    folder: Folder,
    /// None until the folder has first been read.
    stamp: Option<Vec<u8>>,
    /// The time and size of each file, when the worker was last sent it.
    sent: HashMap<PathBuf, Option<(SystemTime, u64)>>,
}

/// One file's fault is reported, and holds up no other.
fn or_warn<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| warn(format_args!("{error:#}"))).ok()
}

impl Mirror {
    pub fn new(home: &Home) -> Self {
        Self { folder: Folder::of(home), stamp: None, sent: HashMap::new() }
    }

    /// The messages with the records that the worker has not been sent.
    pub fn news(&mut self) -> Vec<ToWorker> {
        let stamp = Some(self.folder.stamp());
        if std::mem::replace(&mut self.stamp, stamp) == self.stamp {
            return Vec::new();
        }
        let mut texts = Vec::new();
        for path in self.folder.files() {
            let state = path.metadata().and_then(|it| Ok((it.modified()?, it.len()))).ok();
            if self.sent.insert(path.clone(), state) != Some(state) {
                texts.extend(or_warn(self.folder.record_at(&path)).flatten().map(|it| it.text()));
            }
        }
        texts.chunks(BATCH).map(|batch| ToWorker::Library(batch.into())).collect()
    }

    /// Merges the worker's records into the folder, and tells each running browser of a change.
    pub fn keep(&self, texts: &[String]) {
        let keep = |text: &String| {
            let own = Record::read(text).map_err(plain)?;
            self.folder.update(&own.origin, &own.name, |disks| Ok(disks.merge(&own)))
        };
        if texts.iter().filter(|text| or_warn(keep(text)) == Some(true)).count() > 0 {
            let folder = self.folder.clone();
            tokio::spawn(async move { folder.announce().await });
        }
    }
}
