//! `chrome.debugger`: attached on need, and dropped when idle, since Chrome shows a banner.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
};

use futures::{
    FutureExt,
    future::{LocalBoxFuture, Shared},
};
use saw_chrome as chrome;
use saw_core::{Failure, FailureKind, Millis, Result};
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::{Value, json};

use crate::{
    browser::{TabId, tabs},
    gate::control,
    settings,
    task::{OnDrop, Signal, detached, now, sleep, spawn},
};

/// Long enough to span a model's pause between two calls.
const IDLE_TIME: Millis = 60_000;

/// An `alert`, `confirm`, `prompt` or `beforeunload` that has stopped a tab's scripts.
#[derive(Clone, PartialEq, Deserialize)]
pub struct Dialog {
    #[serde(rename = "type")]
    pub kind: String,
    /// Of the document that opened it, which may be a frame.
    pub url: String,
    pub message: String,
    #[serde(default, rename = "defaultPrompt")]
    pub default: String,
}

struct Session {
    tab: TabId,
    attached: Shared<LocalBoxFuture<'static, chrome::Result<()>>>,
    last_used: Cell<Millis>,
    dialog: RefCell<Option<Dialog>>,
    /// The page draws and takes input as one in front does.
    awake: Cell<bool>,
    /// The Runtime domain is on.
    reporting: Cell<bool>,
    /// Its viewport has a size that would be lost with the session.
    resized: Cell<bool>,
    /// The id of the top document, and the debugger's handle on it.
    root: RefCell<Option<(String, String)>>,
}

/// A CDP event: the tab, the child session if any, the method and its parameters.
type Listener = Box<dyn Fn(TabId, Option<&str>, &str, &Value)>;

thread_local! {
    static SESSIONS: RefCell<HashMap<TabId, Rc<Session>>> = RefCell::default();
    static LISTENERS: RefCell<Vec<Listener>> = RefCell::default();
    static DIALOG_OPENED: Signal = Signal::default();
}

/// Keeps the debugger attached while it lives. It speaks to the tab, whatever document that shows,
/// so confirm the document around any command that is not addressed to an object of it.
#[derive(Clone)]
pub struct Debugger(Rc<Session>);

impl Drop for Debugger {
    fn drop(&mut self) {
        self.0.last_used.set(now());
    }
}

impl Debugger {
    pub(super) async fn attach(tab: TabId) -> Result<Self> {
        let session =
            SESSIONS.with_borrow_mut(|all| all.entry(tab).or_insert_with(|| open(tab)).clone());
        if let Err(error) = session.attached.clone().await {
            forget(&session);
            return Err(FailureKind::Unavailable.because(
                format!("The debugger cannot attach to this tab ({error})."),
                "Close any other extension's menu in the page, or reload it.",
            ));
        }
        Ok(Self(session))
    }

    /// Sends a CDP command. Input waits while the approval dialog shows in the tab.
    pub async fn send<T: DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
    ) -> chrome::Result<T> {
        let tab = self.0.tab;
        // A screenshot ends the film that `wake` relies on.
        self.0.awake.set(self.0.awake.get() && method != "Page.stopScreencast");
        let input =
            if method.starts_with("Input.") { Some(tabs::hold_input(tab).await) } else { None };
        let command = (json!({ "tabId": tab }), method, params);
        let Some(input) = input else { return chrome::call("debugger.sendCommand", command).await };
        // An event is under way until Chrome acknowledges it, even if its call is cancelled.
        let sent = chrome::call("debugger.sendCommand", command);
        let acknowledged = detached(async move {
            let _held = input;
            sent.await
        });
        Ok(serde_json::from_value(acknowledged.await?)?)
    }

    /// Sends input events without waiting for each. Chrome holds a lone mouse move back until the
    /// next frame, but not one that a press follows.
    pub async fn input(&self, events: Vec<(&'static str, Value)>) -> chrome::Result<()> {
        let held = tabs::hold_input(self.0.tab).await;
        let target = json!({ "tabId": self.0.tab });
        let send = |(method, params)| {
            chrome::run("debugger.sendCommand", (target.clone(), method, params))
        };
        let sent = futures::future::try_join_all(events.into_iter().map(send));
        detached(async move {
            let _held = held;
            sent.await.map(drop)
        })
        .await
    }

    /// Makes a background tab draw and take input as if it were in front. It takes no focus.
    pub async fn wake(&self) -> chrome::Result<()> {
        // Set first, so that the user's turning away in the meantime undoes it.
        if !self.0.awake.replace(true) {
            let failed = OnDrop::new(|| self.0.awake.set(false));
            let focus = json!({ "enabled": true });
            let focused = self.send::<Value>("Emulation.setFocusEmulationEnabled", focus);
            let (focused, is_in_front) = futures::join!(focused, tabs::is_in_front(self.0.tab));
            focused?;
            // Unless it is being filmed, a hidden tab draws once a second, and a mouse move waits
            // for that. The film is tiny and no frame of it is kept, yet it slows a page that is
            // being drawn anyway. It may be running already.
            if !is_in_front {
                let film = json!({ "maxWidth": 2, "maxHeight": 2, "everyNthFrame": i32::MAX });
                let _ = self.send::<Value>("Page.startScreencast", film).await;
            }
            failed.dismiss();
        }
        Ok(())
    }

    /// Has the tab report its console, from its first message on.
    pub async fn report_console(&self) -> chrome::Result<()> {
        if !self.0.reporting.get() {
            self.send::<IgnoredAny>("Runtime.enable", json!({})).await?;
            self.0.reporting.set(true);
        }
        Ok(())
    }

    /// Gives the page a viewport of this width and height, or with None that of its window.
    pub async fn resize(&self, size: Option<(u32, u32)>) -> chrome::Result<()> {
        let (width, height) = size.unwrap_or_default();
        let metrics =
            json!({ "width": width, "height": height, "deviceScaleFactor": 0, "mobile": false });
        match size {
            Some(_) => self.send::<Value>("Emulation.setDeviceMetricsOverride", metrics).await?,
            None => self.send("Emulation.clearDeviceMetricsOverride", json!({})).await?,
        };
        self.0.resized.set(size.is_some());
        Ok(())
    }

    pub fn shows_dialog(&self) -> bool {
        self.0.dialog.borrow().is_some()
    }

    pub(super) fn root(&self, document: &str) -> Option<String> {
        self.0.root.borrow().clone().filter(|(id, _)| id == document).map(|(_, handle)| handle)
    }

    pub(super) fn set_root(&self, root: Option<(String, String)>) {
        self.0.root.replace(root);
    }
}

