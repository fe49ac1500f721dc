//! The audit trail's copy on disk: numbered files of JSON Lines, of which the oldest are dropped.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use saw_core::audit::{Head, RETAINED_ENTRIES};

use crate::disk;

/// Few enough that a starting host reads the last file in milliseconds.
const SEGMENT_ENTRIES: u64 = 10_000;

/// Full files that are kept beside the one being written.
pub const KEPT_SEGMENTS: u64 = RETAINED_ENTRIES.div_ceil(SEGMENT_ENTRIES);

#[derive(Clone, PartialEq)]
pub struct Segment {
    /// Counts from 1.
    pub number: u64,
    pub path: PathBuf,
}

impl Segment {
    fn new(folder: &Path, number: u64) -> Self {
        Self { number, path: folder.join(format!("{number:08}.jsonl")) }
    }

    /// Oldest first.
    pub fn all(folder: &Path) -> Vec<Self> {
        let numbered = disk::children(folder).into_iter().filter_map(|path| {
            let number = path.file_name()?.to_str()?.strip_suffix(".jsonl")?.parse().ok()?;
            Some(Self { number, path })
        });
        numbered.collect()
    }

    /// Visits each whole line from byte `start` on, and gives where the last one ends. A line
    /// without its break is still being written, or was torn by a crash.
    pub fn read(&self, start: u64, mut visit: impl FnMut(&str) -> Result<()>) -> Result<u64> {
        let unreadable = || format!("cannot read {}", self.path.display());
        let mut reader = BufReader::new(File::open(&self.path).with_context(unreadable)?);
        reader.seek_relative(start as i64).with_context(unreadable)?;
        let (mut line, mut end) = (Vec::new(), start);
        while reader.read_until(b'\n', &mut line).with_context(unreadable)? > 0
            && let Some(whole) = line.strip_suffix(b"\n")
        {
            visit(&String::from_utf8_lossy(whole))?;
            end += line.len() as u64;
            line.clear();
        }
        Ok(end)
    }
}

pub struct Trail {
    folder: PathBuf,
    segment: Segment,
    file: File,
    entries: u64,
    head_at_start: Head,
}

impl Trail {
    /// Cuts off a torn last line; the worker sends that entry again.
    pub fn open(folder: &Path) -> Result<Self> {
        disk::private_folder(folder)?;
        let segments = Segment::all(folder);
        let segment = segments.last().cloned().unwrap_or_else(|| Segment::new(folder, 1));
        let file = disk::private_file(&segment.path)?;
        let mut entries = 0;
        let end = segment.read(0, |_| {
            entries += 1;
            Ok(())
        })?;
        // On Windows a file that is open for appending cannot be shortened.
        File::options().write(true).open(&segment.path)?.set_len(end)?;
        Ok(Self { folder: folder.into(), segment, file, entries, head_at_start: head(&segments)? })
    }

    pub fn head_at_start(&self) -> Head {
        self.head_at_start.clone()
    }

    /// Lines are kept as they come, even out of chain: `audit verify` is what reports that.
    pub fn append(&mut self, lines: &[String]) -> Result<()> {
        let mut rest = lines;
        while !rest.is_empty() {
            if self.entries >= SEGMENT_ENTRIES {
                self.start_segment()?;
            }
            let room = (SEGMENT_ENTRIES - self.entries) as usize;
            let (now, later) = rest.split_at(rest.len().min(room));
            let written = self.file.write_all((now.join("\n") + "\n").as_bytes());
            written.with_context(|| format!("cannot write {}", self.segment.path.display()))?;
            self.entries += now.len() as u64;
            rest = later;
        }
        Ok(())
    }

    fn start_segment(&mut self) -> Result<()> {
        self.segment = Segment::new(&self.folder, self.segment.number + 1);
        self.file = disk::private_file(&self.segment.path)?;
        self.entries = 0;
        for old in Segment::all(&self.folder) {
            if old.number + KEPT_SEGMENTS < self.segment.number {
                fs::remove_file(old.path)?;
            }
        }
        Ok(())
    }
}

/// The last sound entry. Only the last line is checked, unless that one is damaged.
fn head(segments: &[Segment]) -> Result<Head> {
    for segment in segments.iter().rev() {
        let mut last = String::new();
        segment.read(0, |line| {
            line.clone_into(&mut last);
            Ok(())
        })?;
        let mut sound = Head::at(&last).ok();
        if sound.is_none() {
            segment.read(0, |line| {
                sound = Head::at(line).ok().or(sound.take());
                Ok(())
            })?;
        }
        if let Some((head, _)) = sound {
            return Ok(head);
        }
    }
    Ok(Head::default())
}

#[cfg(test)]
mod tests {
    use saw_core::audit::Record;

    use super::*;

    fn lines(folder: &Path) -> Vec<String> {
        let mut lines = Vec::new();
        for segment in Segment::all(folder) {
            lines.extend(fs::read_to_string(segment.path).unwrap().lines().map(String::from));
        }
        lines
    }

    #[test]
    fn a_line_torn_at_any_byte_is_asked_for_again() {
        let mut head = Head::default();
        let first = head.append(Record::default(), 1);
        let second = head.clone().append(Record { summary: "é".into(), ..Record::default() }, 2);
        for kept in 0..=second.len() {
            let folder = tempfile::tempdir().unwrap();
            let torn = [first.as_bytes(), b"\n", &second.as_bytes()[..kept]].concat();
            fs::write(Segment::new(folder.path(), 1).path, torn).unwrap();
            let mut trail = Trail::open(folder.path()).unwrap();
            assert_eq!(trail.head_at_start(), head);
            trail.append(std::slice::from_ref(&second)).unwrap();
            assert_eq!(lines(folder.path()), [&*first, &*second]);
        }
    }

    #[test]
    fn the_newest_entries_are_retained_and_no_more_than_one_file_besides() {
        let folder = tempfile::tempdir().unwrap();
        let total = RETAINED_ENTRIES + 2 * SEGMENT_ENTRIES + 1;
        let written: Vec<_> = (0..total).map(|number| number.to_string()).collect();
        let mut trail = Trail::open(folder.path()).unwrap();
        written.chunks(7_001).for_each(|batch| trail.append(batch).unwrap());
        assert!(lines(folder.path()) == written[2 * SEGMENT_ENTRIES as usize..]);
    }
}
