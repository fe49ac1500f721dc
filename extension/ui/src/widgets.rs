//! Small parts that the screens share.

use saw_core::{Millis, Origin, text::visible};
use sycamore::{prelude::*, web::tags::*};

pub fn now() -> Millis {
    js_sys::Date::now() as Millis
}

/// Text from a page or an agent. It hides nothing, and cannot reorder the text around it.
pub fn foreign(text: &str) -> View {
    bdi().attr("dir", "ltr").children(visible(text).into_owned()).into()
}

/// An origin in full, with the host standing out.
pub fn origin(origin: &Origin) -> View {
    let (scheme, authority) = origin.as_str().split_once("://").unwrap_or_default();
    let parts = (format!("{scheme}://"), b().children(authority.to_owned()));
    span().class("origin").children(parts).into()
}

pub fn brand() -> View {
    span().class("brand").children((img().src("icon.svg").alt(""), "SAW Bridge")).into()
}

pub fn each<T, V: Into<View>>(items: impl IntoIterator<Item = T>, view: impl Fn(T) -> V) -> View {
    items.into_iter().map(|item| view(item).into()).collect::<Vec<View>>().into()
}

/// A part that is built only while `shown` holds.
pub fn when<V: Into<View>>(
    shown: impl Fn() -> bool + 'static,
    view: impl Fn() -> V + 'static,
) -> View {
    let shown = create_selector(shown);
    View::from_dynamic(move || shown.get().then(|| untrack(|| view().into())))
}