fn open(tab: TabId) -> Rc<Session> {
    let attached = async move {
        let target = json!({ "tabId": tab });
        if chrome::run("debugger.attach", (&target, "1.3")).await.is_err() {
            // An earlier life of this worker may have left it attached.
            let _ = chrome::run("debugger.detach", [&target]).await;
            chrome::run("debugger.attach", (&target, "1.3")).await?;
        }
        // Not awaited: a page that is busy or shows a dialog does not answer.
        drop(chrome::run("debugger.sendCommand", (&target, "Page.enable")));
        Ok(())
    };
    let session = Rc::new(Session {
        tab,
        attached: attached.boxed_local().shared(),
        last_used: Cell::new(now()),
        dialog: RefCell::default(),
        awake: Cell::default(),
        reporting: Cell::default(),
        resized: Cell::default(),
        root: RefCell::default(),
    });
    spawn(detach_when_idle(Rc::downgrade(&session)));
    session
}

async fn detach_when_idle(session: std::rc::Weak<Session>) {
    loop {
        sleep(IDLE_TIME / 4).await;
        let in_use = session.strong_count() > 1;
        let Some(session) = session.upgrade() else { return };
        if !in_use && !session.resized.get() && now() > session.last_used.get() + IDLE_TIME {
            return detach(&session);
        }
    }
}

/// Returns whether `session` was still the tab's current one.
fn forget(session: &Rc<Session>) -> bool {
    SESSIONS.with_borrow_mut(|all| all.extract_if(|_, own| Rc::ptr_eq(own, session)).count() > 0)
}

fn detach(session: &Rc<Session>) {
    if forget(session) {
        drop(chrome::run("debugger.detach", [json!({ "tabId": session.tab })]));
    }
}

/// The dialog that is open in a tab, if it opened while the debugger was attached.
pub fn dialog(tab: TabId) -> Option<Dialog> {
    SESSIONS.with_borrow(|all| all.get(&tab)?.dialog.borrow().clone())
}

/// Ends when the debugger knows that a JavaScript dialog has stopped the tab's scripts.
pub async fn blocked(tab: TabId) -> Failure {
    loop {
        if let Some(Dialog { kind, .. }) = dialog(tab) {
            return FailureKind::Failed.because(
                format!("The page is stopped by its {kind} dialog."),
                "Answer it with a dialog step of `act`, or ask the user to.",
            );
        }
        DIALOG_OPENED.with(Signal::next).await;
    }
}

/// Calls `listener` for every CDP event, for good.
pub fn on_event(listener: impl Fn(TabId, Option<&str>, &str, &Value) + 'static) {
    LISTENERS.with_borrow_mut(|listeners| listeners.push(Box::new(listener)));
}

pub(super) fn listen() {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Source {
        tab_id: TabId,
        session_id: Option<String>,
    }
    chrome::listen("debugger.onEvent", |(source, method, params): (Source, String, Value)| {
        LISTENERS.with_borrow(|listeners| {
            for listener in listeners {
                listener(source.tab_id, source.session_id.as_deref(), &method, &params);
            }
        });
    });
    on_event(|tab, _, method, params| {
        let kind = match method {
            "Page.javascriptDialogOpening" => Dialog::deserialize(params).ok(),
            "Page.javascriptDialogClosed" => None,
            _ => return,
        };
        SESSIONS.with_borrow(|all| all.get(&tab).map(|session| session.dialog.replace(kind)));
        DIALOG_OPENED.with(Signal::raise);
    });
    for event in ["tabs.onActivated", "windows.onFocusChanged"] {
        chrome::listen(event, |_: (IgnoredAny, IgnoredAny, IgnoredAny)| {
            SESSIONS.with_borrow(|all| all.values().for_each(|session| session.awake.set(false)));
        });
    }
    chrome::listen("debugger.onDetach", |(source, reason, _): (Source, String, ())| {
        SESSIONS.with_borrow_mut(|all| all.remove(&source.tab_id));
        if reason == "canceled_by_user" {
            spawn(async {
                if crate::loaded().await.is_ok() && !settings::policy(|p| p.settings.stopped) {
                    let _ = control::set_stopped(true).await;
                }
            });
        }
    });
    settings::watch(|| async {
        if settings::policy(|policy| policy.settings.stopped || !policy.settings.enabled) {
            let sessions: Vec<_> = SESSIONS.with_borrow(|all| all.values().cloned().collect());
            sessions.iter().for_each(detach);
        }
    });
}
