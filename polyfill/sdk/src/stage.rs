//! A closed shadow root in the page, with one of the extension's screens in it.

use saw_ui::InPage;
use sycamore::{prelude::*, web::render_in_scope};
use wasm_bindgen::prelude::*;
use web_sys::{HtmlElement, ShadowRootInit, ShadowRootMode};

use crate::host::host;

const BASE: &str = include_str!("../../../extension/static/base.css");
const OVERRIDES: &str = include_str!("../sdk.css");

thread_local! {
    /// A root is never freed, so the screens share one.
    static ROOT: RootHandle = create_root(|| ());
}

pub struct Stage {
    holder: HtmlElement,
    /// Holds the screen, and keeps the page's inherited styles from it.
    pub element: HtmlElement,
    scope: NodeHandle,
}

impl Stage {
    /// `view` is built in a scope that lasts as long as the stage.
    pub fn new(tag: &str, css: &str, view: impl FnOnce() -> View) -> Result<Self, JsValue> {
        let create =
            |tag| document().create_element(tag).map(JsCast::unchecked_into::<HtmlElement>);
        let (holder, element) = (create("saw-bridge")?, create(tag)?);
        holder.style().set_css_text("display:contents!important");
        element.set_class_name("stage");
        let root = holder.attach_shadow(&ShadowRootInit::new(ShadowRootMode::Closed))?;
        host().style(&root, &[&BASE.replace(":root", ".stage"), css, OVERRIDES].concat());
        root.append_child(&element)?;
        document().document_element().ok_or(JsValue::NULL)?.append_child(&holder)?;
        let build = || {
            provide_context(InPage(root.into()));
            render_in_scope(view, &element);
        };
        let scope = ROOT.with(|shared| shared.run_in(|| create_child_scope(build)));
        Ok(Self { holder, element, scope })
    }

    /// Puts it back if the page has removed it, as an app that renders the whole document does.
    pub fn restore(&self) {
        if !self.holder.is_connected() {
            document().document_element().map(|parent| parent.append_child(&self.holder));
        }
    }

    pub fn run<T>(&self, work: impl FnOnce() -> T) -> T {
        self.scope.run_in(work)
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        // Closing a modal gives the focus back to where it was.
        if let Some(modal) = self.element.dyn_ref::<web_sys::HtmlDialogElement>() {
            modal.close();
        }
        ROOT.with(|shared| shared.run_in(|| self.scope.dispose()));
        self.holder.remove();
    }
}
