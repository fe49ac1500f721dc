//! The audit trail, in the extension's format. It is kept in memory: any storage of the site's
//! would be open to every script of the site.

use std::{cell::RefCell, collections::VecDeque};

use saw_core::{
    audit::{Entry, Filter, Head, MAX_DETAIL, Record},
    redact::Secrets,
    text::clip,
    wire::panel::ToPanel,
};
use saw_ui::widgets::now;

use crate::drawer;

/// With [`MAX_DETAIL`], this bounds the trail at some tens of megabytes.
const RETAINED_ENTRIES: usize = 1000;

thread_local! {
    static HEAD: RefCell<Head> = RefCell::default();
    /// Oldest first, each with its line.
    static ENTRIES: RefCell<VecDeque<(Entry, String)>> = RefCell::default();
    /// Credentials that calls have carried.
    static SECRETS: RefCell<Secrets> = RefCell::default();
}

pub fn secrets<T>(with: impl FnOnce(&mut Secrets) -> T) -> T {
    SECRETS.with_borrow_mut(with)
}

pub fn record(mut record: Record) {
    for text in [&mut record.summary, &mut record.detail] {
        *text = secrets(|secrets| clip(&secrets.mask(text), MAX_DETAIL).into());
    }
    let line = HEAD.with_borrow_mut(|head| head.append(record, now()));
    let Ok((_, entry)) = Head::at(&line) else { return };
    ENTRIES.with_borrow_mut(|entries| {
        entries.push_back((entry.clone(), line));
        entries.drain(..entries.len().saturating_sub(RETAINED_ENTRIES));
    });
    drawer::tell(ToPanel::Recorded(Box::new(entry)));
}

/// The newest `limit` matches below `before`, newest first, and whether there are more.
pub fn search(filter: &Filter, before: Option<u64>, limit: usize) -> (Vec<Entry>, bool) {
    ENTRIES.with_borrow(|entries| {
        let fits = |entry: &&Entry| before.is_none_or(|it| entry.seq < it) && filter.matches(entry);
        let mut found = entries.iter().rev().map(|(entry, _)| entry).filter(fits);
        (found.by_ref().take(limit).cloned().collect(), found.next().is_some())
    })
}

pub fn text() -> String {
    ENTRIES.with_borrow(|entries| entries.iter().flat_map(|(_, line)| [line, "\n"]).collect())
}
