//! `wait`.

use saw_core::{
    FailureKind, Millis, Result,
    library::route,
    outline::Target,
    steps::{Load, Property, Wait},
    text::quoted,
};

use super::look::{poll, probe};
use crate::{
    task::sleep,
    tools::act::run::{Run, Tries},
};

const WAIT_TIME: Millis = 10_000;

pub async fn wait(run: &mut Run, wait: &Wait) -> Result<()> {
    let Wait { target, text, url, state, ms, gone, timeout } = wait;
    let limit = timeout.unwrap_or(WAIT_TIME);
    let late = |what: String| {
        let cause =
            format!("After {limit} ms, {what} has not {}.", if *gone { "gone" } else { "come" });
        FailureKind::Timeout.because(cause, "Look at the page, or raise `timeout`.")
    };
    let by_text = text.clone().map(|text| Target { text: Some(text), ..Target::default() });
    if let Some(target) = target.as_ref().or(by_text.as_ref()) {
        let judge = |count: &usize| {
            if (*count == 0) == *gone { Ok(()) } else { Err(late(target.to_string())) }
        };
        return poll(run, Some(target), limit, probe(Property::Count), judge).await.map(drop);
    }
    if let Some(part) = url {
        // The tab may be on a sign-in site meanwhile, whose address is not the agent's to test.
        let mut tries = Tries::lasting(limit);
        let fits = |url: &str| route::contains(url, part) != *gone;
        while !run
            .page_if_readable()
            .await
            .ok()
            .flatten()
            .is_some_and(|page| fits(&page.document().url))
        {
            if !tries.again().await {
                return Err(late(format!("an address with {}", quoted(part))));
            }
        }
        return run.arrive(None).await;
    }
    run.page().await?;
    sleep(ms.unwrap_or(0)).await;
    let has_come = match state {
        Some(Load::Idle) => run.idle(limit).await,
        Some(load) => run.until(limit, |own| !own.navigating && own.has_reached(*load)).await,
        None => true,
    };
    if has_come { Ok(()) } else { Err(late("that state".into())) }
}
