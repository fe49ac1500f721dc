//! A tool with its history, as each browser profile and the folder on disk keep it.
//!
//! Copies are merged by taking every revision of both, so they agree in the end whatever the order,
//! and an edit that loses a race is still in the history.

use std::{cmp::Reverse, rc::Rc};

use serde::{Deserialize, Serialize};

use super::{FORMAT, SavedTool, file, invalid};
use crate::{FailureKind, Millis, Origin, Result, text::count};

/// How many earlier definitions are kept.
pub const HISTORY: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    version: u32,
    pub origin: Origin,
    pub name: String,
    /// Newest first. Only the last can be a deletion.
    revisions: Vec<Revision>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Revision {
    time: Millis,
    /// None for a deletion, which is kept so that another copy cannot bring the tool back.
    tool: Option<Rc<SavedTool>>,
}

impl Record {
    pub fn new(origin: Origin, name: String) -> Self {
        Self { version: FORMAT, origin, name, revisions: Vec::new() }
    }

    /// Reads a record that may have been edited. Earlier definitions are checked on a rollback.
    pub fn read(text: &str) -> Result<Self> {
        let record: Self = file::typed(file::json(text)?)?;
        let is_own = |tool: &SavedTool| tool.origin == record.origin && tool.name == record.name;
        if !record.definitions().all(|(_, tool)| is_own(tool)) {
            let cause = "A revision has another origin or name than the file.";
            return Err(invalid(cause, "To rename a tool, export it, edit that and import it."));
        }
        record.current().map(|tool| tool.check()).transpose()?;
        Ok(record)
    }

    pub fn text(&self) -> String {
        serde_json::to_string_pretty(self).expect("a tool has only string keys") + "\n"
    }

    /// None once it is deleted.
    pub fn current(&self) -> Option<&Rc<SavedTool>> {
        self.revisions.first()?.tool.as_ref()
    }

    /// Each definition with the time at which it was saved, the current one first.
    pub fn definitions(&self) -> impl Iterator<Item = (Millis, &SavedTool)> {
        self.revisions.iter().map_while(|it| Some((it.time, it.tool.as_deref()?)))
    }

    /// Makes `tool` current, or with None deletes the tool and its history.
    pub fn set(&mut self, tool: Option<SavedTool>, now: Millis) {
        if tool.as_ref() != self.current().map(|current| &**current) {
            // The clock may have been put back.
            let time = self.revisions.first().map_or(now, |it| now.max(it.time.saturating_add(1)));
            self.revisions.insert(0, Revision { time, tool: tool.map(Rc::new) });
            self.trim();
        }
    }

    /// Makes the definition of `back` changes ago current, as a new revision.
    pub fn roll_back(&mut self, back: usize, now: Millis) -> Result<()> {
        let Some((_, tool)) = self.definitions().nth(back).filter(|_| back > 0) else {
            let earlier = count(self.definitions().count().saturating_sub(1), "earlier version");
            let cause = format!("{} has {earlier}.", self.name);
            return Err(FailureKind::NotFound.because(cause, "Nothing was changed."));
        };
        tool.check()?;
        self.set(Some(tool.clone()), now);
        Ok(())
    }

    /// Adds a browser's revisions to those of the disk. Of two with the same time the disk's comes
    /// first, since that is what an edit of the file looks like.
    pub fn merge(mut self, browsers: &Self) -> Self {
        for revision in &browsers.revisions {
            if !self.revisions.contains(revision) {
                self.revisions.push(revision.clone());
            }
        }
        self.revisions.sort_by_key(|revision| Reverse(revision.time));
        self.trim();
        self
    }

    fn trim(&mut self) {
        self.revisions.truncate(self.definitions().count().min(HISTORY) + 1);
    }
}
