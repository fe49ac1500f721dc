//! The extension's IndexedDB, which content scripts cannot reach. Every value is JSON text.

use std::{cell::RefCell, fmt::Display, rc::Rc};

use idb::{Database, DatabaseEvent, Factory, ObjectStore, ObjectStoreParams, TransactionMode};
use saw_core::{Failure, FailureKind, Result};
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::JsValue;

use crate::task::detached;

/// The outcome of a write that is under way.
pub type Written = futures::future::LocalBoxFuture<'static, Result<()>>;

/// Single values, by name.
const VALUES: &str = "values";
/// Audit lines, by their number.
pub const AUDIT: &str = "audit";
/// Saved tools, by origin and name.
pub const TOOLS: &str = "tools";

thread_local! {
    static DATABASE: RefCell<Option<Rc<Database>>> = RefCell::default();
}

pub fn failure(error: impl Display) -> Failure {
    FailureKind::Unavailable.because(
        format!("The extension's storage failed ({error})."),
        "Check that the disk has room and that SAW Bridge is up to date, then restart the browser.",
    )
}

pub async fn open() -> Result<()> {
    let mut request =
        Factory::new().and_then(|f| f.open("saw-bridge", Some(1))).map_err(failure)?;
    request.on_upgrade_needed(|event| {
        for name in [VALUES, AUDIT, TOOLS] {
            // A store that could not be made is reported by its first use.
            let _ =
                event.database().map(|db| db.create_object_store(name, ObjectStoreParams::new()));
        }
    });
    DATABASE.set(Some(Rc::new(request.await.map_err(failure)?)));
    Ok(())
}

fn transaction(store: &str, mode: TransactionMode) -> Result<idb::Transaction> {
    let database = DATABASE.with_borrow(Clone::clone).ok_or_else(|| failure("it is not open"))?;
    database.transaction(&[store], mode).map_err(failure)
}

/// Makes the request of `query` on `store`, and gives its result.
pub async fn read<T, R>(
    store: &str,
    query: impl FnOnce(&ObjectStore) -> Result<R, idb::Error>,
) -> Result<T>
where
    T: 'static,
    R: IntoFuture<Output = Result<T, idb::Error>, IntoFuture: 'static>,
{
    let store = transaction(store, TransactionMode::ReadOnly)?.object_store(store);
    detached(query(&store.map_err(failure)?).map_err(failure)?.into_future()).await.map_err(failure)
}

/// Makes all of `change` or none of it. It starts at once, so writes keep the order of the calls.
pub fn write(store: &str, change: impl FnOnce(&ObjectStore) -> Result<(), idb::Error>) -> Written {
    let started = transaction(store, TransactionMode::ReadWrite).and_then(|transaction| {
        match transaction.object_store(store).and_then(|store| change(&store)) {
            Ok(()) => transaction.commit().map(IntoFuture::into_future),
            Err(error) => transaction.abort().and(Err(error)),
        }
        .map_err(failure)
    });
    // The handlers of a transaction must outlive it, even if nobody waits for the outcome.
    detached(async {
        let committed = started?.await.map_err(failure)?.is_committed();
        if committed { Ok(()) } else { Err(failure("a write was aborted")) }
    })
}

pub fn parse<T: DeserializeOwned>(stored: &JsValue) -> Result<T> {
    serde_json::from_str(&stored.as_string().unwrap_or_default()).map_err(failure)
}

pub async fn get<T: DeserializeOwned>(name: &str) -> Result<Option<T>> {
    read(VALUES, |store| store.get(JsValue::from(name))).await?.as_ref().map(parse).transpose()
}

/// Stores `value` under `key` of `store`. The write starts at once.
pub fn put(store: &str, key: &str, value: &impl Serialize) -> Written {
    let text = serde_json::to_string(value).expect("stored values have only string keys");
    write(store, |store| store.put(&text.into(), Some(&key.into())).map(drop))
}

pub fn set(name: &str, value: &impl Serialize) -> Written {
    put(VALUES, name, value)
}
