//! Runs a saved tool's steps, and says in few words what came of them.

use saw_core::{
    Failure, FailureKind, Result,
    library::{
        route::page_of,
        secret_in,
        template::{self, Filled},
        wire::Survey,
    },
    outline::{Outline, Reading, Request, Target},
    policy::ToolKey,
    redact::{Secrets, is_credential_name, speaks_of_signing_in},
    steps::Step,
    text::{count, prefix},
    wire::content::ToContent,
};
use serde_json::{Map, Value};

use super::place;
use crate::{
    browser::Document,
    output::Output,
    page::{PROMPT, Page},
    tools::{act, observe},
};

/// What the page shows afterwards, so that a whole call stays within 300 tokens. An `extract` step
/// takes its place.
const RESULT_TOKENS: usize = 170;
/// Enough of an argument to find it by.
const LONGEST_SOUGHT: usize = 60;
/// How an outline shows that a page has turned something down.
const COMPLAINTS: &str = "alert|invalid";

pub async fn run(
    start: &Page,
    tool: ToolKey,
    steps: &[Filled],
    arguments: &Map<String, Value>,
) -> Result<Output> {
    let literals = template::literals(steps);
    let extracts = |part: &[Filled]| part.iter().any(|it| matches!(it.step, Step::Extract { .. }));
    let (mut page, mut output, mut done) = (start.clone(), Output::default(), 0);
    let mut secrets = Secrets::default();
    // Some sites have a box to sign in on every page.
    let always_asks = place::asks_to_sign_in(start).await;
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
        let typed = own.iter().zip(report.ran()).filter(|(_, ran)| ran.is_credential);
        typed.filter_map(|(step, _)| step.typed()).for_each(|text| secrets.learn(&text));

        let plain = report.ran().iter().filter(|ran| !ran.is_credential);
        start.call().typed.borrow_mut().extend(plain.filter_map(|ran| ran.step.typed()));

        let now = Document::in_frame(start.document().tab, start.document().frame).await.ok();
        let (is_open, now) = (now.is_some(), now.and_then(|now| start.permit().page(now)));
        let (failure, is_last) = (report.failure.take(), done == steps.len());
        let ran = format!("{done} of {} ran.", count(steps.len(), "step"));
        let has_moved = |now: &Page| page_of(&now.document().url) != page_of(&start.document().url);
        let may_be_signed_out = |now: &Page| match failure {
            _ if has_moved(now) && speaks_of_signing_in(&page_of(&now.document().url)) => true,
            Some(_) => done == 0 || !always_asks,
            None => has_moved(now) && !always_asks,
        };
        match &now {
            _ if failure.as_ref().is_some_and(|it| it.kind == FailureKind::Refused) => {}
            Some(now) if may_be_signed_out(now) && place::asks_to_sign_in(now).await => {
                return Err(place::hand_over(&ran));
            }
            None if is_open && !is_last => return Err(place::went_elsewhere(&ran)),
            _ => {}
        }
        if let Some(failure) = failure {
            let failed = Output::default().fail(start.call(), in_step(&steps[done], failure));
            return Ok(failed.then(output).then(report.brief().await?).mask(&secrets));
        }
        let shows_page = is_last && !extracts(steps);
        output = match &now {
            None if shows_page => report.full(RESULT_TOKENS).await?,
            Some(now) if shows_page => outcome(now, arguments, report.brief().await?).await,
            _ if is_last || extracts(part) => output.then(report.brief().await?),
            _ => output,
        };
        page = now.unwrap_or(page);
    }
    Ok(output.mask(&secrets))
}

/// Numbers the step as the tool has it, whichever steps this call has left out.
fn in_step(at: &Filled, failure: Failure) -> Failure {
    let cause = format!("Step {} ({}): {}", at.index + 1, at.step.action(), failure.cause);
    let next = match failure.kind {
        FailureKind::NotFound | FailureKind::Invalid => {
            "Check the arguments. To correct a step, with `within` or `nth` if several match, get them from discover_tools with the tool's name, and save again.".into()
        }
        _ => failure.next.clone(),
    };
    Failure { cause, next, ..failure }
}

/// Adds what is new on the page if that fits, and else the lines that mention an argument. The
/// steps have run, so a page that cannot be read is no failure.
async fn outcome(page: &Page, arguments: &Map<String, Value>, output: Output) -> Output {
    let max_tokens = RESULT_TOKENS;
    let changes = Request::Changes { max_tokens, known: Vec::new() };
    let Ok(mut shown) = observe::ask::<Outline>(page, changes).await else { return output };
    let plain = arguments.iter().filter(|(name, _)| !is_credential_name(name));
    let sought = plain.filter_map(|(_, value)| value.as_str());
    let sought: Vec<_> =
        sought.map(|text| prefix(text, LONGEST_SOUGHT).replace('|', " ")).collect();
    let mut note = shown.left_out.take().map(|_| "That is a part of the page; observe shows more.");
    if note.is_some() && !sought.is_empty() {
        let query = Some(format!("{}|{COMPLAINTS}", sought.join("|")));
        let search = async |target| {
            let reading =
                Reading { query: query.clone(), target, max_tokens, ..Reading::default() };
            let found = observe::ask::<Outline>(page, Request::Read(reading)).await;
            found.ok().filter(|found| !found.text.is_empty())
        };
        if let Some(mut found) = search(None).await {
            // A header that greets the user by the very name that was sought can take up the room.
            if found.left_out.is_some() && !COMPLAINTS.split('|').any(|it| found.text.contains(it))
            {
                let main = Target { role: Some("main".into()), ..Target::default() };
                found = search(Some(main)).await.unwrap_or(found);
            }
            shown.text = found.text;
            note = Some(match found.left_out {
                None => "Those lines mention the arguments; observe shows more.",
                Some(_) => "More lines than these mention the arguments; observe shows them.",
            });
        }
    }
    match format!("{}\n{}", shown.heading, shown.text).trim() {
        "" => output.say("Nothing changed on the page."),
        text => note.into_iter().fold(output.quote(page.permit(), text), Output::say),
    }
}
