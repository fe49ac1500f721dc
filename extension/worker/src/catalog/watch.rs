//! Follows the tools of open pages on sites that some client may read. Other pages are not touched.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeSet, HashMap},
    rc::Rc,
};

use futures::{
    FutureExt,
    future::{AbortHandle, LocalBoxFuture, Shared, abortable, pending},
};
use saw_chrome as chrome;
use saw_core::{Millis, Origin, wire::page::Offers};
use serde::{Deserialize, de::IgnoredAny};

use super::{
    Group, MAX_FRAMES, changed, frames, places,
    read::{follow, reading},
};
use crate::{
    badge,
    browser::{Document, TabId, tabs},
    page::webmcp::{Watched, World, some_client_may_read},
    settings,
    task::{now, sleep, spawn, unless},
};

/// Chrome's `TAB_ID_NONE`.
const NO_TAB: TabId = -1;

struct Tab {
    top: Origin,
    watches: Vec<Watch>,
    /// When it was opened, or an agent turned to it.
    used: u64,
}

struct Watch {
    document: Document,
    /// Its number among the tab's documents of this origin.
    number: usize,
    group: Option<Rc<Group>>,
    task: AbortHandle,
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.task.abort();
    }
}

thread_local! {
    static TABS: RefCell<HashMap<TabId, Tab>> = RefCell::default();
    static ALLOWED: RefCell<BTreeSet<Origin>> = RefCell::default();
    static LAST_USE: Cell<u64> = const { Cell::new(0) };
    static READY: Shared<LocalBoxFuture<'static, bool>> =
        async { futures::join!(crate::loaded(), places::load()).0.is_ok() }.boxed_local().shared();
}

fn next_use() -> u64 {
    LAST_USE.set(LAST_USE.get() + 1);
    LAST_USE.get()
}

pub(super) fn groups() -> Vec<Rc<Group>> {
    TABS.with_borrow(|tabs| {
        let mut tabs: Vec<_> = tabs.values().collect();
        tabs.sort_by_key(|tab| std::cmp::Reverse(tab.used));
        let groups =
            tabs.into_iter().flat_map(|tab| &tab.watches).filter_map(|watch| watch.group.clone());
        groups.filter(|group| !group.entries.is_empty()).collect()
    })
}

/// Whether that changes the order of [`groups`].
pub(super) fn prefer(tab: TabId) -> bool {
    TABS.with_borrow_mut(|tabs| {
        let Some(tab) = tabs.get_mut(&tab).filter(|tab| tab.used != LAST_USE.get()) else {
            return false;
        };
        tab.used = next_use();
        tab.watches
            .iter()
            .filter_map(|watch| watch.group.as_ref())
            .any(|group| !group.entries.is_empty())
    })
}

/// What is known of a watched page and its frames, without asking them.
pub fn found_in(top: &Document) -> Option<Vec<Rc<Group>>> {
    TABS.with_borrow(|tabs| {
        let watches = &tabs.get(&top.tab)?.watches;
        let is_read =
            watches.iter().any(|watch| watch.document.id == top.id && watch.group.is_some());
        is_read.then(|| watches.iter().filter_map(|watch| watch.group.clone()).collect())
    })
}

/// Takes note of all of a document's tools, if it is watched.
pub(super) fn keep(document: &Document, world: World, offers: Offers) -> Rc<Group> {
    let (group, is_new) = TABS.with_borrow_mut(|tabs| {
        let watched = tabs.get_mut(&document.tab).and_then(|tab| {
            Some((&tab.top, tab.watches.iter_mut().find(|watch| watch.document.id == document.id)?))
        });
        let Some((top, watch)) = watched else {
            return (Rc::new(Group::offered(document.clone(), world, offers, None)), false);
        };
        if let Some(same) = watch.group.as_ref().filter(|group| group.offers(world, &offers)) {
            return (same.clone(), false);
        }
        let place = (!offers.tools.is_empty()).then(|| {
            format!("{}.{}", places::number(document.tab, top, &document.origin), watch.number)
        });
        let group = Rc::new(Group::offered(document.clone(), world, offers, place.as_deref()));
        let before = watch.group.replace(group.clone());
        (group, place.is_some() || before.is_some())
    });
    if is_new {
        changed();
        badge::refresh(document.tab);
    }
    group
}

fn start(watched: Watched, number: usize) -> Watch {
    let document = watched.document().clone();
    let first = reading(document.tab);
    let (following, task) = abortable(async move {
        follow(&watched, first).await;
        // The document has gone, or takes no scripts.
        keep(watched.document(), World::Main, Offers::default());
        if watched.document().confirm().await.is_err() {
            retain(|_, watch| watch.document.id != watched.document().id);
            review(watched.document().tab);
        }
    });
    spawn(async { following.await.unwrap_or(()) });
    Watch { document, number, group: None, task }
}

