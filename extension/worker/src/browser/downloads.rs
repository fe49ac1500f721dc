//! Cancels a download that an agent's click or navigation has set off. Saving a file always asks,
//! and a server that answers with an attachment would get round that.

use std::{cell::RefCell, collections::VecDeque};

use saw_chrome as chrome;
use saw_core::{
    Millis,
    policy::{Action, Request},
};
use serde::Deserialize;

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

/// The call whose navigation led to this download. Each counts once.
fn take_cause(url: &str) -> Option<Call> {
    RECENT.with_borrow_mut(|recent| {
        let (position, call) = recent.iter().enumerate().find_map(|(position, own)| {
            let call = own.calls.iter().find(|call| call.tab.get() == Some(own.tab))?;
            (own.url == url && now() < own.began + ANSWER_TIME).then(|| (position, call.clone()))
        })?;
        recent.remove(position);
        Some(call)
    })
}

/// A call that only looks, or waits for an answer, is not what moves a page: that is the user.
fn may_move_page(call: &Call) -> bool {
    let acts = |(request, allowed): &(Request, bool)| {
        *allowed && !matches!(request.action, Action::Read | Action::ListTabs)
    };
    !call.asking.get() && (call.navigates.get() || call.requests.borrow().iter().any(acts))
}

pub fn listen() {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Begun {
        tab_id: TabId,
        /// The tab that opened a new one.
        source_tab_id: Option<TabId>,
        url: String,
    }
    #[derive(Deserialize)]
    struct Download {
        id: i64,
        /// Before any redirect.
        url: String,
    }
    for event in ["webNavigation.onBeforeNavigate", "webNavigation.onCreatedNavigationTarget"] {
        chrome::listen(event, |(begun, _, _): (Begun, (), ())| {
            let (tab, mut calls) = (begun.source_tab_id.unwrap_or(begun.tab_id), call::running());
            calls.retain(may_move_page);
            RECENT.with_borrow_mut(|recent| {
                recent.retain(|old| now() < old.began + ANSWER_TIME);
                if !calls.is_empty() {
                    recent.push_back(Navigation { tab, url: begun.url, began: now(), calls });
                }
            });
        });
    }
    chrome::listen("downloads.onCreated", |(download, _, _): (Download, (), ())| {
        let Some(call) = take_cause(&download.url) else { return };
        call.stopped_download.replace(Some(download.url));
        // It stays in Chrome's list of downloads, in case it was the user's after all.
        spawn(async move {
            // A small file may be complete already, so one of these fails.
            let _ = chrome::run("downloads.cancel", [download.id]).await;
            let _ = chrome::run("downloads.removeFile", [download.id]).await;
        });
    });
}
