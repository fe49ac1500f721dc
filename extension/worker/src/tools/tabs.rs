//! `tabs`.

use saw_chrome as chrome;
use saw_core::{
    FailureKind, Millis, Origin, Result,
    origin::web_address,
    policy::Action,
    question::Detail,
    text::clip,
    tools::{Tabs, TabsAction},
};
use serde_json::{Value, json};

use crate::{
    browser::{self, Document, tabs},
    call::Call,
    gate::{self, Need},
    output::Output,
    settings,
    task::{sleep, within},
};

const LOAD_TIME: Millis = 30_000;

pub async fn run(call: &Call, Tabs { action, url }: Tabs) -> Result<Output> {
    match (action, url) {
        (TabsAction::List, _) => list(call).await,
        (TabsAction::Open, Some(url)) => open(call, &url).await,
        (TabsAction::Open, None) => {
            Err(FailureKind::Invalid.because("open needs a url.", "Add one."))
        }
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
        if tabs::last_used(&call.caller) == Some(tab.id) {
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

async fn open(call: &Call, url: &str) -> Result<Output> {
    let (url, origin) = web_address(url)?;
    let need = Need::read("open this site in a new tab").showing(Detail::text("Address", &url));
    gate::pass(call, Some(&origin), None, need).await?;
    let created =
        chrome::call::<tabs::Tab>("tabs.create", [json!({ "url": url, "active": false })]);
    let tab = created.await.map_err(browser::failure)?.id;
    tabs::mark_opened_by_agent(tab);
    tabs::select(call, tab);
    within(LOAD_TIME, async {
        while tabs::get(tab).await.is_ok_and(|tab| tab.status != "complete") {
            sleep(10).await;
        }
    })
    .await;
    let document = Document::top(tab).await?;
    let origin = document.origin.clone();
    Ok(match gate::enter_if_readable(call, document).await? {
        Some(page) => Output::default().quote(page.permit(), &page.document().url),
        None => Output::default()
            .say(format!("The tab went on to {origin}, which you may not read yet.")),
    })
}
