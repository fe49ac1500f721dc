//! The page's side of a step. The worker gives the input and does all the waiting, since a
//! background tab's timers are throttled; this finds the place for it and reports its effect.

mod aim;
mod extract;
mod facts;
mod field;
mod files;
mod pointer;
mod synthetic;
mod watch;

use saw_core::{
    FailureKind, Result,
    outline::Target,
    steps::{
        Request,
        wire::{Deed, Settled},
    },
};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;
use web_sys::{Element, Window};

use crate::{answer, see};

#[wasm_bindgen]
extern "C" {
    /// Members that several kinds of element share, on elements of any frame.
    #[wasm_bindgen(extends = Element)]
    type Control;
    #[wasm_bindgen(method, getter)]
    fn form(this: &Control) -> Option<Element>;
    #[wasm_bindgen(method, getter)]
    fn control(this: &Control) -> Option<Element>;
    #[wasm_bindgen(method, getter)]
    fn labels(this: &Control) -> Option<web_sys::NodeList>;
    #[wasm_bindgen(method, setter)]
    fn set_value(this: &Control, value: &str);
    #[wasm_bindgen(method)]
    fn focus(this: &Control);
    #[wasm_bindgen(method)]
    fn select(this: &Control);
    #[wasm_bindgen(method, catch, js_name = setSelectionRange)]
    fn set_selection(this: &Control, start: u32, end: u32) -> Result<(), JsValue>;

    #[wasm_bindgen(js_namespace = history)]
    fn go(delta: i32);
}

fn window() -> Window {
    js_sys::global().unchecked_into()
}

fn control(element: &Element) -> &Control {
    element.unchecked_ref()
}

fn is(element: &Element, selector: &str) -> bool {
    element.matches(selector) == Ok(true)
}

fn find_all(element: &Element, selector: &str) -> Vec<Element> {
    let Ok(list) = element.query_selector_all(selector) else { return Vec::new() };
    (0..list.length()).filter_map(|index| list.get(index)).map(JsCast::unchecked_into).collect()
}

fn string(object: &JsValue, member: &str) -> Option<String> {
    saw_chrome::member(object, member).as_string()
}

/// Calls a method that web-sys lacks or spreads over several types. Undefined where it throws.
pub fn invoke(object: &JsValue, method: &str, arguments: &[Value]) -> JsValue {
    let arguments = saw_chrome::to_js(&arguments).unwrap_or_default();
    let method: js_sys::Function = saw_chrome::member(object, method).unchecked_into();
    method.apply(object, arguments.unchecked_ref()).unwrap_or_default()
}

fn line(element: &Element) -> String {
    format!("[{} {}]", see::reference(element), see::describe(element))
}

pub async fn handle(request: Request) -> crate::Answer {
    watch::prolong();
    match request {
        Request::Preview(aims) => answer(Ok(aims.iter().map(aim::preview).collect::<Vec<_>>())),
        Request::Aim { aim, durable } => answer(aim::aim(&aim, durable)),
        Request::FrameAt(point) => answer(Ok(pointer::frame_at(point))),
        Request::Do(deed) => answer(perform(deed)),
        Request::Settle { frame } => answer(Ok(watch::settle(frame).await)),
        Request::SettleHolding { frame, text } => {
            let settled = watch::settle(frame).await;
            answer(Ok(Settled { holds: perform(Deed::Holds(text)) == Ok(true), ..settled }))
        }
        Request::Probe { target, property } => answer(extract::probe(&target, property)),
        Request::Extract { target, format, attributes } => {
            answer(extract::extract(target.as_ref(), format, &attributes))
        }
        Request::Durable(target) => answer(see::resolve(&target).map(|own| see::durable(&own))),
        Request::Scroll { target, x, y } => answer(scroll(target.as_ref(), x, y)),
        Request::Go(delta) => {
            go(delta);
            answer(Ok(()))
        }
        Request::Fetch { url } => answer(files::fetched(url).await),
    }
}

fn perform(deed: Deed) -> Result<bool> {
    let aimed = aim::current().ok_or_else(|| {
        FailureKind::Gone.because("The page was replaced in mid-step.", "Look at it again.")
    })?;
    let element = &aimed.element;
    Ok(match deed {
        Deed::IsUnderPointer => pointer::reaches(element, aimed.point).is_some(),
        Deed::HasFocus { typing } => aim::has_focus(element, typing),
        Deed::Holds(text) => field::holds(element, &text),
        Deed::HasChanged => !element.is_connected() || field::state(element) != aimed.content,
        Deed::IsChecked(state) => !element.is_connected() || see::checked(element) == Some(state),
        Deed::IsDraggable => synthetic::draggable(element).is_some(),
        Deed::SetValue(value) => field::set(element, &value),
        Deed::Paste(text) => synthetic::paste(element, &text),
        Deed::Select(wanted) => field::select(element, &wanted).map(|()| true)?,
        Deed::Upload(files) => files::give(element, &files)?,
        Deed::CatchDownload { by_click } => files::catch(element, by_click),
        Deed::Hover => synthetic::hover(element, aimed.point),
        Deed::Click { button, count, modifiers } => {
            synthetic::click(element, aimed.point, button, count, modifiers)
        }
        Deed::Key(chord) => synthetic::key(&chord),
        Deed::Insert(text) => synthetic::insert(element, &text),
        Deed::DragFrom(source) => {
            synthetic::drag(&see::resolve(&Target::of_ref(source))?, element, aimed.point)
        }
    })
}

fn scroll(target: Option<&Target>, x: Option<i32>, y: Option<i32>) -> Result<()> {
    let element = target.map(see::resolve).transpose()?;
    watch::start(None);
    if let (Some(element), None, None) = (&element, x, y) {
        pointer::scroll_to(element, "center");
        return Ok(());
    }
    // As a wheel does, move the nearest thing that can. Many apps scroll a panel, not the page.
    let page = window().document().and_then(|document| document.scrolling_element());
    let first = page.clone().filter(|_| element.is_none());
    let start = element.or_else(pointer::at_centre);
    let panels = start.iter().flat_map(see::tree::ancestry).filter(pointer::scrolls);
    let options = json!({ "left": x.unwrap_or(0), "top": y.unwrap_or(0), "behavior": "instant" });
    first.into_iter().chain(panels).chain(page).find(|panel| {
        let before = (panel.scroll_left(), panel.scroll_top());
        invoke(panel, "scrollBy", std::slice::from_ref(&options));
        before != (panel.scroll_left(), panel.scroll_top())
    });
    Ok(())
}
