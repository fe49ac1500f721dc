//! The gate's rules for input: one question for a batch on each origin, and one for each run of
//! consequential steps, bound to their elements.

use saw_core::{
    Origin, Result,
    policy::{Action, Request as GateRequest, Verdict},
    question::Detail,
    redact::{MASK, is_credential_name},
    steps::{
        Consequence, Request, Step,
        wire::{Aim, Found},
    },
    text::count,
};
use serde_json::Value;

use super::run::{Run, ask};
use crate::{
    audit,
    gate::{self, Need},
    page::{Page, debugger},
    settings,
    task::now,
};

#[derive(Default)]
pub struct Approvals {
    /// Where ordinary input has been allowed.
    origins: Vec<Origin>,
    /// A step's number, its document's id and its element.
    consequential: Vec<(usize, String, Found)>,
    /// The running step's element, if the user has just been shown it.
    pub shown: Option<Found>,
}

/// An input step, as a question lists it.
struct Row {
    number: usize,
    step: Step,
    found: Option<Found>,
    /// Whether the step is sure to act on `found`, rather than on a later page's element.
    is_certain: bool,
}

impl Row {
    fn consequence(&self) -> Option<Consequence> {
        self.found.as_ref()?.facts.consequence(self.step.intent()?)
    }

    fn is_credential(&self) -> bool {
        let name = self.step.target().and_then(|target| target.name.as_deref());
        match &self.found {
            Some(found) => found.facts.is_credential,
            None => name.is_some_and(is_credential_name),
        }
    }

    fn write(&self, for_trail: bool) -> (String, String) {
        let mut text = self.step.verb();
        let element = self.found.as_ref().map(|found| found.description.clone());
        if let Some(element) = element.or_else(|| self.step.target().map(ToString::to_string)) {
            text += &format!(" {element}");
        }
        let is_known = self.is_certain && self.found.is_some();
        text += &match (&self.step, self.step.typed()) {
            (_, Some(_)) if self.is_credential() || (for_trail && !is_known) => {
                format!(" ← {MASK}")
            }
            (_, Some(typed)) => format!(" ← {}", Value::from(typed)),
            (Step::Select { value: list, .. } | Step::Upload { path: list, .. }, _) => {
                format!(" ← {}", serde_json::json!(list))
            }
            (Step::Drag { to, .. }, _) => format!(" to {to}"),
            _ => String::new(),
        };
        text.extend(self.consequence().map(|why| format!(" ({why})")));
        (format!("Step {}", self.number), text)
    }
}

fn showing(need: Need, rows: &[Row]) -> Need {
    let table = |for_trail| Detail::Table {
        title: "Steps".into(),
        rows: rows.iter().map(|row| row.write(for_trail)).collect(),
    };
    need.showing_but_recording(table(false), table(true))
}

fn wish(rows: &[Row]) -> String {
    let mut reasons = Vec::new();
    for why in rows.iter().filter_map(Row::consequence).map(|why| why.to_string()) {
        reasons.extend((!reasons.contains(&why)).then_some(why));
    }
    format!("do something that {}", reasons.join(" and "))
}

impl Run {
    /// The input steps that are left, with the elements that they would act on now.
    async fn rows(&mut self, page: &Page) -> Result<Vec<Row>> {
        let (mut rows, mut aims, mut focus) = (Vec::new(), Vec::new(), None);
        let (mut is_here, mut is_certain) = (debugger::dialog(self.tab).is_none(), true);
        for (step, number) in self.ahead.iter().zip(self.number()..) {
            is_here &= !matches!(step, Step::Navigate { .. });
            if step.is_input() {
                focus = step.target().or(focus);
                let aim = step
                    .intent()
                    .filter(|_| is_here)
                    .map(|intent| Aim { target: focus.cloned(), intent });
                aims.extend(aim.map(|aim| (rows.len(), aim)));
                let has_ref = step.target().is_some_and(|target| target.reference.is_some());
                // Without a target, the text goes wherever the page has put the focus by then.
                let is_certain = has_ref || (is_certain && step.target().is_some());
                rows.push(Row { number, step: step.clone(), found: None, is_certain });
            }
            is_certain &= matches!(step, Step::Fill { .. });
        }
        let (places, aims): (Vec<_>, Vec<_>) = aims.into_iter().unzip();
        if !aims.is_empty() {
            let found: Vec<_> = ask(page, Request::Preview(aims)).await?;
            places.into_iter().zip(found).for_each(|(at, found)| rows[at].found = found);
        }
        rows.iter().filter(|row| row.is_credential()).for_each(|row| self.learn(&row.step));
        Ok(rows)
    }

    pub fn learn(&mut self, step: &Step) {
        if let Some(typed) = step.typed() {
            audit::secrets(|secrets| secrets.learn(&typed));
            self.secrets.learn(&typed);
        }
    }

    pub fn consequential(&self, origin: &Origin) -> Action {
        Action::Consequential { within: self.tool.clone().filter(|_| self.covers(origin)) }
    }

    async fn pass(&mut self, page: &Page, need: Need, approves: Vec<Row>) -> Result<()> {
        let document = page.document();
        gate::pass(&self.call, Some(&document.origin), self.asking_in(document), need).await?;
        let approved = approves
            .into_iter()
            .filter_map(|row| Some((row.number, document.id.clone(), row.found?)));
        self.approvals.consequential.extend(approved);
        Ok(())
    }

    /// Passes the gate for the rest of the batch's input on a page's origin.
    pub async fn admit(&mut self, page: &Page) -> Result<()> {
        let origin = page.document().origin.clone();
        if self.covers(&origin) || self.approvals.origins.contains(&origin) {
            return Ok(());
        }
        let mut rows = self.rows(page).await?;
        let action = Action::Input { steps: rows.len() as u32 };
        let request =
            GateRequest { caller: self.call.caller.clone(), origin: Some(origin.clone()), action };
        let asks = settings::policy(|policy| policy.decide(&request, now())) == Verdict::Ask;
        self.approvals.shown = rows.first().and_then(|row| row.found.clone()).filter(|_| asks);
        // The user would be shown the same steps twice, so the graver question stands for both.
        if asks && rows.iter().any(|row| row.consequence().is_some()) {
            let need = showing(Need::new(self.consequential(&origin), wish(&rows)), &rows);
            rows.retain(|row| row.consequence().is_some());
            self.pass(page, need, rows).await?;
        } else {
            let wish = format!("take {} on this page", count(rows.len(), "step"));
            self.pass(page, showing(Need::new(request.action, wish), &rows), Vec::new()).await?;
        }
        self.approvals.origins.push(origin);
        Ok(())
    }

    /// Whether the running step has been approved for this very element.
    pub fn is_approved(&self, page: &Page, found: &Found) -> bool {
        self.approvals.consequential.iter().any(|(number, document, approved)| {
            *number == self.number() && *document == page.document().id && approved == found
        })
    }

    /// Asks for the running step, and for the later ones that are consequential as the page stands.
    pub async fn approve(&mut self, page: &Page, found: Found) -> Result<()> {
        let mut rows = self.rows(page).await?;
        if let Some(running) = rows.first_mut() {
            (running.found, running.is_certain) = (Some(found), true);
        }
        rows.retain(|row| row.consequence().is_some());
        let need = Need::new(self.consequential(&page.document().origin), wish(&rows));
        self.pass(page, showing(need, &rows), rows).await
    }
}
