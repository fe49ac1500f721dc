//! Holds the [`Policy`]: the user's stored settings, the administrator's, and the launch flags.

use std::cell::RefCell;

use saw_chrome as chrome;
use saw_core::{
    Result,
    policy::{Launch, Managed, Policy, SETTINGS_FORMAT, Settings},
};
use serde::de::IgnoredAny;

use crate::{
    db,
    task::{Signal, spawn},
};

const KEY: &str = "settings";

thread_local! {
    static POLICY: RefCell<Policy> = RefCell::default();
    static CHANGED: Signal = Signal::default();
}

pub fn policy<T>(read: impl FnOnce(&Policy) -> T) -> T {
    POLICY.with_borrow(read)
}

/// Ends at the next change to any part of the policy.
pub fn changed() -> impl Future<Output = ()> {
    CHANGED.with(Signal::next)
}

/// Runs `follow` once the policy is loaded, and again after each change.
pub fn watch<F: Future<Output = ()>>(follow: impl Fn() -> F + 'static) {
    spawn(async move {
        while crate::loaded().await.is_ok() {
            let changed = changed();
            follow().await;
            changed.await;
        }
    });
}

fn update<T>(change: impl FnOnce(&mut Policy) -> T) -> T {
    let value = POLICY.with_borrow_mut(change);
    CHANGED.with(Signal::raise);
    value
}

/// Changes the user's settings. That is in force before anything else runs, and stored on return.
pub async fn change<T>(change: impl FnOnce(&mut Settings) -> T) -> Result<T> {
    let value = update(|policy| change(&mut policy.settings));
    policy(|policy| db::set(KEY, &policy.settings)).await?;
    Ok(value)
}

pub fn set_launch(launch: Launch) {
    update(|policy| policy.launch = launch);
}

pub async fn load() -> Result<()> {
    let (stored, ()) = futures::join!(db::get::<Settings>(KEY), load_managed());
    let settings = stored?.unwrap_or_default();
    if settings.version > SETTINGS_FORMAT {
        return Err(db::failure("the settings are from a newer release"));
    }
    update(|policy| policy.settings = settings);
    Ok(())
}

async fn load_managed() {
    let managed = chrome::call("storage.managed.get", [()]).await;
    // Rules that cannot be read might have forbidden anything.
    let managed = managed.unwrap_or(Managed { disable_bridge: true, ..Managed::default() });
    update(|policy| policy.managed = managed);
}

pub fn listen() {
    chrome::listen("storage.managed.onChanged", |_: (IgnoredAny, IgnoredAny, IgnoredAny)| {
        spawn(load_managed());
    });
}
