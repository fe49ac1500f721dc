//! Requests. Those that an app makes are watched through `webRequest`, from an agent's first look
//! at a tab. Earlier ones, and images, scripts and the like, come from the page's Resource Timing.

use std::{
    cell::RefCell,
    collections::{HashMap, VecDeque},
};

use js_sys::Array;
use saw_chrome as chrome;
use saw_core::{
    Millis, Origin,
    outline::{
        Request,
        logs::{Exchange, Level, Outcome},
    },
};
use serde::Deserialize;
use serde_json::json;
use wasm_bindgen::prelude::*;

use super::{Entry, MOST_KEPT};
use crate::{
    browser::TabId,
    page::Page,
    settings,
    task::{now, sleep, spawn, within},
    tools::observe,
};

/// A tab that no agent has looked at for this long is the user's again.
const IDLE_TIME: Millis = 10 * 60 * 1000;
/// What was watched is worth having even if the page does not answer.
const PATIENCE: Millis = 3000;
/// Of a URL that is kept, in bytes.
const LONGEST_URL: usize = 2048;
/// In milliseconds, between the times that the page and the browser have for one request.
const DRIFT: f64 = 10_000.0;
const EVENTS: [&str; 4] = ["onBeforeRequest", "onBeforeRedirect", "onCompleted", "onErrorOccurred"];

/// The members of `webRequest`'s events. Headers and bodies are not asked for.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event {
    request_id: String,
    url: String,
    method: String,
    #[serde(rename = "type")]
    kind: String,
    time_stamp: f64,
    initiator: Option<String>,
    status_code: Option<u16>,
    error: Option<String>,
}

struct Watched {
    id: String,
    origin: Origin,
    exchange: Exchange,
}

struct Watch {
    began: f64,
    last_used: Millis,
    requests: VecDeque<Watched>,
    listener: Closure<dyn Fn(JsValue)>,
}

thread_local! {
    static WATCHES: RefCell<HashMap<TabId, Watch>> = RefCell::default();
}

impl Drop for Watch {
    fn drop(&mut self) {
        for event in EVENTS {
            let _ = chrome::invoke(
                &format!("webRequest.{event}.removeListener"),
                &Array::of1(self.listener.as_ref()),
            );
        }
    }
}

/// Watches the page's tab, and no other: a listener for all tabs would cost every page something.
pub fn watch(page: &Page) {
    let tab = page.document().tab;
    WATCHES.with_borrow_mut(|all| all.entry(tab).or_insert_with(|| start(tab)).last_used = now());
}

fn start(tab: TabId) -> Watch {
    let listener = Closure::<dyn Fn(JsValue)>::new(move |event| {
        if let Ok(event) = chrome::from_js(&event) {
            WATCHES.with_borrow_mut(|all| all.get_mut(&tab)?.note(event));
        }
    });
    let types = ["main_frame", "sub_frame", "xmlhttprequest", "ping", "websocket"];
    let filter = json!({ "tabId": tab, "urls": ["<all_urls>"], "types": types });
    let arguments = Array::of2(listener.as_ref(), &chrome::to_js(&filter).unwrap_or_default());
    for event in EVENTS {
        chrome::invoke(&format!("webRequest.{event}.addListener"), &arguments)
            .expect_throw("the manifest has the permission");
    }
    spawn(async move {
        while let Some(last_used) = WATCHES.with_borrow(|all| Some(all.get(&tab)?.last_used)) {
            match (last_used + IDLE_TIME).checked_sub(now()) {
                Some(left) => sleep(left + 1).await,
                None => drop(WATCHES.with_borrow_mut(|all| all.remove(&tab))),
            }
        }
    });
    Watch { began: js_sys::Date::now(), last_used: now(), requests: VecDeque::new(), listener }
}

