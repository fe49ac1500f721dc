//! `scroll`, `extract` and `assert`, which need only leave to read.

use saw_core::{
    FailureKind, Millis, Result,
    outline::Target,
    steps::{Assertion, Format, Property, Request},
    text::clip,
};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    page::Page,
    tools::{
        act::{
            run::{PATIENCE, Run, Tries, ask},
            settle::Mark,
        },
        observe::frames,
    },
};

/// A target without a ref for one that has a ref.
pub async fn durable(page: &Page, target: &Target) -> Option<Target> {
    target.anchor()?;
    ask(page, Request::Durable(target.clone())).await.ok()
}

/// Asks the document that holds `target` until it answers and `judge` agrees, or `limit` has passed.
pub async fn poll<T: DeserializeOwned>(
    run: &mut Run,
    target: Option<&Target>,
    limit: Millis,
    request: impl Fn(Option<Target>) -> Request,
    judge: impl Fn(&T) -> Result<()>,
) -> Result<(Page, T)> {
    let has_ref = target.is_some_and(|target| target.anchor().is_some());
    run.page().await?;
    let mut tries = Tries::lasting(limit);
    loop {
        let answer = async {
            let top = run.page().await?;
            run.wake(&top).await;
            let (page, own) = match target {
                Some(target) => {
                    frames::locate(&top, target).await.map(|(page, own)| (page, Some(own)))?
                }
                None => (top, None),
            };
            let answer = ask(&page, request(own.clone())).await?;
            Ok((page, own, answer))
        };
        let failure = match answer.await {
            Ok((page, own, answer)) => match judge(&answer) {
                Ok(()) => {
                    if let Some(own) = own {
                        run.record_target(durable(&page, &own).await, false);
                    }
                    return Ok((page, answer));
                }
                Err(failure) => failure,
            },
            Err(failure) if run.may_pass(&failure, has_ref) => failure,
            Err(failure) => return Err(failure),
        };
        if !tries.again().await {
            return Err(failure);
        }
    }
}

pub fn probe(property: Property) -> impl Fn(Option<Target>) -> Request {
    move |target| Request::Probe { target: target.unwrap_or_default(), property }
}

pub async fn scroll(
    run: &mut Run,
    target: Option<&Target>,
    x: Option<i32>,
    y: Option<i32>,
) -> Result<()> {
    run.mark = Mark::now(run.tab);
    let (page, ()) =
        poll(run, target, PATIENCE, |target| Request::Scroll { target, x, y }, |_| Ok(())).await?;
    run.settle(&page, true).await.map(drop)
}

pub async fn extract(
    run: &mut Run,
    target: Option<&Target>,
    format: Format,
    attributes: &[String],
) -> Result<()> {
    let request = |target| Request::Extract { target, format, attributes: attributes.to_vec() };
    let (page, text) = poll::<String>(run, target, PATIENCE, request, |_| Ok(())).await?;
    run.notes.push((format!("Step {}:", run.number()), Some((page.permit().clone(), text))));
    Ok(())
}

pub async fn assert(run: &mut Run, assertion: &Assertion) -> Result<()> {
    let Assertion { target, property, timeout, .. } = assertion;
    let judge = |actual: &Value| match assertion.holds(actual) {
        true => Ok(()),
        false => Err(FailureKind::Failed
            .because(format!("The assertion on {target} does not hold."), "This is what was found.")
            .with_page_text(clip(&actual.to_string(), 500))),
    };
    poll(run, Some(target), timeout.unwrap_or(PATIENCE), probe(*property), judge).await.map(drop)
}
