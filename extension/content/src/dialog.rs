//! Holds the approval dialog's frame in the page, for as long as the worker's port is open and the
//! page leaves it alone. Closing the port makes the worker ask in a window instead.

use futures::{
    FutureExt,
    channel::oneshot,
    future::{Either, select},
    select_biased,
};
use gloo_events::EventListener;
use gloo_timers::future::TimeoutFuture;
use saw_chrome::{Port, member};
use saw_core::wire::dialog::FRAME_PORT;
use wasm_bindgen::prelude::*;
use web_sys::{
    Element, EventTarget, HtmlDialogElement, HtmlElement, HtmlIFrameElement, MessageChannel,
    ShadowRootInit, ShadowRootMode,
};

/// Well inside the time that the dialog takes to arm.
const CHECK_INTERVAL: u32 = 100;

/// How long a frame that has fired `load` may take to show that it is the dialog.
const ANSWER_TIME: u32 = 1500;

/// Inherits nothing and fills the viewport. The frame draws the scrim and the card. It is
/// transparent only where its colour scheme is that of its document.
const FILL: &str = "all:initial;display:block;position:fixed;inset:0;width:100%;height:100%;\
                    color-scheme:light dark";

pub fn listen() {
    Port::accept(|port| {
        let Some(url) = port.name().strip_prefix(FRAME_PORT).map(String::from) else { return };
        let (end, ended) = oneshot::channel();
        port.on_disconnect(move |_| end.send(()).unwrap_or_default());
        wasm_bindgen_futures::spawn_local(async move {
            if let Some(frame) = Frame::mount(&url) {
                select_biased! {
                    _ = ended.fuse() => {}
                    _ = frame.fails_to_load().fuse() => {}
                    () = frame.is_disturbed().fuse() => {}
                }
            }
            port.disconnect();
        });
    });
}

struct Frame {
    host: HtmlElement,
    /// Modal, so that it lies above the page's own modal and is not made inert by it.
    modal: HtmlDialogElement,
    iframe: HtmlIFrameElement,
}

impl Frame {
    fn mount(url: &str) -> Option<Self> {
        let window = web_sys::window()?;
        // A sandboxed page passes its sandbox on to its frames.
        if window.origin() == "null" {
            return None;
        }
        let document = window.document()?;
        let create = |tag, style| {
            let element: HtmlElement = document.create_element(tag).ok()?.dyn_into().ok()?;
            element.style().set_css_text(style);
            Some(element)
        };
        let frame = Self {
            host: create("div", "display:contents!important")?,
            modal: create("dialog", FILL)?.unchecked_into(),
            iframe: create("iframe", FILL)?.unchecked_into(),
        };
        frame.iframe.set_title("SAW Bridge approval");
        frame.iframe.set_src(url);
        // Escape is for the dialog to judge, since the user may have meant it for the page.
        frame.modal.set_attribute("closedby", "none").ok()?;
        frame.modal.append_child(&frame.iframe).ok()?;
        let root = frame.host.attach_shadow(&ShadowRootInit::new(ShadowRootMode::Closed)).ok()?;
        root.append_child(&frame.modal).ok()?;
        document.document_element()?.append_child(&frame.host).ok()?;
        frame.modal.show_modal().ok()?;
        Some(frame)
    }

    /// A frame that Chrome has blocked fires `load` like any other, so it is asked to answer
    /// over a channel, of which the page sees nothing.
    async fn fails_to_load(&self) -> Option<()> {
        next(&self.iframe, "load").await;
        let channel = MessageChannel::new().ok()?;
        let (ours, theirs) = (channel.port1(), js_sys::Array::of1(&channel.port2()));
        ours.start();
        let inside = self.iframe.content_window()?;
        inside.post_message_with_transfer(&JsValue::NULL, "*", &theirs).ok()?;
        let answer = std::pin::pin!(next(&ours, "message"));
        if let Either::Left(_) = select(answer, TimeoutFuture::new(ANSWER_TIME)).await {
            // Loading again means that it has been replaced.
            next(&self.iframe, "load").await;
        }
        Some(())
    }

    /// What is drawn over the frame only the frame itself can see. This sees the rest.
    async fn is_disturbed(&self) {
        while self.is_in_place() {
            TimeoutFuture::new(CHECK_INTERVAL).await;
        }
    }

    fn is_in_place(&self) -> bool {
        let rect = self.iframe.get_bounding_client_rect();
        self.modal.matches(":modal").unwrap_or(false)
            && self.iframe.unchecked_ref::<Rendered>().check_visibility()
            // CSS zoom, alone among a page's styles, reaches into the top layer and the frame.
            && member(&self.iframe, "currentCSSZoom") == 1.0
            && rect.top() == 0.0
            && (0.0..=MAX_SCROLLBAR).contains(&rect.left())
    }
}

/// In pixels. A right-to-left page may have its scrollbar on the left.
const MAX_SCROLLBAR: f64 = 32.0;

impl Drop for Frame {
    fn drop(&mut self) {
        // Closing gives the focus back to where it was.
        self.modal.close();
        self.host.remove();
    }
}

async fn next(target: &EventTarget, event: &'static str) {
    let (fire, fired) = oneshot::channel();
    let _listener = EventListener::once(target, event, |_| fire.send(()).unwrap_or_default());
    let _ = fired.await;
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(extends = Element)]
    type Rendered;
    #[wasm_bindgen(method, js_name = checkVisibility)]
    fn check_visibility(this: &Rendered) -> bool;
}
