//! The gate. [`pass`] allows by a grant, asks, or refuses, and records which. It alone makes a
//! [`Permit`], and nothing reaches a page without one.

pub mod control;
mod dialog;

use std::{cell::RefCell, collections::HashMap, rc::Rc};

pub use dialog::accept as accept_dialog;
use saw_core::{
    Failure, Millis, Origin, Result,
    audit::{Event, Record},
    policy::{Action, Basis, Caller, REFUSALS_BEFORE_PAUSE, Refusal, Request, Verdict},
    question::{Detail, Question},
};

use crate::{
    audit,
    browser::Document,
    call::{self, Call},
    page::Page,
    settings,
    task::{OnDrop, now, ticks, within},
};

/// How long an approval that came after `pending` waits for the client to come back.
const APPROVAL_LIFETIME: Millis = 5 * 60 * 1000;

thread_local! {
    static REFUSALS_IN_A_ROW: RefCell<HashMap<Caller, u32>> = RefCell::default();
}

/// What a call needs leave to do.
pub struct Need {
    action: Action,
    wish: String,
    details: Vec<Detail>,
    /// What the audit trail keeps of them.
    recorded: Vec<Detail>,
    offers_consequential: bool,
}

impl Need {
    /// `wish` completes "Claude Desktop wants to …".
    pub fn new(action: Action, wish: impl Into<String>) -> Self {
        let (details, recorded) = Default::default();
        Self { action, wish: wish.into(), details, recorded, offers_consequential: false }
    }

    pub fn read(wish: impl Into<String>) -> Self {
        Self::new(Action::Read, wish)
    }

    /// Lets the user extend a saved tool's grant to its consequential steps, by a separate choice.
    pub fn offering_consequential(self, offers_consequential: bool) -> Self {
        Self { offers_consequential, ..self }
    }

    /// Adds to what the dialog shows and the audit trail keeps.
    pub fn showing(self, detail: Detail) -> Self {
        self.showing_but_recording(detail.clone(), detail)
    }

    /// For what the user must see, but which may turn out to be a credential.
    pub fn showing_but_recording(mut self, shown: Detail, recorded: Detail) -> Self {
        self.details.push(shown);
        self.recorded.push(recorded);
        self
    }
}

/// Proof that the gate has allowed a call on one origin, and has recorded that.
#[derive(Clone)]
pub struct Permit {
    call: Call,
    origin: Option<Rc<Origin>>,
}

impl Permit {
    pub fn call(&self) -> &Call {
        &self.call
    }

    pub fn origin(&self) -> Option<&Origin> {
        self.origin.as_deref()
    }

    /// Opens a document of the permit's origin, such as the next one in the same tab.
    pub fn page(&self, document: Document) -> Option<Page> {
        Page::new(self.clone(), document)
    }
}

/// Passes the gate for a document. If the user was asked, it is still the one that they saw.
pub async fn enter(call: &Call, document: Document, need: Need) -> Result<Page> {
    let permit = pass(call, Some(&document.origin), Some(&document), need).await?;
    Ok(permit.page(document).expect("the permit is for this origin"))
}

/// Opens a document for reading if that needs no question: a frame, or the end of a redirect.
pub async fn enter_if_readable(call: &Call, document: Document) -> Result<Option<Page>> {
    if !may_read(call, &document.origin) {
        return Ok(None);
    }
    enter(call, document, Need::read("read this site")).await.map(Some)
}

pub fn may_read(call: &Call, origin: &Origin) -> bool {
    is_reading(call, Some(origin)) || settings::policy(|p| p.may_read(&call.caller, origin, now()))
}

fn is_reading(call: &Call, origin: Option<&Origin>) -> bool {
    call.requests.borrow().iter().any(|(request, allowed)| {
        *allowed && request.action == Action::Read && request.origin.as_ref() == origin
    })
}

