//! Runs steps as DOM events. The content script's code finds each element and gives it the input;
//! this does the waiting and the asking.

use std::sync::Arc;

use futures::lock::Mutex;
use gloo_timers::future::TimeoutFuture;
use saw_core::{
    Failure, FailureKind, Millis, Result,
    library::{secret_in, template::Filled, wire::Survey},
    outline::Target,
    policy::{Action, ToolKey},
    question::Detail,
    redact::MASK,
    steps::{
        self, Button, Intent, Property, Request, Step, Wait,
        keys::{Chord, Modifier},
        wire::{Aim, Aimed, Deed, Field, Settled},
    },
    text::{clip, count},
    wire::content::ToContent,
};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    ask_content,
    call::Call,
    gate,
    host::{self, ticks},
};

/// For an element or an assertion, for a wait, and for a page to show the effect of an input.
const PATIENCE: Millis = 5000;
const WAIT_TIME: Millis = 10_000;
const EFFECT_TIME: Millis = 1500;
const PAUSE: u32 = 25;

thread_local! {
    /// There is one focus and one pointer.
    static HANDS: Arc<Mutex<()>> = Arc::default();
}

async fn ask<T: DeserializeOwned>(request: Request) -> Result<T> {
    ask_content(ToContent::Act(request)).await
}

fn beyond_a_page(step: &Step) -> Failure {
    FailureKind::Unavailable.because(
        format!("A page's own script cannot take this {} step.", step.action()),
        "Leave it out, or use the SAW Bridge extension.",
    )
}

fn check_possible(step: &Step) -> Result<()> {
    match step {
        Step::Upload { .. }
        | Step::Download { .. }
        | Step::Dialog { .. }
        | Step::Navigate { .. }
        | Step::Wait(Wait { state: Some(_), .. }) => Err(beyond_a_page(step)),
        _ => Ok(()),
    }
}

/// Tries again for as long as the failure is one that time may cure.
async fn patiently<T>(limit: Millis, attempt: impl AsyncFn() -> Result<T>) -> Result<T> {
    use FailureKind::{Failed, NotFound, Timeout};
    let end = ticks() + limit as f64;
    loop {
        match attempt().await {
            Err(Failure { kind: Timeout | NotFound | Failed, .. }) if ticks() < end => {
                TimeoutFuture::new(PAUSE).await;
            }
            result => return result,
        }
    }
}

fn require(holds: bool, cause: &str) -> Result<()> {
    holds.then_some(()).ok_or_else(|| FailureKind::Failed.because(cause, "Look at the page."))
}

/// `otherwise` is the failure's cause where the deed is not taken, or does not hold.
async fn does(deed: Deed, otherwise: &str) -> Result<()> {
    require(ask(Request::Do(deed)).await?, otherwise)
}

async fn comes_to(deed: Deed, otherwise: &str) -> Result<()> {
    patiently(EFFECT_TIME, async || does(deed.clone(), otherwise).await).await
}

/// A page that stays busy has still taken the step.
async fn settle() {
    let is_quiet =
        async || require(!ask::<Settled>(Request::Settle { frame: true }).await?.busy, "");
    let _ = patiently(EFFECT_TIME, is_quiet).await;
}

async fn ready(target: Option<&Target>, intent: Intent) -> Result<Aimed> {
    let aim = Aim { target: target.cloned(), intent };
    patiently(PATIENCE, async || ask(Request::Aim { aim: aim.clone(), durable: false }).await).await
}

/// The steps that type into a credential field, as the page stands.
async fn into_credentials(steps: &[Filled]) -> Result<Vec<&Filled>> {
    let (mut focus, mut typing, mut fields) = (None, Vec::new(), Vec::new());
    for it in steps {
        focus = it.step.focus_after(focus);
        if let (Some(field), Some(_)) = (focus, it.step.typed()) {
            typing.push(it);
            fields.push(field.clone());
        }
    }
    let found: Vec<bool> = ask_content(ToContent::Survey(Survey::AreCredentials(fields))).await?;
    Ok(typing.into_iter().zip(found).filter_map(|(it, is_one)| is_one.then_some(it)).collect())
}

