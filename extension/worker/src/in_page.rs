//! Calls from a page's own scripts. On most origins there is no way in at all: the relay that
//! carries them is loaded only where the user has switched on in-page agents.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
};

use futures::future::abortable;
use saw_chrome::{self as chrome, Port};
use saw_core::{
    FailureKind, Millis, Origin, Result,
    policy::Refusal,
    wire::{Content, Reply},
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Map, Value, json};

use crate::{
    browser::{Document, TabId, tabs},
    call, library, page, settings,
    task::{now, spawn},
};

pub const PORT: &str = "page";
const RELAY: &str = "relay.js";

/// An origin may make this many calls in each [`RATE_PERIOD`].
const RATE: u32 = 20;
const RATE_PERIOD: Millis = 10_000;

thread_local! {
    /// When each origin's period began, and its calls since.
    static RECENT: RefCell<HashMap<Origin, (Millis, u32)>> = RefCell::default();
    static REGISTERED: RefCell<Option<Vec<Origin>>> = RefCell::default();
}

#[derive(Deserialize)]
struct Request {
    name: String,
    #[serde(default)]
    input: Map<String, Value>,
}

/// A port carries one call, and closing it cancels that.
pub fn accept(port: Port) {
    let (own, used) = (port.clone(), Cell::new(false));
    port.on_message(move |request| {
        if used.replace(true) {
            return;
        }
        let port = own.clone();
        let (served, handle) = abortable(async move {
            let reply = serve(&port, request).await.unwrap_or_else(Reply::from);
            let text = match reply.content.into_iter().next() {
                Some(Content::Text(text)) => text,
                _ => String::new(),
            };
            let _ = port.send(&json!({ "text": text, "isError": reply.is_error }));
        });
        own.on_disconnect(move |_| handle.abort());
        spawn(async { served.await.unwrap_or(()) });
    });
}

async fn serve(port: &Port, request: chrome::Result<Request>) -> Result<Reply> {
    let sender = port.sender();
    // A sandboxed document's origin is "null", whatever its URL says.
    let (Some(tab), Some(0), Some(origin)) =
        (sender.tab, sender.frame_id, Origin::of(&sender.origin))
    else {
        return Err(Refusal::NotForPages.into());
    };
    if !within_rate(&origin) {
        return Err(FailureKind::Refused.because(
            format!("This site has made {RATE} calls in {} s.", RATE_PERIOD / 1000),
            "Wait, then try again.",
        ));
    }
    let request = request.map_err(|error| {
        FailureKind::Invalid
            .because(format!("The input is not usable ({error})."), "Pass an object.")
    })?;
    let document =
        Document { tab: tab.id, frame: 0, id: sender.document_id, origin, url: sender.url };
    Ok(call::from_page(document, request.name, request.input).await)
}

fn within_rate(origin: &Origin) -> bool {
    RECENT.with_borrow_mut(|recent| {
        recent.retain(|_, (began, _)| now() < *began + RATE_PERIOD);
        let (_, calls) = recent.entry(origin.clone()).or_insert((now(), 0));
        *calls += 1;
        *calls <= RATE
    })
}

fn origins() -> Vec<Origin> {
    settings::policy(|policy| {
        let sites = policy.settings.sites.iter();
        sites
            .filter(|(_, site)| site.in_page_agents && !site.blocked)
            .map(|(o, _)| o.clone())
            .collect()
    })
}

/// Has the relay load on the origins that are switched on, and brings it to their open tabs.
async fn register() {
    let origins = origins();
    if REGISTERED.replace(Some(origins.clone())).as_ref() == Some(&origins) {
        return;
    }
    let _ = chrome::run("scripting.unregisterContentScripts", [json!({ "ids": [RELAY] })]).await;
    if origins.is_empty() {
        return;
    }
    let matches: Vec<_> = origins.iter().map(|origin| format!("{origin}/*")).collect();
    let script =
        json!({ "id": RELAY, "js": [RELAY], "matches": matches, "runAt": "document_start" });
    let _ = chrome::run("scripting.registerContentScripts", [[script]]).await;
    for tab in tabs::all().await.unwrap_or_default() {
        if Origin::of(&tab.url).is_some_and(|origin| origins.contains(&origin)) {
            let injection = json!({ "target": { "tabId": tab.id }, "files": [RELAY] });
            drop(chrome::run("scripting.executeScript", [injection]));
            spawn(offer_saved_tools(tab.id));
        }
    }
}

async fn offer_saved_tools(tab: TabId) {
    if let (Ok(()), Ok(document)) = (crate::loaded().await, Document::top(tab).await)
        && origins().contains(&document.origin)
        && !library::of(&document.origin).is_empty()
    {
        page::publish_stubs(&document).await;
    }
}

pub fn listen() {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Loaded {
        tab_id: TabId,
        frame_id: i32,
    }
    settings::watch(register);
    chrome::listen(
        "webNavigation.onDOMContentLoaded",
        |(loaded, _, _): (Loaded, IgnoredAny, ())| {
            if loaded.frame_id == 0
                && REGISTERED.with_borrow(|on| on.as_ref().is_none_or(|on| !on.is_empty()))
            {
                spawn(offer_saved_tools(loaded.tab_id));
            }
        },
    );
}