/// `origin` is None where no site is concerned. `document` is the page that the question is about.
pub async fn pass(
    call: &Call,
    origin: Option<&Origin>,
    document: Option<&Document>,
    need: Need,
) -> Result<Permit> {
    let permit = Permit { call: call.clone(), origin: origin.cloned().map(Rc::new) };
    if need.action == Action::Read && is_reading(call, origin) {
        return Ok(permit);
    }
    let Need { action, wish, details, recorded, offers_consequential } = need;
    let request = Request { caller: call.caller.clone(), origin: origin.cloned(), action };
    let place = call.requests.borrow().len();
    call.requests.borrow_mut().push((request.clone(), false));

    let detail: Vec<_> = audit::secrets(|s| recorded.iter().map(|d| d.for_audit(s)).collect());
    let entry =
        Record { detail: detail.join("\n"), ..call.record(Event::Allowed, origin.cloned(), &wish) };
    let refuse = |why: &str| {
        audit::note(Record { event: Event::Refused, by: Some(why.into()), ..entry.clone() });
    };
    let question =
        Question { request, tool: call.tool.clone(), wish, details, offers_consequential };

    let withdrawn = OnDrop::new(|| refuse("The call ended before it was allowed."));
    let decision = decide(call, &question, document).await;
    withdrawn.dismiss();
    let by = decision.inspect_err(|failure| refuse(&failure.cause))?;

    audit::record(Record { by: Some(by), ..entry }).await?;
    call.requests.borrow_mut()[place].1 = true;
    call.forbidden().map_or(Ok(permit), |refusal| Err(refusal.into()))
}

/// For what tells nothing of a site and changes nothing of the user's. It needs no grant and gives
/// no permit, but is recorded, and Stop and a block still hold.
pub async fn pass_unasked(call: &Call, origin: Option<Origin>, wish: &str) -> Result<()> {
    let entry = call.record(Event::Allowed, origin.clone(), wish);
    let request = Request { caller: call.caller.clone(), origin, action: Action::Read };
    if let Some(failure) = settings::policy(|policy| policy.forbids(&request)).map(Failure::from) {
        call.requests.borrow_mut().push((request, false));
        audit::note(Record { event: Event::Refused, by: Some(failure.cause.clone()), ..entry });
        return Err(failure);
    }
    audit::record(Record { by: Some("no grant is needed".into()), ..entry }).await
}

/// Names what allows the request.
async fn decide(call: &Call, question: &Question, document: Option<&Document>) -> Result<String> {
    if let Some(decided) = decide_alone(&question.request).await {
        return decided;
    }
    let asked = ticks();
    call.asking.set(true);
    let _answered = OnDrop::new(|| {
        call.asking.set(false);
        call.waited.set(call.waited.get() + ticks() - asked);
    });
    let turn = dialog::turn().await;
    // An answer to an earlier question may have settled this one.
    let by = match decide_alone(&question.request).await {
        Some(decided) => decided?,
        None => ask(&turn, question, document).await?,
    };
    drop(turn);
    within(APPROVAL_LIFETIME, call.attended()).await.ok_or(Refusal::Expired)?;
    if let Some(document) = document {
        document.confirm().await?;
    }
    Ok(by)
}

/// None where the user has to be asked.
async fn decide_alone(request: &Request) -> Option<Result<String>> {
    Some(match settings::policy(|policy| policy.decide(request, now())) {
        Verdict::Ask => return None,
        Verdict::Refuse(refusal) => Err(refusal.into()),
        Verdict::Allow(Basis::Launch) => Ok("--allow".into()),
        Verdict::Allow(Basis::LaunchFiles) => Ok("--allow-files".into()),
        Verdict::Allow(Basis::Grant(grant)) => {
            let spent = match request.action {
                Action::Input { steps } if grant.is_counted() => {
                    settings::change(|settings| settings.spend(grant.id, steps)).await
                }
                _ => Ok(()),
            };
            spent.map(|()| format!("grant {}: {}", grant.id, grant.scope))
        }
    })
}

async fn ask(
    turn: &dialog::Turn,
    question: &Question,
    document: Option<&Document>,
) -> Result<String> {
    let Request { caller, origin, .. } = &question.request;
    let answer = turn.ask(question, document).await?;
    let Some(choice) = answer.and_then(|answer| question.choice(answer)) else {
        count_refusal(caller);
        return Err(Failure::from(if answer.is_some() {
            Refusal::Denied
        } else {
            Refusal::Expired
        }));
    };
    REFUSALS_IN_A_ROW.with_borrow_mut(|counts| counts.remove(caller));
    if let Some(scope) = choice.scope {
        control::grant(caller.clone(), origin.clone(), scope, choice.lifetime).await?;
    }
    Ok("the user".into())
}

fn count_refusal(caller: &Caller) {
    let count = REFUSALS_IN_A_ROW.with_borrow_mut(|counts| {
        let count = counts.remove(caller).unwrap_or(0) + 1;
        counts.insert(caller.clone(), count % REFUSALS_BEFORE_PAUSE);
        count
    });
    if count == REFUSALS_BEFORE_PAUSE {
        control::pause(caller.clone());
    }
}

/// Ends each call as soon as the policy rules it out.
pub fn listen() {
    settings::watch(|| async {
        for call in call::running() {
            if let Some(refusal) = call.forbidden() {
                call.end(refusal);
            }
        }
    });
}
