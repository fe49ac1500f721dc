//! `logs`. Lines are kept in memory, only for tabs that an agent is using, each with the origin of
//! the document that caused it. A call sees those of the origins that it may read.

mod console;
mod network;

pub use network::watch as watch_requests;
use saw_core::{
    Origin, Result,
    outline::{
        DEFAULT_TOKENS,
        logs::{Level, LogKind},
        tokens,
    },
    text::{self, clip, count},
    tools::Logs,
};

use crate::{
    audit,
    browser::{activity, tabs},
    call::Call,
    gate::{self, Need},
    output::Output,
    page::Page,
};

const DEFAULT_LIMIT: usize = 50;
/// As many as V8 keeps of a page's console.
const MOST_KEPT: usize = 1000;
/// In bytes: a message and the top of its stack.
const LONGEST_LINE: usize = 600;
/// The tokens of the label around one origin's lines, and of the notes after all of them.
const WRAPPING: usize = 60;
/// In milliseconds. A page starts its clock a little before the browser hears of its navigation.
const CLOCK_SLACK: f64 = 100.0;
/// What another tool's result gives to errors.
const ERRORS: (usize, usize) = (5, 400);

struct Entry {
    origin: Origin,
    /// In milliseconds since the Unix epoch.
    time: f64,
    level: Level,
    text: String,
}

pub fn listen() {
    console::listen();
    network::listen();
}

pub async fn run(call: &Call, Logs { tab, kind, level, query, limit }: Logs) -> Result<Output> {
    let document = tabs::document(call, tab.as_deref()).await?;
    let page = gate::enter(call, document, Need::read("read this page's logs")).await?;
    let mut entries = match kind {
        LogKind::Console => console::read(&page).await?,
        LogKind::Network => network::read(&page).await,
    };
    entries.retain(|entry| gate::may_read(call, &entry.origin));
    // Masked first, or a query could spell out a secret.
    entries.iter_mut().for_each(mask);
    let query = query.unwrap_or_default().to_lowercase();
    entries.retain(|entry| entry.text.to_lowercase().contains(&query));
    let all = entries.len();
    entries.retain(|entry| entry.level >= level);
    let quieter = all - entries.len();
    let began = activity::of(page.document().tab, |own| own.page_began);
    for entry in entries.iter_mut().filter(|entry| entry.time < began - CLOCK_SLACK) {
        entry.text.insert_str(0, "(earlier page) ");
    }

    let mut output =
        write(&page, entries, limit.unwrap_or(DEFAULT_LIMIT), DEFAULT_TOKENS, Output::default())
            .await?;
    if all == quieter {
        output = output.say("No entries.");
    }
    if quieter > 0 {
        output = output
            .say(format!("{} at lower levels; give level debug.", count(quieter, "more line")));
    }
    Ok(output)
}

/// Starts to collect a tab's errors, and gives the moment to pass to [`errors_since`]. It does not
/// wait for the page. Without the debugger, only failed requests are collected.
pub async fn mark(page: &Page) -> f64 {
    network::watch(page);
    if let Ok(debugger) = page.debugger().await {
        crate::task::spawn(async move { drop(debugger.report_console().await) });
    }
    js_sys::Date::now()
}

/// Adds the console errors and failed requests of the page's tab since `moment`, if there are any.
pub async fn errors_since(page: &Page, moment: f64, output: Output) -> Result<Output> {
    let tab = page.document().tab;
    let mut entries = console::errors(tab, moment);
    entries.extend(network::errors(tab, moment));
    entries.retain(|entry| gate::may_read(page.call(), &entry.origin));
    if entries.is_empty() {
        return Ok(output);
    }
    entries.iter_mut().for_each(mask);
    write(page, entries, ERRORS.0, ERRORS.1, output.say("Errors:")).await
}

/// Pages log what was typed into them, so values seen as credentials are masked too.
fn mask(entry: &mut Entry) {
    let masked = audit::secrets(|secrets| secrets.mask(&entry.text).into_owned());
    entry.text = text::visible(&clip(&masked, LONGEST_LINE)).replace('\n', "\n  ");
}

/// Adds the newest entries that fit, oldest first, under each origin's label. A run of equal ones
/// is one line.
async fn write(
    page: &Page,
    mut entries: Vec<Entry>,
    limit: usize,
    max_tokens: usize,
    mut output: Output,
) -> Result<Output> {
    entries.sort_by(|a, b| a.time.total_cmp(&b.time));
    let runs = entries.chunk_by(|a, b| a.origin == b.origin && a.text == b.text);
    let mut origins: Vec<(&Origin, Vec<String>)> = Vec::new();
    let (mut spent, mut left_out) = (WRAPPING, entries.len());
    for run in runs.rev().take(limit) {
        let Entry { origin, text, .. } = &run[0];
        let line = if run.len() > 1 { format!("{text} (×{})", run.len()) } else { text.clone() };
        let known = origins.iter().position(|(own, _)| *own == origin);
        spent += tokens::estimate(&line) + 1 + known.map_or(WRAPPING, |_| 0);
        if spent > max_tokens && !origins.is_empty() {
            break;
        }
        left_out -= run.len();
        match known {
            Some(index) => origins[index].1.push(line),
            None => origins.push((origin, vec![line])),
        }
    }
    for (origin, mut lines) in origins.into_iter().rev() {
        let permit =
            gate::pass(page.call(), Some(origin), None, Need::read("read this site's logs"))
                .await?;
        lines.reverse();
        output = output.quote(&permit, &lines.join("\n"));
    }
    Ok(match left_out {
        0 => output,
        _ => output.say(format!(
            "Left out: {}; `logs` takes query, level and limit.",
            count(left_out, "earlier line")
        )),
    })
}