/// Ends the watches that are not `wanted`.
fn retain(wanted: impl Fn(&Origin, &Watch) -> bool) {
    let mut ended = Vec::new();
    TABS.with_borrow_mut(|tabs| {
        tabs.retain(|_, Tab { top, watches, .. }| {
            ended.extend(watches.extract_if(.., |watch| !wanted(top, watch)));
            !watches.is_empty()
        });
    });
    for watch in
        ended.iter().filter(|watch| watch.group.as_ref().is_some_and(|it| !it.entries.is_empty()))
    {
        changed();
        badge::refresh(watch.document.tab);
    }
}

fn is_allowed(origin: &Origin) -> bool {
    ALLOWED.with_borrow(|allowed| allowed.contains(origin))
}

/// Makes a tab's watches those of the documents that it shows now.
fn review(tab: TabId) {
    let read = reading(tab);
    spawn(async move {
        let mut documents = frames(tab).await;
        let top = documents.first().map(|top| top.origin.clone());
        places::moved(tab, top.as_ref());
        let top = top.filter(is_allowed);
        documents.retain(|document| top.is_some() && is_allowed(&document.origin));
        documents.truncate(MAX_FRAMES);
        retain(|_, watch| {
            watch.document.tab != tab || documents.iter().any(|it| it.id == watch.document.id)
        });
        let Some(top) = top else { return };
        TABS.with_borrow_mut(|tabs| {
            let watches = &mut tabs
                .entry(tab)
                .or_insert_with(|| Tab { top, watches: Vec::new(), used: next_use() })
                .watches;
            documents
                .retain(|document| watches.iter().all(|watch| watch.document.id != document.id));
            for watched in documents.into_iter().filter_map(Watched::new) {
                let origin = &watched.document().origin;
                let is_free = |n: &usize| {
                    watches.iter().all(|it| it.number != *n || it.document.origin != *origin)
                };
                let number = (0..MAX_FRAMES).find(is_free).unwrap_or(MAX_FRAMES);
                watches.push(start(watched, number));
            }
        });
        drop(read);
    });
}

/// Follows the policy and the clock, as grants expire without a change.
async fn follow_grants() {
    while READY.with(Shared::clone).await {
        let changed = settings::changed();
        let (allowed, expiry) = settings::policy(|policy| {
            let grants = policy.settings.grants.iter().filter(|grant| grant.is_live(now()));
            let named = grants
                .clone()
                .filter_map(|grant| grant.origin.as_ref())
                .chain(&policy.launch.allow);
            let mut allowed: BTreeSet<_> = named.cloned().collect();
            allowed.retain(some_client_may_read);
            (allowed, grants.filter_map(|grant| grant.expires).min())
        });
        let before = ALLOWED.replace(allowed.clone());
        retain(|top, watch| allowed.contains(top) && allowed.contains(&watch.document.origin));
        if !allowed.is_subset(&before) {
            let _search = reading(NO_TAB);
            let mut tabs = tabs::all().await.unwrap_or_default();
            tabs.retain(|tab| Origin::of(&tab.url).is_some_and(|origin| allowed.contains(&origin)));
            tabs.sort_by(|a, b| a.last_accessed.total_cmp(&b.last_accessed));
            tabs.into_iter().for_each(|tab| review(tab.id));
        }
        let expired = async {
            // A timer stands still while the machine sleeps, and the clock does not.
            const LONGEST_SLEEP: Millis = 30_000;
            match expiry {
                Some(expiry) => sleep(expiry.saturating_sub(now()).min(LONGEST_SLEEP)).await,
                None => pending().await,
            }
        };
        let _ = unless(changed, expired).await;
    }
}

pub(super) fn listen() {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Navigated {
        tab_id: TabId,
        frame_id: i32,
        url: String,
    }
    fn is_known(tab: TabId) -> bool {
        TABS.with_borrow(|tabs| tabs.contains_key(&tab)) || places::has(tab)
    }
    fn closed(tab: TabId) {
        retain(|_, watch| watch.document.tab != tab);
        spawn(async move {
            READY.with(Shared::clone).await;
            places::moved(tab, None);
        });
    }
    spawn(follow_grants());
    for event in ["webNavigation.onCommitted", "webNavigation.onErrorOccurred"] {
        chrome::listen(event, |(to, _, _): (Navigated, IgnoredAny, IgnoredAny)| {
            if is_known(to.tab_id)
                || (to.frame_id == 0 && Origin::of(&to.url).is_some_and(|it| is_allowed(&it)))
            {
                review(to.tab_id);
            }
        });
    }
    // A page that was rendered ahead of time is shown without a commit of its own.
    chrome::listen("tabs.onUpdated", |(_, _, tab): (IgnoredAny, IgnoredAny, tabs::Tab)| {
        if tab.status == "complete" && Origin::of(&tab.url).is_some_and(|it| is_allowed(&it)) {
            review(tab.id);
        }
    });
    chrome::listen("tabs.onRemoved", |(tab, _, _): (TabId, IgnoredAny, IgnoredAny)| closed(tab));
    chrome::listen("tabs.onReplaced", |(_, tab, _): (IgnoredAny, TabId, IgnoredAny)| closed(tab));
}
