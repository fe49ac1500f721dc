//! Makes it loud when an agent's code reaches for cookies or storage. The page's own scripts pass,
//! also when the agent's code has called them. Code in the page's realm cannot be contained, so
//! this catches the plain attempt and no more.

use std::cell::{Cell, RefCell};

use js_sys::Reflect;
use saw_core::{
    code::SCRIPT_PREFIX,
    wire::page::{Fault, Guarded},
};
use wasm_bindgen::prelude::*;

use crate::{call_loader, js};

/// The class whose prototype has the accessor (none: the window itself), and its name.
const ACCESSORS: &[(Option<&str>, &str, Guarded)] = &[
    (Some("Document"), "cookie", Guarded::Cookies),
    (None, "cookieStore", Guarded::Cookies),
    (None, "localStorage", Guarded::Storage),
    (None, "sessionStorage", Guarded::Storage),
    (None, "indexedDB", Guarded::Storage),
    (None, "caches", Guarded::Storage),
    (Some("Navigator"), "storage", Guarded::Storage),
    (Some("Navigator"), "storageBuckets", Guarded::Storage),
    (Some("Navigator"), "credentials", Guarded::Credentials),
];

thread_local! {
    static INSTALLED: Cell<bool> = const { Cell::new(false) };
    /// The calls whose code has tripped the guard.
    static TRIPPED: RefCell<Vec<(String, Guarded)>> = RefCell::default();
}

/// The guard then stays, so that it also stops what the code leaves to a timer.
pub fn install() {
    if INSTALLED.replace(true) {
        return;
    }
    for &(class, name, what) in ACCESSORS {
        let owner =
            class.map_or(js_sys::global().into(), |class| js::get(&js::global(class), "prototype"));
        let check =
            Closure::<dyn Fn(JsValue) -> Result<(), JsValue>>::new(move |caller: JsValue| {
                let script = caller.as_string().unwrap_or_default();
                let Some(call) = script.strip_prefix(SCRIPT_PREFIX) else { return Ok(()) };
                TRIPPED.with_borrow_mut(|tripped| {
                    if tripped.iter().all(|(other, _)| other != call) {
                        tripped.push((call.into(), what));
                    }
                });
                Err(js_sys::Error::new(&format!(
                    "SAW Bridge does not let an agent's code use {name}"
                ))
                .into())
            });
        let (descriptor, check) = (js::descriptor(&owner, &name.into()), check.into_js_value());
        for side in ["get", "set"] {
            let accessor = js::get(&descriptor, side);
            if let (true, Ok(watched)) =
                (accessor.is_function(), call_loader("watched", &[&accessor, &check]))
            {
                let _ = Reflect::set(&descriptor, &side.into(), &watched);
            }
        }
        // Some of them exist only on secure pages.
        let _ =
            js::call(&js::global("Object"), "defineProperty", &[&owner, &name.into(), &descriptor]);
    }
}

pub fn verdict(call: &str) -> Result<(), Fault> {
    let tripped = TRIPPED.with_borrow_mut(|all| all.extract_if(.., |(own, _)| own == call).next());
    tripped.map_or(Ok(()), |(_, what)| Err(Fault::Reached(what)))
}