pub fn check(steps: &[Filled]) -> Result<()> {
    steps.iter().try_for_each(|it| check_possible(&it.step))?;
    steps::refuse_keys(&steps.iter().map(|it| it.step.clone()).collect::<Vec<_>>())
}

/// Comes before the question that would show and record a password that a tool holds. Where the
/// page may not be read, such a step is refused when it runs.
pub async fn refuse_passwords(call: &Call, steps: &[Filled]) -> Result<()> {
    if !steps.iter().any(|it| it.types_literal) || !gate::offers(&Action::Read) {
        return Ok(());
    }
    gate::pass(call, Action::Read, "read the fields of this page", Vec::new()).await?;
    match into_credentials(steps).await?.iter().find(|it| it.types_literal) {
        Some(it) => Err(secret_in(&format!("Step {}", it.index + 1))),
        None => Ok(()),
    }
}

/// What goes to a credential field is masked, whatever its parameter is called.
pub async fn learn_credentials(call: &Call, steps: &[Filled]) -> Result<()> {
    for it in into_credentials(steps).await? {
        call.learn("password", &it.step.typed().into());
    }
    Ok(())
}

pub async fn run(call: &Call, tool: &ToolKey, steps: &[Filled]) -> Result<()> {
    let _held = HANDS.with(Arc::clone).lock_owned().await;
    for (done, Filled { index, step, types_literal }) in steps.iter().enumerate() {
        let running =
            Running { call, tool, step, number: index + 1, types_literal: *types_literal };
        if let Err(failure) = running.take().await {
            call.say(&format!("Ran {done} of {}.", count(steps.len(), "step")));
            let cause = format!("Step {} ({}): {}", running.number, step.action(), failure.cause);
            return Err(Failure { cause, ..failure });
        }
    }
    call.say(&format!("Ran {}.", count(steps.len(), "step")));
    Ok(())
}

struct Running<'a> {
    call: &'a Call,
    tool: &'a ToolKey,
    step: &'a Step,
    number: usize,
    types_literal: bool,
}

