//! What the user has granted: search, add, revoke.

use gloo_timers::callback::Interval;
use saw_core::{Millis, policy::Grant, text::count, wire::panel::FromPanel};
use sycamore::{
    prelude::*,
    web::{bind, tags::*},
};

use super::{
    confirm::{self, Confirmation},
    new_grant,
};
use crate::{
    panel::Panel,
    widgets::{action, foreign, hint, now, origin, showing, when},
};

const MINUTE: Millis = 60_000;

pub fn view(panel: Panel) -> View {
    let (search, adding, asked) =
        (create_signal(String::new()), create_signal(false), create_signal(None));
    let clock = create_signal(now());
    let ticks = Interval::new(1000, move || clock.set(now()));
    on_cleanup(move || drop(ticks));
    let live = create_selector(move || {
        let (all, now) = (panel.read(|state| state.settings.grants.clone()), clock.get());
        all.into_iter().rev().filter(|grant| grant.is_live(now)).collect::<Vec<_>>()
    });
    let found = create_selector(move || {
        let words = search.get_clone().to_lowercase();
        let fits = |grant: &Grant| {
            let text = describe(grant).to_lowercase();
            words.split_whitespace().all(|word| text.contains(word))
        };
        live.get_clone().into_iter().filter(fits).collect::<Vec<_>>()
    });
    let revoke_all = move || {
        let question = format!(
            "Revoke {}? Agents will have to ask again.",
            count(live.with(Vec::len), "grant")
        );
        asked.set(Some(Confirmation {
            question,
            button: "Revoke all",
            request: FromPanel::RevokeAll,
        }));
    };
    let none = move || live.with(Vec::is_empty);
    let tools = div().class("toolbar").children((
        input()
            .r#type("search")
            .id("grant-search")
            .placeholder("Search")
            .attr("aria-label", "Search grants")
            .bind(bind::value, search),
        action("Add", move || adding.set(true)).id("add-grant"),
        action("Revoke all", revoke_all).id("revoke-all").disabled(none),
    ));
    let empty = showing(
        move || (none(), found.with(Vec::is_empty)),
        |state| match state {
            (true, _) => hint("No grants. Agents ask you each time."),
            (_, true) => hint("No grant matches."),
            _ => View::new(),
        },
    );
    let row = move |grant| row(grant, *clock, asked);
    let rows =
        view! { Keyed(list=found, view=row, key=|grant| (grant.id, grant.scope.to_string())) };
    let form = when(move || adding.get(), move || new_grant::view(panel, adding));
    (tools, form, empty, ul().class("list").children(rows), confirm::view(panel, asked)).into()
}

fn describe(grant: &Grant) -> String {
    let site = grant.origin.as_ref().map(|origin| format!(" on {origin}")).unwrap_or_default();
    format!("\"{}\" for {}{site}", grant.scope, grant.caller)
}

fn row(grant: Grant, clock: ReadSignal<Millis>, asked: Signal<Option<Confirmation>>) -> View {
    let Grant { id, created, expires, .. } = grant;
    // The clock ticks rarely, so it may be behind a grant that was just made.
    let now = move || clock.get().max(created);
    let lasts = move || match expires {
        None => "always".into(),
        Some(end) => format!("{} min left", end.saturating_sub(now()).div_ceil(MINUTE)),
    };
    let name = format!("Revoke {}", saw_core::text::visible(&describe(&grant)));
    let confirmation = Confirmation {
        question: format!("{name}?"),
        button: "Revoke",
        request: FromPanel::Revoke { grant: id },
    };
    let revoke = action("Revoke", move || asked.set(Some(confirmation.clone())));
    let words = div().children((
        div().children(b().children(foreign(&grant.scope.to_string()))),
        grant.origin.as_ref().map(origin),
        small().children((
            foreign(&grant.caller.to_string()),
            " · ",
            lasts,
            format!(" · grant {id}"),
        )),
    ));
    li().class("grant row").children((words, revoke.attr("aria-label", name))).into()
}
