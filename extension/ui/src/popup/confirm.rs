//! Asks before something that cannot be undone.

use saw_core::wire::panel::FromPanel;
use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use wasm_bindgen::JsCast;
use web_sys::HtmlDialogElement;

use crate::{
    panel::Panel,
    widgets::{action, foreign, showing},
};

#[derive(Clone, PartialEq)]
pub struct Confirmation {
    pub question: String,
    pub button: &'static str,
    pub request: FromPanel,
}

/// Shows whatever is put into `asked`, and sends its request if the user agrees.
pub fn view(panel: Panel, asked: Signal<Option<Confirmation>>) -> View {
    let modal = move |Confirmation { question, button, request }| -> View {
        let node = create_node_ref();
        let element = move || node.get().unchecked_into::<HtmlDialogElement>();
        on_mount(move || element().show_modal().unwrap_or_default());
        let agree = action(button, move || {
            panel.send(request.clone());
            element().close();
        });
        let cancel = action("Cancel", move || element().close()).id("cancel");
        let buttons =
            div().class("actions").children((cancel, agree.id("confirm").class("danger")));
        dialog()
            .r#ref(node)
            .attr("aria-labelledby", "question")
            .on(events::close, move |_| asked.set(None))
            .children((p().id("question").children(foreign(&question)), buttons))
            .into()
    };
    showing(move || asked.get_clone(), move |asked| asked.map(modal))
}
