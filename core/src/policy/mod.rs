//! The gate's decision: allow by a grant, ask, or refuse. [`Policy::decide`] is a pure function
//! of what the administrator, the launcher and the user have set.

mod action;
mod grant;
mod managed;
mod refusal;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

pub use action::{Action, Caller, Request, ToolKey};
pub use grant::{Choice, Grant, HOUR, Scope};
pub use managed::Managed;
pub use refusal::Refusal;
use serde::{Deserialize, Serialize};

use crate::{Millis, Origin};

/// The version of the stored [`Settings`].
pub const SETTINGS_FORMAT: u32 = 1;

/// How many refusals in a row pause a caller.
pub const REFUSALS_BEFORE_PAUSE: u32 = 3;

/// What the user has chosen for one origin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    pub blocked: bool,
    pub in_page_agents: bool,
}

/// Everything that the user has chosen, as it is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub version: u32,
    /// The master switch.
    pub enabled: bool,
    /// Stop was pressed, and Resume has not been.
    pub stopped: bool,
    pub paused: BTreeSet<Caller>,
    pub sites: BTreeMap<Origin, Site>,
    pub grants: Vec<Grant>,
    /// The id of the newest grant ever made. Ids are not reused, since the audit trail cites them.
    pub last_grant: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: SETTINGS_FORMAT,
            enabled: true,
            stopped: false,
            paused: BTreeSet::new(),
            sites: BTreeMap::new(),
            grants: Vec::new(),
            last_grant: 0,
        }
    }
}

impl Settings {
    pub fn site(&self, origin: &Origin) -> Site {
        self.sites.get(origin).copied().unwrap_or_default()
    }

    /// Adds a grant, in place of any that has expired, or that it repeats and outlasts.
    pub fn grant(
        &mut self,
        caller: Caller,
        origin: Option<Origin>,
        scope: Scope,
        lifetime: Option<Millis>,
        now: Millis,
    ) -> Grant {
        self.last_grant += 1;
        let expires = lifetime.map(|lifetime| now + lifetime);
        let grant = Grant { id: self.last_grant, caller, origin, scope, created: now, expires };
        let end = |grant: &Grant| grant.expires.unwrap_or(Millis::MAX);
        self.grants
            .retain(|old| old.is_live(now) && !(old.repeats(&grant) && end(old) <= end(&grant)));
        self.grants.push(grant.clone());
        grant
    }

    /// Takes `steps` from a counted grant.
    pub fn spend(&mut self, id: u32, steps: u32) {
        let grant = self.grants.iter_mut().find(|grant| grant.id == id);
        if let Some(Grant { scope: Scope::Actions { left }, .. }) = grant {
            *left = left.saturating_sub(steps);
        }
    }
}

/// How an isolated browser was started.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    /// False in the user's own browser, where the rest is empty too.
    pub isolated: bool,
    /// The origins of `--allow`.
    pub allow: Vec<Origin>,
    /// There is no window, so there is nobody to ask.
    pub headless: bool,
    /// How long a navigation may take, in place of the default.
    pub navigation_timeout: Option<Millis>,
}

#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub managed: Managed,
    pub launch: Launch,
    pub settings: Settings,
}

/// The rule that allows a call.
#[derive(Clone, Debug, PartialEq)]
pub enum Basis {
    Grant(Grant),
    /// `--allow`.
    Launch,
    /// `--allow-files`.
    LaunchFiles,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Allow(Basis),
    Ask,
    Refuse(Refusal),
}

impl Policy {
    pub fn decide(&self, request: &Request, now: Millis) -> Verdict {
        if let Some(refusal) = self.forbids(request) {
            return Verdict::Refuse(refusal);
        }
        if let Some(basis) = self.launch_basis(request) {
            return Verdict::Allow(basis);
        }
        // A grant that is not used up by the call goes before one that is.
        let covering = self.settings.grants.iter().filter(|grant| grant.covers(request, now));
        match covering.min_by_key(|grant| grant.is_counted()) {
            Some(grant) => Verdict::Allow(Basis::Grant(grant.clone())),
            None if self.launch.headless => Verdict::Refuse(Refusal::NobodyToAsk),
            None => Verdict::Ask,
        }
    }

    /// What rules the request out, whatever has been granted or approved.
    pub fn forbids(&self, request: &Request) -> Option<Refusal> {
        let Request { caller, origin, action } = request;
        let site = origin.as_ref().map(|origin| self.settings.site(origin)).unwrap_or_default();
        if let Some(refusal) = self.managed.forbids(origin.as_ref(), action) {
            Some(refusal)
        } else if !self.settings.enabled {
            Some(Refusal::SwitchedOff)
        } else if self.settings.stopped {
            Some(Refusal::Stopped)
        } else if self.settings.paused.contains(caller) {
            Some(Refusal::Paused)
        } else if site.blocked {
            Some(Refusal::Blocked)
        } else {
            match caller {
                Caller::Client(_) => None,
                Caller::Page(own) if origin.as_ref() != Some(own) => Some(Refusal::NotForPages),
                Caller::Page(_) => (!site.in_page_agents).then_some(Refusal::InPageAgentsOff),
            }
        }
    }

    /// Whether `caller` may read `origin` without being asked.
    pub fn may_read(&self, caller: &Caller, origin: &Origin, now: Millis) -> bool {
        let request =
            Request { caller: caller.clone(), origin: Some(origin.clone()), action: Action::Read };
        matches!(self.decide(&request, now), Verdict::Allow(_))
    }

    /// Whether the user or an administrator has put `origin` out of every agent's sight.
    pub fn hides(&self, origin: &Origin) -> bool {
        self.settings.site(origin).blocked
            || self.managed.forbids(Some(origin), &Action::Read).is_some()
    }

    fn launch_basis(&self, request: &Request) -> Option<Basis> {
        let allow = &self.launch.allow;
        let listed = request.origin.as_ref().is_some_and(|origin| allow.contains(origin));
        match (&request.caller, &request.action) {
            (Caller::Page(_), _) => None,
            (_, Action::File { in_allowed_folder }) => {
                (listed && *in_allowed_folder).then_some(Basis::LaunchFiles)
            }
            (_, Action::ListTabs) => (!allow.is_empty()).then_some(Basis::Launch),
            _ => listed.then_some(Basis::Launch),
        }
    }
}
