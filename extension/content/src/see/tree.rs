//! The flat tree: the page as it is drawn, through shadow roots, slots and same-origin frames.

use wasm_bindgen::JsCast;
use web_sys::{Document, Element, HtmlSlotElement, Node, ShadowRoot};

use super::dom::{self, Members};
use super::links::Links;

/// Chrome's HTML parser nests no deeper. What a script nests deeper is not read.
pub const DEEPEST: usize = 512;

pub enum Child {
    Element(Element),
    Text(String),
}

pub fn root() -> Option<Element> {
    dom::document().document_element()
}

/// An element's shadow root, open or closed.
pub fn shadow_root(element: &Element, tag: &str) -> Option<ShadowRoot> {
    // The DOM standard's valid shadow host names.
    let may_host = matches!(
        tag,
        "div"
            | "span"
            | "p"
            | "article"
            | "aside"
            | "blockquote"
            | "body"
            | "footer"
            | "header"
            | "h1"
            | "h2"
            | "h3"
            | "h4"
            | "h5"
            | "h6"
            | "main"
            | "nav"
            | "section"
    ) || tag.contains('-');
    may_host.then(|| dom::any_shadow_root(element).ok().flatten()).flatten()
}

pub fn is_frame(tag: &str) -> bool {
    matches!(tag, "iframe" | "frame" | "object" | "embed" | "fencedframe")
}

/// A frame's document, if it has this one's origin. Being open to scripts is not enough, since
/// `document.domain` opens other origins.
pub fn frame_document(frame: &Element) -> Option<Document> {
    let document = frame.unchecked_ref::<Members>().content_document()?;
    (document.default_view()?.origin() == dom::window().origin()).then_some(document)
}

/// Calls `visit` for each child in the flat tree, until it gives false. `tag` is the local name.
pub fn children(
    element: &Element,
    tag: &str,
    with_text: bool,
    visit: &mut dyn FnMut(Child) -> bool,
) {
    let mut give = |node: Node| match node.node_kind() {
        Node::ELEMENT_NODE => visit(Child::Element(node.unchecked_into())),
        Node::TEXT_NODE if with_text => visit(Child::Text(node.node_value().unwrap_or_default())),
        _ => true,
    };
    let only = match tag {
        "slot" if element.get_root_node().node_kind() == Node::DOCUMENT_FRAGMENT_NODE => {
            let assigned = element.unchecked_ref::<HtmlSlotElement>().assigned_nodes();
            if assigned.length() > 0 {
                assigned.iter().all(|node| give(node.unchecked_into()));
                return;
            }
            None
        }
        // Their text is a default value or a fallback, and is not drawn.
        "textarea" | "video" | "audio" | "script" | "style" | "noscript" => return,
        "details" if with_text && !element.has_attribute("open") => {
            Some(element.query_selector(":scope>summary").ok().flatten())
        }
        _ if is_frame(tag) => Some(frame_document(element).and_then(|d| d.document_element())),
        _ => None,
    };
    if let Some(only) = only {
        only.map(|child| give(child.into()));
        return;
    }
    let shadow = shadow_root(element, tag);
    if with_text {
        let mut next = shadow.map_or_else(|| element.first_node(), |root| root.first_node());
        while let Some(node) = next {
            next = node.next_node();
            if !give(node) {
                return;
            }
        }
    } else {
        let mut next =
            shadow.map_or_else(|| element.first_element_child(), |root| root.first_element_child());
        while let Some(child) = next {
            next = child.next_element();
            if !visit(Child::Element(child)) {
                return;
            }
        }
    }
}

/// Calls `visit` with each element below `top` and its local name, in order, hidden or not.
pub fn descendants(top: &Element, visit: &mut dyn FnMut(&Element, &str)) {
    fn below(parent: &Element, tag: &str, depth: usize, visit: &mut dyn FnMut(&Element, &str)) {
        children(parent, tag, false, &mut |child| {
            if let Child::Element(element) = child {
                let tag = element.tag();
                visit(&element, &tag);
                if depth < DEEPEST {
                    below(&element, &tag, depth + 1, visit);
                }
            }
            true
        });
    }
    below(top, &top.tag(), 0, visit);
}

/// The element of the same-origin frame that holds `element`, short of this script's own frame.
pub fn frame_of(element: &Element) -> Option<Element> {
    let document = element.owner_document().filter(|own| *own != dom::document())?;
    document.default_view()?.frame_element().ok()?
}

/// The slot, parent, shadow host or frame that holds an element.
pub fn parent(element: &Element) -> Option<Element> {
    element.assigned_slot().map(Into::into).or_else(|| element.outer()).or_else(|| {
        let root = element.holder()?;
        match root.node_kind() {
            Node::DOCUMENT_FRAGMENT_NODE => root.unchecked_ref::<ShadowRoot>().host().into(),
            _ => frame_of(element),
        }
        .filter(|holder: &Element| !holder.is_undefined())
    })
}

/// An element, then each one around it.
pub fn ancestry(element: &Element) -> impl Iterator<Item = Element> + use<> {
    std::iter::successors(Some(element.clone()), parent)
}

/// Whether `inner` is `outer`, or inside it.
pub fn contains(outer: &Element, inner: &Element) -> bool {
    ancestry(inner).any(|element| element == *outer)
}

/// The element with the focus, inside any shadow root or same-origin frame.
pub fn focused() -> Option<Element> {
    let inner = |element: &Element| match element.tag() {
        tag if is_frame(&tag) => frame_document(element)?.active_element(),
        tag => shadow_root(element, &tag)?.active_element(),
    };
    std::iter::successors(dom::document().active_element(), inner).last()
}

/// Whether an element is drawn. It may still be transparent, covered or scrolled away.
pub fn is_visible(element: &Element) -> bool {
    let style = dom::style(element);
    if element.unchecked_ref::<Members>().has_box() {
        return style.visibility() == "visible" && frame_of(element).is_none_or(|f| is_visible(&f));
    }
    // These have no box of their own.
    let borrows_box = match element.tag().as_str() {
        "option" | "optgroup" => style.display() != "none",
        _ => style.display() == "contents",
    };
    borrows_box && parent(element).is_some_and(|parent| is_visible(&parent))
}

/// The dialog that keeps the user from the rest of the page.
pub fn modal() -> Option<Element> {
    const MODAL: &str = "dialog:modal,[aria-modal=true]";
    // Some libraries mark no dialog as modal, and hide everything beside it.
    const ALONE: &str = "body:has(>[aria-hidden=true] :is(a,button,input)) \
        :is([role=dialog],[role=alertdialog]):not([aria-modal=false])";
    let is_open = |dialog: &Element| {
        let (area, view) = (super::area(dialog), super::layout::viewport());
        is_visible(dialog)
            && dom::style(dialog).opacity() != "0"
            && area.x < view.width
            && area.x + area.width > 0.0
            && area.y < view.height
            && !matches!(dialog.closest("[aria-hidden=true]:not(dialog),[inert]"), Ok(Some(_)))
    };
    let is = |element: &Element, selector| element.matches(selector) == Ok(true);
    let mut around_focus = focused().into_iter().flat_map(|element| ancestry(&element));
    around_focus
        .find(|element| (is(element, MODAL) || is(element, ALONE)) && is_open(element))
        .or_else(|| {
            dom::elements(dom::document().query_selector_all(MODAL).ok()?).rev().find(is_open)
        })
}
