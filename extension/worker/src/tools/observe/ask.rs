//! Gets a document ready to give refs, and asks it.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
};

use saw_chrome as chrome;
use saw_core::{
    Failure, Millis, Result,
    outline::{self, Identity, Request},
    wire::content::ToContent,
};
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::json;

use crate::{
    db,
    page::{PROMPT, Page},
    task::{sleep, unless},
    tools::logs,
};

const SERIAL_KEY: &str = "next document serial";
/// A document that is forgotten here is asked for its letters again.
const MOST_REMEMBERED: usize = 256;
/// A page that takes longer than this to answer may be frozen.
const SILENCE: Millis = 100;

thread_local! {
    /// Stored for good, so that a ref from before a restart never names another element.
    static NEXT_SERIAL: Cell<Option<u32>> = const { Cell::new(None) };
    /// Documents' ids and letters, newest first.
    static PREPARED: RefCell<VecDeque<(String, String)>> = RefCell::default();
}

/// Gives the letters that a document's refs start with. Call it before any request to the content
/// script that reads or gives a ref. After the first time it costs nothing.
pub async fn prepare(page: &Page) -> Result<String> {
    match known_letters(page) {
        Some(letters) => Ok(letters),
        None => identify(page).await.map(|identity| identity.letters),
    }
}

fn known_letters(page: &Page) -> Option<String> {
    let is_it = |(id, _): &&(String, String)| *id == page.document().id;
    PREPARED.with_borrow(|all| all.iter().find(is_it).map(|(_, letters)| letters.clone()))
}

/// [`prepare`], always asking, since a frame's place changes.
pub async fn identify(page: &Page) -> Result<Identity> {
    logs::watch_requests(page);
    let known = known_letters(page);
    let letters = match known.clone() {
        Some(letters) => letters,
        None => new_letters().await?,
    };
    let request = Request::Prepare { letters };
    let identity: Identity = send(page, request).await?;
    if known.is_none() {
        PREPARED.with_borrow_mut(|all| {
            all.push_front((page.document().id.clone(), identity.letters.clone()));
            all.truncate(MOST_REMEMBERED);
        });
    }
    Ok(identity)
}

async fn new_letters() -> Result<String> {
    let stored = match NEXT_SERIAL.get() {
        Some(serial) => serial,
        None => db::get(SERIAL_KEY).await?.unwrap_or(0),
    };
    // Another call may have taken one in the meantime.
    let serial = NEXT_SERIAL.get().unwrap_or(stored);
    NEXT_SERIAL.set(Some(serial + 1));
    drop(db::set(SERIAL_KEY, &(serial + 1)));
    Ok(outline::letters(serial))
}

pub async fn ask<T: DeserializeOwned>(page: &Page, request: Request) -> Result<T> {
    prepare(page).await?;
    logs::watch_requests(page);
    send(page, request).await
}

async fn send<T: DeserializeOwned>(page: &Page, request: Request) -> Result<T> {
    unless(page.ask_content(&ToContent::See(request), PROMPT), thaw(page)).await?
}

/// Chrome freezes tabs in the background to save energy, and holds their messages until the user
/// comes back. This wakes such a tab, and ends only if it cannot.
async fn thaw(page: &Page) -> Failure {
    #[derive(Deserialize)]
    struct Tab {
        frozen: bool,
    }
    sleep(SILENCE).await;
    if chrome::call("tabs.get", [page.document().tab]).await.is_ok_and(|tab: Tab| tab.frozen) {
        let debugger = match page.debugger().await {
            Ok(debugger) => debugger,
            Err(failure) => {
                return Failure {
                    cause: format!("The tab is frozen. {}", failure.cause),
                    ..failure
                };
            }
        };
        let _ = debugger
            .send::<IgnoredAny>("Page.setWebLifecycleState", json!({ "state": "active" }))
            .await;
    }
    std::future::pending().await
}
