//! `discover_tools`.

use std::rc::Rc;

use futures::future::join_all;
use saw_core::{
    Millis, Origin, Result,
    audit::{Event, Record},
    schema::{Repaired, repair_within},
    text::count,
    tools::{DiscoverTools, Source},
    wire::page::Definition,
};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::{
    audit,
    browser::tabs,
    call::Call,
    catalog::{self, Entry, Group},
    gate::{self, Need},
    library,
    output::Output,
    page::{Page, webmcp::Search},
    task::within,
};

/// Bytes of tools in full, and then of names alone. Gemini CLI cuts a result at 40,000 characters.
const MAX_DESCRIBED: usize = 24_000;
const MAX_NAMED: usize = 4000;
/// Leaves room for the rest of its tool.
const MAX_SCHEMA_SHOWN: usize = 18_000;
const MAX_BODY: usize = 10_000;
/// One frame that is busy must not keep the other tools from being listed.
const FRAME_TIME: Millis = 2000;

pub fn reading() -> Need {
    Need::read("list this page's tools")
}

/// The tools whose names contain `containing`, of a page and of the frames that its call may read.
pub async fn groups_of(page: &Page, containing: &str, search: Search) -> Result<Vec<Rc<Group>>> {
    let (call, top) = (page.call(), page.document());
    let of_frames = async {
        let mut frames = catalog::frames(top.tab).await;
        let is_current = frames.first().is_some_and(|first| first.id == top.id);
        frames.retain(|frame| is_current && !frame.is_top() && gate::may_read(call, &frame.origin));
        let groups = frames.into_iter().take(catalog::MAX_FRAMES - 1).map(async |frame| {
            let page = gate::enter_if_readable(call, frame).await.ok()??;
            within(FRAME_TIME, catalog::group_of(&page, containing, search)).await?.ok()
        });
        join_all(groups).await
    };
    let (own, of_frames) = futures::join!(catalog::group_of(page, containing, search), of_frames);
    Ok([own?].into_iter().chain(of_frames.into_iter().flatten()).collect())
}

/// The saved tools that apply, then `offered`.
async fn with_saved(
    page: &Page,
    containing: &str,
    offered: Vec<Rc<Group>>,
) -> Result<Vec<Rc<Group>>> {
    let mut saved = library::applying(page.document());
    if !saved.is_empty() {
        library::publish(page).await?;
    }
    saved.retain(|tool| tool.name.contains(containing));
    Ok([catalog::saved_group(&page.document().origin, saved)].into_iter().chain(offered).collect())
}

/// Each tool, and whether its own name means an earlier one.
fn entries(groups: &[Rc<Group>]) -> Vec<(&Origin, &Entry, bool)> {
    let mut names = std::collections::HashSet::new();
    let all =
        groups.iter().flat_map(|group| group.entries.iter().map(|entry| (&group.origin, entry)));
    all.map(|(origin, entry)| (origin, entry, !names.insert(entry.name()))).collect()
}

/// The tools of a page's origin that `call_tool` reaches there by their own names, saved ones
/// first. On a page that has none, nothing is injected or started.
pub async fn tools_of(page: &Page) -> Result<Vec<Definition>> {
    let offered = match catalog::followed(page.document()).await {
        Some(groups) => groups,
        None => groups_of(page, "", Search::Quick).await?,
    };
    let groups = with_saved(page, "", offered).await?;
    let own = entries(&groups)
        .into_iter()
        .filter(|(origin, _, hidden)| !hidden && **origin == page.document().origin);
    Ok(own.filter_map(|(_, entry, _)| entry.definition().ok().cloned()).collect())
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Discovered<'a> {
    name: &'a str,
    description: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    input_schema: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shortened: Option<&'static str>,
    annotations: Map<String, Value>,
    source: Source,
    #[serde(skip_serializing_if = "Option::is_none")]
    form_selector: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    user_submits: Option<bool>,
    origin: &'a Origin,
    /// Given where the own name means another tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    call_as: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    withheld: Option<String>,
}

