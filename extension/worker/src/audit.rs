//! Writes the audit trail, and reads it back for the drawer and for the host's copy.

use std::cell::{Cell, RefCell};

use futures::channel::oneshot;
use idb::{CursorDirection, KeyRange, Query};
use saw_core::{
    Result,
    audit::{Entry, Filter, Head, MAX_DETAIL, RETAINED_ENTRIES, Record},
    redact::Secrets,
    text::clip,
    wire::native::FromWorker,
};
use wasm_bindgen::JsValue;

use crate::{
    db, link, panel,
    task::{now, spawn},
};

/// How many entries are read, or dropped for their age, at a time.
const BATCH: u64 = 1000;
const MAX_SUMMARY: usize = 500;

thread_local! {
    /// The newest entry that is safely stored.
    static HEAD: RefCell<Head> = RefCell::default();
    static QUEUE: RefCell<Vec<(Record, oneshot::Sender<Result<()>>)>> = RefCell::default();
    static WRITING: Cell<bool> = const { Cell::new(false) };
    /// The newest entry that the connected host has been sent.
    static COPIED: Cell<Option<u64>> = const { Cell::new(None) };
    /// Credentials that calls have carried. They are never stored.
    static SECRETS: RefCell<Secrets> = RefCell::default();
}

pub fn secrets<T>(with: impl FnOnce(&mut Secrets) -> T) -> T {
    SECRETS.with_borrow_mut(with)
}

fn key(seq: u64) -> JsValue {
    JsValue::from(seq as f64)
}

fn newest() -> u64 {
    HEAD.with_borrow(|head| head.seq)
}

pub async fn load() -> Result<()> {
    let last = db::read(db::AUDIT, |store| store.open_cursor(None, Some(CursorDirection::Prev)));
    if let Some(cursor) = last.await? {
        let line = cursor.value().map_err(db::failure)?.as_string().unwrap_or_default();
        HEAD.set(Head::at(&line).map_err(db::failure)?.0);
    }
    Ok(())
}

/// Masks a record and queues it at once. Await the result where something depends on its being
/// stored.
pub fn record(mut record: Record) -> impl Future<Output = Result<()>> {
    secrets(|secrets| {
        record.summary = clip(&secrets.mask(&record.summary), MAX_SUMMARY).into();
        record.by = record.by.take().map(|by| secrets.mask(&by).into());
        record.detail = clip(&secrets.mask(&record.detail), MAX_DETAIL).into();
    });
    let (done, stored) = oneshot::channel();
    QUEUE.with_borrow_mut(|queue| queue.push((record, done)));
    if !WRITING.replace(true) {
        spawn(write_queue());
    }
    async { stored.await.map_err(db::failure)? }
}

/// [`record`], for what has happened already.
pub fn note(happened: Record) {
    drop(record(happened));
}

/// The only writer, so that a failed write leaves no gap in the chain.
async fn write_queue() {
    while QUEUE.with_borrow(|queue| !queue.is_empty()) {
        let (records, waiting): (Vec<_>, Vec<_>) = QUEUE.take().into_iter().unzip();
        let result = write(records).await;
        for done in waiting {
            let _ = done.send(result.clone());
        }
    }
    WRITING.set(false);
}

async fn write(records: Vec<Record>) -> Result<()> {
    // Without the stored head, a new entry would start a second chain.
    crate::loaded().await?;
    let mut head = HEAD.with_borrow(Head::clone);
    let before = head.seq;
    let lines: Vec<_> = records.into_iter().map(|record| head.append(record, now())).collect();
    db::write(db::AUDIT, |store| {
        for (line, seq) in lines.iter().zip(before + 1..) {
            store.put(&line.into(), Some(&key(seq)))?;
        }
        if head.seq > RETAINED_ENTRIES && before / BATCH != head.seq / BATCH {
            store.delete(KeyRange::upper_bound(&key(head.seq - RETAINED_ENTRIES), None)?)?;
        }
        Ok(())
    })
    .await?;
    panel::recorded(&lines);
    if COPIED.get() == Some(before) {
        COPIED.set(Some(head.seq));
        link::send(&FromWorker::Audit(lines));
    }
    HEAD.set(head);
    Ok(())
}

/// The stored lines with numbers in `first..=last`, oldest first, `most` of them at most.
async fn lines(first: u64, last: u64, most: u64) -> Result<Vec<String>> {
    let lines = db::read(db::AUDIT, |store| {
        let range = KeyRange::bound(&key(first), &key(last), None, None)?;
        store.get_all(Some(Query::KeyRange(range)), Some(most as u32))
    });
    Ok(lines.await?.iter().filter_map(JsValue::as_string).collect())
}

/// Brings a host's copy up to date from where it `ends`, and keeps it so until [`stop_copying`].
pub async fn copy_from(ends: Head) -> Result<()> {
    let mut copied = ends.seq;
    // After a power cut the copy may be ahead. Going on from there keeps it one chain.
    if copied > newest() && !WRITING.get() {
        HEAD.set(ends);
    }
    while copied < newest() {
        let lines = lines(copied + 1, newest(), BATCH).await?;
        let Some(last) = lines.last() else { break };
        copied = Head::at(last).map_err(db::failure)?.0.seq;
        link::send(&FromWorker::Audit(lines));
    }
    COPIED.set(Some(copied));
    Ok(())
}

pub fn stop_copying() {
    COPIED.set(None);
}

/// The newest `limit` matches below `before`, newest first, and whether older ones may match too.
pub async fn search(
    filter: &Filter,
    before: Option<u64>,
    limit: usize,
) -> Result<(Vec<Entry>, bool)> {
    let mut last = before.map_or(u64::MAX, |before| before.saturating_sub(1)).min(newest());
    let oldest = newest().saturating_sub(RETAINED_ENTRIES + BATCH);
    // Most searches are filled by the first read, which is therefore small.
    let mut batch = (limit as u64).clamp(1, BATCH);
    let mut found = Vec::new();
    while last > oldest {
        let first = last.saturating_sub(batch) + 1;
        for line in lines(first, last, batch).await?.iter().rev() {
            let entry: Entry = serde_json::from_str(line).map_err(db::failure)?;
            let more = entry.seq > 1;
            if filter.matches(&entry) {
                found.push(entry);
            }
            if found.len() >= limit {
                return Ok((found, more));
            }
        }
        (last, batch) = (first - 1, BATCH);
    }
    Ok((found, false))
}
