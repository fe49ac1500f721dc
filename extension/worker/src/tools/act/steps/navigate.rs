//! `navigate`.

use saw_chrome as chrome;
use saw_core::{
    FailureKind, Millis, Origin, Result,
    question::Detail,
    steps::{Destination, Load, Request},
};
use serde_json::json;

use crate::{
    browser::{self, activity, tabs},
    gate::Need,
    page::debugger,
    tools::act::{
        run::{Run, ask},
        settle::{Mark, load_time},
    },
};

/// Chrome says nothing where the history has no such entry.
const HISTORY_TIME: Millis = 2000;

pub async fn navigate(run: &mut Run, url: &str, wait: Option<Load>) -> Result<()> {
    let tab = run.tab;
    let here = tabs::get(tab).await?.url;
    let page = run.page_if_readable().await.ok().flatten();
    let destination = Destination::parse(url, page.as_ref().map(|_| here.as_str()))?;
    // Leaving a page loses its state, so one of the user's own needs leave too.
    let is_own = tabs::was_opened_by_agent(tab);
    match Origin::of(&here) {
        Some(_) if is_own && destination != Destination::Reload => {}
        Some(origin) => {
            drop(run.read(&origin, None, Need::read("navigate in a tab of this site")).await?)
        }
        None if is_own && (here.is_empty() || here == "about:blank") => {}
        None => {
            return Err(FailureKind::Refused
                .because("The tab is not on a web page.", "Open one with `tabs`."));
        }
    }
    if let Destination::Address(url, origin) = &destination {
        let need = Need::read("open this site").showing(Detail::text("Address", url));
        run.read(origin, None, need).await?;
    }
    if let (Some(page), Some(_)) = (&page, debugger::dialog(tab)) {
        let dismiss = json!({ "accept": false });
        let _ = page
            .debugger()
            .await?
            .send::<serde_json::Value>("Page.handleJavaScriptDialog", dismiss)
            .await;
    }
    run.call.navigates.set(true);
    let mark = Mark::now(tab);
    let through_history = async |delta, method| match &page {
        // Chrome's own buttons skip the pages that no user has touched.
        Some(page) if ask::<()>(page, Request::Go(delta)).await.is_ok() => Ok(()),
        _ if activity::of(tab, |own| own.navigating || own.moves != mark.moves) => Ok(()),
        _ => chrome::run(method, [tab]).await,
    };
    let (started, limit) = match &destination {
        Destination::Address(url, _) => {
            (chrome::run("tabs.update", (tab, json!({ "url": url }))).await, load_time())
        }
        Destination::Reload => (chrome::run("tabs.reload", [tab]).await, load_time()),
        Destination::Back => (through_history(-1, "tabs.goBack").await, HISTORY_TIME),
        Destination::Forward => (through_history(1, "tabs.goForward").await, HISTORY_TIME),
    };
    started.map_err(browser::failure)?;
    if !run.until(limit, |own| own.navigating || own.moves != mark.moves).await {
        return Err(match destination {
            Destination::Back | Destination::Forward => FailureKind::NotFound
                .because(format!("There is no page to go {url} to."), "Give an address."),
            _ => FailureKind::Timeout.because(
                "The page would not be left.",
                "It may be asking the user; look at the tab.",
            ),
        });
    }
    run.arrive(wait).await
}