impl Watch {
    fn note(&mut self, event: Event) -> Option<()> {
        let Event { request_id: id, url, method, kind, time_stamp, initiator, .. } = event;
        let is_document = kind.ends_with("_frame");
        let outcome = event.error.map(Outcome::Error).or(event.status_code.map(Outcome::Status));
        // A document's redirects are requests of their own, each of its own origin. Where a fetch
        // is redirected to is not the page's to know, so it stays one request under its first URL.
        let is_same = |known: &&mut Watched| {
            known.id == id && (!is_document || known.exchange.outcome == Outcome::Pending)
        };
        if let Some(Watched { exchange, .. }) = self.requests.iter_mut().rev().find(is_same) {
            exchange.duration = outcome.is_some().then_some(time_stamp - exchange.began);
            exchange.outcome = outcome.unwrap_or(Outcome::Pending);
        } else if outcome.is_none() {
            let origin = Origin::of(if is_document { &url } else { initiator.as_ref()? })?;
            let url = saw_core::text::prefix(&url, LONGEST_URL).into();
            let (method, outcome) = (Some(method), Outcome::Pending);
            let exchange =
                Exchange { began: time_stamp, method, url, kind, outcome, duration: None };
            if self.requests.len() == MOST_KEPT {
                self.requests.pop_front();
            }
            self.requests.push_back(Watched { id, origin, exchange });
        }
        Some(())
    }
}

fn entry(origin: &Origin, exchange: &Exchange) -> Entry {
    Entry {
        origin: origin.clone(),
        time: exchange.began,
        level: exchange.level(),
        text: exchange.line(origin),
    }
}

fn watched(tab: TabId, test: impl Fn(&Exchange) -> bool) -> Vec<Entry> {
    WATCHES.with_borrow(|all| {
        let requests = all.get(&tab).into_iter().flat_map(|watch| &watch.requests);
        requests
            .filter(|known| test(&known.exchange))
            .map(|known| entry(&known.origin, &known.exchange))
            .collect()
    })
}

fn was_watched(tab: TabId, timed: &Exchange) -> bool {
    fn address(url: &str) -> Option<&str> {
        saw_core::text::prefix(url, LONGEST_URL).split('#').next()
    }
    let is_same = |Watched { exchange, .. }: &Watched| {
        (exchange.began - timed.began).abs() < DRIFT
            && address(&exchange.url) == address(&timed.url)
    };
    WATCHES.with_borrow(|all| all.get(&tab).is_some_and(|watch| watch.requests.iter().any(is_same)))
}

pub fn errors(tab: TabId, since: f64) -> Vec<Entry> {
    watched(tab, |exchange| exchange.began >= since && exchange.level() == Level::Error)
}

pub async fn read(page: &Page) -> Vec<Entry> {
    watch(page);
    let (tab, origin) = (page.document().tab, &page.document().origin);
    let loaded = within(PATIENCE, observe::ask::<Vec<Exchange>>(page, Request::Resources)).await;
    let began = WATCHES.with_borrow(|all| all.get(&tab).map_or(f64::MAX, |watch| watch.began));
    let loaded = loaded.and_then(Result::ok).unwrap_or_default();
    let unwatched = loaded.iter().filter(|exchange| match exchange.purpose() {
        // A frame's address is its own origin's business.
        Some("frame") => {
            exchange.began < began && Origin::of(&exchange.url).as_ref() == Some(origin)
        }
        // `webRequest` does not see what a site's service worker answers.
        Some("fetch") => exchange.began < began || !was_watched(tab, exchange),
        Some(_) => exchange.began < began,
        None => true,
    });
    unwatched.map(|exchange| entry(origin, exchange)).chain(watched(tab, |_| true)).collect()
}

pub fn listen() {
    chrome::listen(
        "tabs.onRemoved",
        |(tab, _, _): (TabId, serde::de::IgnoredAny, serde::de::IgnoredAny)| {
            WATCHES.with_borrow_mut(|all| all.remove(&tab));
        },
    );
    settings::watch(|| async {
        if settings::policy(|policy| policy.settings.stopped || !policy.settings.enabled) {
            WATCHES.take();
        }
    });
}
