//! Between the service worker and the extension's own pages (the popup, also as a full page, and
//! the first-run page), over a port named [`PORT`]. This is the only way to change a setting.

use serde::{Deserialize, Serialize};

use crate::{
    Millis, Origin,
    audit::{Entry, Filter},
    policy::{Action, Caller, Choice, Launch, Managed, Scope, Settings, Site},
    tools::Source,
};

pub const PORT: &str = "panel";

/// What the user may grant ahead of a request: what a dialog could offer, tools apart.
pub fn grantable() -> Vec<Choice> {
    use Action::{CloseTab, Input, ListTabs, Read, RunCode};
    let mut grantable = Vec::new();
    for choice in
        [Read, Input { steps: 1 }, RunCode, CloseTab, ListTabs].iter().flat_map(Action::choices)
    {
        if choice.scope.is_some() && !grantable.contains(&choice) {
            grantable.push(choice);
        }
    }
    grantable
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FromPanel {
    /// Asks for the state, now and on each change. `tab` is Chrome's id of the tab that "this
    /// site" means; None means the web page that the user was on last.
    Watch {
        tab: Option<i32>,
    },
    SetEnabled(bool),
    Stop,
    /// Undoes Stop.
    Resume,
    Unpause(Caller),
    SetSite {
        origin: Origin,
        site: Site,
    },
    /// Refused unless it is one of [`grantable`].
    AddGrant {
        client: String,
        origin: Option<Origin>,
        scope: Scope,
        lifetime: Option<Millis>,
    },
    Revoke {
        grant: u32,
    },
    RevokeAll,
    Library(crate::library::wire::Request),
    /// Asks for the newest `limit` matches below `before`, and ends any earlier search.
    Audit {
        id: u32,
        filter: Filter,
        before: Option<u64>,
        limit: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToPanel {
    State(Box<State>),
    /// The page that "this site" means, if there is one.
    Page(Option<Page>),
    /// Newest first. `more` says that older entries may match too.
    Audit {
        id: u32,
        entries: Vec<Entry>,
        more: bool,
    },
    /// An entry was just recorded.
    Recorded(Box<Entry>),
    Library(crate::library::wire::Notice),
    /// A request could not be carried out.
    Problem(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub host: Host,
    /// The clients that are connected now.
    pub clients: Vec<String>,
    /// Calls that are running or waiting for an answer.
    pub calls: usize,
    pub settings: Settings,
    pub managed: Managed,
    pub launch: Launch,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Host {
    #[default]
    Connecting,
    Connected {
        version: String,
        profile: String,
    },
    Down {
        cause: String,
        next: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Page {
    pub tab: i32,
    pub origin: Origin,
    /// The site's own tools and its saved ones, without the meta-tools.
    pub tools: Vec<SiteTool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SiteTool {
    pub name: String,
    pub description: String,
    pub source: Source,
}
