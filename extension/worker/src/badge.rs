//! The count of this site's tools on the toolbar button, and the list behind it.

use saw_chrome as chrome;
use saw_core::{
    tools::{Source, is_meta_tool},
    wire::panel::SiteTool,
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use crate::{
    browser::{Document, TabId, tabs::Tab},
    library, page, panel, settings,
    task::spawn,
};

/// Finds a document's tools, and brings its tab's badge up to date.
pub async fn site_tools(document: &Document) -> Vec<SiteTool> {
    let saved = library::applying(document);
    let mut tools: Vec<_> = saved
        .iter()
        .map(|tool| (tool.name.clone(), tool.description.clone(), Source::SawAssembled))
        .collect();
    if settings::policy(|p| p.settings.enabled && !p.settings.site(&document.origin).blocked) {
        let own = page::survey(document).await.into_iter();
        let own = own
            .filter(|(name, _)| !is_meta_tool(name) && saved.iter().all(|tool| tool.name != *name));
        tools.extend(own.map(|(name, description)| (name, description, Source::WebmcpImperative)));
    }
    let text = if tools.is_empty() { String::new() } else { tools.len().to_string() };
    drop(chrome::run("action.setBadgeText", [json!({ "tabId": document.tab, "text": text })]));
    tools
        .into_iter()
        .map(|(name, description, source)| SiteTool { name, description, source })
        .collect()
}

/// Call when a tab's tools may have changed.
pub fn refresh(tab: TabId) {
    spawn(async move {
        if let (Ok(()), Ok(document)) = (crate::loaded().await, Document::top(tab).await) {
            site_tools(&document).await;
        }
        panel::refresh_page();
    });
}

pub fn listen() {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Activated {
        tab_id: TabId,
    }
    #[derive(Deserialize)]
    struct Change {
        status: String,
    }
    drop(chrome::run("action.setBadgeBackgroundColor", [json!({ "color": "#3d5a80" })]));
    chrome::listen("tabs.onActivated", |(activated, _, _): (Activated, (), ())| {
        refresh(activated.tab_id)
    });
    // Only the tab in front has a badge to be seen.
    chrome::listen("tabs.onUpdated", |(_, change, tab): (IgnoredAny, Change, Tab)| {
        if change.status == "complete" && tab.active {
            refresh(tab.id);
        }
    });
}
