//! What a batch did, and the reply that tells it.

use saw_core::{
    Failure, FailureKind, Millis, Origin, Result,
    text::{clip, count},
};

use super::{Ran, run::Run};
use crate::{
    browser::{Document, activity, tabs},
    gate::{self, Need},
    output::Output,
    page::{Page, debugger},
    settings,
    task::within,
    tools::{logs, observe},
};

/// For a popup to get its first page.
const POPUP_TIME: Millis = 3000;

/// It holds the tab until it is dropped.
pub struct Report {
    run: Run,
    /// Why the step after [`Self::ran`] failed. Later steps were not tried.
    pub failure: Option<Failure>,
    query: Option<String>,
}

/// An origin without a grant is named, so that it can be asked for, unless it is blocked.
fn unread(origin: &Origin) -> String {
    match settings::policy(|policy| policy.hides(origin)) {
        true => "a site that is closed to agents".into(),
        false => format!("{origin}, which you may not read yet"),
    }
}

impl Report {
    pub fn new(run: Run, failure: Option<Failure>) -> Self {
        Self { run, failure, query: None }
    }

    /// Has the page's lines that fit `query` told in place of its changes. After a failure, what the
    /// caller expected is no guide to what matters.
    pub fn narrowed(self, query: Option<String>) -> Self {
        Self { query: query.filter(|_| self.failure.is_none()), ..self }
    }

    pub fn ran(&self) -> &[Ran] {
        &self.run.ran
    }

    /// The page that the tab shows now, if it may be read.
    pub async fn page(&mut self) -> Option<Page> {
        self.run.page_if_readable().await.ok().flatten()
    }

    /// Which steps ran, what they extracted, and any failure, popup or dialog.
    pub async fn brief(mut self) -> Result<Output> {
        let output = self.steps();
        Ok(self.events(output).await?.mask(&self.run.secrets))
    }

    /// [`Self::brief`], and what changed on the page in at most `max_tokens`.
    pub async fn full(mut self, max_tokens: usize) -> Result<Output> {
        let mut output = self.steps();
        let kind = self.failure.as_ref().map(|failure| failure.kind);
        let is_untouched =
            self.run.ran.is_empty() && kind.is_some_and(|kind| kind != FailureKind::Failed);
        if !is_untouched && kind != Some(FailureKind::Network) {
            output = self.look(output, max_tokens, false).await;
        }
        Ok(self.events(output).await?.mask(&self.run.secrets))
    }

    /// For a tool that goes to a page: its outline, with no word of steps.
    pub async fn outline(mut self, max_tokens: usize) -> Result<Output> {
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        let notes = self
            .run
            .notes
            .drain(..)
            .map(|(note, _)| note.trim_start_matches("Step 1: ").to_owned());
        let output = notes.fold(Output::default(), Output::say);
        let output = self.look(output, max_tokens, true).await;
        self.events(output).await
    }

    fn steps(&mut self) -> Output {
        let Run { ran, ahead, call, notes, .. } = &mut self.run;
        let mut output = match (self.failure.clone(), ahead.first()) {
            (Some(failure), Some(step)) => {
                let cause =
                    format!("Step {} ({}): {}", ran.len() + 1, step.action(), failure.cause);
                let all = count(ran.len() + ahead.len(), "step");
                Output::default()
                    .fail(call, Failure { cause, ..failure })
                    .say(format!("Ran {} of {all}.", ran.len()))
            }
            _ => Output::default().say(format!("Ran {}.", count(ran.len(), "step"))),
        };
        for (words, text) in notes.drain(..) {
            output = text
                .into_iter()
                .fold(output.say(words), |output, (permit, text)| output.quote(&permit, &text));
        }
        output
    }

    /// The steps have run, so a page that cannot be read is no failure of the call.
    async fn look(&mut self, mut output: Output, max_tokens: usize, whole: bool) -> Output {
        let tab = self.run.tab;
        for is_last_try in [false, true] {
            if debugger::dialog(tab).is_some() {
                break;
            }
            let seen = match self.run.page_if_readable().await {
                Ok(Some(page)) if whole || self.query.is_some() => {
                    observe::outline(&page, self.query.clone(), max_tokens, Output::default()).await
                }
                Ok(Some(page)) => observe::changes(&page, max_tokens, Output::default()).await,
                Ok(None) => Document::top(tab).await.map(|document| {
                    Output::default()
                        .say(format!("The tab went on to {}.", unread(&document.origin)))
                }),
                Err(failure) => Err(failure),
            };
            match seen {
                Ok(seen) => return output.then(seen),
                Err(_) if activity::of(tab, |own| own.closed) => {
                    return output.say("The tab has closed.");
                }
                Err(failure) if failure.kind == FailureKind::Gone && !is_last_try => {
                    self.run.forget_page();
                    let _ = self.run.arrive(None).await;
                }
                Err(failure) => {
                    output = output.say(format!("The page could not be read. {}", failure.cause));
                    break;
                }
            }
        }
        output
    }

    async fn events(&mut self, mut output: Output) -> Result<Output> {
        let (call, tab) = (self.run.call.clone(), self.run.tab);
        let told = async |output: Output,
                          words: String,
                          origin: Option<Origin>,
                          text: &str|
               -> Result<Output> {
            Ok(match origin {
                Some(origin) if self.run.covers(&origin) || gate::may_read(&call, &origin) => {
                    let permit = self.run.read(&origin, None, Need::read("read this site")).await?;
                    output.say(words).quote(&permit, &clip(text, 500))
                }
                Some(origin) => output.say(format!("{words} It is from {}.", unread(&origin))),
                None => output.say(words),
            })
        };
        if let Some(dialog) = debugger::dialog(tab) {
            let words =
                format!("A JavaScript {} is open; answer it with a dialog step.", dialog.kind);
            output = told(output, words, Origin::of(&dialog.url), &dialog.message).await?;
        }
        for popup in activity::of(tab, |own| std::mem::take(&mut own.popups)) {
            let _ = tabs::send_back(popup).await;
            tabs::adopt(&call.caller, popup);
            within(POPUP_TIME, activity::until(popup, |own| own.moves > 0)).await;
            if activity::of(popup, |own| own.closed || (own.commits == 0 && own.error.is_some())) {
                output = output.say(
                    "The page opened a tab that shows nothing. For a file, use a download step.",
                );
                continue;
            }
            let (origin, url) =
                Document::top(popup).await.ok().map(|own| (own.origin, own.url)).unzip();
            let words = format!("The page opened tab {}.", tabs::handle(popup));
            output = told(output, words, origin, &url.unwrap_or_default()).await?;
        }
        match (self.run.errors_from, self.page().await) {
            (Some(moment), Some(page)) => logs::errors_since(&page, moment, output).await,
            _ => Ok(output),
        }
    }
}
