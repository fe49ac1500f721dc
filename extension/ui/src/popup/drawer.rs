//! What the SDK shows of the popup, in a corner of the page.

use sycamore::{prelude::*, web::tags::*};

use super::{grants, header, trail};
use crate::{
    panel::Panel,
    widgets::{action, titled, when},
};

pub fn view(panel: Panel, is_open: Signal<bool>, save: fn()) -> View {
    // The button that was pressed goes away, so the one that undoes it takes the focus.
    let was_pressed = create_signal(false);
    let toggle = move |text, id: &'static str| {
        let node = create_node_ref();
        on_mount(move || {
            if was_pressed.get() {
                let _ = wasm_bindgen::JsCast::unchecked_into::<web_sys::HtmlElement>(node.get())
                    .focus();
            }
        });
        let press = move || {
            was_pressed.set(true);
            is_open.set(!is_open.get());
        };
        action(text, press).id(id).r#ref(node)
    };
    let open = move || {
        let has_grants = move || panel.read(|state| !state.settings.grants.is_empty());
        let sections = main().children((
            when(has_grants, move || titled("Grants", grants::view(panel))),
            titled("Activity", trail::view(panel)),
        ));
        let buttons = (action("Download", save).id("download"), toggle("Close", "close"));
        let parts =
            (header::view(panel, false), sections, footer().class("actions").children(buttons));
        aside().class("panel drawer").attr("aria-label", "SAW Bridge").children(parts)
    };
    let closed = move || toggle("Agent activity", "launcher").class("launcher");
    (when(move || is_open.get(), open), when(move || !is_open.get(), closed)).into()
}
