//! Where a click has to go, and what it would reach there.

use saw_core::{FailureKind, Result, steps::wire::Point};
use serde_json::json;
use wasm_bindgen::JsCast;
use web_sys::Element;

use super::{aim::not_ready, control, invoke, is, line, string, window};
use crate::see::{self, tree};

/// Tried in turn, as shares of a box's width and height, since its centre may be covered.
const SPOTS: [(f64, f64); 5] = [(0.5, 0.5), (0.15, 0.5), (0.85, 0.5), (0.5, 0.15), (0.5, 0.85)];

/// Pixels from a box's corner to within its first word, which is tried last.
const FIRST_LINE: f64 = 8.0;

pub fn scroll_to(element: &Element, block: &str) {
    let options = json!({ "block": block, "inline": "nearest", "behavior": "instant" });
    invoke(element, "scrollIntoView", &[options]);
}

fn style(element: &Element, property: &str) -> Option<String> {
    string(&window().get_computed_style(element).ok()??.into(), property)
}

pub fn scrolls(element: &Element) -> bool {
    is(element, ":root")
        || style(element, "overflow")
            .is_some_and(|own| own.contains("auto") || own.contains("scroll"))
}

/// The corner of the viewport of an element's own document.
pub fn corner(element: &Element) -> Point {
    let (outer, own) = (see::area(element), element.get_bounding_client_rect());
    Point { x: outer.x - own.x(), y: outer.y - own.y() }
}

/// The innermost element at a point, through shadow roots and frames of this origin.
pub fn at(Point { x, y }: Point) -> Option<Element> {
    let inner = |outer: &Element| {
        let tag = outer.local_name();
        let found = if tree::is_frame(&tag) {
            let document = tree::frame_document(outer)?;
            let corner = corner(&document.document_element()?);
            document.element_from_point((x - corner.x) as f32, (y - corner.y) as f32)
        } else {
            let (root, corner) = (tree::shadow_root(outer, &tag)?, corner(outer));
            root.element_from_point((x - corner.x) as f32, (y - corner.y) as f32)
        };
        found.filter(|found| found != outer && !tree::contains(found, outer))
    };
    std::iter::successors(window().document()?.element_from_point(x as f32, y as f32), inner).last()
}

fn viewport() -> Point {
    let [x, y] = [window().inner_width(), window().inner_height()]
        .map(|size| size.ok().and_then(|size| size.as_f64()).unwrap_or_default());
    Point { x, y }
}

pub fn at_centre() -> Option<Element> {
    at(Point { x: viewport().x / 2.0, y: viewport().y / 2.0 })
}

fn is_foreign(element: &Element) -> bool {
    tree::is_frame(&element.local_name()) && tree::frame_document(element).is_none()
}

pub fn frame_at(point: Option<Point>) -> Option<String> {
    point.map_or_else(tree::focused, at).filter(is_foreign).map(|frame| see::reference(&frame))
}

fn labels(element: &Element) -> Vec<Element> {
    let Some(all) = control(element).labels() else { return Vec::new() };
    (0..all.length()).filter_map(|index| all.get(index)).map(JsCast::unchecked_into).collect()
}

/// What a click at `point` would reach, if that counts as a click on `element`.
pub fn reaches(element: &Element, point: Point) -> Option<Element> {
    let hit = at(point).filter(|hit| !is_foreign(hit))?;
    // A button's own text often ignores the pointer, and an editor draws over its stand-in.
    let holder = match super::field::kind(element) {
        Some(saw_core::steps::wire::Field::Editor) => element.parent_element(),
        _ => element.closest("button,a[href],[role=button],[role=link]").ok().flatten(),
    };
    let mut parts = [element.clone()].into_iter().chain(holder).chain(labels(element));
    parts.any(|part| tree::contains(&part, &hit) && !is_diverted(&part, &hit)).then_some(hit)
}

/// Whether a control inside `part` would take a click on `hit` for itself, as a link in a label or
/// a child in a tree does.
fn is_diverted(part: &Element, hit: &Element) -> bool {
    let rivals = match part.local_name().as_str() {
        "label" => "a[href],button",
        _ if is(part, "[role=treeitem]") => "[role=treeitem]",
        _ => return false,
    };
    let labelled = control(part).control();
    let mut between = tree::ancestry(hit).take_while(|own| own != part);
    between.any(|own| is(&own, rivals) && labelled.as_ref() != Some(&own))
}

/// Points in the visible part of each of an element's boxes: a link may wrap.
fn spots(element: &Element) -> Vec<Point> {
    let (corner, view, boxes) = (corner(element), viewport(), element.get_client_rects());
    let boxes = (0..boxes.length().min(3)).filter_map(|index| boxes.get(index));
    let in_view = boxes.filter_map(|own| {
        let (left, top) = ((corner.x + own.left()).max(0.0), (corner.y + own.top()).max(0.0));
        let width = (corner.x + own.right()).min(view.x) - left;
        let height = (corner.y + own.bottom()).min(view.y) - top;
        let spot = |(x, y): (f64, f64)| Point { x: left + x * width, y: top + y * height };
        let first_line = top + FIRST_LINE.min(height / 2.0);
        let starts = [width / 2.0, FIRST_LINE.min(width / 2.0)];
        let starts = starts.map(|x| Point { x: left + x, y: first_line });
        (width > 0.0 && height > 0.0).then(|| SPOTS.map(spot).into_iter().chain(starts))
    });
    in_view.flatten().collect()
}

/// Scrolls until a point reaches the element, and gives it with what is there.
pub fn find(element: &Element) -> Result<(Point, Element)> {
    // A styled checkbox is hidden behind its label, and `display: contents` leaves only children.
    let parts = [element.clone()].into_iter().chain(labels(element));
    let parts = parts.chain(element.first_element_child()).filter(see::is_visible);
    let mut cover = None;
    // A frame of another origin may itself be scrolled away, which it cannot see.
    let is_top = window().parent().ok().flatten().is_some_and(|parent| parent == window());
    for part in parts {
        for block in [(!is_top).then_some("nearest"), Some("center"), Some("end"), Some("start")] {
            block.inspect(|block| scroll_to(&part, block));
            let spots = spots(&part);
            if let Some(found) =
                spots.iter().find_map(|&spot| Some((spot, reaches(element, spot)?)))
            {
                return Ok(found);
            }
            cover = cover.or_else(|| at(*spots.first()?));
        }
    }
    Err(match cover {
        Some(cover) if is_foreign(&cover) && tree::contains(element, &cover) => {
            FailureKind::Refused
                .because("That is a frame of another site.", "Target an element inside it.")
                .with_page_text(line(&cover))
        }
        Some(cover) => not_ready("The element is covered by this one.", &cover),
        None => not_ready("The element is hidden, or has no size.", element),
    })
}
