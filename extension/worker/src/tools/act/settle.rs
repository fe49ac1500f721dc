//! Waits for what a step set going: a navigation, its requests, and the page's own work.

use saw_core::{
    Failure, FailureKind, Millis, Result,
    steps::{Load, Request, wire::Settled},
};

use super::run::{Run, Tries, ask};
use crate::{
    browser::{
        TabId,
        activity::{self, Activity},
        tabs,
    },
    page::{Page, debugger},
    settings,
    task::{ticks, unless, within},
    tools::observe,
};

/// A request or an image that takes longer is not waited for: it may be a stream.
const REQUEST_TIME: Millis = 3000;
/// For a spinner to go.
const BUSY_TIME: Millis = 1500;
/// For Chrome to report a navigation that a page has begun, or for a sign-in page to pass the tab on.
const GRACE: Millis = 500;
/// How long no request must run for the network to count as idle.
const QUIET: Millis = 500;
const MOST_REDIRECTS: usize = 20;
/// A navigation that was cancelled or replaced, or that turned out to be a download.
const ABORTED: &str = "net::ERR_ABORTED";

/// The state of a tab just before an input.
#[derive(Clone, Copy)]
pub struct Mark {
    time: f64,
    pub moves: u32,
    commits: u32,
}

impl Mark {
    pub fn now(tab: TabId) -> Self {
        activity::of(tab, |own| Self { time: ticks(), moves: own.moves, commits: own.commits })
    }

    fn is_left(&self, own: &Activity) -> bool {
        own.navigating
            || own.commits != self.commits
            || (own.moves != self.moves && own.error.is_some())
    }
}

/// How long a navigation may take.
pub fn load_time() -> Millis {
    settings::policy(|policy| policy.launch.navigation_timeout).unwrap_or(30_000)
}

fn late() -> Failure {
    FailureKind::Timeout.because(
        format!("The page did not load in {} s.", load_time() as f64 / 1000.0),
        "It may still; observe it, or navigate with an earlier `wait`.",
    )
}

fn left(limit: Millis, since: f64) -> Millis {
    limit.saturating_sub((ticks() - since) as Millis)
}

impl Run {
    /// False where time ran out. A JavaScript dialog ends the wait, since nothing moves behind it.
    pub async fn until(&self, limit: Millis, holds: impl Fn(&Activity) -> bool) -> bool {
        within(limit, unless(activity::until(self.tab, holds), debugger::blocked(self.tab)))
            .await
            .is_some()
    }

    fn is_stopped(&self) -> bool {
        debugger::dialog(self.tab).is_some() || activity::of(self.tab, |own| own.closed)
    }

    /// After an input in `page`. With `shows`, it should change something, so a page that has not
    /// changed gets until it has been drawn.
    pub async fn settle(&mut self, page: &Page, shows: bool) -> Result<Settled> {
        self.settle_holding(page, shows, None).await
    }

    /// [`Self::settle`], which spares a trip to the page by also telling whether it holds `text`.
    pub async fn settle_holding(
        &mut self,
        page: &Page,
        shows: bool,
        text: Option<&str>,
    ) -> Result<Settled> {
        let settled = self.quiet(page, shows, text).await?;
        if settled.stopped_download {
            self.note("The page tried to download a file. Use a download step to save it.");
        }
        if activity::of(self.tab, |own| self.mark.is_left(own)) {
            self.arrive(None).await?;
        }
        Ok(settled)
    }

