//! The tab in which a saved tool runs. A tab of the user's is never sent elsewhere unless the call
//! names it, since it may hold their work.

use std::{
    cell::RefCell,
    collections::HashMap,
    sync::{Arc, Weak},
};

use futures::lock::{Mutex, OwnedMutexGuard};
use saw_core::{
    Failure, FailureKind, Millis, Origin, Result,
    library::{Body, SavedTool, route::page_of, wire::Survey},
    policy::Caller,
    steps::{Load, Step, Wait},
    wire::content::ToContent,
};

use crate::{
    browser::{Document, TabId, tabs},
    call::Call,
    gate::Permit,
    page::{PROMPT, Page},
    tools::act,
};

/// How long a page that has just loaded has to fall quiet before code runs in it.
const SETTLE_TIME: Millis = 3000;

thread_local! {
    /// The tab that was last opened for a caller's tools of an origin.
    static OPENED: RefCell<HashMap<(Caller, Origin), TabId>> = RefCell::default();
    static TURNS: RefCell<HashMap<TabId, Weak<Mutex<()>>>> = RefCell::default();
}

pub enum Place {
    Ready(Document),
    /// Its tab goes to the start address first.
    Moved(Document),
    NewTab,
}

/// The page that the call means, without selecting it. Only a named tab has to have one.
pub async fn current(call: &Call, tab: Option<&str>) -> Result<Option<Document>> {
    match tab {
        Some(_) => tabs::document(call, tab).await.map(Some),
        None => Ok(async { Document::latest(tabs::resolve(call, None).await?).await }.await.ok()),
    }
}

pub async fn choose(call: &Call, tab: Option<&str>, tool: &SavedTool) -> Result<Place> {
    if let Some(own) = &call.document {
        return Ok(Place::Ready(own.clone()));
    }
    match current(call, tab).await?.filter(|document| document.origin == tool.origin) {
        Some(document) => {
            if is_ready(tool, &document) {
                return Ok(Place::Ready(document));
            } else if let moved @ Place::Moved(_) = instead_of(document, tab) {
                return Ok(moved);
            }
        }
        None if tab.is_some() => {
            return Err(FailureKind::NotFound.because(
                format!("This tool belongs to {}, and the tab is on another site.", tool.origin),
                "Leave `tab` out, and it opens a tab of its own.",
            ));
        }
        None => {}
    }
    // Tools of two sites that are called in turn must not open a tab each time.
    let opened =
        OPENED.with_borrow(|all| all.get(&(call.caller.clone(), tool.origin.clone())).copied());
    let Some(tab) = opened else { return Ok(Place::NewTab) };
    Ok(match Document::top(tab).await {
        Ok(document) if document.origin != tool.origin => Place::NewTab,
        Ok(document) if is_ready(tool, &document) => Place::Ready(document),
        Ok(document) => Place::Moved(document),
        Err(_) => Place::NewTab,
    })
}

/// Where the start address is loaded for a call whose page is not ready. `named` is its `tab`.
pub fn instead_of(document: Document, named: Option<&str>) -> Place {
    match named.is_some() || tabs::was_opened_by_agent(document.tab) {
        true => Place::Moved(document),
        false => Place::NewTab,
    }
}

/// Steps count on the state in which their start page loads, so a tab of the agent's loads it anew.
fn is_ready(tool: &SavedTool, document: &Document) -> bool {
    let is_agents = tabs::was_opened_by_agent(document.tab);
    match &tool.body {
        Body::Steps(steps) if tool.routes.is_empty() => {
            let url = steps.first().filter(|it| it["action"] == "navigate").map(|it| &it["url"]);
            let is_rooted =
                |url: &str| url.starts_with('/') || url.starts_with(tool.origin.as_str());
            match is_agents {
                true => url.and_then(|url| url.as_str()).is_some_and(is_rooted),
                false => [&document.url, &page_of(&document.url)].contains(&&tool.start_url),
            }
        }
        _ => tool.applies_at(&document.url),
    }
}

/// Keeps one tool's steps from coming between another's start page and its steps.
async fn turn(tab: TabId) -> OwnedMutexGuard<()> {
    let lock = TURNS.with_borrow_mut(|all| {
        all.retain(|_, lock| lock.strong_count() > 0);
        let lock = all.get(&tab).and_then(Weak::upgrade).unwrap_or_default();
        all.insert(tab, Arc::downgrade(&lock));
        lock
    });
    lock.lock_owned().await
}

pub async fn asks_to_sign_in(page: &Page) -> bool {
    page.ask_content(&ToContent::Survey(Survey::AsksToSignIn), PROMPT).await.unwrap_or(false)
}

/// `done` is a sentence on how far the tool got.
pub fn hand_over(done: &str) -> Failure {
    FailureKind::Unavailable.because(
        format!("The site asks to sign in, and saved tools hold no password. {done}"),
        "Ask the user to sign in, in this tab, then call again.",
    )
}

pub fn went_elsewhere(done: &str) -> Failure {
    FailureKind::Unavailable.because(
        format!("The tab went on to another site, perhaps to sign in. {done}"),
        "Ask the user to look at this tab and sign in, then call again.",
    )
}

impl Place {
    pub fn document(&self) -> Option<&Document> {
        match self {
            Self::Ready(document) | Self::Moved(document) => Some(document),
            Self::NewTab => None,
        }
    }

    /// Gives the page on which the tool starts. The tab is the tool's while the guard lives.
    pub async fn enter(
        self,
        permit: &Permit,
        tool: &SavedTool,
    ) -> Result<(Page, Option<OwnedMutexGuard<()>>)> {
        let call = permit.call();
        let document = match self.document() {
            Some(document) => document.clone(),
            None => {
                let document = act::open(permit, &tool.start_url).await?;
                let key = (call.caller.clone(), tool.origin.clone());
                OPENED.with_borrow_mut(|all| all.insert(key, document.tab));
                document
            }
        };
        let tab = document.tab;
        if call.document.is_none() {
            tabs::select(call, tab);
        }
        let enter = |document| permit.page(document).ok_or_else(|| went_elsewhere("Nothing ran."));
        let mut page = enter(document)?;
        let held = if tool.body.runs_code() { None } else { Some(turn(tab).await) };
        match self {
            Self::Ready(_) => return Ok((page, held)),
            Self::Moved(_) => {
                // To go to the same address with a fragment would load nothing.
                let is_there =
                    page.document().url == tool.start_url && tool.start_url.contains('#');
                let url = if is_there { "reload" } else { &tool.start_url };
                let step = Step::Navigate { url: url.into(), wait: None };
                act::run_as_tool(&page, tool.key(), &[step]).await?.failure.map_or(Ok(()), Err)?;
                page = enter(Document::top(tab).await?)?;
            }
            Self::NewTab => {}
        }
        // Steps and paths wait for what they need. Code cannot be tried twice.
        if matches!(tool.body, Body::Code(_)) {
            let wait =
                Wait { state: Some(Load::Idle), timeout: Some(SETTLE_TIME), ..Wait::default() };
            act::run_as_tool(&page, tool.key(), &[Step::Wait(wait)]).await?;
            page = enter(Document::top(tab).await?)?;
        }
        let is_redirected = page_of(&page.document().url) != page_of(&tool.start_url);
        if is_redirected && asks_to_sign_in(&page).await {
            return Err(hand_over("Nothing ran."));
        }
        Ok((page, held))
    }
}
