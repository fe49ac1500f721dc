//! Cancels a download that an agent's click or navigation has set off. Saving a file always asks,
//! and a server that answers with an attachment would get round that.

use std::{cell::RefCell, collections::VecDeque};

use saw_chrome as chrome;
use saw_core::Millis;
use serde::Deserialize;
use serde_json::json;

use super::TabId;
use crate::{
    call::{self, Call},
    task::{now, spawn},
};

/// How long a server may take to answer a navigation with a file.
const ANSWER_TIME: Millis = 30_000;

/// A navigation that began while `calls` were under way. A new tab is not yet a call's by then.
struct Navigation {
    tab: TabId,
    url: String,
    began: Millis,
    calls: Vec<Call>,
}

thread_local! {
    static RECENT: RefCell<VecDeque<Navigation>> = RefCell::default();
}

/// Whether an agent's navigation led to this download. Each counts once.
fn take_agents(url: &str) -> bool {
    RECENT.with_borrow_mut(|recent| {
        let position = recent.iter().position(|own| {
            own.url == url
                && now() < own.began + ANSWER_TIME
                && own.calls.iter().any(|call| call.tab.get() == Some(own.tab))
        });
        position.and_then(|position| recent.remove(position)).is_some()
    })
}

pub fn listen() {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Begun {
        tab_id: TabId,
        url: String,
    }
    #[derive(Deserialize)]
    struct Download {
        id: i64,
        /// Before any redirect.
        url: String,
    }
    chrome::listen("webNavigation.onBeforeNavigate", |(begun, _, _): (Begun, (), ())| {
        let mut calls = call::running();
        // A call that waits for an answer is not what moves the page.
        calls.retain(|call| !call.asking.get());
        RECENT.with_borrow_mut(|recent| {
            recent.retain(|old| now() < old.began + ANSWER_TIME);
            if !calls.is_empty() {
                recent.push_back(Navigation {
                    tab: begun.tab_id,
                    url: begun.url,
                    began: now(),
                    calls,
                });
            }
        });
    });
    chrome::listen("downloads.onCreated", |(download, _, _): (Download, (), ())| {
        if take_agents(&download.url) {
            spawn(async move {
                // A small file may be complete already, so one of the first two fails.
                let _ = chrome::run("downloads.cancel", [download.id]).await;
                let _ = chrome::run("downloads.removeFile", [download.id]).await;
                let _ = chrome::run("downloads.erase", [json!({ "id": download.id })]).await;
            });
        }
    });
}
