//! Where things are.

use std::cell::RefCell;

use js_sys::{JSON, Promise};
use saw_core::{
    Result,
    outline::{Area, Frame, Layout, Place, Ref, Target},
};
use serde_json::json;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Element, ScrollBehavior, ScrollIntoViewOptions, ScrollLogicalPosition, Url, Window};

use super::links::Links;
use super::{
    credential,
    dom::{self, Animation, El, Members},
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

/// Whether a text area takes the keys for an editor: no one could read it, as it or the box that
/// clips it is too narrow.
pub fn is_stand_in(text_area: &Element) -> bool {
    let is_narrow = |element: &Element| element.client_width() < 12;
    let clips = |outer: &Element| is_narrow(outer) && dom::style(outer).overflow() == "hidden";
    tree::is_visible(text_area)
        && (is_narrow(text_area) || text_area.outer().is_some_and(|it| clips(&it)))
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

fn is_foreign_frame(element: &Element, tag: &str) -> bool {
    tree::is_frame(tag) && tree::frame_document(element).is_none() && has_box(element)
}

fn has_box(element: &Element) -> bool {
    element.unchecked_ref::<Members>().has_box()
}

fn all(test: impl Fn(&Element, &str) -> bool) -> Vec<El> {
    let mut found = Vec::new();
    if let Some(root) = tree::root() {
        tree::descendants(&root, &mut |element, tag| {
            found.extend(test(element, tag).then(|| El::of(element)))
        });
    }
    found
}

pub fn frames(target: Option<&Target>) -> Result<Vec<Frame>> {
    let found = match target {
        Some(target) => Vec::from_iter(
            Some(El::new(super::resolve(target)?)).filter(|el| is_foreign_frame(el, &el.tag)),
        ),
        None => all(is_foreign_frame),
    };
    Ok(found.iter().map(foreign_frame).collect())
}

fn shows_secret(element: &Element) -> bool {
    let el = El::of(element);
    has_box(element)
        && el.kind() != "password"
        && el.value().length() > 0
        && credential::is_credential(element)
}

#[inline(never)]
pub fn layout(target: Option<&Target>) -> Result<Layout> {
    let target = target.map(super::resolve).transpose()?;
    // Scrolling the page is not needed, but what a panel has scrolled away is not drawn at all.
    if let Some(target) = target.as_ref().filter(|target| is_clipped(target)) {
        let options = ScrollIntoViewOptions::new();
        options.set_block(ScrollLogicalPosition::Nearest);
        options.set_behavior(ScrollBehavior::Instant);
        target.scroll_into_view_with_scroll_into_view_options(&options);
    }
    let is_masked = |element: &Element, tag: &str| match tag {
        "input" | "textarea" => shows_secret(element),
        _ => is_foreign_frame(element, tag),
    };
    let masked = super::name::in_bulk(|| all(is_masked));
    let (frames, secrets): (Vec<_>, Vec<_>) = masked.iter().partition(|el| tree::is_frame(&el.tag));
    let window = dom::window();
    let scroller = dom::document().scrolling_element().or_else(tree::root);
    let size = |read: fn(&Element) -> i32| scroller.as_ref().map_or(0.0, |s| read(s).into());
    Ok(Layout {
        viewport: viewport(),
        page: Area {
            x: -window.scroll_x().unwrap_or_default().max(0.0),
            y: -window.scroll_y().unwrap_or_default(),
            width: size(Element::scroll_width),
            height: size(Element::scroll_height),
        },
        pixel_ratio: window.device_pixel_ratio(),
        target: target.as_ref().map(shown_area),
        is_target_cut: target.as_ref().is_some_and(is_clipped),
        frames: frames.into_iter().map(pictured_frame).collect(),
        secrets: secrets.into_iter().map(|el| (refs::reference(el), area(el))).collect(),
    })
}

/// The boxes of the panels and frames that clip an element.
fn panels(element: &Element) -> Vec<Area> {
    let position = |element: &Element| dom::style(element).position();
    let (mut own, mut found) = (position(element), Vec::new());
    for outer in tree::ancestry(element).skip(1) {
        let (tag, its) = (outer.tag(), position(&outer));
        // What is positioned escapes the panels up to the one that it is placed in.
        let holds = match &*own {
            "fixed" => false,
            "absolute" => &*its != "static",
            _ => true,
        };
        if holds || tree::is_frame(&tag) {
            own = its;
            // The overflow of these two is the viewport's.
            let clips = !matches!(tag.as_str(), "html" | "body")
                && dom::style(&outer).overflow() != "visible";
            found
                .extend(((clips || tree::is_frame(&tag)) && has_box(&outer)).then(|| area(&outer)));
        }
    }
    found
}

/// The part of an element that its panels show.
fn shown_area(element: &Element) -> Area {
    panels(element).into_iter().try_fold(area(element), Area::overlap).unwrap_or_default()
}

fn is_clipped(element: &Element) -> bool {
    let (whole, shown) = (area(element), shown_area(element));
    whole.width - shown.width >= 1.0 || whole.height - shown.height >= 1.0
}

/// A frame that is parked out of sight takes no room in a picture.
fn pictured_frame(el: &El) -> Frame {
    let frame = foreign_frame(el);
    let options = json!({ "visibilityProperty": true, "opacityProperty": true });
    match crate::act::invoke(el, "checkVisibility", &[options]).is_truthy() {
        true => frame,
        false => Frame { area: Area { width: 0.0, height: 0.0, ..frame.area }, ..frame },
    }
}

/// Blanks elements wherever a transform or a new layout puts them. An animation does that without
/// a change to the DOM, and ends by itself if the worker never lifts it.
#[inline(never)]
pub fn veil(references: &[String]) {
    const LONGEST_VEIL: u32 = 15_000;
    thread_local! {
        static VEILS: RefCell<Vec<Animation>> = RefCell::default();
    }
    let blank = JSON::parse(r#"{"filter":["opacity(0)","opacity(0)"]}"#).unwrap_or_default();
    let elements = references.iter().filter_map(|text| refs::element(Ref::parse(text).ok()?).ok());
    let veils =
        elements.map(|element| element.unchecked_ref::<Members>().animate(&blank, LONGEST_VEIL));
    VEILS.replace(veils.collect()).iter().for_each(Animation::cancel);
}

/// A callback runs before its frame is drawn, and that frame is on the screen one later.
pub async fn drawn() {
    for _ in 0..3 {
        let mut next = |resolve, _| drop(dom::window().request_animation_frame(&resolve));
        let _ = JsFuture::from(Promise::new(&mut next)).await;
    }
}
