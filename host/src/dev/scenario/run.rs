//! Runs steps in a tab, and gives the verdict.

use std::{path::Path, time::Duration};

use saw_core::{
    FailureKind, Millis,
    outline::Target,
    redact::MASK,
    steps::{Assertion, MAX_STEPS, Property, Step, Wait},
    text::{clip, quoted},
    tools::{Act, CallTool, NO_RESULT, Source, Tool},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

use super::{Contract, ExpectedError, Item, Presence, Scenario};
use crate::dev::{
    hash_of,
    page::{Descriptor, Page, Said},
};

/// How long a tool has to come or go: as long as `assert` waits.
pub const PATIENCE: Millis = 5000;
const POLL: Duration = Duration::from_millis(50);
/// Of a result that is shown, in bytes.
const EXCERPT: usize = 500;

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    Unknown,
    Fail,
}

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Unknown => "unknown",
            Self::Fail => "fail",
        }
    }

    /// 2 is for wrong usage, and for a file that cannot be used.
    pub fn code(self) -> u8 {
        match self {
            Self::Pass => 0,
            Self::Fail => 1,
            Self::Unknown => 3,
        }
    }
}

/// Why a run did not pass.
pub struct Stop {
    pub verdict: Verdict,
    /// From 1.
    pub step: Option<usize>,
    pub said: Said,
}

/// Whatever is not a check that was made and did not hold says nothing about the app.
impl From<Said> for Stop {
    fn from(said: Said) -> Self {
        Self { verdict: Verdict::Unknown, step: None, said }
    }
}

impl Stop {
    pub fn unknown(kind: FailureKind, words: impl std::fmt::Display) -> Self {
        Said::ours(kind, words).into()
    }

    fn fail(words: String) -> Self {
        Self { verdict: Verdict::Fail, ..Self::unknown(FailureKind::Failed, words) }
    }

    fn showing(self, tool: &Descriptor, text: &str) -> Self {
        Self { said: self.said.quoting(tool.origin.as_str(), &clip(text, EXCERPT)), ..self }
    }

    fn at(self, index: usize) -> Self {
        Self { step: Some(index + 1), ..self }
    }
}

/// Opens `url` in a new tab and runs the scenario there.
pub async fn scenario(page: &mut Page<'_>, scenario: &Scenario, url: &str) -> Result<(), Stop> {
    let running = async {
        page.open(url).await?;
        items(page, &scenario.items, &scenario.folder).await
    };
    within(scenario.timeout, running).await
}

pub async fn within(
    limit: Millis,
    run: impl Future<Output = Result<(), Stop>>,
) -> Result<(), Stop> {
    timeout(Duration::from_millis(limit), run).await.unwrap_or_else(|_| {
        let words = format!("The run took over {limit} ms. Raise `timeout`.");
        Err(Stop::unknown(FailureKind::Timeout, words))
    })
}

/// Steps in a row go as one batch, so that the user is asked once for them.
pub async fn items(page: &mut Page<'_>, items: &[Item], folder: &Path) -> Result<(), Stop> {
    let mut waiting = Vec::new();
    for (index, item) in items.iter().enumerate() {
        if item.step().is_none() || waiting.len() + 2 > MAX_STEPS {
            batch(page, std::mem::take(&mut waiting)).await?;
        }
        match item {
            Item::Page(step) => {
                waiting.extend(guard(step).map(|step| Planned { index, step, judges: false }));
                let judges = matches!(**step, Step::Assert(_));
                waiting.push(Planned { index, step: placed(step, folder), judges });
            }
            Item::Contract(own) => contract(page, own).await.map_err(|stop| stop.at(index))?,
            Item::Presence(own) => presence(page, own).await.map_err(|stop| stop.at(index))?,
        }
    }
    batch(page, waiting).await
}

struct Planned {
    index: usize,
    step: Step,
    judges: bool,
}

/// What must be there for a step that finds nothing inside it to mean anything.
pub fn container(step: &Step) -> Option<(&Target, Option<Millis>)> {
    match step {
        Step::Assert(Assertion { target, property: Property::Count, timeout, .. })
        | Step::Wait(Wait { target: Some(target), gone: true, timeout, .. }) => {
            Some((target.within.as_deref()?, *timeout))
        }
        _ => None,
    }
}

fn guard(step: &Step) -> Option<Step> {
    let (target, timeout) = container(step)?;
    let timeout = timeout.or(Some(PATIENCE));
    Some(Step::Wait(Wait { target: Some(target.clone()), timeout, ..Wait::default() }))
}

fn placed(step: &Step, folder: &Path) -> Step {
    let place = |path: &mut String| *path = folder.join(&path).to_string_lossy().into();
    let mut step = step.clone();
    match &mut step {
        Step::Upload { path, .. } => path.0.iter_mut().for_each(place),
        Step::Download { path, .. } => place(path),
        _ => {}
    }
    step
}

async fn batch(page: &mut Page<'_>, planned: Vec<Planned>) -> Result<(), Stop> {
    if planned.is_empty() {
        return Ok(());
    }
    let steps: Vec<_> = planned.iter().map(|it| &it.step).collect();
    let Err(said) = page.call(Act::NAME, json!({ "steps": steps })).await else { return Ok(()) };
    // As in `failed: Step 2 (assert): …`. Its number and its count are the batch's, so they go.
    let named = || {
        let (number, rest) =
            said.0.strip_prefix(said.kind())?.strip_prefix(": Step ")?.split_once(" (")?;
        let ran = number.parse::<usize>().ok()?.checked_sub(1)?;
        let (own, rest) = (planned.get(ran)?, rest.split_once("): ")?.1);
        // Only a count outside a label is ours.
        let count = format!("\nRan {ran} of ");
        let mut starts = rest.match_indices(&count).map(|(at, _)| &rest[..at]);
        let start = starts.find(|it| !it.contains("<untrusted") || it.ends_with("</untrusted>"));
        let rest = start.unwrap_or(rest);
        let fails = own.judges && rest.starts_with("The assertion on ");
        let verdict = if fails { Verdict::Fail } else { Verdict::Unknown };
        Some(
            Stop { verdict, step: None, said: Said(format!("{}: {rest}", said.kind())) }
                .at(own.index),
        )
    };
    Err(named().unwrap_or_else(|| said.clone().into()))
}

