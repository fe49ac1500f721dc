//! Frames of other origins. A content script sees into those of its own origin; each of the rest is
//! a document of its own, which is opened only if its origin may be read.

use futures::future::join_all;
use saw_chrome as chrome;
use saw_core::{
    FailureKind, Millis, Origin, Result,
    outline::{Frame, Identity, Ref, Request, Target},
};
use serde::Deserialize;
use serde_json::json;

use super::ask::{ask, identify, prepare};
use crate::{browser::Document, gate, page::Page, task::within};

/// A frame that is stuck must not hold up its page for long.
const PATIENCE: Millis = 5000;
/// Each readable frame gets a content script, which takes a few milliseconds.
const MOST_FRAMES: usize = 32;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    frame_id: i32,
    document_id: String,
    parent_document_id: Option<String>,
    url: String,
}

/// The documents below `top` that its content script may be unable to see into.
async fn documents_below(top: &Document) -> Vec<Document> {
    let listed = chrome::call("webNavigation.getAllFrames", [json!({ "tabId": top.tab })]).await;
    let mut listed: Vec<Listed> = listed.ok().flatten().unwrap_or_default();
    let (mut found, mut next) = (vec![top.clone()], 0);
    while let Some(parent) = found.get(next).cloned() {
        next += 1;
        let children =
            listed.extract_if(.., |frame| frame.parent_document_id.as_ref() == Some(&parent.id));
        found.extend(children.filter_map(|Listed { frame_id, document_id, url, .. }| {
            // Only a frame's parent can give it a `srcdoc`, even one that is sandboxed.
            let origin =
                if url == "about:srcdoc" { parent.origin.clone() } else { Origin::of(&url)? };
            Some(Document { tab: top.tab, frame: frame_id, id: document_id, origin, url })
        }));
    }
    found.split_off(1)
}

/// A guess from the frame's `src`, good only for sharing out tokens.
pub fn may_be_readable(page: &Page, frame: &Frame) -> bool {
    Origin::of(&frame.origin).is_none_or(|origin| gate::may_read(page.call(), &origin))
}

/// The frames below a page that its call may read.
pub struct Readable(Vec<(Page, Identity)>);

impl Readable {
    pub async fn below(page: &Page) -> Self {
        let open = async |document| {
            let inner = gate::enter_if_readable(page.call(), document).await.ok()??;
            let identity = within(PATIENCE, identify(&inner)).await?.ok()?;
            Some((inner, identity))
        };
        let documents = documents_below(page.document()).await.into_iter();
        let readable = documents.filter(|document| gate::may_read(page.call(), &document.origin));
        Self(join_all(readable.take(MOST_FRAMES).map(open)).await.into_iter().flatten().collect())
    }

    /// The document that is certainly the one in `frame`.
    pub fn at(&self, frame: &Frame) -> Option<&Page> {
        let is_there = |identity: &Identity| frame.place.is_some() && identity.place == frame.place;
        self.0.iter().find(|(_, identity)| is_there(identity)).map(|(page, _)| page)
    }

    /// [`Self::at`], or for a frame in a shadow tree, the only such document of its `src`'s origin.
    pub fn inside(&self, frame: &Frame) -> Option<&Page> {
        if frame.place.is_some() {
            return self.at(frame);
        }
        let mut alike = self.0.iter().filter(|(page, identity)| {
            identity.place.is_none() && page.document().origin.as_str() == frame.origin
        });
        alike.next().filter(|_| alike.next().is_none()).map(|(page, _)| page)
    }
}

/// The document whose refs start with `letters`. Failing that it is `top`, which calls them stale.
pub async fn with_letters(top: &Page, letters: &str) -> Result<Page> {
    if prepare(top).await? == letters {
        return Ok(top.clone());
    }
    let mut frames = Readable::below(top).await.0.into_iter();
    Ok(frames
        .find(|(_, identity)| identity.letters == letters)
        .map_or(top.clone(), |(page, _)| page))
}

/// The prepared document that has to resolve a target, and the target as that document takes it.
/// A target reaches a frame of another origin by a ref from it, or by being `within` the frame.
/// The page has a permit to read; anything more on another origin needs the gate again.
pub async fn locate(top: &Page, target: &Target) -> Result<(Page, Target)> {
    prepare(top).await?;
    let mut page = match target.anchor() {
        Some(anchor) => with_letters(top, Ref::parse(anchor)?.letters).await?,
        None => top.clone(),
    };
    if target.within.is_none() || documents_below(page.document()).await.is_empty() {
        return Ok((page, target.clone()));
    }
    let steps: Vec<_> =
        std::iter::successors(Some(target), |step| step.within.as_deref()).collect();
    let mut scope = None;
    for step in steps[1..].iter().rev() {
        let step = Target { within: scope.take(), ..(*step).clone() };
        let found: Vec<Frame> = ask(&page, Request::Frames { target: Some(step.clone()) }).await?;
        match found.first() {
            Some(frame) => {
                page = Readable::below(&page).await.inside(frame).ok_or_else(closed)?.clone()
            }
            None => scope = Some(Box::new(step)),
        }
    }
    Ok((page, Target { within: scope, ..target.clone() }))
}

fn closed() -> saw_core::Failure {
    FailureKind::Refused.because(
        "The frame is still loading, or its site has no grant.",
        "Open the frame's site with `tabs`, so that the user can grant it.",
    )
}

/// Where the corner of `inner`'s viewport is in that of `top`, in CSS pixels.
pub async fn offset(top: &Page, inner: &Page) -> Result<(f64, f64)> {
    if inner.document().id == top.document().id {
        return Ok((0.0, 0.0));
    }
    let readable = Readable::below(top).await;
    let mut waiting = vec![(top, 0.0, 0.0)];
    while let Some((page, x, y)) = waiting.pop() {
        for frame in ask::<Vec<Frame>>(page, Request::Frames { target: None }).await? {
            let Some(page) = readable.inside(&frame) else { continue };
            let (x, y) = (x + frame.area.x, y + frame.area.y);
            if page.document().id == inner.document().id {
                return Ok((x, y));
            }
            waiting.push((page, x, y));
        }
    }
    Err(FailureKind::Gone.because("The frame is hidden or gone.", "Call observe for current refs."))
}
