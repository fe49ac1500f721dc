//! From a step's target to an element that is ready for input and cleared by the gate.

use saw_chrome as chrome;
use saw_core::{
    Failure, FailureKind, Origin, Result,
    outline::{self, Frame, Target},
    steps::{
        Intent, Request,
        wire::{Aim, Aimed, Deed, Point},
    },
};
use serde::Deserialize;
use serde_json::json;

use super::{
    run::{PATIENCE, Run, Tries, ask},
    settle::Mark,
};
use crate::{
    browser::{self, activity},
    page::{PROMPT, Page, debugger::Debugger},
    tools::{
        logs,
        observe::{self, frames},
    },
};

/// An element that input may be sent to, now.
pub struct Hand {
    pub top: Page,
    /// The element's document: `top`, or a frame of another origin.
    pub page: Page,
    pub aimed: Aimed,
    /// In the tab's viewport.
    pub point: Point,
    /// None where input has to be DOM events.
    pub debugger: Option<Debugger>,
    /// Whether the tab holds a frame of another origin, which input must be kept out of.
    pub has_frames: bool,
}

impl Hand {
    pub async fn does(&self, deed: Deed) -> Result<bool> {
        ask(&self.page, Request::Do(deed)).await
    }

    pub fn failure(&self, cause: &str, next: &str) -> Failure {
        let found = &self.aimed.found;
        FailureKind::Failed
            .because(cause, next)
            .with_page_text(format!("[{} {}]", found.reference, found.description))
    }

    /// Whether input at `point`, or else a key, would go to the element's document.
    pub async fn is_reached(&self, point: Option<Point>) -> Result<bool> {
        Ok(receiver(&self.top, point)
            .await?
            .is_some_and(|own| own.document().id == self.page.document().id))
    }
}

/// The document that a click at `point`, or else a key, would go to. None if it may not be read.
async fn receiver(top: &Page, mut point: Option<Point>) -> Result<Option<Page>> {
    let mut page = top.clone();
    while let Some(reference) = ask::<Option<String>>(&page, Request::FrameAt(point)).await? {
        let request = outline::Request::Frames { target: Some(Target::of_ref(reference)) };
        let Some(frame) = observe::ask::<Vec<Frame>>(&page, request).await?.pop() else {
            return Ok(None);
        };
        let Some(inner) = frames::Readable::below(&page).await.inside(&frame).cloned() else {
            return Ok(None);
        };
        point = point.map(|Point { x, y }| Point { x: x - frame.area.x, y: y - frame.area.y });
        page = inner;
    }
    Ok(Some(page))
}

/// Confirms a page, and gives whether its tab holds a frame of another origin.
async fn has_frames(top: &Page) -> Result<bool> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Listed {
        document_id: String,
        url: String,
    }
    let own = top.document();
    let all = chrome::call("webNavigation.getAllFrames", [json!({ "tabId": own.tab })]).await;
    let all: Vec<Listed> = all.ok().flatten().unwrap_or_default();
    if !all.iter().any(|frame| frame.document_id == own.id) {
        own.confirm().await?;
    }
    Ok(all.iter().any(|frame| Origin::of(&frame.url).as_ref() != Some(&own.origin)))
}

impl Run {
    /// Attaches the debugger if it can, so that a background tab draws and takes input.
    pub async fn wake(&mut self, page: &Page) -> Option<Debugger> {
        let debugger = page.debugger().await.ok()?;
        page.bounded(PROMPT, async { debugger.wake().await.map_err(browser::failure) })
            .await
            .ok()?;
        Some(debugger)
    }

