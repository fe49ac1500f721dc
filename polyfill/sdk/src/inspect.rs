//! `saw_inspect_page_scope`, without the debugger.

use std::collections::BTreeSet;

use js_sys::{Array, Function, JsString, Reflect};
use saw_core::{
    Result,
    audit::Event,
    code::{self, path::Path},
    policy::Action,
    tools::InspectScope,
    wire::{
        inspect::{BUDGET, Inspect, Report},
        page::ToPage,
    },
};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::{ask_page, audit, call::Call, gate, host::host};

/// Of each script, in UTF-16 units. A longer one is a bundle, which declares nothing at its top.
const MOST_READ: u32 = 300_000;
/// Each name that is not a top-level binding costs an exception.
const MOST_NAMES: usize = 300;

pub async fn run(call: &Call, InspectScope { query, path, .. }: InspectScope) -> Result<()> {
    let path = path.filter(|path| !path.trim().is_empty());
    let path = path.map(|path| Path::parse(&path).map(|path| path.to_string())).transpose()?;
    gate::pass(call, Action::Read, "inspect this page's scripts", Vec::new()).await?;
    let findings = report(query, path).await?.text(BUDGET);
    audit::record(call.record(Event::Discovered, "The page's objects and functions"));
    match findings.is_empty() {
        true => call.say("Nothing found."),
        false => call.quote(&findings),
    }
    call.say(match host().evaluates() {
        true => "Closures are not listed. In code: (await saw.at(\"PATH.member\"))(…)",
        false => "Closures and top-level let, const and class are not listed, and no code can run.",
    });
    Ok(())
}

pub async fn report(query: Option<String>, path: Option<String>) -> Result<Report> {
    let pristine = host().pristine().iter().filter_map(|name| name.as_string()).collect();
    let access = access(path.as_deref().unwrap_or_default()).await.unwrap_or_default();
    ask_page(&ToPage::Inspect(Inspect { pristine, query, path }), access).await
}

/// Readers for the top-level bindings. Only a debugger can list those, so each name that a line of
/// the page's scripts declares is tried, the least indented first.
async fn access(path: &str) -> Option<JsValue> {
    if !host().evaluates() {
        return None;
    }
    let sources: Array = JsFuture::from(host().sources()).await.ok()?.unchecked_into();
    let read =
        |source: JsValue| String::from(source.unchecked_ref::<JsString>().slice(0, MOST_READ));
    let sources: Vec<_> = sources.iter().map(read).collect();
    let declared: BTreeSet<_> =
        sources.iter().flat_map(|it| it.lines()).filter_map(declared).collect();
    let (window, mut seen) = (js_sys::global(), BTreeSet::new());
    // Reading one of the window's own names could run a getter.
    let is_free = |name: &String| Reflect::has(&window, &name.into()) == Ok(false);
    let names = code::path::names_in(path).into_iter();
    let names = names.chain(declared.into_iter().map(|(_, name)| name.into()));
    let names = names.filter(|name| seen.insert(name.clone())).filter(is_free).take(MOST_NAMES);
    let reacher = host().evaluate(&code::reacher(&names.collect::<Vec<_>>())).ok()?;
    reacher.unchecked_ref::<Function>().call1(&JsValue::UNDEFINED, &path.into()).ok()
}

/// The indentation of a line, and the name that it starts to declare.
fn declared(line: &str) -> Option<(usize, &str)> {
    let text = line.trim_start();
    let rest = ["const ", "let ", "class "].iter().find_map(|word| text.strip_prefix(word))?;
    let name = rest.trim_start().split([' ', '=', ';', ',', '{']).next()?;
    code::is_identifier(name).then_some((line.len() - text.len(), name))
}
