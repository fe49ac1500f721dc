//! Small parts that the screens share.

use saw_core::{Millis, Origin, text::visible};
use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use wasm_bindgen::JsCast;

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
    // A site's own screen does not pass for the extension's, and has no file to load an icon from.
    if try_use_context::<crate::InPage>().is_some() {
        return span()
            .class("brand")
            .children(("SAW Bridge", small().children("in this page")))
            .into();
    }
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

/// A part that is built again only when `value` changes, so that the focus stays where it is.
pub fn showing<T: Clone + PartialEq + 'static, V: Into<View>>(
    value: impl Fn() -> T + 'static,
    view: impl Fn(T) -> V + 'static,
) -> View {
    let value = create_selector(value);
    View::from_dynamic(move || {
        let value = value.get_clone();
        untrack(|| view(value).into())
    })
}

pub fn action(text: &'static str, act: impl Fn() + 'static) -> HtmlButton {
    button().r#type("button").on(events::click, move |_| act()).children(text)
}

/// Shows `on`, and asks `set` for the opposite when pressed. It keeps no state of its own.
pub fn switch(
    name: &'static str,
    on: impl Fn() -> bool + Copy + 'static,
    set: impl Fn(bool) + 'static,
) -> HtmlButton {
    let switch = action("", move || set(!on())).role("switch").attr("aria-label", name);
    switch.attr("aria-checked", move || on().to_string())
}

/// One row of a description list.
pub fn fact(name: &'static str, value: impl Into<View>) -> View {
    (dt().children(name), dd().children(value.into())).into()
}

pub fn titled(title: &'static str, body: impl Into<View>) -> HtmlSection {
    section().children((h2().children(title), body.into()))
}

pub fn hint(text: &'static str) -> View {
    p().class("quiet").children(text).into()
}

pub fn focus(id: &str) {
    if let Some(element) = document().get_element_by_id(id) {
        let _ = element.unchecked_into::<web_sys::HtmlElement>().focus();
    }
}

/// A sentence of ours, with what it has between backticks set as code.
pub fn prose(text: &str) -> View {
    each(text.split('`').enumerate(), |(place, part)| match place % 2 {
        0 => foreign(part),
        _ => code().children(foreign(part)).into(),
    })
}
