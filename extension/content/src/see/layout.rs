//! Where things are.

use saw_core::{
    Result,
    outline::{Area, Frame, Layout, Place, Target},
};
use wasm_bindgen::JsCast;
use web_sys::{Element, Url, Window};

use super::{
    credential,
    dom::{self, El, Members},
    refs, tree,
};

/// An element's box in the viewport of this script's document, through same-origin frames.
pub fn area(element: &Element) -> Area {
    let own = element.get_bounding_client_rect();
    let frame = tree::frame_of(element).map(|frame| content_area(&frame)).unwrap_or_default();
    Area { x: frame.x + own.x(), y: frame.y + own.y(), width: own.width(), height: own.height() }
}

/// The part of a frame's element that its document fills.
pub fn content_area(frame: &Element) -> Area {
    let (outer, style) = (area(frame), dom::style(frame));
    let left = f64::from(frame.client_left()) + dom::pixels(&style.padding_left()).max(0.0);
    let top = f64::from(frame.client_top()) + dom::pixels(&style.padding_top()).max(0.0);
    Area {
        x: outer.x + left,
        y: outer.y + top,
        width: outer.width - left,
        height: outer.height - top,
    }
}

pub fn viewport() -> Area {
    let window = dom::window();
    let [width, height] = [window.inner_width(), window.inner_height()]
        .map(|size| size.ok().and_then(|size| size.as_f64()).unwrap_or_default());
    Area { x: 0.0, y: 0.0, width, height }
}

/// Reads only what a window shows to every origin.
pub fn place(window: &Window) -> Place {
    let parent = window.parent().ok()??;
    if parent == *window {
        return Some(Vec::new());
    }
    let is_at = |index: &u32| {
        js_sys::Reflect::get_u32(&parent, *index)
            .is_ok_and(|w| w.unchecked_ref::<Window>() == window)
    };
    let index = (0..parent.length()).find(is_at)?;
    place(&parent).map(|path| [path, vec![index]].concat())
}

/// A frame that this script cannot see into.
pub fn foreign_frame(el: &El) -> Frame {
    let address = saw_chrome::member(el, if el.tag == "object" { "data" } else { "src" });
    let url = address.as_string().and_then(|address| Url::new(&address).ok());
    Frame {
        reference: refs::reference(el),
        origin: url.map_or_else(|| "null".into(), |url| url.origin()),
        place: el.content_window().and_then(|window| place(&window)),
        area: content_area(el),
    }
}

pub fn layout(target: Option<&Target>) -> Result<Layout> {
    let target = target.map(super::resolve).transpose()?;
    let (mut frames, mut secrets) = (Vec::new(), Vec::new());
    let (window, viewport) = (dom::window(), viewport());
    let root = tree::root();
    let mut note = |element: &Element, tag: &str| {
        let is_drawn = || element.unchecked_ref::<Members>().has_box();
        if tree::is_frame(tag) && tree::frame_document(element).is_none() && is_drawn() {
            frames.push(foreign_frame(&El::of(element)));
        } else if matches!(tag, "input" | "textarea") && is_drawn() {
            let el = El::of(element);
            if el.kind() != "password" && el.value().length() > 0 && credential::is_credential(&el)
            {
                secrets.push(area(element));
            }
        }
    };
    super::name::in_bulk(|| root.iter().for_each(|root| tree::descendants(root, &mut note)));
    let scroller = dom::document().scrolling_element().or(root);
    let size = |read: fn(&Element) -> i32| scroller.as_ref().map_or(0.0, |s| read(s).into());
    let page = Area {
        x: -window.scroll_x().unwrap_or_default().max(0.0),
        y: -window.scroll_y().unwrap_or_default(),
        width: size(Element::scroll_width),
        height: size(Element::scroll_height),
    };
    let pixel_ratio = window.device_pixel_ratio();
    Ok(Layout { viewport, page, pixel_ratio, target: target.as_ref().map(area), frames, secrets })
}
