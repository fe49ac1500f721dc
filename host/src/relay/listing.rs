//! The one list of tools that every client sees.

use std::{
    collections::{BTreeMap, HashSet},
    sync::{Arc, LazyLock},
};

use saw_core::{
    tools::{MAX_LISTED, fixed_tools},
    wire::{Catalog, ListedTool},
};

use super::Link;
use crate::home::Home;

static FIXED: LazyLock<Vec<ListedTool>> = LazyLock::new(fixed_tools);

pub fn is_fixed(name: &str) -> bool {
    FIXED.iter().any(|tool| tool.name == name)
}

/// By profile letters. A profile that is not running offers the saved tools that it last had.
pub fn catalogs(home: &Home, links: &[Arc<Link>]) -> BTreeMap<String, Catalog> {
    let catalogs = home.profiles().into_iter().map(|profile| {
        let link = links.iter().find(|link| link.letters == profile.letters);
        let running = link.and_then(|link| link.status(|status| status.catalog.clone()));
        let cached = || Catalog { saved: profile.saved_tools(), live: Vec::new() };
        (profile.letters.clone(), running.unwrap_or_else(cached))
    });
    catalogs.collect()
}

/// The lists take turns, so that a long one does not crowd out the others.
pub fn merge(catalogs: impl Iterator<Item = Catalog>) -> Vec<ListedTool> {
    let lists = catalogs.flat_map(|catalog| [catalog.saved, catalog.live]);
    let mut ranked: Vec<_> = lists.flat_map(|list| list.into_iter().enumerate()).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    let mut names = HashSet::new();
    let all = FIXED.iter().cloned().chain(ranked.into_iter().map(|(_, tool)| tool));
    all.filter(|tool| names.insert(tool.name.clone())).take(MAX_LISTED).collect()
}
