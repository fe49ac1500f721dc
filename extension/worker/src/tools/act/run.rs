//! One batch: it holds its tab, runs each step once, and stops at the first failure.

use futures::lock::OwnedMutexGuard;
use saw_core::{
    Failure, FailureKind, Millis, Origin, Result,
    policy::ToolKey,
    redact::Secrets,
    steps::{self, MAX_TIME, Request, Step},
    wire::content::ToContent,
};
use serde::de::DeserializeOwned;

use super::{Ran, Report, approval::Approvals, history, settle::Mark};
use crate::{
    browser::{Document, TabId, activity, tabs},
    call::Call,
    gate::{self, Need, Permit},
    page::{PROMPT, Page, debugger},
    task::{sleep, ticks, within},
    tools::observe,
};

/// How long a step waits for its element or its condition, unless it says otherwise.
pub const PATIENCE: Millis = 5000;

pub struct Run {
    pub call: Call,
    pub tab: TabId,
    /// The frame that counts as the page: 0, unless a script in a frame is the caller.
    pub(super) frame: i32,
    /// Covers reading and ordinary input on its origin.
    pub(super) permit: Option<Permit>,
    pub(super) tool: Option<ToolKey>,
    pub(super) approvals: Approvals,
    /// The step that is running, then those after it.
    pub(super) ahead: Vec<Step>,
    pub(super) ran: Vec<Ran>,
    /// The running step as it will be remembered.
    pub(super) record: Option<Ran>,
    pub(super) mark: Mark,
    /// Our words, each with any text of a page that goes with it.
    pub(super) notes: Vec<(String, Option<(Permit, String)>)>,
    /// The credentials that this batch has typed.
    pub(super) secrets: Secrets,
    /// When errors began to be collected.
    pub(super) errors_from: Option<f64>,
    /// The page, and the count of commits at which it was current.
    current: Option<(Page, u32)>,
    _held: OwnedMutexGuard<()>,
}

pub async fn ask<T: DeserializeOwned>(page: &Page, request: Request) -> Result<T> {
    observe::prepare(page).await?;
    page.ask_content(&ToContent::Act(request), PROMPT).await
}

/// Paces the tries of something that the page may not be ready for.
pub struct Tries {
    left: f64,
    last: f64,
    pause: Millis,
}

impl Tries {
    pub fn lasting(limit: Millis) -> Self {
        Self { left: limit as f64, last: ticks(), pause: 2 }
    }

    /// Leaves out the time since the last try, which the user spent on a question.
    pub fn excuse(&mut self) {
        self.last = ticks();
    }

    /// False once the time is up.
    pub async fn again(&mut self) -> bool {
        self.left -= ticks() - std::mem::replace(&mut self.last, ticks());
        if self.left > 0.0 {
            sleep(self.pause.min(self.left as Millis)).await;
            self.pause = (self.pause * 3 / 2).min(100);
        }
        self.left > 0.0
    }
}

impl Run {
    pub async fn start(call: &Call, tab: TabId, frame: i32) -> Result<Self> {
        let held = within(MAX_TIME, tabs::hold(tab)).await.ok_or_else(|| {
            FailureKind::Timeout.because("Another call is still using this tab.", "Nothing ran.")
        })?;
        activity::of(tab, |own| own.popups.clear());
        activity::follow(tab);
        Ok(Self {
            call: call.clone(),
            tab,
            frame,
            permit: None,
            tool: None,
            approvals: Approvals::default(),
            ahead: Vec::new(),
            ran: Vec::new(),
            record: None,
            mark: Mark::now(tab),
            notes: Vec::new(),
            secrets: Secrets::default(),
            errors_from: None,
            current: None,
            _held: held,
        })
    }