    /// Until the page is quiet, or is being left.
    async fn quiet(&mut self, page: &Page, mut shows: bool, text: Option<&str>) -> Result<Settled> {
        let (mark, began) = (self.mark, ticks());
        // What a request has brought may be shown only with the next frame.
        let mut frame = activity::of(self.tab, |own| own.last_request > mark.time);
        let (mut busy, mut may_leave) = (Tries::lasting(BUSY_TIME), true);
        loop {
            let seen = ticks();
            let gone = activity::until(self.tab, |own| mark.is_left(own));
            if self.is_stopped() || activity::of(self.tab, |own| mark.is_left(own)) {
                return Ok(Settled::default());
            }
            let request = match text {
                Some(text) => Request::SettleHolding { frame, text: text.into() },
                None => Request::Settle { frame },
            };
            let settled: Settled = match unless(ask(page, request), gone).await {
                Ok(Ok(settled)) => settled,
                Ok(Err(failure)) if failure.kind == FailureKind::Timeout => return Err(failure),
                Ok(Err(_)) if page.document().is_top() => {
                    self.until(GRACE, |own| mark.is_left(own)).await;
                    return Ok(Settled::default());
                }
                _ => return Ok(Settled::default()),
            };
            let (running, last) =
                activity::of(self.tab, |own| (own.requests_since(mark.time), own.last_request));
            let time_left = left(REQUEST_TIME, began);
            frame = true;
            if settled.missed {
                return Ok(settled);
            } else if settled.leaving && std::mem::take(&mut may_leave) {
                self.until(GRACE, |own| mark.is_left(own) || own.last_request > last).await;
            } else if (running > 0 || last > seen) && time_left > 0 {
                self.until(time_left, |own| {
                    mark.is_left(own) || own.requests_since(mark.time) == 0
                })
                .await;
            } else if !(settled.busy && busy.again().await)
                && (settled.changed || settled.drawn || !std::mem::take(&mut shows))
            {
                if running > 0 {
                    self.note(
                        "A request is still under way; add a wait step if its result matters.",
                    );
                }
                return Ok(settled);
            }
        }
    }

    /// For a tab that was just created.
    pub async fn await_first_page(&mut self, wait: Option<Load>) -> Result<()> {
        if !self.until(load_time(), |own| own.navigating || own.moves > 0).await {
            return Err(late());
        }
        self.arrive(wait).await
    }

    /// Follows a navigation to its end. By default that is the load event and the page's first
    /// requests, as far as they come soon; a state that was asked for has to be reached.
    pub async fn arrive(&mut self, wait: Option<Load>) -> Result<()> {
        let began = ticks();
        for _ in 0..MOST_REDIRECTS {
            if !self.until(left(load_time(), began), |own| !own.navigating).await {
                return Err(late());
            }
            self.mark = Mark { time: began, ..Mark::now(self.tab) };
            let mark = self.mark;
            match activity::of(self.tab, |own| own.error.clone()) {
                _ if self.is_stopped() => return Ok(()),
                // Chrome reports the navigation that gave way after the start of the one that replaced it.
                Some(code) if code == ABORTED => {
                    let mut tries = Tries::lasting(left(load_time(), began));
                    let has_moved = || activity::of(self.tab, |own| own.moves != mark.moves);
                    while !has_moved()
                        && tabs::get(self.tab).await?.status == "loading"
                        && tries.again().await
                    {}
                    if has_moved() {
                        continue;
                    }
                    self.note(
                        "No page came of the navigation. If it is a file, use a download step.",
                    );
                    return Ok(());
                }
                Some(code) => {
                    let cause = format!("The page did not load ({code}).");
                    return Err(
                        FailureKind::Network.because(cause, "Check the address and the server.")
                    );
                }
                None if wait == Some(Load::Commit) => return Ok(()),
                None => {}
            }
            let page = self.page_if_readable().await.ok().flatten();
            if let Some(page) = &page {
                // Both can be done while the page loads.
                let _ = futures::join!(self.wake(page), observe::prepare(page));
            }
            let reached = |load| move |own: &Activity| own.has_reached(load) || mark.is_left(own);
            let least = match wait {
                Some(Load::Load | Load::Idle) => Load::Load,
                _ => Load::DomContentLoaded,
            };
            if !self.until(left(load_time(), began), reached(least)).await {
                return Err(late());
            }
            match (wait, &page) {
                (Some(Load::Idle), _) if !self.idle(left(load_time(), began)).await => {
                    return Err(late());
                }
                (None, Some(page)) => {
                    self.until(REQUEST_TIME, reached(Load::Load)).await;
                    self.quiet(page, false, None).await?;
                }
                (None, None) => drop(self.until(GRACE, |own| mark.is_left(own)).await),
                _ => {}
            }
            if !activity::of(self.tab, |own| mark.is_left(own)) {
                return Ok(());
            }
        }
        Err(FailureKind::Network.because("The page keeps redirecting.", "Check the address."))
    }

    /// False where the network did not fall idle in time.
    pub async fn idle(&self, limit: Millis) -> bool {
        let began = ticks();
        let is_idle = |own: &Activity| !own.navigating && own.requests_since(0.0) == 0;
        while left(limit, began) > 0 && self.until(left(limit, began), is_idle).await {
            let last = activity::of(self.tab, |own| own.last_request);
            if self.is_stopped()
                || !self.until(QUIET, |own| !is_idle(own) || own.last_request > last).await
            {
                return true;
            }
        }
        false
    }
}