impl Running<'_> {
    /// Readies the step's element, and passes the gate if the step is consequential on it.
    async fn aim(&self, intent: Intent) -> Result<Aimed> {
        let aimed = ready(self.step.target(), intent).await?;
        let Some(why) = aimed.found.facts.consequence(intent) else { return Ok(aimed) };
        let mut text = format!("{} {}", self.step.verb(), aimed.found.description);
        if let Some(typed) = self.step.typed().filter(|_| aimed.found.facts.is_credential) {
            if self.types_literal {
                return Err(secret_in("It"));
            }
            self.call.learn("password", &typed.into());
            text += &format!(" ← {MASK}");
        }
        let rows = vec![(format!("Step {}", self.number), text)];
        let details = vec![Detail::Table { title: "Steps".into(), rows }];
        let action = Action::Consequential { within: Some(self.tool.clone()) };
        gate::pass(self.call, action, &format!("do something that {why}"), details).await?;
        let again = ready(self.step.target(), intent).await?;
        require(again.found == aimed.found, "The element changed after it was approved.")?;
        Ok(again)
    }

    async fn take(&self) -> Result<()> {
        const MISSED: &str = "Something came over the element.";
        const UNTAKEN: &str = "The field did not take the text.";
        let Some(intent) = self.step.intent() else { return self.look().await };
        let aimed = self.aim(intent).await?;
        let mut effect = None;
        match self.step {
            Step::Click { button, count, modifiers, .. } => {
                let (count, modifiers) = (count.unwrap_or(1), Modifier::bits(modifiers));
                does(Deed::Click { button: *button, count, modifiers }, MISSED).await?;
            }
            Step::Check { checked, .. } if aimed.checked == Some(*checked) => {}
            Step::Check { checked, .. } => {
                does(Deed::Click { button: Button::Left, count: 1, modifiers: 0 }, MISSED).await?;
                effect = Some((Deed::IsChecked(*checked), "A click did not change it."));
            }
            Step::Hover { .. } => does(Deed::Hover, MISSED).await?,
            Step::Select { value, .. } => does(Deed::Select(value.0.clone()), UNTAKEN).await?,
            Step::Fill { value, .. } => {
                match aimed.field {
                    Some(Field::Picker) => does(Deed::SetValue(value.clone()), UNTAKEN).await?,
                    Some(Field::Editor) => return Err(beyond_a_page(self.step)),
                    // Deleting from an empty field counts as not taken, so the effect decides.
                    _ => drop(ask::<bool>(Request::Do(Deed::Insert(value.clone()))).await?),
                }
                let holds: bool = ask(Request::Do(Deed::Holds(value.clone()))).await?;
                effect = (!holds).then_some((Deed::HasChanged, UNTAKEN));
            }
            Step::Type { value, .. } => {
                let is_line = aimed.field == Some(Field::Line);
                require(!(is_line && value.contains('\n')), "The field holds one line.")?;
                for c in value.chars().filter(|c| *c != '\r') {
                    does(Deed::HasFocus { typing: true }, "The page took the focus away.").await?;
                    // As keys, these would send a form or leave the field.
                    let deed = if c.is_control() {
                        Deed::Insert(c.into())
                    } else {
                        Deed::Key(Chord::of(c))
                    };
                    does(deed, UNTAKEN).await?;
                }
                effect = (!value.is_empty()).then_some((Deed::HasChanged, UNTAKEN));
            }
            Step::Press { key, .. } => {
                does(Deed::Key(Chord::parse(key)?), "Nothing has the focus.").await?;
            }
            Step::Drag { to, .. } => {
                ready(Some(to), Intent::Point).await?;
                does(Deed::DragFrom(aimed.found.reference), MISSED).await?;
            }
            other => return Err(beyond_a_page(other)),
        }
        settle().await;
        match effect {
            Some((deed, otherwise)) => comes_to(deed, otherwise).await,
            None => Ok(()),
        }
    }

    /// The steps that give no input.
    async fn look(&self) -> Result<()> {
        check_possible(self.step)?;
        match self.step.clone() {
            Step::Scroll { target, x, y } => {
                let request = Request::Scroll { target, x, y };
                patiently(PATIENCE, async || ask::<()>(request.clone()).await).await?;
                settle().await;
            }
            Step::Extract { target, format, attributes } => {
                let request = Request::Extract { target, format, attributes };
                let text: String = patiently(PATIENCE, async || ask(request.clone()).await).await?;
                self.call.say(&format!("Step {}:", self.number));
                self.call.quote(&text);
            }
            Step::Assert(assertion) => {
                let holds = async || {
                    let (target, property) = (assertion.target.clone(), assertion.property);
                    let actual: Value = ask(Request::Probe { target, property }).await?;
                    require(assertion.holds(&actual), "The assertion does not hold.")
                        .map_err(|it| it.with_page_text(clip(&actual.to_string(), 500)))
                };
                patiently(assertion.timeout.unwrap_or(PATIENCE), holds).await?;
            }
            Step::Wait(wait) => self::wait(wait).await?,
            other => return Err(beyond_a_page(&other)),
        }
        Ok(())
    }
}

async fn wait(Wait { target, text, url, ms, gone, timeout, .. }: Wait) -> Result<()> {
    let target = target.or(text.map(|text| Target { text: Some(text), ..Target::default() }));
    let has_come = async || {
        let is_there = match (target.clone(), &url) {
            (Some(target), _) => {
                ask::<usize>(Request::Probe { target, property: Property::Count }).await? > 0
            }
            (_, Some(part)) => saw_core::library::route::contains(&host::address(), part),
            _ => true,
        };
        let late = || FailureKind::Timeout.because("The wait ran out.", "Raise its `timeout`.");
        (is_there != gone).then_some(()).ok_or_else(late)
    };
    TimeoutFuture::new(ms.unwrap_or(0) as u32).await;
    patiently(timeout.unwrap_or(WAIT_TIME), has_come).await
}