    /// Waits until the target, or else the focus, can take the step. `is_own` is false for a step's
    /// second element, such as where a drag ends.
    pub async fn aim(
        &mut self,
        target: Option<&Target>,
        intent: Intent,
        is_own: bool,
    ) -> Result<Hand> {
        let has_ref = target.is_some_and(|target| target.anchor().is_some());
        let (mut tries, mut asked) = (Tries::lasting(PATIENCE), false);
        loop {
            let waited = self.call.waited.get();
            let hand = self.try_aim(target, intent, is_own && has_ref).await;
            if self.call.waited.get() > waited {
                tries.excuse();
            }
            let mut hand = match hand {
                Ok(hand) => hand,
                Err(failure) if self.may_pass(&failure, has_ref) && tries.again().await => continue,
                Err(failure) => return Err(failure),
            };
            let found = hand.aimed.found.clone();
            let needs_approval =
                found.facts.consequence(intent).is_some() && !self.is_approved(&hand.page, &found);
            let is_swapped = is_own
                && self.approvals.shown.take().is_some_and(|shown| {
                    (shown.reference, shown.description)
                        != (found.reference.clone(), found.description.clone())
                });
            if needs_approval || is_swapped {
                if is_swapped || std::mem::replace(&mut asked, true) {
                    let cause =
                        "The element changed after it was approved, so nothing was done to it.";
                    return Err(Failure {
                        kind: FailureKind::Gone,
                        ..hand.failure(cause, "Look at the page again.")
                    });
                }
                self.approve(&hand.page, found).await?;
                tries.excuse();
                continue;
            }
            if is_own {
                self.record_target(
                    hand.aimed.durable.take(),
                    found.facts.is_credential && intent.types(),
                );
            }
            const NOTE: &str =
                "The debugger is not available, so input was DOM events, which some pages ignore.";
            if hand.debugger.is_none() && self.notes.iter().all(|(note, _)| note != NOTE) {
                self.notes.push((NOTE.into(), None));
            }
            self.mark = Mark::now(self.tab);
            return Ok(hand);
        }
    }

    pub fn record_target(&mut self, durable: Option<Target>, is_credential: bool) {
        let Some(mut ran) = self.record.take() else { return };
        if let (Some(target), Some(durable)) = (ran.step.target_mut(), durable) {
            *target = durable;
        }
        if is_credential {
            self.learn(&ran.step);
            (ran.step, ran.is_credential) = (ran.step.without_typed(), true);
        }
        self.record = Some(ran);
    }

    async fn try_aim(
        &mut self,
        target: Option<&Target>,
        intent: Intent,
        durable: bool,
    ) -> Result<Hand> {
        // Input would land in whatever page comes next.
        if activity::of(self.tab, |own| own.navigating) {
            self.arrive(None).await?;
        }
        let top = self.page().await?;
        let (page, target) = match target {
            Some(target) => {
                frames::locate(&top, target).await.map(|(page, own)| (page, Some(own)))?
            }
            None => (
                receiver(&top, None).await?.ok_or_else(|| {
                    FailureKind::Refused.because(
                        "The focus is in a frame of a site without a grant.",
                        "Give the step a target.",
                    )
                })?,
                None,
            ),
        };
        self.admit(&page).await?;
        let debugger = self.wake(&top).await;
        if self.errors_from.is_none() {
            self.errors_from = Some(logs::mark(&top).await);
        }
        let request = Request::Aim { aim: Aim { target, intent }, durable };
        let (aimed, has_frames): (Aimed, _) =
            futures::try_join!(ask(&page, request), has_frames(&top))?;
        let (x, y) = frames::offset(&top, &page).await?;
        let point = Point { x: aimed.point.x + x, y: aimed.point.y + y };
        let hand = Hand { top, page, aimed, point, debugger, has_frames };
        let needs_route =
            hand.page.document().id != hand.top.document().id && intent != Intent::Upload;
        if needs_route && !hand.is_reached(intent.points().then_some(point)).await? {
            let failure =
                hand.failure("Something covers the element's frame.", "Deal with that first.");
            return Err(Failure { kind: FailureKind::Timeout, ..failure });
        }
        Ok(hand)
    }
}
