//! The state of each hop between a client and this browser.

use saw_core::{
    VERSION,
    policy::Caller,
    text::count,
    wire::panel::{Host, State},
};
use sycamore::{prelude::*, web::tags::*};

use crate::{
    panel::Panel,
    widgets::{each, foreign, prose, showing},
};

/// The class, the name and the words of one hop.
type Hop = (&'static str, &'static str, String);

pub fn view(panel: Panel) -> View {
    let row = |(class, name, words): Hop| {
        // A client names itself, so its backticks mean nothing.
        let words = if class == "up" { foreign(&words) } else { prose(&words) };
        li().class(class).children((b().children(name), span().children(words)))
    };
    let rows = showing(move || panel.read(hops), move |hops| each(hops, row));
    ul().class("hops").attr("aria-live", "polite").children(rows).into()
}

fn hops(state: &State) -> Vec<Hop> {
    let calls = match state.calls {
        0 => String::new(),
        calls => format!(", {} under way", count(calls, "call")),
    };
    let (host_class, host) = match &state.host {
        Host::Connecting => ("idle", "Connecting…".into()),
        Host::Connected { version, .. } => ("up", format!("Connected, version {version}")),
        Host::Down { cause, next } => ("down", format!("Not connected. {cause} {next}")),
    };
    let (clients_class, clients) = match client_names(state) {
        names if names.is_empty() => ("idle", "None connected".into()),
        names => ("up", names),
    };
    vec![
        ("up", "Extension", format!("Running, version {VERSION}{calls}")),
        (host_class, "Host", host),
        (clients_class, "Clients", clients),
    ]
}

pub fn client_names(state: &State) -> String {
    let names = state.clients.iter().map(|id| Caller::Client(id.clone()).to_string());
    names.collect::<Vec<_>>().join(", ")
}