/// The tools of that name, once there are some or none as `wanted`, or when the time is up.
async fn await_tool(
    page: &mut Page<'_>,
    name: &str,
    wanted: bool,
    limit: Option<Millis>,
) -> Result<Vec<Descriptor>, Said> {
    let deadline = Instant::now() + Duration::from_millis(limit.unwrap_or(PATIENCE));
    loop {
        let found = page.tools_named(name).await;
        if found.iter().flatten().any(|tool| tool.source == Source::SawAssembled) {
            let words = format!(
                "A saved tool is named {name}, and would stand in for the site's. Delete it, or \
                 run this with `saw-bridge test`."
            );
            return Err(Said::ours(FailureKind::Invalid, words));
        }
        let may_change = match &found {
            Ok(tools) => tools.is_empty() == wanted,
            Err(said) => said.kind() == FailureKind::Gone.label(),
        };
        if !may_change || Instant::now() >= deadline {
            return found;
        }
        sleep(POLL).await;
    }
}

async fn presence(page: &mut Page<'_>, presence: &Presence) -> Result<(), Stop> {
    let Presence { tool, present, timeout } = presence;
    if await_tool(page, tool, *present, *timeout).await?.is_empty() != *present {
        return Ok(());
    }
    Err(Stop::fail(format!("The tool {tool} has not {}.", if *present { "come" } else { "gone" })))
}

async fn contract(page: &mut Page<'_>, contract: &Contract) -> Result<(), Stop> {
    let name = &contract.tool;
    let tools = await_tool(page, name, true, contract.timeout).await?;
    let tool = match &tools[..] {
        [] => {
            return Err(Stop::unknown(FailureKind::NotFound, format!("There is no tool {name}.")));
        }
        [tool] => tool,
        _ => return Err(Stop::unknown(FailureKind::Invalid, format!("Several tools are {name}."))),
    };
    if let Some(why) = &tool.withheld {
        return Err(Stop::fail(format!("The tool {name} is withheld.")).showing(tool, why));
    }
    if contract.hash.as_ref().is_some_and(|pinned| *pinned != tool.hash()) {
        return Err(Stop::fail(format!(
            "The descriptor of {name} now has the hash {}.",
            tool.hash()
        )));
    }
    if !contract.calls() {
        return Ok(());
    }
    let call = json!({ "name": name, "arguments": contract.input.clone().unwrap_or_default() });
    match page.call(CallTool::NAME, call).await {
        Ok(said) if said.has_note(NO_RESULT) => {
            let words = format!("{name} gave no result, as its page went away first.");
            Err(Stop::unknown(FailureKind::OutcomeUnknown, words))
        }
        Ok(_) if contract.error.is_some() => Err(Stop::fail(format!("{name} gave no error."))),
        Ok(said) => judge(contract, tool, &said),
        Err(said) => match error_of(&said) {
            None => Err(said.into()),
            error if error == contract.error => Ok(()),
            Some(_) => Err(Stop { verdict: Verdict::Fail, step: None, said }),
        },
    }
}

/// None for a refusal, a timeout and the like, which no contract may take for the error it expects.
fn error_of(said: &Said) -> Option<ExpectedError> {
    let line = said.first_line();
    if line.starts_with("failed: The page's tool ") {
        Some(ExpectedError::Tool)
    } else {
        line.starts_with("invalid: The arguments do not ").then_some(ExpectedError::Input)
    }
}

fn judge(contract: &Contract, tool: &Descriptor, said: &Said) -> Result<(), Stop> {
    let Contract { tool: name, path, equals, contains, .. } = contract;
    if equals.is_none() && contains.is_none() {
        return Ok(());
    }
    let is_whole = said.0.starts_with("<untrusted") && !said.has_note("This is the start of ");
    let Some((_, text)) = said.quotes().next().filter(|_| is_whole) else {
        let words = format!("{name} gave no result that can be read in full.");
        return Err(Stop::unknown(FailureKind::OutcomeUnknown, words));
    };
    let result = serde_json::from_str(text).unwrap_or_else(|_| Value::from(text));
    let holds = result.pointer(path).is_some_and(|found| match (equals, contains) {
        // A text result such as "42" also reads as JSON.
        (Some(whole), _) => hash_of(found) == hash_of(whole) || (path.is_empty() && whole == text),
        (_, part) => {
            let found = found.as_str().map_or_else(|| found.to_string(), Into::into);
            part.as_ref().is_some_and(|part| found.contains(part))
        }
    });
    let place = if path.is_empty() { String::new() } else { format!(" at {}", quoted(path)) };
    if !holds && result.pointer(path).is_some_and(|found| found.to_string().contains(MASK)) {
        let words = format!("The result of {name}{place} is partly masked as a secret.");
        return Err(Stop::unknown(FailureKind::OutcomeUnknown, words).showing(tool, text));
    }
    let words = format!("The result of {name} is not as expected{place}. This is what it gave.");
    if holds { Ok(()) } else { Err(Stop::fail(words).showing(tool, text)) }
}
