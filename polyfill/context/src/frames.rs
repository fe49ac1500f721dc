//! The other documents of this tab.

use crate::{
    context::{Context, HERE},
    idl,
    js::{self, Js, WINDOW, attempt, global},
};

/// Every window of the tab, parents first.
pub fn windows() -> Js {
    let windows = js::list(global("top"));
    for window in windows.items() {
        // A page can overwrite `length`, but not the indexed frames.
        for index in 0.. {
            match attempt(&|| window.get(f64::from(index))).ok().and_then(Js::present) {
                Some(frame) => windows.push(frame),
                None => break,
            };
        }
    }
    // A frame inside a shadow tree is not among its parent's.
    if !windows.has(WINDOW) {
        windows.push(WINDOW);
    }
    windows
}

/// `PolyfillExtras`, for a window of this origin.
#[inline(never)]
fn extras(window: Js) -> Option<Js> {
    let key = global("Symbol").call("for", "saw.polyfill");
    attempt(&|| window.get("document").get(key)).ok()?.present()
}

/// The context of a window of this origin. Its forms are tools too, so this starts it.
pub fn context(window: Js) -> Option<Context> {
    extras(window).map(|extras| Context(extras.call("context", ())))
}

pub fn started_context(window: Js) -> Option<Context> {
    extras(window)?.get("started").truthy().then(|| context(window))?
}

/// The origins of a list of URLs, which must be potentially trustworthy.
/// <https://w3c.github.io/webappsec-secure-contexts/#is-origin-trustworthy>
pub fn trustworthy_origins(urls: Js) -> Js {
    const TRUSTWORTHY: &str = r"^((https|wss|file|chrome-extension):|\w+://(([^:]*\.)?localhost\.?|127(\.\d+){3}|\[::1])(:\d+)?$)";
    let origins = js::list(());
    for url in urls.present().unwrap_or(origins).items() {
        let origin = origin_of(url);
        if !idl::matches(TRUSTWORTHY.into(), origin) {
            idl::refuse("SecurityError", url.plus(" is not the URL of a secure origin."));
        }
        origins.push(origin);
    }
    origins
}

#[inline(never)]
pub fn origin_of(url: Js) -> Js {
    global("URL").call("parse", url).present().map_or("null".into(), |url| url.get("origin"))
}

/// Throws unless this document may use the API.
pub fn check_access() {
    if !HERE.is_active() {
        idl::invalid_state("The document is no longer active.");
    }
    if global("originAgentCluster").is(false) && !global("location").get("protocol").is("file:") {
        let message = "WebMCP needs an origin-keyed page. Remove `Origin-Agent-Cluster: ?0`.";
        idl::refuse("SecurityError", message);
    }
}