/// A tool that was `asked_for` by its name gets all the room that there is.
fn describe(origin: &Origin, entry: &Entry, hidden: bool, asked_for: bool) -> Value {
    let (definition, repaired) = (entry.definition().ok(), entry.repaired());
    // The short form keeps a tool with a very large schema within reach.
    let is_long =
        definition.is_some_and(|it| json!(it.input_schema).to_string().len() > MAX_DESCRIBED / 2);
    let schema = |short: &Repaired| match definition.map(|tool| &tool.input_schema) {
        Some(own) if !is_long => own.clone(),
        Some(own) if asked_for => repair_within(&own.clone().into(), MAX_SCHEMA_SHOWN)
            .map_or_else(|_| short.schema.clone(), |roomy| roomy.schema),
        _ => short.schema.clone(),
    };
    let form = entry.offer().and_then(|offer| offer.form.as_ref());
    json!(Discovered {
        name: entry.name(),
        description: entry.description(),
        input_schema: repaired.ok().map(schema),
        shortened: (is_long && repaired.is_ok() && !asked_for)
            .then_some("Give this tool's `name` for more of its schema."),
        annotations: definition.map(|it| it.annotations.clone()).unwrap_or_default(),
        source: entry.source(),
        form_selector: form.map(|form| saw_core::text::prefix(&form.selector, 200)),
        user_submits: form.filter(|form| form.user_submits).map(|_| true),
        origin,
        call_as: entry.listed_name.as_deref().filter(|_| hidden),
        withheld: repaired.err().map(|fault| format!("Its inputSchema cannot be used: {fault}.")),
    })
}

/// Answers with `groups` as JSON that stays valid however many there are. `source` labels it.
pub fn listing(source: &str, groups: &[Rc<Group>], name: &str) -> Output {
    let mut entries = entries(groups);
    entries.sort_by_key(|(_, entry, _)| entry.name() != name);
    let total = entries.len() + groups.iter().map(|group| group.more).sum::<usize>();
    let within = |most: usize| {
        let mut size = 0;
        move |value: &Value| {
            size += value.to_string().len() + 1;
            size <= most
        }
    };
    let described = entries
        .iter()
        .map(|(origin, entry, hidden)| describe(origin, entry, *hidden, entry.name() == name));
    let tools: Vec<_> = described.take_while(within(MAX_DESCRIBED)).collect();
    let left_out = total - tools.len();
    let names = entries[tools.len()..].iter().map(|(_, entry, _)| Value::from(entry.name()));
    let mut listing = json!({ "totalDiscovered": total, "tools": tools });
    if left_out == 0 {
        return Output::default().quote_json(source, &listing);
    }
    listing["leftOut"] = json!({ "count": left_out, "names": names.take_while(within(MAX_NAMED)).collect::<Value>() });
    let note = format!(
        "Left out {} for want of room. Narrow the list with `name` or `query`.",
        count(left_out, "tool")
    );
    Output::default().quote_json(source, &listing).say(note)
}

pub async fn run(call: &Call, DiscoverTools { tab, query, name }: DiscoverTools) -> Result<Output> {
    if let Some(query) = query {
        return library::search(call, &query).await;
    }
    let page = gate::enter(call, tabs::document(call, tab.as_deref()).await?, reading()).await?;
    let name = name.unwrap_or_default();
    let groups = with_saved(&page, &name, groups_of(&page, &name, Search::Thorough).await?).await?;
    call.names_tools.set(true);
    let origin = &page.document().origin;

    let names: Vec<_> = groups.iter().flat_map(|group| &group.entries).map(Entry::name).collect();
    let found = call.record(Event::Discovered, Some(origin.clone()), count(names.len(), "tool"));
    audit::note(Record { detail: names.join(", "), ..found });
    let is_mixed = groups.iter().any(|group| group.origin != *origin && !group.entries.is_empty());
    let output = listing(if is_mixed { "several sites" } else { origin.as_str() }, &groups, &name);
    let Some(tool) = library::find(origin, &name) else { return Ok(output) };
    let body = format!("url: {}\n{}:\n{}", tool.start_url, tool.body.kind(), tool.body.text());
    Ok(output.say("It is saved as:").quote_up_to(page.permit(), &body, MAX_BODY))
}
