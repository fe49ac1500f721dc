//! `act`, and the runner that every kind of step list goes through.
//!
//! | to | use |
//! |---|---|
//! | run a saved tool's steps under its own permit | [`run_as_tool`], then [`Report::brief`] |
//! | run steps as a client's own | [`run_steps`], then [`Report::full`] |
//! | open a page in a new tab and wait for it | [`open`] |
//! | get the last steps that worked | [`recent`] |

mod aim;
mod approval;
mod history;
mod input;
mod report;
mod run;
mod settle;
mod steps;

pub use history::{Ran, listen, recent};
pub use report::Report;
pub use run::Run;
use saw_core::{
    Result,
    policy::ToolKey,
    question::Detail,
    steps::Step,
    tools::{Act, checked_query},
};

use crate::{
    browser::{Document, tabs},
    call::Call,
    gate::{self, Need},
    output::Output,
    page::Page,
};

/// The bound on what a batch changed. The rest of the page is an `observe` away.
const CHANGES_TOKENS: usize = 2000;

pub async fn run(call: &Call, Act { tab, steps, query }: Act) -> Result<Output> {
    let (steps, query) = (saw_core::steps::parse(steps)?, checked_query(query)?);
    let document = tabs::document(call, tab.as_deref()).await?;
    run_steps(call, &document, &steps).await?.narrowed(query).full(CHANGES_TOKENS).await
}

/// Runs steps in a document's tab, passing the gate for reading and for input. It fails only if no
/// step was tried; a step's failure is in the report.
pub async fn run_steps(call: &Call, document: &Document, steps: &[Step]) -> Result<Report> {
    Run::start(call, document.tab, document.frame).await?.all(steps).await
}

/// Runs a saved tool's steps. The permit of `page` covers reading and ordinary input on its origin;
/// a consequential step passes the gate as part of `tool`, and another origin as it would for `act`.
pub async fn run_as_tool(page: &Page, tool: ToolKey, steps: &[Step]) -> Result<Report> {
    let mut run = Run::start(page.call(), page.document().tab, page.document().frame).await?;
    (run.permit, run.tool) = (Some(page.permit().clone()), Some(tool));
    run.all(steps).await
}

/// Passes the gate to read `url`, opens it in a new tab of the agent's and waits for it.
pub async fn open_to_read(
    call: &Call,
    url: &str,
    wait: Option<saw_core::steps::Load>,
) -> Result<Run> {
    let (url, origin) = saw_core::origin::web_address(url)?;
    let need = Need::read("open this site in a new tab").showing(Detail::text("Address", &url));
    gate::pass(call, Some(&origin), None, need).await?;
    let mut run = Run::start(call, tabs::create(call, &url).await?, 0).await?;
    run.await_first_page(wait).await.map(|()| run)
}

/// Opens `url`, of the permit's origin, in a new tab of the agent's and waits for it. A redirect
/// may have taken the document elsewhere: `permit.page` tells.
pub async fn open(permit: &gate::Permit, url: &str) -> Result<Document> {
    let (url, origin) = saw_core::origin::web_address(url)?;
    if permit.origin() != Some(&origin) {
        return Document::top(open_to_read(permit.call(), &url, None).await?.tab).await;
    }
    let mut run = Run::start(permit.call(), tabs::create(permit.call(), &url).await?, 0).await?;
    run.permit = Some(permit.clone());
    run.await_first_page(None).await?;
    Document::top(run.tab).await
}
