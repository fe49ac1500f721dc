//! The last steps that worked, which can be saved as a tool. They are kept in memory only.

use std::{cell::RefCell, collections::HashMap};

use saw_core::{
    Origin,
    policy::Caller,
    steps::{MAX_STEPS, Step},
};
use serde::de::IgnoredAny;

use crate::browser::TabId;

/// A step that ran.
#[derive(Clone, Debug)]
pub struct Ran {
    /// With durable targets in place of refs, and without its value if that was a credential.
    pub step: Step,
    pub is_credential: bool,
    /// The origin and address of the page on which it began, if that could be read.
    pub place: Option<(Origin, String)>,
}

thread_local! {
    static RECENT: RefCell<HashMap<(Caller, TabId), Vec<Ran>>> = RefCell::default();
}

/// Oldest first, and as many as a batch may have.
pub fn recent(caller: &Caller, tab: TabId) -> Vec<Ran> {
    RECENT.with_borrow(|all| all.get(&(caller.clone(), tab)).cloned().unwrap_or_default())
}

pub fn remember(caller: &Caller, tab: TabId, ran: Ran) {
    RECENT.with_borrow_mut(|all| {
        let kept = all.entry((caller.clone(), tab)).or_default();
        kept.push(ran);
        kept.drain(..kept.len().saturating_sub(MAX_STEPS));
    });
}

pub fn listen() {
    saw_chrome::listen("tabs.onRemoved", |(closed, _, _): (TabId, IgnoredAny, IgnoredAny)| {
        RECENT.with_borrow_mut(|all| all.retain(|(_, tab), _| *tab != closed));
    });
}
