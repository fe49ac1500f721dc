//! The gate: the site's rules first, then what the user has granted, then a question.

use std::cell::{Cell, RefCell};

use saw_core::{
    FailureKind, Result,
    audit::{Event, Record},
    policy::{
        Action, Basis, Caller, Policy, REFUSALS_BEFORE_PAUSE, Refusal, Request, Settings, Site,
        Verdict,
    },
    question::{Detail, Question},
};
use saw_ui::widgets::now;
use serde::Deserialize;

use crate::{
    audit,
    call::{self, Call},
    dialog, drawer,
    host::{self, ticks},
};

/// From the loosest to the strictest.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Rule {
    Allow,
    Ask,
    #[default]
    Off,
}

/// What the script tag says.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Rules {
    inspect: Rule,
    code: Rule,
    register: Rule,
    call: Rule,
}

impl Rules {
    fn of(self, action: &Action) -> Rule {
        match action {
            Action::Read => self.inspect,
            Action::RunCode => self.code,
            // Otherwise a tool would be a way round the rule for code.
            Action::Register { runs_code: true, .. } => self.register.max(self.code),
            Action::Register { .. } => self.register,
            Action::CallTool { .. } => self.call,
            _ => Rule::Ask,
        }
    }
}

thread_local! {
    static RULES: Cell<Rules> = Cell::default();
    static POLICY: RefCell<Policy> = RefCell::default();
    static REFUSALS_IN_A_ROW: Cell<u32> = const { Cell::new(0) };
}

pub fn start(rules: Rules) {
    RULES.set(rules);
    let site = Site { in_page_agents: true, ..Site::default() };
    POLICY.with_borrow_mut(|policy| policy.settings.sites.insert(host::origin(), site));
}

pub fn caller() -> Caller {
    Caller::Page(host::origin())
}

fn request(action: Action) -> Request {
    Request { caller: caller(), origin: Some(host::origin()), action }
}

pub fn offers(action: &Action) -> bool {
    RULES.get().of(action) != Rule::Off
}

pub fn settings() -> Settings {
    POLICY.with_borrow(|policy| policy.settings.clone())
}

/// Changes the settings, records that in the words that `edit` gives, and ends the calls that are
/// now ruled out.
pub fn change(event: Event, edit: impl FnOnce(&mut Settings) -> String) {
    let summary = POLICY.with_borrow_mut(|policy| edit(&mut policy.settings));
    audit::record(Record { event, summary, origin: Some(host::origin()), ..Record::default() });
    drawer::refresh();
    if let Some(refusal) = POLICY.with_borrow(|policy| policy.forbids(&request(Action::Read))) {
        call::end_all(&refusal);
    }
}

/// Records a refusal when dropped, which is also how a call ends in mid-question.
struct Refused(Option<Record>);

impl Drop for Refused {
    fn drop(&mut self) {
        if let Some(record) = self.0.take() {
            audit::record(record);
        }
    }
}

/// `wish` completes "A script on this site wants to …".
pub async fn pass(call: &Call, action: Action, wish: &str, details: Vec<Detail>) -> Result<()> {
    pass_but_record(call, action, wish, details.clone(), &details).await
}

/// [`pass`], where the user is shown more than the audit trail may keep.
pub async fn pass_but_record(
    call: &Call,
    action: Action,
    wish: &str,
    details: Vec<Detail>,
    recorded: &[Detail],
) -> Result<()> {
    let detail: Vec<_> = audit::secrets(|s| recorded.iter().map(|d| d.for_audit(s)).collect());
    let entry = |event, by: &str| Record {
        detail: detail.join("\n"),
        by: Some(by.into()),
        ..call.record(event, wish)
    };
    let (request, tool) = (request(action), call.tool.clone());
    let question =
        Question { request, tool, wish: wish.into(), details, offers_consequential: false };

    let mut last = Refused(Some(entry(Event::Refused, "The call ended before it was allowed.")));
    let began = ticks();
    let decision = decide(question).await;
    call.waited.set(call.waited.get() + ticks() - began);
    last.0 = None;
    audit::record(match &decision {
        Ok(by) => entry(Event::Allowed, by),
        Err(failure) => entry(Event::Refused, &failure.cause),
    });
    decision.map(|_| call.was_allowed.set(true))
}

/// Names what allows the request.
async fn decide(question: Question) -> Result<String> {
    if let Some(decided) = decide_alone(&question.request) {
        return decided;
    }
    let turn = dialog::turn().await;
    // An answer to an earlier question may have settled this one.
    if let Some(decided) = decide_alone(&question.request) {
        return decided;
    }
    let answer = turn.ask(question.clone()).await;
    let choice = answer.and_then(|answer| Ok(question.choice(answer).ok_or(Refusal::Denied)?));
    let choice = choice.inspect_err(|_| count_refusal())?;
    REFUSALS_IN_A_ROW.set(0);
    if let Some(scope) = choice.scope {
        change(Event::Granted, |settings| {
            let origin = Some(host::origin());
            settings.grant(caller(), origin, scope, choice.lifetime, now()).to_string()
        });
    }
    Ok("the user".into())
}

/// None where the user has to be asked.
fn decide_alone(request: &Request) -> Option<Result<String>> {
    let verdict = POLICY.with_borrow(|policy| policy.decide(request, now()));
    Some(match (RULES.get().of(&request.action), verdict) {
        (Rule::Off, _) => Err(FailureKind::Refused
            .because("This site has switched that off.", "Only its developers can change that.")),
        (_, Verdict::Refuse(refusal)) => Err(refusal.into()),
        (Rule::Allow, _) => Ok("the site".into()),
        (_, Verdict::Allow(Basis::Grant(it))) => Ok(format!("grant {}: {}", it.id, it.scope)),
        _ => return None,
    })
}

fn count_refusal() {
    REFUSALS_IN_A_ROW.set((REFUSALS_IN_A_ROW.get() + 1) % REFUSALS_BEFORE_PAUSE);
    if REFUSALS_IN_A_ROW.get() == 0 {
        change(Event::Changed, |settings| {
            settings.paused.insert(caller());
            "Paused after three refusals".into()
        });
    }
}
