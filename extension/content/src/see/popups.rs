//! What opens beside a modal dialog rather than inside it.

use web_sys::Element;

use super::{dom, links::Links, tree};

const MARKED: &str = ":popover-open,[role=listbox],[role=menu],[role=alert],[role=status]";
/// Libraries put up to two empty wrappers around a popup.
const LAYERS: &str = "body>*,body>*>:first-child,body>*>*>:first-child";

/// Whether an element is placed by itself, and nothing covers its centre.
fn floats_on_top(element: &Element) -> bool {
    if !matches!(&*dom::style(element).position(), "absolute" | "fixed") {
        return false;
    }
    let area = element.get_bounding_client_rect();
    let (x, y) = (area.x() + area.width() / 2.0, area.y() + area.height() / 2.0);
    dom::document().element_from_point(x as f32, y as f32).is_some_and(|hit| {
        std::iter::successors(Some(hit), Links::outer).any(|own| own == *element)
    })
}

/// Pickers and menus often have no role, and are known only by lying over the dialog's backdrop.
pub fn beside(modal: &Element) -> Vec<Element> {
    let all = |css| dom::document().query_selector_all(css).into_iter().flat_map(dom::elements);
    let floating = all(LAYERS).filter(|it| !tree::contains(it, modal) && floats_on_top(it));
    floating.chain(all(MARKED)).collect()
}
