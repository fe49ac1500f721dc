//! `tabs`.

use saw_chrome as chrome;
use saw_core::{
    FailureKind, Millis, Origin, Result,
    policy::Action,
    question::Detail,
    text::clip,
    tools::{Tabs, TabsAction},
};
use serde_json::{Value, json};

use super::{
    act::{self, Report},
    navigate::OUTLINE_TOKENS,
};
use crate::{
    browser::{self, Document, tabs},
    call::Call,
    gate::{self, Need},
    output::Output,
    page::PROMPT,
    settings,
    task::within,
};

/// A page that does not close in this time is asking the user whether to leave.
const CLOSE_TIME: Millis = 5000;
const CLOSE_OWN: &str = "close a tab that an agent opened";
/// In CSS pixels: from a watch to an 8K screen.
const SIZES: std::ops::RangeInclusive<u32> = 100..=7680;

pub async fn run(call: &Call, Tabs { action, url, tab, width, height }: Tabs) -> Result<Output> {
    let tab = tab.as_deref();
    match action {
        TabsAction::List => list(call).await,
        TabsAction::Open => {
            let url =
                url.ok_or_else(|| FailureKind::Invalid.because("open needs a url.", "Add one."))?;
            Report::new(act::open_to_read(call, &url, None).await?, None)
                .outline(OUTLINE_TOKENS)
                .await
        }
        TabsAction::Focus => focus(call, tab).await,
        TabsAction::Close => close(call, tab).await,
        TabsAction::Resize => resize(call, tab, width, height).await,
        // The server that started an isolated browser ends it, so that call never gets here.
        TabsAction::Shutdown => Err(FailureKind::Refused
            .because("Only an isolated browser can be shut down.", "Close your tabs instead.")),
    }
}

async fn list(call: &Call) -> Result<Output> {
    let permit =
        gate::pass(call, None, None, Need::new(Action::ListTabs, "list your open tabs")).await?;
    let (all, users) = futures::try_join!(tabs::all(), tabs::users_tab())?;
    let lines = all.iter().filter_map(|tab| {
        let origin =
            Origin::of(&tab.url).filter(|origin| settings::policy(|p| !p.hides(origin)))?;
        let mut line = if gate::may_read(call, &origin) {
            format!(
                "{} {} {}",
                tabs::handle(tab.id),
                clip(&tab.url, 200),
                Value::from(clip(&tab.title, 100))
            )
        } else {
            format!("{} {origin}", tabs::handle(tab.id))
        };
        if users.as_ref().is_some_and(|users| users.id == tab.id) {
            line.push_str(" (user is here)");
        }
        if tabs::last_used(call) == Some(tab.id) {
            line.push_str(" (your current tab)");
        }
        Some(line)
    });
    let lines: Vec<_> = lines.collect();
    Ok(if lines.is_empty() {
        Output::default().say("No tab shows a web page.")
    } else {
        Output::default().quote(&permit, &lines.join("\n"))
    })
}

/// Passes the gate for a tab whose page may be discarded or broken.
async fn enter(call: &Call, tab: &tabs::Tab, need: Need) -> Result<()> {
    let origin = Origin::of(&tab.url).ok_or_else(|| {
        FailureKind::Refused.because("The tab is not on a web page.", "Name another tab.")
    })?;
    let document = Document::top(tab.id).await.ok();
    gate::pass(call, Some(&origin), document.as_ref(), need).await.map(drop)
}

async fn focus(call: &Call, handle: Option<&str>) -> Result<Output> {
    let tab = tabs::get(tabs::resolve(call, handle).await?).await?;
    enter(call, &tab, Need::read("bring this tab to the front")).await?;
    tabs::select(call, tab.id);
    let active = chrome::run("tabs.update", (tab.id, json!({ "active": true })));
    let focused = chrome::run("windows.update", (tab.window_id, json!({ "focused": true })));
    futures::try_join!(active, focused).map_err(browser::failure)?;
    Ok(Output::default().say("The tab is in front."))
}

async fn close(call: &Call, handle: Option<&str>) -> Result<Output> {
    let tab = tabs::get(tabs::resolve(call, handle).await?).await?;
    if !tabs::was_opened_by_agent(tab.id) {
        let need = Need::new(Action::CloseTab, "close a tab that it did not open");
        enter(call, &tab, need.showing(Detail::text("Tab", clip(&tab.title, 200)))).await?;
    } else if Origin::of(&tab.url).is_some_and(|origin| gate::may_read(call, &origin)) {
        enter(call, &tab, Need::read(CLOSE_OWN)).await?;
    } else {
        gate::pass_unasked(call, Origin::of(&tab.url), CLOSE_OWN).await?;
    }
    let name = tabs::handle(tab.id);
    let closed =
        within(CLOSE_TIME, chrome::run("tabs.remove", [tab.id])).await.ok_or_else(|| {
            FailureKind::Timeout.because(
                "The page is asking whether to leave.",
                "Answer with a dialog step, or ask the user.",
            )
        })?;
    closed.map_err(browser::failure)?;
    Ok(Output::default().say(format!("Closed tab {name}.")))
}

async fn resize(
    call: &Call,
    handle: Option<&str>,
    width: Option<u32>,
    height: Option<u32>,
) -> Result<Output> {
    let size =
        width.zip(height).filter(|(width, height)| SIZES.contains(width) && SIZES.contains(height));
    if size.is_none() && width.or(height).is_some() {
        return Err(FailureKind::Invalid.because(
            format!("resize needs a width and a height from {} to {}.", SIZES.start(), SIZES.end()),
            "Give both, or neither for the window's size.",
        ));
    }
    let page =
        gate::enter(call, tabs::document(call, handle).await?, Need::read("resize this page"))
            .await?;
    let debugger = page.debugger().await?;
    page.bounded(PROMPT, async { debugger.resize(size).await.map_err(browser::failure) }).await?;
    Ok(Output::default().say(match size {
        Some((width, height)) => {
            format!("The viewport is {width}×{height} until you resize it without a size.")
        }
        None => "The viewport has its window's size.".into(),
    }))
}
