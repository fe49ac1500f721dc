//! The audit trail's format: one JSON object a line, each holding the hash of the one before.
//!
//! An entry's hash covers its stored text rather than its parsed value, so a line written by any
//! release verifies in every later one.

use serde::{Deserialize, Serialize};

use crate::{Millis, Origin, digest, policy::Caller};

pub const FORMAT: u32 = 1;

/// The browser and the host each keep at least this many of the newest entries.
pub const RETAINED_ENTRIES: u64 = 200_000;

/// The most bytes of [`Record::detail`] that are kept.
pub const MAX_DETAIL: usize = 16 * 1024;

const HASH_MEMBER: &str = ",\"hash\":\"";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// Written before the call runs.
    Allowed,
    Refused,
    /// An allowed call has ended, well or badly.
    Finished,
    /// A page's tools were listed.
    Discovered,
    /// A tool was saved.
    Assembled,
    Granted,
    Revoked,
    /// A switch, a site's setting or the library was changed.
    #[default]
    Changed,
}

/// What happened. Its text is masked before it gets here.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub event: Event,
    /// None where the user acted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caller: Option<Caller>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// Shared by the entries of one call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    pub summary: String,
    /// Arguments, steps or code; for a finished call, the start of its result.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub detail: String,
    /// What allowed it: the user, a numbered grant, or a launch flag.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// For a finished call: "ok", or the kind of failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<String>,
    /// For a finished call: how long it took, less the time spent waiting for the user.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ms: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub version: u32,
    /// Counts from 1, without gaps.
    pub seq: u64,
    pub time: Millis,
    #[serde(flatten)]
    pub record: Record,
    /// The hash of the entry before; empty for the first.
    pub prev: String,
}

/// The newest entry of a trail. The default is an empty trail.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub seq: u64,
    pub hash: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Break {
    Unreadable(String),
    /// The entry's text does not match its hash.
    Altered {
        seq: u64,
    },
    /// The entry is sound, but is not the one that comes after `after`.
    OutOfChain {
        seq: u64,
        after: u64,
    },
}

impl std::fmt::Display for Break {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Unreadable(why) => write!(f, "not an audit entry ({why})"),
            Self::Altered { seq } => write!(f, "entry {seq} does not match its hash"),
            Self::OutOfChain { seq, after } => write!(f, "entry {seq} does not follow {after}"),
        }
    }
}

impl std::error::Error for Break {}

impl Head {
    /// Adds a record to the chain, and gives its line, without a line break.
    pub fn append(&mut self, record: Record, time: Millis) -> String {
        self.seq += 1;
        let prev = std::mem::take(&mut self.hash);
        let entry = Entry { version: FORMAT, seq: self.seq, time, record, prev };
        let mut line = serde_json::to_string(&entry).expect("an entry has only string keys");
        line.pop();
        self.hash = digest(&line);
        format!("{line}{HASH_MEMBER}{}\"}}", self.hash)
    }

    /// Checks one line by itself, and gives the head of a trail that ends with it.
    pub fn at(line: &str) -> Result<(Self, Entry), Break> {
        let entry: Entry =
            serde_json::from_str(line).map_err(|error| Break::Unreadable(error.to_string()))?;
        let parts = line.trim_end().strip_suffix("\"}").and_then(|l| l.rsplit_once(HASH_MEMBER));
        match parts {
            Some((text, hash)) if digest(text) == hash => {
                Ok((Self { seq: entry.seq, hash: hash.into() }, entry))
            }
            _ => Err(Break::Altered { seq: entry.seq }),
        }
    }

    /// Checks that `line` comes next, and moves on to it.
    pub fn follow(&mut self, line: &str) -> Result<Entry, Break> {
        let (next, entry) = Self::at(line)?;
        if entry.seq != self.seq + 1 || entry.prev != self.hash {
            return Err(Break::OutOfChain { seq: entry.seq, after: self.seq });
        }
        *self = next;
        Ok(entry)
    }
}

/// What the drawer asks for. The default matches everything.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Filter {
    /// Empty means all.
    pub events: Vec<Event>,
    pub origin: Option<Origin>,
    /// Words that must all occur, in any case and any member.
    pub search: String,
}

impl Filter {
    pub fn matches(&self, entry: &Entry) -> bool {
        let record = &entry.record;
        if !(self.events.is_empty() || self.events.contains(&record.event))
            || self.origin.as_ref().is_some_and(|origin| record.origin.as_ref() != Some(origin))
        {
            return false;
        }
        if self.search.is_empty() {
            return true;
        }
        let caller = record.caller.as_ref().map(Caller::to_string);
        let optional = [&caller, &record.call, &record.tool, &record.by, &record.outcome];
        let members = optional.into_iter().flatten().chain([&record.summary, &record.detail]);
        let origin = record.origin.as_ref().map(Origin::as_str);
        let text = members.map(String::as_str).chain(origin).collect::<Vec<_>>().join("\n");
        let text = text.to_lowercase();
        self.search.to_lowercase().split_whitespace().all(|word| text.contains(word))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn trail(summaries: Vec<String>) -> Vec<String> {
        let mut head = Head::default();
        let record = |summary| Record { summary, ms: Some(0.1), ..Record::default() };
        summaries.into_iter().map(|summary| head.append(record(summary), 1)).collect()
    }

    fn verify(lines: &[String]) -> Result<(), Break> {
        let mut head = Head::default();
        lines.iter().try_for_each(|line| head.follow(line).map(drop))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_edit_or_removal_breaks_the_chain(
            summaries in prop::collection::vec(r#"(.|\n|,"hash":"|"\}){0,8}"#, 3..8),
            pick in any::<prop::sample::Index>(),
            place in any::<prop::sample::Index>(),
        ) {
            let lines = trail(summaries);
            prop_assert_eq!(verify(&lines), Ok(()));
            prop_assert!(lines.iter().all(|line| !line.contains('\n')));

            let mut edited = lines.clone();
            let line = &mut edited[pick.index(lines.len())];
            line.remove(line.floor_char_boundary(place.index(line.len())));
            prop_assert!(verify(&edited).is_err());

            let mut shortened = lines.clone();
            shortened.remove(pick.index(lines.len() - 1));
            prop_assert!(verify(&shortened).is_err());
        }
    }

    #[test]
    fn format_1_opens() {
        let text = r#"{"version":1,"seq":1,"time":5,"event":"allowed","caller":{"client":"cli"},"origin":"https://a.test","call":"a1","tool":"act","summary":"click","by":"the user","prev":"""#;
        let line = format!("{text},\"hash\":\"{}\"}}", digest(text));
        let entry = Head::default().follow(&line).unwrap();
        assert_eq!(entry.record.event, Event::Allowed);
        assert_eq!(entry.record.caller, Some(Caller::Client("cli".into())));
        let search = |words: &str| Filter { search: words.into(), ..Filter::default() };
        assert!(search("A.TEST click").matches(&entry));
        assert!(!search("a.test fill").matches(&entry));
    }
}
