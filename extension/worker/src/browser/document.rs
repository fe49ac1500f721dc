//! One document in one frame, as Chrome reports it. A page has no say in any of this.

use saw_chrome as chrome;
use saw_core::{Failure, FailureKind, Origin, Result};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use super::{TabId, activity};
use crate::task::Signal;

thread_local! {
    static NAVIGATED: Signal = Signal::default();
}

#[derive(Clone, Debug)]
pub struct Document {
    pub tab: TabId,
    /// 0 for the top frame.
    pub frame: i32,
    /// Changes with each navigation that loads a document.
    pub id: String,
    pub origin: Origin,
    pub url: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Frame {
    document_id: String,
    url: String,
    error_occurred: bool,
}

async fn frame(tab: TabId, frame: i32) -> Option<Frame> {
    let query = json!({ "tabId": tab, "frameId": frame });
    chrome::call("webNavigation.getFrame", [query]).await.ok().flatten()
}

fn replaced() -> Failure {
    FailureKind::Gone.because(
        "The page navigated or closed in the course of this call.",
        "Look at the tab again before you repeat anything.",
    )
}

impl Document {
    /// The document that a tab shows now.
    pub async fn top(tab: TabId) -> Result<Self> {
        Self::in_frame(tab, 0).await
    }

    /// [`Self::top`], without asking Chrome again if it has reported no change since. Should its
    /// report be under way, requests to the document fail as they would a moment later.
    pub async fn latest(tab: TabId) -> Result<Self> {
        let (known, moves) = activity::of(tab, |own| {
            (own.document.clone().filter(|_| !own.navigating && !own.closed), own.moves)
        });
        if let Some((document, _)) = known.filter(|(_, at)| *at == moves) {
            return Ok(document);
        }
        let document = Self::top(tab).await?;
        activity::of(tab, |own| own.document = Some((document.clone(), moves)));
        Ok(document)
    }

    /// Makes the next [`Self::latest`] ask Chrome.
    pub fn forget(tab: TabId) {
        activity::of(tab, |own| own.document = None);
    }

    pub async fn in_frame(tab: TabId, frame_id: i32) -> Result<Self> {
        let frame = frame(tab, frame_id).await.ok_or_else(|| {
            FailureKind::Gone.because(
                "The tab or frame has no page: it is closed, discarded or still opening.",
                "List the tabs, or open one.",
            )
        })?;
        let origin = Origin::of(&frame.url).ok_or_else(|| {
            FailureKind::Refused.because(
                "The tab is not on a web page, and only http(s) pages can be used.",
                "Name another tab, or open one with `tabs`.",
            )
        })?;
        Ok(Self { tab, frame: frame_id, id: frame.document_id, origin, url: frame.url })
    }

    pub fn is_top(&self) -> bool {
        self.frame == 0
    }

    /// Whether this is Chrome's error page, or a page whose next navigation failed.
    pub async fn failed_to_load(&self) -> bool {
        frame(self.tab, self.frame).await.is_some_and(|frame| frame.error_occurred)
    }

    /// Fails unless this is still the document in its frame.
    pub async fn confirm(&self) -> Result<()> {
        let current = frame(self.tab, self.frame).await;
        if current.is_some_and(|frame| frame.document_id == self.id) {
            return Ok(());
        }
        Self::forget(self.tab);
        Err(replaced())
    }

    /// Waits for the end of any navigation that would replace this document, and fails if it has.
    pub async fn outlast_navigation(&self) -> Result<()> {
        if !activity::of(self.tab, |own| own.is_leaving(self.frame)) {
            return Ok(());
        }
        activity::until(self.tab, |own| !own.is_leaving(self.frame)).await;
        self.confirm().await
    }

    /// Ends when a navigation or the closing of a tab has taken this document away. A document
    /// that goes into the back/forward cache leaves requests unanswered, so they wait for this too.
    pub async fn gone(&self) -> Failure {
        let mut navigated = NAVIGATED.with(Signal::next);
        loop {
            navigated.await;
            navigated = NAVIGATED.with(Signal::next);
            if let Err(failure) = self.confirm().await {
                return failure;
            }
        }
    }
}

pub fn listen() {
    for event in ["webNavigation.onCommitted", "webNavigation.onErrorOccurred", "tabs.onRemoved"] {
        chrome::listen(event, |_: (IgnoredAny, IgnoredAny, IgnoredAny)| {
            NAVIGATED.with(Signal::raise)
        });
    }
}
