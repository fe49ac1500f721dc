//! The saved tools. Their code is kept here, out of every page's reach.

mod call;
mod search;

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    rc::Rc,
};

pub use call::{applying, meant, run};
use saw_core::{
    Origin, Result,
    library::{FORMAT, SavedTool},
    policy::Scope,
    wire::page::{Definition, ToPage},
};
pub use search::search;

use crate::{
    browser::{Document, TabId},
    db,
    gate::control,
    page::{PROMPT, Page},
    task::Signal,
};

type Tools = BTreeMap<String, Rc<SavedTool>>;

thread_local! {
    static SAVED: RefCell<HashMap<Origin, Tools>> = RefCell::default();
    /// What a page's own script has registered, which lasts as long as that document.
    static UNSAVED: RefCell<HashMap<TabId, (String, Tools)>> = RefCell::default();
    static CHANGED: Signal = Signal::default();
}

/// Ends at the next change to what [`all`] gives. A changed tool is a new `Rc`.
pub fn changed() -> impl Future<Output = ()> {
    CHANGED.with(Signal::next)
}

pub async fn load() -> Result<()> {
    for stored in db::read(db::TOOLS, |store| store.get_all(None, None)).await? {
        let tool: SavedTool = db::parse(&stored)?;
        if tool.version > FORMAT {
            return Err(db::failure("a saved tool is from a newer release"));
        }
        insert(tool);
    }
    Ok(())
}

fn insert(tool: SavedTool) {
    SAVED.with_borrow_mut(|saved| {
        saved.entry(tool.origin.clone()).or_default().insert(tool.name.clone(), Rc::new(tool));
    });
    CHANGED.with(Signal::raise);
}

/// The tools of this name, of any origin.
fn named(name: &str) -> Vec<Rc<SavedTool>> {
    SAVED.with_borrow(|saved| saved.values().filter_map(|tools| tools.get(name)).cloned().collect())
}

pub fn of(origin: &Origin) -> Vec<Rc<SavedTool>> {
    SAVED.with_borrow(|saved| {
        saved.get(origin).into_iter().flat_map(Tools::values).cloned().collect()
    })
}

pub fn all() -> Vec<Rc<SavedTool>> {
    SAVED.with_borrow(|saved| saved.values().flat_map(Tools::values).cloned().collect())
}

/// Stores a tool, and revokes the grants for any other definition of it.
pub async fn save(tool: SavedTool) -> Result<()> {
    db::put(db::TOOLS, &format!("{} {}", tool.origin, tool.name), &tool).await?;
    let (origin, key) = (tool.origin.clone(), tool.key());
    insert(tool);
    control::forget(|grant| {
        grant.origin.as_ref() == Some(&origin)
            && matches!(&grant.scope, Scope::Tool { tool, .. } if tool.name == key.name && *tool != key)
    })
    .await
}

pub fn keep_for_document(document: &Document, tool: SavedTool) {
    let mut tools: Tools =
        unsaved(document).into_iter().map(|tool| (tool.name.clone(), tool)).collect();
    tools.insert(tool.name.clone(), Rc::new(tool));
    UNSAVED.with_borrow_mut(|all| all.insert(document.tab, (document.id.clone(), tools)));
}

pub fn unsaved(document: &Document) -> Vec<Rc<SavedTool>> {
    UNSAVED.with_borrow(|all| {
        let own = all.get(&document.tab).filter(|(id, _)| *id == document.id);
        own.into_iter().flat_map(|(_, tools)| tools.values()).cloned().collect()
    })
}

/// The request that makes a document's `modelContext` list its origin's tools.
pub fn stubs(document: &Document) -> ToPage {
    let tools = of(&document.origin).into_iter().chain(unsaved(document));
    ToPage::Publish(tools.map(|tool| Definition::from(&*tool)).collect())
}

pub async fn publish(page: &Page) -> Result<()> {
    page.ask_page(&stubs(page.document()), PROMPT).await
}
