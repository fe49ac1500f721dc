//! The tools of sites, as ordinary MCP tools: one list for every client. Being listed allows
//! nothing, as each call passes the gate for its own client.

mod arguments;
mod entry;
mod news;
mod outcome;
mod places;
mod read;
mod watch;

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashMap},
    rc::Rc,
};

pub use arguments::{need, need_of};
pub use entry::{Entry, Group, Kind};
pub use news::{await_news, with_news};
pub use outcome::output_of;
pub use read::{MAX_FRAMES, followed, frames, group_of};
use saw_core::{
    Millis, Origin,
    library::SavedTool,
    tools::{MAX_LISTED, fixed_tools},
    wire::{Catalog, native::FromWorker, panel::Host},
};
pub use watch::found_in;

use crate::{
    browser::TabId,
    library, link, settings,
    task::{Signal, spawn},
};

/// How many of a page's tools are listed before the next page has its turn.
const TURN: usize = 12;
/// How long a call by a listed name waits for pages that are being read.
const READ_TIME: Millis = 2000;

thread_local! {
    static SAVED: RefCell<Vec<Rc<Group>>> = RefCell::default();
    /// Goes up whenever [`groups`] changes.
    static VERSION: Cell<u64> = const { Cell::new(0) };
    static OUTDATED: Signal = Signal::default();
}

/// Every group that is on offer: those of open pages, the latest used first, then the saved ones.
fn groups() -> Vec<Rc<Group>> {
    let mut groups = watch::groups();
    settings::policy(|policy| {
        if policy.settings.enabled && !policy.settings.stopped {
            groups.extend(SAVED.with_borrow(Vec::clone));
            groups.retain(|group| !policy.hides(&group.origin));
        } else {
            groups.clear();
        }
    });
    groups
}

/// The tool that is listed as `name`, or would be if clients took more tools.
pub fn find(name: &str) -> Option<(Rc<Group>, usize)> {
    // Should two tags be equal, a page cannot take the name of a saved tool.
    groups().into_iter().rev().find_map(|group| Some((group.clone(), group.position(name)?)))
}

/// [`find`], also where pages are still being read, as after a new grant or a restart of the worker.
pub async fn find_soon(name: &str) -> Option<(Rc<Group>, usize)> {
    if let Some(found) = find(name) {
        return Some(found);
    }
    read::settled(None, READ_TIME).await;
    find(name)
}

/// These saved tools as a group. Where they are all of their origin's, it is the one that has
/// already worked out their names and definitions.
pub fn saved_group(origin: &Origin, tools: Vec<Rc<SavedTool>>) -> Rc<Group> {
    let is_same = |group: &&Rc<Group>| group.origin == *origin && group.holds(&tools);
    let known = SAVED.with_borrow(|groups| groups.iter().find(is_same).cloned());
    known.unwrap_or_else(|| Rc::new(Group::saved(origin.clone(), tools)))
}

fn changed() {
    VERSION.set(VERSION.get() + 1);
    OUTDATED.with(Signal::raise);
}

/// Groups the library by origin. A group whose tools are as they were stays, with what it has cached.
fn read_library() {
    let mut by_origin: BTreeMap<Origin, Vec<_>> = BTreeMap::new();
    for tool in library::all() {
        by_origin.entry(tool.origin.clone()).or_default().push(tool);
    }
    let before: HashMap<_, _> =
        SAVED.take().into_iter().map(|group| (group.origin.clone(), group)).collect();
    let groups = by_origin.into_iter().map(|(origin, tools)| {
        let same = before.get(&origin).filter(|group| group.holds(&tools)).cloned();
        same.unwrap_or_else(|| Rc::new(Group::saved(origin, tools)))
    });
    SAVED.set(groups.collect());
    changed();
}

/// As much as a client takes, most wanted first.
fn catalog(room: usize) -> Catalog {
    let (live, mut saved): (Vec<_>, Vec<_>) =
        groups().into_iter().partition(|group| group.document().is_some());
    saved.sort_by_cached_key(|group| {
        live.iter().position(|open| open.origin == group.origin).unwrap_or(usize::MAX)
    });
    let list = |groups: &[Rc<Group>]| -> Vec<_> {
        let turns = |range: std::ops::Range<usize>| {
            groups.iter().flat_map(move |group| {
                group
                    .entries
                    .iter()
                    .take(range.end)
                    .skip(range.start)
                    .map(move |entry| (group, entry))
            })
        };
        // Only these few are ever looked at closely, however many there are.
        let wanted = turns(0..TURN).chain(turns(TURN..usize::MAX)).take(4 * room);
        wanted.filter_map(|(group, entry)| entry.listed(group)).take(room).collect()
    };
    let mut catalog = Catalog { saved: list(&saved), live: list(&live) };
    // Where all fit, a new order would only make clients fetch the same list again.
    if catalog.saved.len() + catalog.live.len() < room {
        catalog.saved.sort_by(|a, b| a.name.cmp(&b.name));
        catalog.live.sort_by(|a, b| a.name.cmp(&b.name));
    }
    catalog
}

/// Puts a tab's tools first in the list, since an agent is working there.
fn prefer(tab: TabId) {
    if watch::prefer(tab) {
        OUTDATED.with(Signal::raise);
    }
}

pub fn listen() {
    watch::listen();
    // A new host changes the policy too, with its launch flags, and so is told the list.
    settings::watch(|| async { changed() });
    spawn(async {
        while crate::loaded().await.is_ok() {
            let changed = library::changed();
            read_library();
            changed.await;
        }
    });
    spawn(async {
        let room = MAX_LISTED - fixed_tools().len();
        while crate::loaded().await.is_ok() {
            let outdated = OUTDATED.with(Signal::next);
            if matches!(link::host(), Host::Connected { .. }) {
                link::send(&FromWorker::Catalog(catalog(room)));
            }
            outdated.await;
        }
    });
}
