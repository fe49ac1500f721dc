//! Which saved tools a document offers, and their stubs in its `modelContext`.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    rc::Rc,
};

use saw_chrome as chrome;
use saw_core::{
    Origin, Result,
    library::SavedTool,
    wire::page::{Definition, ToPage},
};
use serde::{Deserialize, de::IgnoredAny};

use super::{manage, store};
use crate::{
    badge,
    browser::{Document, TabId},
    page::{self, PROMPT, Page},
    task::{OnDrop, spawn},
};

/// More than any client lists. Each stub is work for the page; a tool without one can still be
/// called.
const MOST_STUBS: usize = 100;

type Tools = Vec<Rc<SavedTool>>;
/// By tab, after the id of the document that it holds for.
type OfDocuments<T> = RefCell<HashMap<TabId, (String, T)>>;

thread_local! {
    /// What a page's own script has registered, which lasts as long as that document.
    static UNSAVED: OfDocuments<BTreeMap<String, Rc<SavedTool>>> = RefCell::default();
    static PUBLISHED: OfDocuments<Tools> = RefCell::default();
}

/// The saved tools that are offered in this document, as its address is now.
pub fn applying(document: &Document) -> Tools {
    let mut tools = store::of(&document.origin);
    tools.retain(|tool| tool.applies_at(&document.url));
    tools
}

pub fn keep_for_document(document: &Document, tool: SavedTool) {
    let all = unsaved(document).into_iter().chain([Rc::new(tool)]);
    let tools = all.map(|tool| (tool.name.clone(), tool)).collect();
    UNSAVED.with_borrow_mut(|all| all.insert(document.tab, (document.id.clone(), tools)));
}

pub fn unsaved(document: &Document) -> Tools {
    UNSAVED.with_borrow(|all| {
        let own = all.get(&document.tab).filter(|(id, _)| *id == document.id);
        own.into_iter().flat_map(|(_, tools)| tools.values()).cloned().collect()
    })
}

fn wanted(document: &Document) -> Tools {
    let mut own = unsaved(document);
    own.retain(|tool| tool.applies_at(&document.url));
    applying(document).into_iter().take(MOST_STUBS).chain(own).collect()
}

/// None where the document has never been given stubs.
fn is_up_to_date(document: &Document) -> Option<bool> {
    PUBLISHED.with_borrow(|all| {
        let (_, tools) = all.get(&document.tab).filter(|(id, _)| *id == document.id)?;
        Some(tools.iter().map(Rc::as_ptr).eq(wanted(document).iter().map(Rc::as_ptr)))
    })
}

/// The request that makes a document's `modelContext` list its tools. From then on the list follows
/// the library and the document's address.
pub fn stubs(document: &Document) -> ToPage {
    let tools = wanted(document);
    let request = ToPage::Publish(tools.iter().map(|tool| Definition::from(&**tool)).collect());
    PUBLISHED.with_borrow_mut(|all| all.insert(document.tab, (document.id.clone(), tools)));
    request
}

pub async fn publish(page: &Page) -> Result<()> {
    let document = page.document();
    if is_up_to_date(document) != Some(true) {
        let unsent =
            OnDrop::new(|| drop(PUBLISHED.with_borrow_mut(|all| all.remove(&document.tab))));
        page.ask_page::<()>(&stubs(document), PROMPT).await?;
        unsent.dismiss();
    }
    Ok(())
}

fn follow(tab: TabId) {
    spawn(async move {
        if let Ok(document) = Document::top(tab).await
            && is_up_to_date(&document) == Some(false)
        {
            page::publish_stubs(&document).await;
        }
    });
    badge::refresh(tab);
}

pub fn listen() {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Moved {
        tab_id: TabId,
        frame_id: i32,
        url: String,
    }
    for event in ["onHistoryStateUpdated", "onReferenceFragmentUpdated"] {
        chrome::listen(
            &format!("webNavigation.{event}"),
            |(moved, _, _): (Moved, IgnoredAny, ())| {
                let saved =
                    Origin::of(&moved.url).into_iter().flat_map(|origin| store::of(&origin));
                let has_unsaved = UNSAVED.with_borrow(|all| all.contains_key(&moved.tab_id));
                if moved.frame_id == 0 && (has_unsaved || { saved }.any(|it| !it.routes.is_empty()))
                {
                    follow(moved.tab_id);
                }
            },
        );
    }
    chrome::listen("tabs.onRemoved", |(tab, _, _): (TabId, IgnoredAny, IgnoredAny)| {
        UNSAVED.with_borrow_mut(|all| all.remove(&tab));
        PUBLISHED.with_borrow_mut(|all| all.remove(&tab));
    });
    spawn(async {
        loop {
            store::changed().await;
            PUBLISHED.with_borrow(|all| all.keys().copied().for_each(follow));
            manage::announce();
        }
    });
}
