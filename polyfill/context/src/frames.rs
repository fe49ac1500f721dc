//! The other documents of this tab.

use crate::{
    context::Context,
    idl,
    js::{self, Js, global},
};

/// Every window of the tab, parents first.
#[inline(never)]
pub fn windows() -> Js {
    let windows = js::list(global("top"));
    for window in windows.items() {
        // A page can overwrite its own `length`, and reading past another origin's throws.
        let count = if is_same_origin(window) { u32::MAX } else { window.length() };
        for frame in (0..count).map_while(|index| window.get(f64::from(index)).present()) {
            windows.push(frame);
        }
        if let Some(context) = started_context(window) {
            for frame in context.hidden_frames().items() {
                if !frame.get("closed").truthy() && !windows.has(frame) {
                    windows.push(frame);
                }
            }
        }
    }
    if !windows.has(js::WINDOW) {
        windows.push(js::WINDOW);
    }
    windows
}

#[inline(never)]
pub fn is_same_origin(window: Js) -> bool {
    global("Object").call("getPrototypeOf", window).truthy()
}

/// `PolyfillExtras`, for a window of this origin.
#[inline(never)]
fn extras(window: Js) -> Js {
    let key = global("Symbol").call("for", "saw.polyfill");
    if is_same_origin(window) { window.get("document").get(key) } else { js::UNDEFINED }
}

/// The context of a window of this origin. Its forms are tools too, so this starts it.
pub fn context(window: Js) -> Option<Context> {
    extras(window).present().map(|extras| Context(extras.call("context", ())))
}

pub fn started_context(window: Js) -> Option<Context> {
    extras(window).present()?.get("started").truthy().then(|| context(window))?
}

/// The origins of a list of URLs, which must be potentially trustworthy.
/// <https://w3c.github.io/webappsec-secure-contexts/#is-origin-trustworthy>
#[inline(never)]
pub fn trustworthy_origins(urls: Js) -> Js {
    const TRUSTWORTHY: &str = r"^((https|wss|file|chrome-extension):|\w+://(([^:]*\.)?localhost\.?|127(\.\d+){3}|\[::1])(:\d+)?$)";
    let origins = js::list(());
    for url in urls.present().unwrap_or(origins).items() {
        let origin = origin_of(url);
        if !idl::matches(TRUSTWORTHY.into(), origin) {
            idl::refuse("SecurityError", url.plus(" is not the URL of a secure origin."));
        }
        if !origins.has(origin) {
            origins.push(origin);
        }
    }
    origins
}

#[inline(never)]
pub fn origin_of(url: Js) -> Js {
    global("URL").call("parse", url).present().map_or("null".into(), |url| url.get("origin"))
}
