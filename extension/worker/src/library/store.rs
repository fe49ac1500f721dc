//! The records: in memory, in IndexedDB, and on their way to and from the host's folder.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashSet},
    rc::Rc,
};

use futures::lock::Mutex;
use saw_core::{
    FailureKind, Origin, Result,
    audit::{self, Event},
    library::{
        MAX_TOOLS, SavedTool,
        record::Record,
        wire::{BATCH, Id},
    },
    policy::Scope,
    wire::native::FromWorker,
};
use serde::{Deserialize, Serialize};

use crate::{
    db,
    gate::control,
    link, settings,
    task::{Signal, detached, now, spawn},
};

#[derive(Clone, Serialize, Deserialize)]
struct Kept {
    record: Record,
    /// Whether the user has been shown the current definition in this profile.
    reviewed: bool,
}

thread_local! {
    static KEPT: RefCell<BTreeMap<Origin, BTreeMap<String, Kept>>> = RefCell::default();
    static UNREADABLE: Cell<usize> = const { Cell::new(0) };
    static CHANGED: Signal = Signal::default();
    /// Held from reading a record until its change is stored, so that no change undoes another.
    static TURN: Rc<Mutex<()>> = Rc::default();
}

/// Ends at the next change to what [`all`] gives. A changed tool is a new `Rc`.
pub fn changed() -> impl Future<Output = ()> {
    CHANGED.with(Signal::next)
}

/// A record that cannot be read stays where it is, until the folder or the user replaces it.
pub async fn load() -> Result<()> {
    for stored in db::read(db::TOOLS, |store| store.get_all(None, None)).await? {
        match db::parse::<Kept>(&stored) {
            Ok(kept) => insert(kept),
            Err(_) => UNREADABLE.set(UNREADABLE.get() + 1),
        }
    }
    Ok(())
}

pub fn unreadable() -> usize {
    UNREADABLE.get()
}

fn insert(kept: Kept) {
    let (origin, name) = (kept.record.origin.clone(), kept.record.name.clone());
    KEPT.with_borrow_mut(|all| all.entry(origin).or_default().insert(name, kept));
}

fn kept<T>(origin: &Origin, name: &str, read: impl FnOnce(&Kept) -> T) -> Option<T> {
    KEPT.with_borrow(|all| all.get(origin)?.get(name).map(read))
}

pub fn record(Id { origin, name }: &Id) -> Record {
    kept(origin, name, |it| it.record.clone())
        .unwrap_or_else(|| Record::new(origin.clone(), name.clone()))
}

pub fn records<T>(read: impl FnMut(&Record) -> Option<T>) -> Vec<T> {
    KEPT.with_borrow(|all| {
        all.values().flat_map(BTreeMap::values).map(|it| &it.record).filter_map(read).collect()
    })
}

pub fn find(origin: &Origin, name: &str) -> Option<Rc<SavedTool>> {
    kept(origin, name, |it| it.record.current().cloned())?
}

pub fn is_reviewed(tool: &SavedTool) -> bool {
    kept(&tool.origin, &tool.name, |it| it.reviewed) != Some(false)
}

/// The tools of this name, of any origin.
pub fn named(name: &str) -> Vec<Rc<SavedTool>> {
    KEPT.with_borrow(|all| {
        all.values().filter_map(|own| own.get(name)?.record.current()).cloned().collect()
    })
}

pub fn of(origin: &Origin) -> Vec<Rc<SavedTool>> {
    KEPT.with_borrow(|all| {
        let own = all.get(origin).into_iter().flat_map(BTreeMap::values);
        own.filter_map(|it| it.record.current()).cloned().collect()
    })
}

pub fn all() -> Vec<Rc<SavedTool>> {
    records(|record| record.current().cloned())
}

pub fn check_room(tools: &[SavedTool]) -> Result<()> {
    let new = tools.iter().filter(|tool| find(&tool.origin, &tool.name).is_none()).count();
    if new == 0 || all().len() + new <= MAX_TOOLS {
        return Ok(());
    }
    Err(FailureKind::Invalid.because(
        format!("The library holds at most {MAX_TOOLS} tools."),
        "Delete some in the SAW Bridge popup; nothing was changed.",
    ))
}

