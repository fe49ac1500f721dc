//! Finds the saved tool that a call means, and runs it.

use std::rc::Rc;

use saw_core::{
    Failure, FailureKind, Millis, Result,
    library::{Body, SavedTool, route::page_of, signature::Signature, template},
    question::Detail,
    text::quoted,
};
use serde_json::{Map, Value};

use super::{
    offered,
    place::{self, Place},
    steps, store,
};
use crate::{
    browser::Document,
    call::Call,
    catalog, gate,
    output::Output,
    page::Page,
    task::{sleep, ticks},
    tools::execute::{execute, execute_path},
};

/// How long an app that has just loaded has to make what a path names.
const START_TIME: Millis = 5000;
const START_POLL: Millis = 25;

/// The saved tool that `name` means in this call. None leaves the name to the page's own tools, so
/// every call of one of those comes through here first.
pub async fn meant(call: &Call, tab: Option<&str>, name: &str) -> Result<Option<Rc<SavedTool>>> {
    if let Some(own) = &call.document {
        // The address that came with the call is the one at which the document began.
        let now = Document::top(own.tab).await.ok().filter(|now| now.id == own.id);
        let url = &now.as_ref().unwrap_or(own).url;
        let mut tools = store::find(&own.origin, name).into_iter().chain(offered::unsaved(own));
        return Ok(tools.find(|tool| tool.name == name && tool.applies_at(url)));
    }
    let mut tools = store::named(name);
    if tools.is_empty() {
        return Ok(None);
    }
    if let Some(document) = place::current(call, tab).await? {
        let own = store::find(&document.origin, name);
        let groups = catalog::found_in(&document).unwrap_or_default();
        let is_pages = groups.iter().flat_map(|it| &it.entries).any(|it| it.name() == name);
        match own {
            Some(own) if own.applies_at(&document.url) || !is_pages => return Ok(Some(own)),
            _ if is_pages || tab.is_some() => return Ok(None),
            _ => {}
        }
    }
    tools.retain(|tool| !crate::settings::policy(|policy| policy.hides(&tool.origin)));
    if let [_, _, ..] = &tools[..] {
        let choices =
            tools.iter().take(8).map(|it| format!("{} for {}", it.listed_name(), it.origin));
        return Err(FailureKind::Invalid.because(
            format!("{} sites have a saved tool {}.", tools.len(), quoted(name)),
            format!("Give a `tab`, or call {}.", choices.collect::<Vec<_>>().join(", ")),
        ));
    }
    Ok(tools.pop())
}

/// What a call will do, worked out before the user is asked.
enum Work<'t> {
    Code(&'t str),
    Path(String, Vec<Value>),
    Steps(Vec<template::Filled>),
}

/// Runs a saved tool, in a tab that is ready for it or else at its start address.
pub async fn run(
    call: &Call,
    tab: Option<&str>,
    tool: &SavedTool,
    arguments: Map<String, Value>,
) -> Result<Output> {
    let (key, runs_code) = (tool.key(), tool.body.runs_code());
    let arguments = tool.completed(arguments)?;
    let mut need = catalog::need(tool, key.clone(), &arguments)?
        .offering_consequential(!runs_code && call.document.is_none());
    let work = match &tool.body {
        Body::Code(code) => Work::Code(code),
        Body::Path(path) => {
            let signature = Signature::parse(path)?;
            Work::Path(signature.path.to_string(), signature.values(&arguments)?)
        }
        Body::Steps(steps) => Work::Steps(template::fill(tool, steps, &arguments)?),
    };
    if !store::is_reviewed(tool) {
        let text = "This tool came from the library's folder, and was not saved in this browser.";
        need = need.showing(Detail::Warning { text: text.into() }).showing(tool.body_detail());
    }
    let mut place = place::choose(call, tab, tool).await?;
    if !matches!(place, Place::Ready(_)) {
        need = need.showing(Detail::text("Opens", &tool.start_url));
    }
    let permit = gate::pass(call, Some(&tool.origin), place.document(), need).await?;
    loop {
        let is_fresh = !matches!(place, Place::Ready(_));
        let (page, _turn) = Box::pin(place.enter(&permit, tool)).await?;
        let result = match &work {
            Work::Steps(filled) => {
                return Box::pin(steps::run(&page, key, filled, &arguments)).await;
            }
            Work::Code(code) => execute(&page, code, &arguments).await,
            Work::Path(path, values) => call_path(&page, path, values, is_fresh).await,
        };
        let failure = match result {
            Err(failure) if matches!(failure.kind, FailureKind::NotFound | FailureKind::Failed) => {
                failure
            }
            result => return result,
        };
        let document = page.document();
        let is_away = !is_fresh && page_of(&document.url) != page_of(&tool.start_url);
        let is_unrun = failure.kind == FailureKind::NotFound && matches!(work, Work::Path(..));
        if place::asks_to_sign_in(&page).await {
            let done = if is_unrun { "Nothing ran." } else { "The tool has failed." };
            return Err(Failure { page_text: failure.page_text, ..place::hand_over(done) });
        } else if is_unrun && is_away && call.document.is_none() {
            // What the path names may be on the start page only.
            place = place::instead_of(document.clone(), tab);
            continue;
        }
        let next = match (is_unrun, is_away) {
            (true, _) => {
                "Nothing ran. If the site has changed, inspect it and save the tool again.".into()
            }
            (_, true) => {
                format!("{} The tool was made at {}.", failure.next, quoted(&tool.start_url))
            }
            _ => failure.next.clone(),
        };
        return Err(Failure { next, ..failure });
    }
}

/// A path that leads nowhere has run nothing, so it can be tried again.
async fn call_path(page: &Page, path: &str, values: &[Value], is_fresh: bool) -> Result<Output> {
    let deadline = ticks() + if is_fresh { START_TIME as f64 } else { 0.0 };
    loop {
        match execute_path(page, path, values).await {
            Err(failure) if failure.kind == FailureKind::NotFound && ticks() < deadline => {
                sleep(START_POLL).await;
            }
            result => return result,
        }
    }
}
