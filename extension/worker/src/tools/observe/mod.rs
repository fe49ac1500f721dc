//! `observe`, and the outlines and changes that other tools end with.

mod ask;
pub mod frames;
mod landmarks;
mod offer;

use std::collections::VecDeque;

pub use ask::{ask, prepare};
use saw_core::{
    Result,
    outline::{AS_BEFORE, Outline, Reading, Ref, Request, tokens},
    tools::Observe,
};

use crate::{
    browser::tabs,
    call::Call,
    gate::{self, Need},
    output::Output,
    page::Page,
};

/// The tokens of our own words around one document's text: its label, what was left out, the tab.
const WRAPPING: usize = 90;
/// A frame is not worth reading in fewer tokens.
const LEAST_FOR_FRAME: usize = 200;
/// How many unread frames are named.
const MOST_NAMED: usize = 8;
const NAMING: usize = 80;

pub async fn run(call: &Call, arguments: Observe) -> Result<Output> {
    let tab = arguments.tab.clone();
    let mut reading = arguments.reading()?;
    let document = tabs::document(call, tab.as_deref()).await?;
    let top = gate::enter(call, document, Need::read("read this page")).await?;
    let page = match (&reading.cursor, reading.target.take()) {
        (Some(cursor), _) => match Ref::of_cursor(cursor) {
            Some(cursor) => frames::with_letters(&top, cursor.letters).await?,
            None => top.clone(),
        },
        (None, Some(target)) => {
            let (page, target) = frames::locate(&top, &target).await?;
            reading.target = Some(target);
            page
        }
        (None, None) => top.clone(),
    };
    let output = read(&page, reading, Output::default()).await?;
    top.document().confirm().await?;
    Ok(output)
}

/// Adds the page's tools and its outline, or else the lines that fit `query`, in at most `max_tokens`.
pub async fn outline(
    page: &Page,
    query: Option<String>,
    max_tokens: usize,
    output: Output,
) -> Result<Output> {
    read(page, Reading { query, max_tokens, ..Reading::default() }, output).await
}

/// Adds what changed in the page and its readable frames since they last gave an outline, in at
/// most `max_tokens`. For a document that has given none, that is its outline, in which the
/// landmarks that the caller has just seen on the site are folded.
pub async fn changes(page: &Page, max_tokens: usize, output: Output) -> Result<Output> {
    let request = |max_tokens| Request::Changes { max_tokens, known: Vec::new() };
    let room = max_tokens.saturating_sub(WRAPPING);
    let known = landmarks::known(page);
    let own: Outline = ask(page, Request::Changes { max_tokens: room, known }).await?;
    landmarks::note(page, &own);
    let output = match own.is_changes && own.text.is_empty() && own.heading.is_empty() {
        true if own.frames.is_empty() => output.say("Nothing changed on the page."),
        true => output,
        false => add(output, page, "", &own),
    };
    let room = room.saturating_sub(cost(&own));
    Ok(add_frames(output, page, own, room, request).await)
}

async fn read(page: &Page, reading: Reading, output: Output) -> Result<Output> {
    let whole = reading.max_tokens.saturating_sub(WRAPPING);
    let is_plain = reading.query.is_none() && reading.target.is_none() && reading.cursor.is_none();
    let ask_for =
        |max_tokens| ask::<Outline>(page, Request::Read(Reading { max_tokens, ..reading.clone() }));
    // Most pages have no tools and no frames, so the outline is read as if it had all the room.
    let mut own = ask_for(whole).await?;
    // By now the page has reported any change to its tools from before this call.
    let tools = if is_plain { offer::tools(page, whole / 4).await } else { String::new() };
    let room = whole.saturating_sub(tokens::estimate(&tools));
    let for_frames = match &own.frames[..] {
        [] => 0,
        all if all.iter().any(|frame| frames::may_be_readable(page, frame)) => room / 2,
        _ => NAMING,
    };
    if cost(&own) + for_frames > room {
        own = ask_for(room.saturating_sub(for_frames)).await?;
    }
    landmarks::note(page, &own);
    let mut output = add(output, page, &tools, &own);
    if own.text.is_empty() && reading.query.is_some() {
        output = output.say("No line of this document matches.");
    }
    let room = room.saturating_sub(cost(&own));
    let Reading { mode, query, .. } = reading;
    let request = |max_tokens| {
        Request::Read(Reading { mode, query: query.clone(), max_tokens, ..Reading::default() })
    };
    Ok(add_frames(output, page, own, room, request).await)
}

fn cost(outline: &Outline) -> usize {
    tokens::estimate(&outline.heading) + tokens::estimate(&outline.text)
}

fn add(output: Output, page: &Page, tools: &str, outline: &Outline) -> Output {
    let parts = [&outline.heading, tools, &outline.text];
    let text = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n");
    let output = output.quote_up_to(page.permit(), &text, usize::MAX);
    let folded = outline.is_folded.then(|| {
        format!("In parts \"{AS_BEFORE}\", target by role and name, or observe for new refs.")
    });
    folded.iter().chain(&outline.left_out).fold(output, Output::say)
}

/// Adds the frames of other origins that `outline` met, each under its own origin's label, and
/// names those that it does not read.
async fn add_frames(
    mut output: Output,
    page: &Page,
    outline: Outline,
    room: usize,
    request: impl Fn(usize) -> Request,
) -> Output {
    if outline.frames.is_empty() {
        return output;
    }
    let readable = frames::Readable::below(page).await;
    let mut room = room.saturating_sub(NAMING);
    let mut waiting = VecDeque::from(outline.frames);
    let (mut closed, mut unread) = (Vec::new(), Vec::new());
    while let Some(frame) = waiting.pop_front() {
        let Some(inner) = readable.inside(&frame) else {
            closed.push(frame.reference);
            continue;
        };
        let others = waiting.iter().filter(|frame| readable.inside(frame).is_some()).count();
        let share = (room / (others + 1)).max(LEAST_FOR_FRAME + WRAPPING);
        let read = match share <= room {
            true => ask::<Outline>(inner, request(share - WRAPPING)).await.ok(),
            false => None,
        };
        let Some(mut read) = read else {
            unread.push(frame.reference);
            continue;
        };
        if !read.text.is_empty() {
            room = room.saturating_sub(cost(&read) + WRAPPING);
            output = add(output.say(format!("In frame {}:", frame.reference)), inner, "", &read);
        }
        waiting.extend(read.frames.drain(..));
    }
    // The same frames stay closed after each step of a task.
    closed.retain(|_| !outline.is_changes);
    let notes =
        [(closed, "Frames without a grant, not read"), (unread, "Frames left out; target one")];
    for (references, note) in notes.iter().filter(|(references, _)| !references.is_empty()) {
        let more = if references.len() > MOST_NAMED { " and more" } else { "" };
        let named = references[..references.len().min(MOST_NAMED)].join(", ");
        output = output.say(format!("{note}: {named}{more}."));
    }
    output
}