/// Stores a tool that the user has just been shown. A grant for this very definition stays.
pub async fn save(tool: SavedTool) -> Result<()> {
    let key = tool.key();
    let id = Id { origin: tool.origin.clone(), name: tool.name.clone() };
    change(Some(key.hash), move || {
        let mut record = record(&id);
        record.set(Some(tool), now());
        Ok(vec![record])
    })
    .await
}

/// Stores all the records that `make` gives, or none. Their tools lose every grant but those for
/// the definition with the hash `granted`. Once begun, it ends even if its call does.
pub async fn change(
    granted: Option<String>,
    make: impl FnOnce() -> Result<Vec<Record>> + 'static,
) -> Result<()> {
    detached(async move {
        let turn = TURN.with(Rc::clone);
        let _held = turn.lock().await;
        let reviewed = |record| Kept { record, reviewed: true };
        let changes: Vec<_> = make()?.into_iter().map(reviewed).collect();
        write(&changes).await?;
        mirror(changes.iter().map(|it| it.record.clone()).collect());
        let outdated = apply(changes);
        revoke(outdated, granted).await
    })
    .await
}

fn write(changes: &[Kept]) -> db::Written {
    db::write(db::TOOLS, |store| {
        changes.iter().try_for_each(|kept| {
            let text = serde_json::to_string(kept).expect("a tool has only string keys");
            let key = format!("{} {}", kept.record.origin, kept.record.name);
            store.put(&text.into(), Some(&key.into())).map(drop)
        })
    })
}

/// Gives the tools whose definition is no longer what it was.
fn apply(changes: Vec<Kept>) -> HashSet<(Origin, String)> {
    let mut outdated = HashSet::new();
    for kept in changes {
        let Record { origin, name, .. } = &kept.record;
        if find(origin, name).as_ref() != kept.record.current() {
            outdated.insert((origin.clone(), name.clone()));
        }
        insert(kept);
    }
    CHANGED.with(Signal::raise);
    outdated
}

async fn revoke(tools: HashSet<(Origin, String)>, granted: Option<String>) -> Result<()> {
    let is_outdated = |grant: &saw_core::policy::Grant| match (&grant.origin, &grant.scope) {
        (Some(origin), Scope::Tool { tool, .. }) => {
            tools.contains(&(origin.clone(), tool.name.clone()))
                && granted.as_ref() != Some(&tool.hash)
        }
        _ => false,
    };
    if settings::policy(|policy| policy.settings.grants.iter().any(is_outdated)) {
        control::forget(is_outdated).await?;
    }
    Ok(())
}

fn mirror(records: Vec<Record>) {
    for batch in records.chunks(BATCH) {
        link::send(&FromWorker::Library(batch.iter().map(Record::text).collect()));
    }
}

/// A new host is told everything, since the folder may have missed any change.
pub fn mirror_all() {
    mirror(records(|record| Some(record.clone())));
}

/// Takes in records from the folder. They are in force before the next message is read.
pub fn receive(texts: &[String]) {
    let mut changes = Vec::new();
    for disks in texts.iter().filter_map(|text| Record::read(text).ok()) {
        let id = Id { origin: disks.origin.clone(), name: disks.name.clone() };
        let own = record(&id);
        let record = disks.merge(&own);
        if record == own {
            continue;
        }
        let is_same = record.current() == own.current();
        if !is_same {
            let verb = if record.current().is_some() { "Loaded" } else { "Removed" };
            crate::audit::note(audit::Record {
                event: Event::Changed,
                origin: Some(id.origin.clone()),
                summary: format!("{verb} {}, as the library's folder has it", id.name),
                ..audit::Record::default()
            });
        }
        let reviewed = is_same && kept(&id.origin, &id.name, |it| it.reviewed) == Some(true);
        changes.push(Kept { record, reviewed });
    }
    if !changes.is_empty() {
        // Should the write fail, the folder still has them for the next start.
        drop(write(&changes));
        let outdated = apply(changes);
        spawn(async { drop(revoke(outdated, None).await) });
    }
}
