//! The live audit drawer. It holds only the newest page of matches, however long the trail is.

mod row;

use saw_core::{
    audit::{Entry, Event, Filter},
    wire::panel::{FromPanel, ToPanel},
};
use sycamore::{
    prelude::*,
    web::{bind, tags::*},
};

use crate::{
    panel::Panel,
    widgets::{action, each, hint, when},
};

/// How many entries are asked for at a time.
const PAGE: usize = 60;

/// How many new entries are kept beyond those asked for, before the oldest are left to paging.
const MAX_LIVE: usize = 200;

const KINDS: &[(&str, &[Event])] = &[
    ("Everything", &[]),
    ("Calls", &[Event::Allowed, Event::Finished]),
    ("Refusals", &[Event::Refused]),
    ("Tools", &[Event::Discovered, Event::Assembled]),
    ("Grants", &[Event::Granted, Event::Revoked]),
    ("Settings", &[Event::Changed]),
];

#[derive(Clone, Copy)]
struct Trail {
    panel: Panel,
    filter: ReadSignal<Filter>,
    /// Newest first.
    entries: Signal<Vec<Entry>>,
    /// The request whose answer is awaited.
    awaited: Signal<Option<u32>>,
    more: Signal<bool>,
    pages: Signal<usize>,
}

impl Trail {
    fn ask(self, before: Option<u64>) {
        // Random, so that a late answer to a drawer that has closed is not taken for ours.
        let id = (js_sys::Math::random() * f64::from(u32::MAX)) as u32;
        self.awaited.set(Some(id));
        let filter = self.filter.get_clone_untracked();
        self.panel.send(FromPanel::Audit { id, filter, before, limit: PAGE });
    }

    fn receive(self, message: &ToPanel) {
        match message {
            ToPanel::Audit { id, entries, more } if self.awaited.get() == Some(*id) => {
                self.pages.set(self.pages.get() + 1);
                self.more.set(*more);
                self.add(entries);
                self.awaited.set(None);
            }
            ToPanel::Recorded(entry) if self.filter.with(|filter| filter.matches(entry)) => {
                self.add(std::slice::from_ref(entry));
            }
            _ => {}
        }
    }

    fn add(self, new: &[Entry]) {
        let room = self.pages.get() * PAGE + MAX_LIVE;
        let overflowed = self.entries.update(|entries| {
            entries.extend_from_slice(new);
            entries.sort_by_key(|entry| std::cmp::Reverse(entry.seq));
            entries.dedup_by_key(|entry| entry.seq);
            let overflowed = entries.len() > room;
            entries.truncate(room);
            overflowed
        });
        self.more.set(self.more.get() || overflowed);
    }
}

pub fn view(panel: Panel) -> View {
    let (search, kind) = (create_signal(String::new()), create_signal(KINDS[0].0.to_owned()));
    let only_here = create_signal(false);
    let here = move || panel.page.with(|page| page.as_ref().map(|page| page.origin.clone()));
    let filter = create_selector(move || {
        let events = KINDS.iter().find(|(name, _)| kind.with(|kind| kind == name));
        Filter {
            events: events.map(|(_, events)| events.to_vec()).unwrap_or_default(),
            origin: here().filter(|_| only_here.get()),
            search: search.get_clone(),
        }
    });
    let (entries, awaited, more) =
        (create_signal(Vec::new()), create_signal(None), create_signal(false));
    let trail = Trail { panel, filter, entries, awaited, more, pages: create_signal(0) };
    panel.listen(move |message| trail.receive(message));
    create_effect(move || {
        filter.track();
        if panel.is_connected() {
            entries.set(Vec::new());
            trail.pages.set(0);
            more.set(false);
            trail.ask(None);
        }
    });

    let tick = input().r#type("checkbox").id("only-here").bind(bind::checked, only_here);
    let kinds = each(KINDS, |(name, _)| option().children(*name));
    let tools = div().class("toolbar").children((
        input()
            .r#type("search")
            .id("trail-search")
            .placeholder("Search")
            .attr("aria-label", "Search activity")
            .bind(bind::value, search),
        select()
            .id("trail-kind")
            .attr("aria-label", "Show")
            .children(kinds)
            .bind(bind::value, kind),
        label().children((tick.disabled(move || here().is_none()), "This site")),
    ));
    let busy = move || awaited.get().is_some();
    let rows = create_memo(move || entries.with(|entries| row::group(entries)));
    let opened = create_signal(Default::default());
    let rows =
        view! { Keyed(list=rows, view=move |row| row::view(row, opened), key=row::Row::key) };
    let list = div().id("trail").class("list").attr("aria-busy", move || busy().to_string());
    let nothing = move || !busy() && entries.with(Vec::is_empty);
    let older = move || trail.ask(entries.with(|entries| entries.last().map(|entry| entry.seq)));
    (
        tools,
        list.children(rows),
        when(nothing, || hint("Nothing recorded matches.")),
        when(busy, || hint("Searching…")),
        when(move || more.get(), move || action("Show older", older).id("older")),
    )
        .into()
}
