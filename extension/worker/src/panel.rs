//! Serves the popup and the extension's other pages.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use futures::future::{AbortHandle, abortable};
use saw_chrome::{self as chrome, Port};
use saw_core::{
    FailureKind, Millis, Origin, Result,
    policy::{Caller, Choice, Scope},
    wire::panel::{FromPanel, Page, State, ToPanel, grantable},
};
use serde_json::json;

use crate::{
    audit, badge,
    browser::{Document, TabId, tabs},
    call,
    gate::control,
    library, link, settings,
    task::{now, spawn, within},
};

/// How long a new installation waits to hear whether it is in an isolated browser.
const HOST_TIME: Millis = 2000;

struct Panel {
    port: Port,
    tab: Cell<Option<TabId>>,
    search: Cell<Option<AbortHandle>>,
}

thread_local! {
    static PANELS: RefCell<Vec<Rc<Panel>>> = RefCell::default();
}

pub fn listen() {
    settings::watch(|| async { refresh() });
}

pub fn accept(port: Port) {
    let panel =
        Rc::new(Panel { port: port.clone(), tab: Cell::default(), search: Cell::default() });
    PANELS.with_borrow_mut(|panels| panels.push(panel.clone()));
    let closed = port.clone();
    port.on_disconnect(move |_| {
        PANELS.with_borrow_mut(|panels| panels.retain(|p| p.port != closed))
    });
    port.on_message(move |request| {
        let panel = panel.clone();
        spawn(async move {
            let problem = match request {
                Ok(request) => {
                    panel.serve(request).await.err().map(|f| format!("{} {}", f.cause, f.next))
                }
                Err(error) => Some(error.0),
            };
            if let Some(problem) = problem {
                panel.send(&ToPanel::Problem(problem));
            }
        });
    });
}

fn panels() -> Vec<Rc<Panel>> {
    PANELS.with_borrow(Vec::clone)
}

/// Call when anything in [`State`] has changed.
pub fn refresh() {
    panels().iter().for_each(|panel| panel.send_state());
}

/// Call when the page in front, or its tools, may have changed.
pub fn refresh_page() {
    panels().into_iter().for_each(|panel| spawn(async move { panel.send_page().await }));
}

/// `message` is made only if a panel is open.
pub fn tell_all(message: impl Fn() -> ToPanel) {
    panels().iter().for_each(|panel| panel.send(&message()));
}

pub fn recorded(lines: &[String]) {
    for panel in panels() {
        for entry in lines.iter().filter_map(|line| serde_json::from_str(line).ok()) {
            panel.send(&ToPanel::Recorded(entry));
        }
    }
}

/// Opens the first-run page, except in a browser that was started for a task.
pub async fn welcome() {
    within(HOST_TIME, link::settled()).await;
    if !settings::policy(|policy| policy.launch.isolated) {
        let url = chrome::extension_url("welcome.html");
        let _ = chrome::run("tabs.create", [json!({ "url": url })]).await;
    }
}

impl Panel {
    /// A panel that has closed is about to be removed.
    fn send(&self, message: &ToPanel) {
        let _ = self.port.send(message);
    }

    fn send_state(&self) {
        let mut state = settings::policy(|policy| State {
            host: link::host(),
            clients: link::clients(),
            calls: call::running().len(),
            settings: policy.settings.clone(),
            managed: policy.managed.clone(),
            launch: policy.launch.clone(),
        });
        state.settings.grants.retain(|grant| grant.is_live(now()));
        self.send(&ToPanel::State(Box::new(state)));
    }

    async fn send_page(&self) {
        let page = async {
            let latest = || async {
                let all = tabs::all().await.ok()?.into_iter();
                Some(all.max_by(|a, b| a.last_accessed.total_cmp(&b.last_accessed))?.id)
            };
            let tab = match self.tab.get() {
                Some(tab) => tab,
                None => latest().await?,
            };
            let document = Document::top(tab).await.ok()?;
            Some(Page { tab, tools: badge::site_tools(&document).await, origin: document.origin })
        };
        self.send(&ToPanel::Page(page.await));
    }

    async fn serve(&self, request: FromPanel) -> Result<()> {
        crate::loaded().await?;
        match request {
            FromPanel::Watch { tab } => {
                self.tab.set(tab);
                self.send_state();
                self.send_page().await;
                Ok(())
            }
            FromPanel::SetEnabled(enabled) => control::set_enabled(enabled).await,
            FromPanel::Stop => control::set_stopped(true).await,
            FromPanel::Resume => control::set_stopped(false).await,
            FromPanel::Unpause(caller) => control::unpause(caller).await,
            FromPanel::SetSite { origin, site } => control::set_site(origin, site).await,
            FromPanel::AddGrant { client, origin, scope, lifetime } => {
                check_grant(origin.as_ref(), &scope, lifetime)?;
                control::grant(Caller::Client(client), origin, scope, lifetime).await
            }
            FromPanel::Revoke { grant: id } => control::revoke(|grant| grant.id == id).await,
            FromPanel::RevokeAll => control::revoke(|_| true).await,
            FromPanel::Library(request) => {
                library::serve(request).await.map(|notice| self.send(&ToPanel::Library(notice)))
            }
            FromPanel::Audit { id, filter, before, limit } => {
                let (search, handle) = abortable(audit::search(&filter, before, limit));
                self.search.replace(Some(handle)).inspect(AbortHandle::abort);
                if let Ok(found) = search.await {
                    let (entries, more) = found?;
                    self.send(&ToPanel::Audit { id, entries, more });
                }
                Ok(())
            }
        }
    }
}

fn check_grant(origin: Option<&Origin>, scope: &Scope, lifetime: Option<Millis>) -> Result<()> {
    let choice = Choice { scope: Some(scope.clone()), lifetime };
    if grantable().contains(&choice) && origin.is_none() == (*scope == Scope::ListTabs) {
        return Ok(());
    }
    Err(FailureKind::Invalid
        .because(format!("\"{}\" cannot be granted.", choice.label()), "Pick another."))
}
