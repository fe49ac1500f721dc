//! The two switches that each site has.

use saw_core::{Origin, policy::Site, wire::panel::FromPanel};
use sycamore::{prelude::*, web::tags::*};

use crate::{
    panel::Panel,
    widgets::{origin, switch, titled, when},
};

pub fn switches(panel: Panel, origin: Origin) -> View {
    let origin = create_signal(origin);
    let site = move || origin.with(|origin| panel.read(|state| state.settings.site(origin)));
    let set = move |site| panel.send(FromPanel::SetSite { origin: origin.get_clone(), site });
    let row = |name, note: &'static str, class, field: fn(&mut Site) -> &mut bool| {
        let change = move |on| {
            let mut site = site();
            *field(&mut site) = on;
            set(site);
        };
        let switch = switch(name, move || *field(&mut site()), change).attr("class", class);
        let words = span().children((name, small().children(note)));
        View::from(label().class("row setting").children((words, switch)))
    };
    let block = row("Block this site", "No agent can read it or act on it.", "block", |site| {
        &mut site.blocked
    });
    let note = "Its own scripts may ask to use SAW Bridge.";
    let agents = row("In-page agents", note, "in-page-agents", |site| &mut site.in_page_agents);
    (block, agents).into()
}

/// The sites with a switch on, so that one can be undone without visiting the site.
pub fn others(panel: Panel) -> View {
    let origins = create_selector(move || {
        let here = panel.page.with(|page| page.as_ref().map(|page| page.origin.clone()));
        let sites = panel.read(|state| state.settings.sites.clone()).into_iter();
        let set = sites.filter(|(_, site)| *site != Site::default()).map(|(origin, _)| origin);
        set.filter(|origin| Some(origin) != here.as_ref()).collect::<Vec<_>>()
    });
    let site = move |site: Origin| -> View {
        let group = div().role("group").attr("aria-label", site.to_string());
        group.children((origin(&site), switches(panel, site))).into()
    };
    when(
        move || origins.with(|origins| !origins.is_empty()),
        move || {
            let rows = view! { Keyed(list=origins, view=site, key=Origin::clone) };
            titled("Other sites", div().class("list").children(rows)).id("other-sites")
        },
    )
}
