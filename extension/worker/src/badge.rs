//! The count of this site's tools on the toolbar button, and the list behind it.

use std::collections::HashSet;

use saw_chrome as chrome;
use saw_core::{
    text::clip,
    tools::{Source, is_meta_tool},
    wire::panel::SiteTool,
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use crate::{
    browser::{Document, TabId, tabs::Tab},
    catalog, library,
    page::webmcp,
    panel, settings,
    task::spawn,
};

const LONGEST_DESCRIPTION: usize = 300;

/// Finds a document's tools, and brings its tab's badge up to date.
pub async fn site_tools(document: &Document) -> Vec<SiteTool> {
    let tool = |name: &str, description: &str, source| SiteTool {
        name: name.into(),
        description: clip(description, LONGEST_DESCRIPTION).into(),
        source,
    };
    let saved = library::applying(document);
    let mut tools: Vec<_> =
        saved.iter().map(|it| tool(&it.name, &it.description, Source::SawAssembled)).collect();
    let (mut own, mut more) = (Vec::new(), 0);
    if let Some(groups) = catalog::found_in(document) {
        let entries = groups.iter().flat_map(|group| &group.entries);
        own.extend(entries.map(|it| tool(it.name(), it.description(), it.source())));
        more = groups.iter().map(|group| group.more).sum();
    } else if settings::policy(|p| p.settings.enabled && !p.hides(&document.origin)) {
        for (name, description, is_form) in webmcp::survey(document).await {
            let source = if is_form { Source::WebmcpDeclarative } else { Source::WebmcpImperative };
            own.push(tool(&name, &description, source));
        }
    }
    // The page lists a stub for each saved tool, and a saved tool hides a page's of its name.
    let hidden: HashSet<_> = saved.iter().map(|it| it.name.as_str()).collect();
    tools.extend(
        own.into_iter().filter(|it| !is_meta_tool(&it.name) && !hidden.contains(it.name.as_str())),
    );
    let text = match tools.len() + more {
        _ if library::is_recorded(document) => "REC".into(),
        0 => String::new(),
        // A badge has room for four characters.
        1000.. => "999+".into(),
        count => count.to_string(),
    };
    drop(chrome::run("action.setBadgeText", [json!({ "tabId": document.tab, "text": text })]));
    tools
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
