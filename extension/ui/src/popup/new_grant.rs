//! The form that makes a grant ahead of any request.

use saw_core::{
    Origin,
    policy::{Caller, Choice, Scope},
    wire::panel::{FromPanel, State, grantable},
};
use sycamore::{
    prelude::*,
    web::{bind, events, tags::*},
};
use web_sys::SubmitEvent;

use crate::{
    panel::Panel,
    widgets::{action, each, focus, foreign, showing},
};

pub fn view(panel: Panel, open: Signal<bool>) -> View {
    let connected = panel.read(|state| state.clients.first().cloned());
    let here = panel.page.with(|page| page.as_ref().map(|page| page.origin.to_string()));
    let (client, site) =
        (create_signal(connected.unwrap_or_default()), create_signal(here.unwrap_or_default()));
    let picked = create_signal(grantable()[0].label());
    let choice = move || {
        let mut choices = grantable().into_iter();
        choices.find(|choice| picked.with(|label| choice.label() == *label)).unwrap_or(Choice::ONCE)
    };
    let error = create_signal(String::new());
    let close = move || {
        focus("add-grant");
        open.set(false);
    };
    // The form stays until the grant is stored, so that nothing typed is lost if it is not.
    let sent_after = create_signal(None);
    create_effect(move || {
        let newest = panel.read(|state| state.settings.last_grant);
        if sent_after.get().is_some_and(|before| newest > before) {
            sycamore::web::queue_microtask(close);
        }
    });
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        match request(&client.get_clone(), &site.get_clone(), choice()) {
            Ok(request) => {
                sent_after.set(Some(panel.read(|state| state.settings.last_grant)));
                panel.send(request);
            }
            Err(why) => error.set(why),
        }
    };
    on_mount(|| focus("grant-client"));

    let field =
        |name: &'static str, control: View| label().children((span().children(name), control));
    let known = each(panel.read(known_clients), |id| option().value(id));
    let options = each(grantable(), |choice| option().children(choice.label()));
    let list = select().id("grant-choice").children(options).bind(bind::value, picked);
    let client = input()
        .id("grant-client")
        .attr("list", "clients")
        .placeholder("claude-desktop")
        .bind(bind::value, client);
    let site =
        input().id("grant-origin").placeholder("https://app.example.com").bind(bind::value, site);
    let site = site.disabled(move || !needs_site(&choice()));
    let buttons = (action("Cancel", close), button().class("primary").children("Add grant"));
    form()
        .id("new-grant")
        .attr("aria-label", "New grant")
        .on(events::submit, submit)
        .children((
            field("Client", client.into()),
            datalist().id("clients").children(known),
            field("May", list.into()),
            field("Site", site.into()),
            small().children(move || choice().note().unwrap_or_default()),
            p().class("error")
                .role("alert")
                .children(showing(move || error.get_clone(), |why| foreign(&why))),
            div().class("actions").children(buttons),
        ))
        .into()
}

fn needs_site(choice: &Choice) -> bool {
    choice.scope != Some(Scope::ListTabs)
}

fn known_clients(state: &State) -> std::collections::BTreeSet<String> {
    let granted = state.settings.grants.iter().filter_map(|grant| match &grant.caller {
        Caller::Client(id) => Some(id),
        Caller::Page(_) => None,
    });
    granted.chain(&state.clients).cloned().collect()
}

fn request(client: &str, site: &str, choice: Choice) -> Result<FromPanel, String> {
    let client = client.trim().to_owned();
    if client.is_empty() || client.contains(char::is_whitespace) {
        return Err("Give the client's id, such as claude-desktop, cursor or cli.".into());
    }
    let origin = needs_site(&choice).then(|| site.trim().parse::<Origin>()).transpose();
    let origin = origin.map_err(|failure| format!("{} {}", failure.cause, failure.next))?;
    let scope = choice.scope.ok_or("Pick what the client may do.")?;
    Ok(FromPanel::AddGrant { client, origin, scope, lifetime: choice.lifetime })
}
