//! The landmarks that a caller was last shown in a tab. A document cannot remember them for the next.

use std::{cell::RefCell, collections::VecDeque};

use saw_core::{
    Origin,
    outline::{Outline, Print},
    policy::Caller,
};

use crate::{browser::TabId, page::Page};

/// A tab that is forgotten here has its next page given in full.
const MOST_REMEMBERED: usize = 64;

struct Seen {
    by: Caller,
    tab: TabId,
    origin: Origin,
    prints: Vec<Print>,
}

impl Seen {
    fn is_in(&self, page: &Page) -> bool {
        self.tab == page.document().tab && self.by == page.call().caller
    }
}

thread_local! {
    /// Newest first.
    static SEEN: RefCell<VecDeque<Seen>> = RefCell::default();
}

pub fn known(page: &Page) -> Vec<Print> {
    let document = page.document();
    let is_it =
        |seen: &&Seen| document.is_top() && seen.is_in(page) && seen.origin == document.origin;
    SEEN.with_borrow(|all| all.iter().find(is_it).map(|seen| seen.prints.clone()))
        .unwrap_or_default()
}

/// Call it for an outline that goes to the caller.
pub fn note(page: &Page, outline: &Outline) {
    let document = page.document();
    let Some(prints) = outline.landmarks.clone().filter(|_| document.is_top()) else { return };
    SEEN.with_borrow_mut(|all| {
        all.retain(|seen| !seen.is_in(page));
        let (by, origin) = (page.call().caller.clone(), document.origin.clone());
        all.push_front(Seen { by, tab: document.tab, origin, prints });
        all.truncate(MOST_REMEMBERED);
    });
}
