//! What each tab is busy with: navigations, requests and popups. A step waits on these rather than
//! for a fixed time.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
};

use js_sys::Array;
use saw_chrome as chrome;
use saw_core::{Millis, steps::Load};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;
use wasm_bindgen::prelude::*;

use super::{Document, TabId};
use crate::task::{Signal, now, sleep, spawn, ticks};

/// A tab's requests are followed for this long after an agent's last step in it.
const IDLE_TIME: Millis = 120_000;
const MOST_POPUPS: usize = 8;
const REQUEST_EVENTS: [&str; 3] = ["onBeforeRequest", "onCompleted", "onErrorOccurred"];

#[derive(Default)]
pub struct Activity {
    /// A navigation of the top frame has begun, and has neither committed nor failed.
    pub navigating: bool,
    /// The other frames of which that is so.
    frames_navigating: HashSet<i32>,
    /// When the last navigation began, and the one that brought the top document, by the clock.
    set_out: f64,
    pub page_began: f64,
    /// Counts the top frame's documents.
    pub commits: u32,
    /// Counts the top frame's navigations that ended in any way.
    pub moves: u32,
    /// The top document, and the count of `moves` at which Chrome named it.
    pub(super) document: Option<(Document, u32)>,
    /// None for a document from before this worker started.
    pub load: Option<Load>,
    /// Chrome's code for why the last navigation failed.
    pub error: Option<String>,
    pub popups: Vec<TabId>,
    pub closed: bool,
    /// When each request under way began, in [`ticks`].
    requests: HashMap<String, f64>,
    /// When a request last began or ended.
    pub last_request: f64,
    follower: Option<Follower>,
}

impl Activity {
    /// How many of the requests that began since `moment` are under way.
    pub fn requests_since(&self, moment: f64) -> usize {
        self.requests.values().filter(|began| **began >= moment).count()
    }

    /// Whether a navigation is under way that would replace the document in `frame`.
    pub fn is_leaving(&self, frame: i32) -> bool {
        self.navigating || self.frames_navigating.contains(&frame)
    }

    pub fn has_reached(&self, load: Load) -> bool {
        self.load.is_none_or(|own| own >= load)
    }
}

struct Follower {
    last_used: Millis,
    listeners: [Closure<dyn Fn(JsValue)>; 3],
}

impl Drop for Follower {
    fn drop(&mut self) {
        for (event, listener) in REQUEST_EVENTS.iter().zip(&self.listeners) {
            let remove = format!("webRequest.{event}.removeListener");
            let _ = chrome::invoke(&remove, &Array::of1(listener.as_ref()));
        }
    }
}

thread_local! {
    static TABS: RefCell<HashMap<TabId, Activity>> = RefCell::default();
    static CHANGED: Signal = Signal::default();
}

pub fn of<T>(tab: TabId, read: impl FnOnce(&mut Activity) -> T) -> T {
    TABS.with_borrow_mut(|tabs| read(tabs.entry(tab).or_default()))
}

fn change<T>(tab: TabId, change: impl FnOnce(&mut Activity) -> T) {
    of(tab, change);
    CHANGED.with(Signal::raise);
}

/// Ends when `holds` does, or the tab has closed.
pub async fn until(tab: TabId, holds: impl Fn(&Activity) -> bool) {
    while !of(tab, |activity| activity.closed || holds(activity)) {
        CHANGED.with(Signal::next).await;
    }
}

/// Follows a tab's fetches, scripts and frames. Doing so for all tabs would cost every page something.
pub fn follow(tab: TabId) {
    of(tab, |own| own.follower.get_or_insert_with(|| start_following(tab)).last_used = now());
}

