//! Reads a document's tools: once for a call, or whenever they change.

use std::{cell::RefCell, pin::pin, rc::Rc};

use futures::{future::maybe_done, poll};
use saw_chrome as chrome;
use saw_core::{Millis, Origin, Result, steps::Load, wire::page::Offers};
use serde::Deserialize;
use serde_json::json;

use super::{
    Group,
    watch::{found_in, keep},
};
use crate::{
    browser::{Document, TabId, activity},
    page::{
        Page,
        webmcp::{Search, Watched, World},
    },
    task::{OnDrop, Signal, sleep, ticks, within},
};

/// The frames of one tab that are asked for tools.
pub const MAX_FRAMES: usize = 32;
/// A page that keeps changing its tools is read again at once this many times, which covers its
/// loading, and then ever more rarely, down to once in [`LONGEST_PAUSE`].
const PROMPT_READS: u32 = 8;
const LONGEST_PAUSE: Millis = 1000;
/// A change after this long is no longer part of a loop.
const CALM: f64 = 250.0;
/// How long a page that is loading is left alone.
const FIRST_READ: Millis = 200;

thread_local! {
    /// The reads under way, each with the time at which it began.
    static READING: RefCell<Vec<(TabId, f64)>> = RefCell::default();
    static READ: Signal = Signal::default();
}

/// Asks a page for its tools whose names contain `containing`.
pub async fn group_of(page: &Page, containing: &str, search: Search) -> Result<Rc<Group>> {
    let (world, offers) = page.offers(containing, search).await?;
    Ok(match containing {
        "" => keep(page.document(), world, offers),
        _ => Rc::new(Group::offered(page.document().clone(), world, offers, None)),
    })
}

/// The http(s) documents that a tab shows, the top one first. None unless that is one of them.
pub async fn frames(tab: TabId) -> Vec<Document> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Frame {
        frame_id: i32,
        document_id: String,
        document_lifecycle: String,
        url: String,
    }
    let frames = chrome::call("webNavigation.getAllFrames", [json!({ "tabId": tab })]).await;
    let mut frames: Vec<Frame> = frames.ok().flatten().unwrap_or_default();
    frames.sort_by_key(|frame| frame.frame_id);
    let active = frames.into_iter().filter(|frame| frame.document_lifecycle == "active");
    let documents = active.filter_map(|Frame { frame_id, document_id, url, .. }| {
        let origin = Origin::of(&url).filter(|_| frame_id == 0 || url.starts_with("http"))?;
        Some(Document { tab, frame: frame_id, id: document_id, origin, url })
    });
    Some(documents.collect::<Vec<_>>())
        .filter(|all| all.first().is_some_and(Document::is_top))
        .unwrap_or_default()
}

/// Marks a read of a tab as under way, until it is dropped.
pub(super) fn reading(tab: TabId) -> OnDrop<impl FnOnce()> {
    reading_since(tab, ticks())
}

fn reading_since(tab: TabId, began: f64) -> OnDrop<impl FnOnce()> {
    let read = (tab, began);
    READING.with_borrow_mut(|reads| reads.push(read));
    OnDrop::new(move || {
        READING.with_borrow_mut(|reads| {
            reads.iter().position(|it| *it == read).map(|at| reads.swap_remove(at))
        });
        READ.with(Signal::raise);
    })
}

/// Waits for the reads that began less than `patience` ago: of one tab, or of any.
pub(super) async fn settled(tab: Option<TabId>, patience: Millis) {
    let is_fresh = |(own, began): &(TabId, f64)| {
        tab.is_none_or(|tab| *own == tab) && ticks() < began + patience as f64
    };
    let busy = || READING.with_borrow(|reads| reads.iter().any(is_fresh));
    let done = async {
        while busy() {
            READ.with(Signal::next).await;
        }
    };
    if busy() {
        within(patience, done).await;
    }
}

/// What the watches of a loaded page have found, once the reads under way have ended.
pub async fn followed(top: &Document) -> Option<Vec<Rc<Group>>> {
    activity::of(top.tab, |own| own.has_reached(Load::Load)).then_some(())?;
    settled(Some(top.tab), FIRST_READ).await;
    let is_busy = READING.with_borrow(|reads| reads.iter().any(|(tab, _)| *tab == top.tab));
    found_in(top).filter(|_| !is_busy)
}

/// Ends when the document can no longer be asked. `first` is dropped once a read has begun.
pub(super) async fn follow(watched: &Watched, first: impl Sized) {
    let (document, mut first, mut in_a_row) = (watched.document(), Some(first), 0_u32);
    // Most pages have no tools before they have loaded, and asking would only slow that.
    within(FIRST_READ, activity::until(document.tab, |own| own.has_reached(Load::Load))).await;
    let mut overdue = None;
    loop {
        // Nobody waits for a read that is overdue, but it tells that what is known is not current.
        let read = overdue.take().unwrap_or_else(|| reading_since(document.tab, ticks()));
        first.take();
        // Requests reach a document in order, so no change can fall between these two.
        let mut change = pin!(maybe_done(watched.change()));
        let _ = poll!(&mut change);
        let began = ticks();
        let (world, offers) = watched.offers().await.unwrap_or((World::Main, Offers::default()));
        keep(document, world, offers);
        drop(read);
        let ended = ticks();
        change.as_mut().await;
        if change.take_output().is_none_or(|change| change.is_err()) {
            return;
        }
        in_a_row = if ticks() - ended > CALM { 0 } else { in_a_row.saturating_add(1) };
        if let Some(excess) = in_a_row.checked_sub(PROMPT_READS) {
            overdue = Some(reading_since(document.tab, f64::NEG_INFINITY));
            // However slow its list is to read, a page gets no more than a fifth of the time.
            let share = (4.0 * (ended - began)).min(10.0 * LONGEST_PAUSE as f64) as Millis;
            sleep((10 << excess.min(10)).min(LONGEST_PAUSE).max(share)).await;
        }
    }
}
