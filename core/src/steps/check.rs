//! What is wrong with a batch that can be told before any of it runs.

use serde_json::Value;

use super::{Assertion, Destination, Property, Step, Wait, keys::Chord};
use crate::{
    Failure, FailureKind, Millis, Result,
    outline::Target,
    redact::has_key,
    text::{clip, prefix},
};

/// More than a user can review in one question.
pub const MAX_STEPS: usize = 100;
/// Of a wait. An unanswered question lasts as long.
pub const MAX_TIME: Millis = 120_000;
/// Of a filled value, in bytes: a long source file.
const MAX_VALUE: usize = 200_000;
/// Of a typed value, in characters. Each is a round trip to the page.
const MAX_KEYS: usize = 2000;
/// Of `within`. Each level searches the page.
const MAX_NESTING: usize = 8;
const MAX_FILES: usize = 20;
/// More than it takes to recognise any key.
const KEY_LENGTH: usize = 512;

fn invalid(cause: impl Into<String>) -> Failure {
    FailureKind::Invalid.because(cause, "Correct it; no step ran.")
}

pub(crate) fn in_step(index: usize, failure: Failure) -> Failure {
    Failure { cause: format!("Step {}: {}", index + 1, failure.cause), ..failure }
}

fn check_length(steps: usize) -> Result<()> {
    match steps {
        1..=MAX_STEPS => Ok(()),
        _ => Err(invalid(format!("A batch has 1 to {MAX_STEPS} steps, and this has {steps}."))),
    }
}

/// Reads and [`check`]s steps. A failure names the step, from 1, and the key.
pub fn parse(steps: Vec<Value>) -> Result<Vec<Step>> {
    check_length(steps.len())?;
    let read = |(index, step)| {
        serde_json::from_value(step)
            .map_err(|error| in_step(index, invalid(format!("{}.", clip(&error.to_string(), 400)))))
    };
    let steps: Vec<_> = steps.into_iter().enumerate().map(read).collect::<Result<_>>()?;
    check(&steps).map(|()| steps)
}

/// Checks the limits, and whatever the types leave open. A `key` or `url` that holds a saved tool's
/// `{{parameter}}` passes, since it is checked again once that is filled in.
pub fn check(steps: &[Step]) -> Result<()> {
    check_length(steps.len())?;
    let one = |(index, step)| check_step(step).map_err(|failure| in_step(index, failure));
    steps.iter().enumerate().try_for_each(one)
}

fn require(holds: bool, cause: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(invalid(cause)) }
}

fn check_target(target: &Target) -> Result<()> {
    let levels: Vec<_> = std::iter::successors(Some(target), |t| t.within.as_deref()).collect();
    require(levels.len() <= MAX_NESTING, &format!("`within` nests {MAX_NESTING} deep at most."))?;
    levels.into_iter().try_for_each(|level| level.by().map(drop))
}

fn check_time(time: Option<Millis>) -> Result<()> {
    require(time <= Some(MAX_TIME), &format!("`ms` and `timeout` are {MAX_TIME} at most."))
}

fn check_step(step: &Step) -> Result<()> {
    step.target().map(check_target).transpose()?;
    match step {
        Step::Click { count, .. } => {
            require(matches!(count, None | Some(1..=3)), "`count` is 1, 2 or 3.")
        }
        Step::Fill { value, .. } => {
            require(value.len() <= MAX_VALUE, &format!("`value` has {MAX_VALUE} bytes at most."))
        }
        Step::Type { value, .. } => require(
            value.chars().count() <= MAX_KEYS,
            &format!("`value` has {MAX_KEYS} characters at most; fill takes more."),
        ),
        Step::Press { key, .. } if !key.contains("{{") => Chord::parse(key).map(drop),
        Step::Navigate { url, .. } if !url.contains("{{") => {
            Destination::parse(url, Some("https://example.com")).map(drop)
        }
        Step::Scroll { target: None, x: None, y: None } => {
            Err(invalid("scroll needs a `target`, `x` or `y`."))
        }
        Step::Drag { to, .. } => check_target(to),
        Step::Upload { path, .. } => require(
            (1..=MAX_FILES).contains(&path.0.len()),
            &format!("`path` names 1 to {MAX_FILES} files."),
        ),
        Step::Download { target, url, .. } => {
            require(target.is_some() != url.is_some(), "download needs a `target` or a `url`.")
        }
        Step::Wait(Wait { target, text, url, state, ms, gone, timeout }) => {
            let things = [target.is_some(), text.is_some(), url.is_some()];
            let given = things.into_iter().chain([state.is_some(), ms.is_some()]);
            require(
                given.filter(|given| *given).count() == 1,
                "wait needs exactly one of `target`, `text`, `url`, `state` and `ms`.",
            )?;
            require(!gone || things.contains(&true), "`gone` needs a `target`, `text` or `url`.")?;
            check_time(*ms.max(timeout))
        }
        Step::Assert(assertion) => check_assertion(assertion),
        _ => Ok(()),
    }
}

fn check_assertion(
    Assertion { property, equals, contains, timeout, .. }: &Assertion,
) -> Result<()> {
    check_time(*timeout)?;
    let equals_alone =
        |test: fn(&Value) -> bool| contains.is_none() && equals.as_ref().is_some_and(test);
    match property {
        Property::Count => require(equals_alone(Value::is_u64), "`equals` must be a whole number."),
        Property::Checked | Property::Disabled => {
            require(equals_alone(Value::is_boolean), "`equals` must be true or false.")
        }
        Property::Value | Property::Text => require(
            equals_alone(|value| value.is_string() || value.is_number())
                || (equals.is_none() && contains.is_some()),
            "assert needs a string in either `equals` or `contains`.",
        ),
    }
}

/// Refuses a batch that types something shaped like an API key or a private key: in one step, over
/// steps in a row, or over the steps that share a target.
pub fn refuse_keys(steps: &[Step]) -> Result<()> {
    let (mut typed, mut focus) = (Vec::new(), None);
    for (index, step) in steps.iter().enumerate() {
        focus = step.focus_after(focus);
        typed.extend(step.typed().map(|text| (index, focus, text)));
    }
    for (at, (index, target, text)) in typed.iter().enumerate() {
        let starts_key = |same_target: bool| {
            let mut joined = text.clone();
            for (.., more) in typed[at + 1..].iter().filter(|t| !same_target || t.1 == *target) {
                joined.push_str(prefix(more, text.len() + KEY_LENGTH - joined.len()));
            }
            has_key(&joined)
        };
        if starts_key(false) || starts_key(true) {
            let failure = FailureKind::Refused.because(
                "This types something shaped like an API key or a private key.",
                "No step ran. Ask the user to enter it themselves.",
            );
            return Err(in_step(*index, failure));
        }
    }
    Ok(())
}
