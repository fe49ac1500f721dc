//! Runs a saved tool's steps, and says in few words what came of them.

use saw_core::{
    Failure, FailureKind, Result,
    library::{
        route::page_of,
        secret_in,
        template::{self, Filled},
        wire::Survey,
    },
    policy::ToolKey,
    steps::Step,
    text::count,
    wire::content::ToContent,
};

use super::place;
use crate::{
    audit,
    browser::Document,
    output::Output,
    page::{PROMPT, Page},
    tools::act::{self, Report},
};

/// What the page shows afterwards, so that a whole call stays within 300 tokens. An `extract` step
/// takes its place.
const RESULT_TOKENS: usize = 210;

pub async fn run(start: &Page, tool: ToolKey, steps: &[Filled]) -> Result<Output> {
    let literals = template::literals(steps);
    let extracts = |part: &[Filled]| part.iter().any(|it| matches!(it.step, Step::Extract { .. }));
    let (mut page, mut output, mut done) = (start.clone(), Output::default(), 0);
    // Each step that types stored text starts a part, so that its field is looked at first.
    let goes_on = |_: &Filled, next: &Filled| !next.types_literal || next.step.intent().is_none();
    for part in steps.chunk_by(goes_on) {
        let focus = literals.iter().find(|(it, _)| it.index == part[0].index).and_then(|it| it.1);
        if let Some(field) = focus.filter(|_| part[0].step.intent().is_some()) {
            let request = ToContent::Survey(Survey::AreCredentials(vec![field.clone()]));
            if page.ask_content::<Vec<bool>>(&request, PROMPT).await? == [true] {
                return Err(secret_in(&format!("Step {}", part[0].index + 1)));
            }
        }
        let own: Vec<_> = part.iter().map(|it| it.step.clone()).collect();
        let mut report = act::run_as_tool(&page, tool.clone(), &own).await?;
        done += report.ran().len();
        let now = Document::in_frame(start.document().tab, start.document().frame).await;
        let (is_open, now) = (now.is_ok(), now.ok().and_then(|now| start.permit().page(now)));
        let ran = format!("{} of {} ran.", count(done, "step"), steps.len());
        let has_moved = |now: &Page| page_of(&now.document().url) != page_of(&start.document().url);
        let failure = match (report.failure.take(), &now) {
            (Some(failure), _) if failure.kind == FailureKind::Refused => Some(failure),
            (failure, Some(now))
                if (failure.is_some() || has_moved(now)) && place::asks_to_sign_in(now).await =>
            {
                return Err(place::hand_over(&ran));
            }
            (None, None) if is_open && done < steps.len() => {
                return Err(place::went_elsewhere(&ran));
            }
            (failure, _) => failure,
        };
        if let Some(failure) = failure {
            return failed(start, report, failure, &steps[done]).await.map(|it| it.then(output));
        } else if done == steps.len() && !extracts(steps) {
            return report.full(RESULT_TOKENS).await;
        } else if done == steps.len() || extracts(part) {
            output = output.then(report.brief().await?);
        }
        page = now.unwrap_or(page);
    }
    Ok(output)
}

/// Numbers the step as the tool has it, whichever steps this call has left out.
async fn failed(page: &Page, report: Report, failure: Failure, at: &Filled) -> Result<Output> {
    let cause = format!("Step {} ({}): {}", at.index + 1, at.step.action(), failure.cause);
    let next = match failure.kind {
        FailureKind::NotFound | FailureKind::Invalid => {
            "If the site has changed, save the tool again with this step corrected.".into()
        }
        _ => failure.next.clone(),
    };
    let output = Output::default().fail(page.call(), Failure { cause, next, ..failure });
    Ok(audit::secrets(|secrets| output.mask(secrets)).then(report.brief().await?))
}
