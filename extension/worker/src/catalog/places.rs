//! Numbers the open tabs of each origin, so that their tools' names differ. A tab keeps its number
//! while it stays on its site, and a site's only tab has the same one every day.

use std::{cell::RefCell, collections::HashMap};

use saw_chrome as chrome;
use saw_core::Origin;
use serde::{Deserialize, Serialize};

use crate::browser::TabId;

/// Kept in session storage, so that a restart of the worker moves no name to another tab.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Stored {
    tool_places: HashMap<TabId, Places>,
}

#[derive(Serialize, Deserialize)]
struct Places {
    top: Origin,
    numbers: HashMap<Origin, usize>,
}

thread_local! {
    static STORED: RefCell<Stored> = RefCell::default();
}

pub async fn load() {
    STORED.set(chrome::call("storage.session.get", ["tool_places"]).await.unwrap_or_default());
}

fn store(stored: &Stored) {
    drop(chrome::run("storage.session.set", [stored]));
}

pub fn has(tab: TabId) -> bool {
    STORED.with_borrow(|stored| stored.tool_places.contains_key(&tab))
}

/// Frees a tab's numbers unless it is still on the same site.
pub fn moved(tab: TabId, top: Option<&Origin>) {
    STORED.with_borrow_mut(|stored| {
        if stored.tool_places.get(&tab).is_some_and(|places| Some(&places.top) != top) {
            stored.tool_places.remove(&tab);
            store(stored);
        }
    });
}

/// The number of a tab among those with tools of `origin`: the lowest that is free.
pub fn number(tab: TabId, top: &Origin, origin: &Origin) -> usize {
    STORED.with_borrow_mut(|stored| {
        let all = &mut stored.tool_places;
        if let Some(number) = all.get(&tab).and_then(|places| places.numbers.get(origin)) {
            return *number;
        }
        let taken: Vec<_> =
            all.values().filter_map(|places| places.numbers.get(origin)).copied().collect();
        let number = (0..taken.len()).find(|number| !taken.contains(number)).unwrap_or(taken.len());
        let places =
            all.entry(tab).or_insert_with(|| Places { top: top.clone(), numbers: HashMap::new() });
        places.numbers.insert(origin.clone(), number);
        store(stored);
        number
    })
}
