//! Handles for tabs, and which tab a call means.

use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, HashSet},
    sync::Arc,
};

use futures::lock::{Mutex, OwnedMutexGuard};
use saw_chrome as chrome;
use saw_core::{FailureKind, Origin, Result, policy::Caller, text::quoted, wire::split_handle};
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::json;

use super::{Document, TabId, failure};
use crate::{call::Call, db, link, task::spawn};

const LAST_HANDLE_KEY: &str = "last tab handle";
/// With more than this, those whose tab has closed are forgotten.
const MOST_SESSIONS: usize = 1000;

/// Kept in session storage: it outlives the worker but, like Chrome's tab ids, not the browser.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Session {
    handles: HashMap<TabId, u64>,
    last_used: HashMap<String, TabId>,
    opened_by_agents: HashSet<TabId>,
    /// Each client's tab group.
    groups: HashMap<String, i32>,
}

thread_local! {
    static SESSION: RefCell<Session> = RefCell::default();
    /// Stored for good, so that a handle from before a restart never names another tab.
    static LAST_HANDLE: Cell<u64> = const { Cell::new(0) };
    static BATCHES: RefCell<HashMap<TabId, Arc<Mutex<()>>>> = RefCell::default();
    static GROUPING: Arc<Mutex<()>> = Arc::default();
    static INPUT: RefCell<HashMap<TabId, Arc<Mutex<()>>>> = RefCell::default();
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tab {
    pub id: TabId,
    pub window_id: i32,
    pub active: bool,
    #[serde(default)]
    pub url: String,
    #[serde(default)]
    pub title: String,
    #[serde(default)]
    pub status: String,
    #[serde(default)]
    pub last_accessed: f64,
    #[serde(default)]
    pub discarded: bool,
}

pub async fn load() -> Result<()> {
    let session = chrome::call("storage.session.get", [()]);
    LAST_HANDLE.set(db::get(LAST_HANDLE_KEY).await?.unwrap_or(0));
    SESSION.set(session.await.map_err(failure)?);
    Ok(())
}

fn change<T>(change: impl FnOnce(&mut Session) -> T) {
    SESSION.with_borrow_mut(|session| {
        change(session);
        drop(chrome::run("storage.session.set", [&*session]));
    });
}

pub fn handle(tab: TabId) -> String {
    let number = SESSION.with_borrow(|session| session.handles.get(&tab).copied());
    let number = number.unwrap_or_else(|| {
        let number = LAST_HANDLE.get() + 1;
        LAST_HANDLE.set(number);
        drop(db::set(LAST_HANDLE_KEY, &number));
        change(|session| session.handles.insert(tab, number));
        number
    });
    format!("{}{number}", link::profile())
}

/// Whose current tab a call has. A page's script has none.
fn user_of(call: &Call) -> Option<String> {
    let Caller::Client(client) = &call.caller else { return None };
    Some(format!("{client}\n{}", call.session.as_deref().unwrap_or_default()))
}

pub fn last_used(call: &Call) -> Option<TabId> {
    SESSION.with_borrow(|session| session.last_used.get(&user_of(call)?).copied())
}

/// Makes `tab` the one that the reply names, and that the client's next call means.
pub fn select(call: &Call, tab: TabId) {
    call.tab.set(Some(tab));
    if let Some(user) = user_of(call).filter(|_| last_used(call) != Some(tab)) {
        change(|Session { last_used, handles, .. }| {
            if last_used.len() >= MOST_SESSIONS {
                last_used.retain(|_, tab| handles.contains_key(tab));
            }
            last_used.insert(user, tab)
        });
    }
}

pub fn mark_opened_by_agent(tab: TabId) {
    change(|session| session.opened_by_agents.insert(tab));
}

/// Marks a tab as the agent's, and moves it into the caller's group.
pub fn adopt(caller: &Caller, tab: TabId) {
    mark_opened_by_agent(tab);
    let title = caller.to_string();
    spawn(async move {
        let _one_at_a_time = GROUPING.with(Arc::clone).lock_owned().await;
        if let Some(group) = SESSION.with_borrow(|session| session.groups.get(&title).copied())
            && chrome::run("tabs.group", [json!({ "tabIds": tab, "groupId": group })]).await.is_ok()
        {
            return;
        }
        // The group went with its last tab. A popup window can have none.
        let Ok(Tab { window_id, .. }) = get(tab).await else { return };
        let options = json!({ "tabIds": tab, "createProperties": { "windowId": window_id } });
        if let Ok(group) = chrome::call::<i32>("tabs.group", [options]).await {
            drop(chrome::run(
                "tabGroups.update",
                (group, json!({ "title": title, "color": "cyan" })),
            ));
            change(|session| session.groups.insert(title, group));
        }
    });
}

/// Opens a tab of the agent's own, in the background, and selects it.
pub async fn create(call: &Call, url: &str) -> Result<TabId> {
    call.navigates.set(true);
    let tab = match chrome::call::<Tab>("tabs.create", [json!({ "url": url, "active": false })])
        .await
    {
        Ok(tab) => tab.id,
        // Chrome may be running with no window.
        Err(error) => {
            let window = chrome::call("windows.create", [json!({ "url": url, "focused": false })]);
            let window: serde_json::Value = window.await.map_err(failure)?;
            window["tabs"][0]["id"].as_i64().ok_or_else(|| failure(error))? as TabId
        }
    };
    adopt(&call.caller, tab);
    select(call, tab);
    Ok(tab)
}

/// Chrome brings a page's popup to the front. This puts back the tab that the user was on.
pub async fn send_back(popup: TabId) -> Result<()> {
    let Tab { active: true, window_id, .. } = get(popup).await? else { return Ok(()) };
    let others = chrome::call("tabs.query", [json!({ "windowId": window_id, "active": false })]);
    let others: Vec<Tab> = others.await.map_err(failure)?;
    let Some(before) = others.iter().max_by(|a, b| a.last_accessed.total_cmp(&b.last_accessed))
    else {
        return Ok(());
    };
    chrome::run("tabs.update", (before.id, json!({ "active": true }))).await.map_err(failure)
}

/// Held by a batch of steps, so that no other runs in its tab.
pub async fn hold(tab: TabId) -> OwnedMutexGuard<()> {
    BATCHES.with_borrow_mut(|locks| locks.entry(tab).or_default().clone()).lock_owned().await
}

pub fn was_opened_by_agent(tab: TabId) -> bool {
    SESSION.with_borrow(|session| session.opened_by_agents.contains(&tab))
}

/// The tab that a call's `tab` argument means.
pub async fn resolve(call: &Call, handle: Option<&str>) -> Result<TabId> {
    let Some(handle) = handle else {
        return match last_used(call) {
            Some(tab) => Ok(tab),
            None => users_tab().await?.map(|tab| tab.id).ok_or_else(|| {
                FailureKind::NotFound
                    .because("The user is not on a web page.", "List or open a tab with `tabs`.")
            }),
        };
    };
    let number = split_handle(handle).filter(|(letters, _)| *letters == link::profile());
    let tab = SESSION.with_borrow(|session| {
        let (_, number) = number?;
        session.handles.iter().find_map(|(tab, own)| (*own == number).then_some(*tab))
    });
    tab.ok_or_else(|| {
        FailureKind::NotFound
            .because(format!("There is no tab {}.", quoted(handle)), "List the tabs with `tabs`.")
    })
}

/// The top document of the tab that a call means, which becomes the selected one. A page's call
/// always means its own document.
pub async fn document(call: &Call, handle: Option<&str>) -> Result<Document> {
    if let Some(own) = &call.document {
        return Ok(own.clone());
    }
    let tab = resolve(call, handle).await?;
    let document = match Document::latest(tab).await {
        Err(_) if get(tab).await.is_ok_and(|tab| tab.discarded) => {
            return Err(FailureKind::Gone.because(
                "Chrome has discarded the tab's page to save memory.",
                "Bring it back with navigate and the url \"reload\".",
            ));
        }
        document => document?,
    };
    select(call, document.tab);
    Ok(document)
}

pub async fn get(tab: TabId) -> Result<Tab> {
    chrome::call("tabs.get", [tab]).await.map_err(failure)
}

/// The tabs that show web pages.
pub async fn all() -> Result<Vec<Tab>> {
    let query = json!({ "url": ["http://*/*", "https://*/*"] });
    chrome::call("tabs.query", [query]).await.map_err(failure)
}

/// The web page that the user is on, in the browser window that they used last.
pub async fn users_tab() -> Result<Option<Tab>> {
    #[derive(Deserialize)]
    struct Window {
        tabs: Vec<Tab>,
    }
    let query = json!({ "populate": true, "windowTypes": ["normal"] });
    let Ok(window) = chrome::call::<Window>("windows.getLastFocused", [query]).await else {
        return Ok(None);
    };
    Ok(window.tabs.into_iter().find(|tab| tab.active && Origin::of(&tab.url).is_some()))
}

pub async fn is_in_front(tab: TabId) -> bool {
    #[derive(Deserialize)]
    struct Window {
        focused: bool,
    }
    let Ok(tab) = get(tab).await else { return false };
    tab.active
        && chrome::call("windows.get", [tab.window_id]).await.is_ok_and(|w: Window| w.focused)
}

/// Held for each input event that an agent sends to the tab, and for as long as a dialog shows in
/// it, so that an agent cannot answer a question.
pub async fn hold_input(tab: TabId) -> OwnedMutexGuard<()> {
    INPUT.with_borrow_mut(|locks| locks.entry(tab).or_default().clone()).lock_owned().await
}

pub fn listen() {
    // A discarded tab may get a new id. It keeps its handle.
    chrome::listen("tabs.onReplaced", |(new, old, _): (TabId, TabId, IgnoredAny)| {
        spawn(async move {
            if crate::loaded().await.is_ok() {
                change(|session| {
                    let number = session.handles.remove(&old);
                    session.handles.extend(number.map(|number| (new, number)));
                    if session.opened_by_agents.remove(&old) {
                        session.opened_by_agents.insert(new);
                    }
                    session
                        .last_used
                        .values_mut()
                        .filter(|tab| **tab == old)
                        .for_each(|tab| *tab = new);
                });
            }
        });
    });
    chrome::listen("tabs.onRemoved", |(tab, _, _): (TabId, IgnoredAny, IgnoredAny)| {
        INPUT.with_borrow_mut(|locks| locks.remove(&tab));
        BATCHES.with_borrow_mut(|locks| locks.remove(&tab));
        spawn(async move {
            let known = || SESSION.with_borrow(|session| session.handles.contains_key(&tab));
            if crate::loaded().await.is_ok() && known() {
                // `last_used` stays, so that the client's next call fails rather than land in
                // whatever tab the user is on.
                change(|session| {
                    session.handles.remove(&tab);
                    session.opened_by_agents.remove(&tab);
                });
            }
        });
    });
}
