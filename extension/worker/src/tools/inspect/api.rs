//! The site's own API calls. Resource Timing has the addresses of earlier ones. From a tab's first
//! inspection until the debugger leaves it, methods and the shapes of bodies are seen too. No value
//! is kept.

use std::{cell::RefCell, collections::HashMap};

use futures::future::{join, join_all};
use saw_chrome as chrome;
use saw_core::{
    Millis, Origin,
    outline::tokens,
    text::clip,
    wire::inspect::{
        API, BUDGET,
        api::{body_shape, template},
    },
};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::{
    browser::TabId,
    page::{
        Page,
        debugger::{self, Debugger},
    },
    task::within,
};

/// For one tab. Far more than a report can show.
const MOST_KEPT: usize = 100;
/// In bytes. Chrome keeps no larger body for us, as reading one would slow the inspection.
const LARGEST_BODY: usize = 256 * 1024;
/// The findings are worth having even if the requests are not to be had.
const PATIENCE: Millis = 3000;
/// The tokens that requests get beside other findings, and the bytes of one of their lines there.
const SHARE: (usize, usize) = (280, 200);

#[derive(Clone)]
pub struct Endpoint {
    /// Of the document that made the request.
    origin: Origin,
    method: String,
    template: String,
    sends: Option<String>,
    gives: Option<String>,
    /// The last request, until its answer has been read.
    unread: Option<String>,
}

thread_local! {
    static ENDPOINTS: RefCell<HashMap<TabId, Vec<Endpoint>>> = RefCell::default();
}

/// `earlier` are the addresses from Resource Timing. Empty where there is nothing to show. With
/// `alone`, the requests get the whole budget.
pub fn text(
    page: &Page,
    watched: &[Endpoint],
    earlier: &[String],
    query: Option<&str>,
    alone: bool,
) -> String {
    let (budget, longest) = if alone { (BUDGET - SHARE.0 / 4, 4 * SHARE.1) } else { SHARE };
    let words: Vec<_> =
        query.unwrap_or_default().split_whitespace().map(str::to_lowercase).collect();
    let mut lines = lines(&page.document().origin, watched, earlier);
    lines.retain(|line| words.is_empty() || words.iter().any(|w| line.to_lowercase().contains(w)));
    if lines.is_empty() {
        return String::new();
    }
    let mut text = format!("{API}: requests seen");
    if lines.iter().any(|line| line.starts_with('?')) {
        text += " (?: made before inspection, method unknown)";
    }
    for (shown, line) in lines.iter().enumerate() {
        let line = format!("\n  {}", clip(line, longest));
        if tokens::estimate(&text) + tokens::estimate(&line) > budget {
            return format!("{text}\n  … {} more", lines.len() - shown);
        }
        text += &line;
    }
    text
}

/// Watches the page's tab from now on, and gives what its origin has requested there so far.
pub async fn watched(page: &Page, debugger: Option<&Debugger>) -> Vec<Endpoint> {
    let Some(debugger) = debugger else { return Vec::new() };
    let (tab, origin) = (page.document().tab, &page.document().origin);
    let own = || {
        let mut all = ENDPOINTS.with_borrow(|all| all.get(&tab).cloned()).unwrap_or_default();
        all.retain(|endpoint| endpoint.origin == *origin);
        all
    };
    let limits = json!({
        "maxResourceBufferSize": LARGEST_BODY,
        "maxTotalBufferSize": 16 * LARGEST_BODY,
        "maxPostDataSize": LARGEST_BODY,
    });
    let answers = own().into_iter().filter_map(|e| e.unread).map(|id| read(debugger, tab, id));
    within(
        PATIENCE,
        join(debugger.send::<IgnoredAny>("Network.enable", limits), join_all(answers)),
    )
    .await;
    own()
}

fn lines(origin: &Origin, watched: &[Endpoint], earlier: &[String]) -> Vec<String> {
    let mut known: Vec<_> = watched.iter().map(|endpoint| endpoint.template.clone()).collect();
    let mut lines: Vec<_> = watched.iter().rev().map(line).collect();
    for template in earlier.iter().filter_map(|address| template(address, origin)) {
        if known.len() < MOST_KEPT && !known.contains(&template) {
            lines.push(format!("? {template}"));
            known.push(template);
        }
    }
    lines
}

fn line(Endpoint { method, template, sends, gives, .. }: &Endpoint) -> String {
    let sends = sends.as_ref().map(|shape| format!(" {shape}")).unwrap_or_default();
    let gives = gives.as_ref().map(|shape| format!(" → {shape}")).unwrap_or_default();
    format!("{method} {template}{sends}{gives}")
}

/// Notes the shape of an answer that Chrome still holds. Nothing is requested again.
async fn read(debugger: &Debugger, tab: TabId, id: String) -> Option<()> {
    let answer = debugger.send::<Value>("Network.getResponseBody", json!({ "requestId": id }));
    let shape = body_shape("", answer.await.ok()?["body"].as_str()?);
    ENDPOINTS.with_borrow_mut(|all| {
        let endpoint = all.get_mut(&tab)?.iter_mut().find(|e| e.unread.as_ref() == Some(&id))?;
        endpoint.unread = None;
        endpoint.gives = shape.or(endpoint.gives.take());
        Some(())
    })
}

fn note(tab: TabId, event: &Value) -> Option<()> {
    // Where a request is redirected to is not the page's to know, nor what is answered there.
    if event.get("redirectResponse").is_some() {
        return ENDPOINTS.with_borrow_mut(|all| {
            let is_redirected =
                |e: &&mut Endpoint| e.unread.as_deref() == event["requestId"].as_str();
            all.get_mut(&tab)?.iter_mut().find(is_redirected)?.unread.take().map(drop)
        });
    }
    matches!(event["type"].as_str()?, "Fetch" | "XHR").then_some(())?;
    let (request, origin) = (&event["request"], Origin::of(event["documentURL"].as_str()?)?);
    let (method, url) = (request["method"].as_str()?, request["url"].as_str()?);
    let template = template(url, &origin)?;
    let mut headers = request["headers"].as_object()?.iter();
    let media_type = headers.find(|(name, _)| name.eq_ignore_ascii_case("content-type"));
    let media_type = media_type.and_then(|(_, value)| value.as_str()).unwrap_or_default();
    let sends = request["postData"].as_str().and_then(|body| body_shape(media_type, body));
    // The debugger can read another origin's answer even where the page cannot.
    let unread = event["requestId"].as_str().filter(|_| template.starts_with('/')).map(Into::into);
    ENDPOINTS.with_borrow_mut(|all| {
        let all = all.entry(tab).or_default();
        let is_same =
            |e: &mut Endpoint| e.origin == origin && e.method == method && e.template == template;
        let gives = all.extract_if(.., is_same).next().and_then(|earlier| earlier.gives);
        if all.len() == MOST_KEPT {
            all.remove(0);
        }
        all.push(Endpoint { origin, method: method.into(), template, sends, gives, unread });
    });
    Some(())
}

pub fn listen() {
    debugger::on_event(|tab, session, method, event| {
        if session.is_none() && method == "Network.requestWillBeSent" {
            note(tab, event);
        }
    });
    chrome::listen("tabs.onRemoved", |(tab, _, _): (TabId, IgnoredAny, IgnoredAny)| {
        ENDPOINTS.with_borrow_mut(|all| all.remove(&tab));
    });
}
