//! Who is connected, what this site offers, and what an administrator has set.

use saw_core::{policy::Managed, tools::Source, wire::panel::SiteTool};
use sycamore::{prelude::*, web::tags::*};

use super::{record, sites};
use crate::{
    hops,
    panel::Panel,
    widgets::{each, foreign, hint, origin, showing, titled},
};

pub fn view(panel: Panel) -> View {
    let site = showing(
        move || panel.page.with(|page| page.as_ref().map(|page| page.origin.clone())),
        move |site| match site {
            None => hint("Open a web page to see its tools and settings."),
            Some(site) => {
                let tools =
                    move || panel.page.get_clone().map(|page| page.tools).unwrap_or_default();
                let name = p().class("site-name").children(origin(&site));
                (name, showing(tools, tools_of_site), sites::switches(panel, site)).into()
            }
        },
    );
    let managed = showing(
        move || panel.read(|state| restrictions(&state.managed)),
        |lines| listed("Set by your administrator", lines),
    );
    let launch = showing(
        move || panel.read(|state| state.launch.allow.iter().map(|o| o.to_string()).collect()),
        |lines| listed("Allowed by --allow when this browser started", lines),
    );
    let connection = titled("Connection", hops::view(panel));
    (
        connection,
        titled("This site", (site, record::view(panel))).id("site"),
        sites::others(panel),
        managed,
        launch,
    )
        .into()
}

fn tools_of_site(tools: Vec<SiteTool>) -> View {
    if tools.is_empty() {
        return hint("No tools here yet. An agent can assemble some.");
    }
    let tool = |tool: SiteTool| {
        let source = match tool.source {
            Source::WebmcpImperative => "From the site",
            Source::WebmcpDeclarative => "Form",
            Source::SawAssembled => "Saved",
        };
        let name = (code().children(foreign(&tool.name)), span().class("tag").children(source));
        let description = small().children(foreign(&tool.description));
        li().class("tool").children((div().class("row").children(name), description))
    };
    ul().class("list").attr("aria-label", "Tools").children(each(tools, tool)).into()
}

fn restrictions(managed: &Managed) -> Vec<String> {
    let switches = [
        (managed.disable_bridge, "SAW Bridge"),
        (managed.disable_reading, "Reading pages"),
        (managed.disable_input, "Acting on pages"),
        (managed.disable_code, "Running code"),
    ];
    let off = switches.iter().filter(|(off, _)| *off).map(|(_, what)| format!("{what} is off."));
    let allowed = managed.allowed_origins.as_ref().map(|origins| match origins.as_slice() {
        [] => "No site may be used.".into(),
        origins => format!("Only these sites: {}", origins.join(", ")),
    });
    let blocked = &managed.blocked_origins;
    let blocked = (!blocked.is_empty()).then(|| format!("Blocked sites: {}", blocked.join(", ")));
    off.chain(allowed).chain(blocked).collect()
}

fn listed(title: &'static str, lines: Vec<String>) -> Option<View> {
    let items = each(&lines, |line| li().children(foreign(line)));
    (!lines.is_empty()).then(|| titled(title, ul().class("list").children(items)).into())
}