fn start_following(tab: TabId) -> Follower {
    let types = ["xmlhttprequest", "script", "sub_frame"];
    let filter = json!({ "tabId": tab, "urls": ["<all_urls>"], "types": types });
    let listeners = REQUEST_EVENTS.map(|event| {
        let listener = Closure::<dyn Fn(JsValue)>::new(move |details| {
            let id = chrome::member(&details, "requestId").as_string().unwrap_or_default();
            change(tab, |own| {
                own.last_request = ticks();
                match event {
                    "onBeforeRequest" => own.requests.insert(id, own.last_request),
                    _ => own.requests.remove(&id),
                };
            });
        });
        let arguments = Array::of2(listener.as_ref(), &chrome::to_js(&filter).unwrap_or_default());
        chrome::invoke(&format!("webRequest.{event}.addListener"), &arguments)
            .expect_throw("the manifest has the permission");
        listener
    });
    spawn(async move {
        let last_used =
            || TABS.with_borrow(|tabs| Some(tabs.get(&tab)?.follower.as_ref()?.last_used));
        while let Some(last_used) = last_used() {
            match (last_used + IDLE_TIME).checked_sub(now()) {
                Some(left) => sleep(left + 1).await,
                None => of(tab, |own| (own.follower, own.requests) = Default::default()),
            }
        }
    });
    Follower { last_used: now(), listeners }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event {
    tab_id: TabId,
    frame_id: Option<i32>,
    source_tab_id: Option<TabId>,
    error: Option<String>,
    time_stamp: f64,
}

fn on_top_frame(name: &'static str, note: fn(&mut Activity, Event)) {
    let listener = move |(event, _, _): (Event, IgnoredAny, IgnoredAny)| match event.frame_id {
        Some(0) => change(event.tab_id, |own| note(own, event)),
        Some(frame) => change(event.tab_id, |own| match name {
            "onBeforeNavigate" => own.frames_navigating.insert(frame),
            "onCommitted" | "onErrorOccurred" => own.frames_navigating.remove(&frame),
            _ => false,
        }),
        None => {}
    };
    chrome::listen(&format!("webNavigation.{name}"), listener);
}

pub(super) fn listen() {
    fn end(own: &mut Activity, event: Event) {
        (own.navigating, own.error) = (false, event.error);
        own.moves += 1;
    }
    on_top_frame("onBeforeNavigate", |own, event| {
        (own.navigating, own.error, own.set_out) = (true, None, event.time_stamp);
    });
    on_top_frame("onCommitted", |own, event| {
        end(own, event);
        own.commits += 1;
        own.page_began = own.set_out;
        own.load = Some(Load::Commit);
        own.requests.clear();
        own.frames_navigating.clear();
    });
    on_top_frame("onErrorOccurred", |own, event| {
        end(own, event);
        own.load = None;
    });
    // A script may change the address of a page that is about to be left.
    for name in ["onHistoryStateUpdated", "onReferenceFragmentUpdated"] {
        on_top_frame(name, |own, _| (own.moves, own.error) = (own.moves + 1, None));
    }
    on_top_frame("onDOMContentLoaded", |own, _| own.load = Some(Load::DomContentLoaded));
    on_top_frame("onCompleted", |own, _| own.load = Some(Load::Load));
    let popup = |(event, _, _): (Event, IgnoredAny, IgnoredAny)| {
        let Some(source) = event.source_tab_id else { return };
        change(source, |own| {
            own.popups.extend((own.popups.len() < MOST_POPUPS).then_some(event.tab_id))
        });
    };
    chrome::listen("webNavigation.onCreatedNavigationTarget", popup);
    // Discarding a page, and showing one that was rendered ahead of time, may come with no commit.
    chrome::listen("tabs.onUpdated", |(tab, _, _): (TabId, IgnoredAny, IgnoredAny)| {
        Document::forget(tab);
    });
    chrome::listen("tabs.onReplaced", |(_, tab, _): (IgnoredAny, TabId, IgnoredAny)| {
        Document::forget(tab);
    });
    chrome::listen("tabs.onRemoved", |(tab, _, _): (TabId, IgnoredAny, IgnoredAny)| {
        change(tab, |own| own.closed = true);
        spawn(async move {
            sleep(IDLE_TIME).await;
            TABS.with_borrow_mut(|tabs| tabs.remove(&tab));
        });
    });
}