    pub async fn all(mut self, steps: &[Step]) -> Result<Report> {
        steps::check(steps)?;
        steps::refuse_keys(steps)?;
        self.ahead = steps.to_vec();
        for step in steps {
            if let Err(failure) = self.one(step).await {
                return Ok(Report::new(self, Some(failure)));
            }
            self.ahead.remove(0);
        }
        Ok(Report::new(self, None))
    }

    async fn one(&mut self, step: &Step) -> Result<()> {
        activity::follow(self.tab);
        let is_blocked = debugger::dialog(self.tab).is_some();
        if is_blocked && !matches!(step, Step::Dialog { .. } | Step::Navigate { .. }) {
            return Err(debugger::blocked(self.tab).await);
        }
        let page = self.page_if_readable().await.ok().flatten();
        let place = page.map(|page| (page.document().origin.clone(), page.document().url.clone()));
        self.record = Some(Ran { step: step.clone(), is_credential: false, place });
        super::steps::run(self, step).await?;
        if let Some(ran) = self.record.take() {
            if self.tool.is_none() {
                history::remember(&self.call.caller, self.tab, ran.clone());
            }
            self.ran.push(ran);
        }
        Ok(())
    }

    /// The running step's number, from 1.
    pub fn number(&self) -> usize {
        self.ran.len() + 1
    }

    pub fn note(&mut self, words: &str) {
        self.notes.push((format!("Step {}: {words}", self.number()), None));
    }

    pub fn covers(&self, origin: &Origin) -> bool {
        self.permit.as_ref().is_some_and(|permit| permit.origin() == Some(origin))
    }

    /// Passes the gate to read an origin, unless the batch's own permit covers it.
    pub async fn read(
        &self,
        origin: &Origin,
        document: Option<&Document>,
        need: Need,
    ) -> Result<Permit> {
        match self.permit.clone().filter(|_| self.covers(origin)) {
            Some(permit) => Ok(permit),
            None => gate::pass(&self.call, Some(origin), document, need).await,
        }
    }

    /// The tab's page now. The user is asked if its origin is new.
    pub async fn page(&mut self) -> Result<Page> {
        Ok(self.enter(true).await?.expect("the gate has allowed it, or failed"))
    }

    pub async fn page_if_readable(&mut self) -> Result<Option<Page>> {
        self.enter(false).await
    }

    /// Makes the next [`Self::page`] ask Chrome, as for an address that a script has changed.
    pub fn forget_page(&mut self) {
        self.current = None;
        Document::forget(self.tab);
    }

    async fn enter(&mut self, may_ask: bool) -> Result<Option<Page>> {
        let (moves, closed) = activity::of(self.tab, |own| (own.moves, own.closed));
        if let Some((page, _)) = self.current.as_ref().filter(|(_, at)| *at == moves && !closed) {
            return Ok(Some(page.clone()));
        }
        let document = match self.frame {
            0 => Document::latest(self.tab).await?,
            frame => Document::in_frame(self.tab, frame).await?,
        };
        let origin = &document.origin;
        if !may_ask && !self.covers(origin) && !gate::may_read(&self.call, origin) {
            return Ok(None);
        }
        let permit =
            self.read(origin, self.asking_in(&document), Need::read("read this page")).await?;
        let page = permit.page(document);
        self.current = page.clone().filter(|_| self.frame == 0).map(|page| (page, moves));
        Ok(page)
    }

    /// Where a question may be shown. A page that a JavaScript dialog has stopped can show none.
    pub fn asking_in<'d>(&self, document: &'d Document) -> Option<&'d Document> {
        debugger::dialog(self.tab).is_none().then_some(document)
    }

    /// Whether a failure may pass with time: the element is not there or not ready, or the page
    /// was replaced under a target that does not depend on it.
    pub fn may_pass(&self, failure: &Failure, has_ref: bool) -> bool {
        match failure.kind {
            FailureKind::Timeout => true,
            FailureKind::NotFound => !has_ref,
            FailureKind::Gone => !has_ref && !activity::of(self.tab, |own| own.closed),
            _ => false,
        }
    }
}
