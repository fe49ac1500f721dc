//! Reading elements. A form's controls shadow its members by their names, so those are reached
//! through the interfaces.

use crate::{
    idl::inherited,
    js::{self, Js, PRIVATE, global, record},
};

record! {
    /// What leads into closed shadow roots, and so stays out of the `Context`, which a page can read.
    Trees {
        /// A `WeakMap` from a host to its closed root.
        closed_roots / set_closed_roots,
        /// Two of the browser's own functions, from an element to its open and to its closed root.
        /// With them as filters, no script runs for each element.
        finders / set_finders,
        /// The document and the shadow roots that `observer` watches.
        roots / set_roots,
        observer / set_observer,
    }
}

pub const TREES: Trees = Trees(PRIVATE);

/// Null if there is none.
#[inline(always)]
pub fn attribute(element: Js, name: &'static str) -> Js {
    #[inline(never)]
    fn attribute(element: Js, name: Js) -> Js {
        member_of_element(element, "getAttribute".into()).invoke(element, name)
    }
    attribute(element, name.into())
}

#[inline(always)]
pub fn has_attribute(element: Js, name: &'static str) -> bool {
    attribute(element, name).present().is_some()
}

pub fn set_attribute_anew(element: Js, name: Js, value: Js) {
    member_of_element(element, "removeAttribute".into()).invoke(element, name);
    member_of_element(element, "setAttribute".into()).invoke(element, (name, value));
}

#[inline(never)]
fn member_of_element(element: Js, name: Js) -> Js {
    inherited("Element".into(), element, name)
}

#[inline(never)]
pub fn member_of_form(form: Js, name: Js) -> Js {
    inherited("HTMLFormElement".into(), form, name)
}

pub fn is_html(element: Js) -> bool {
    member_of_element(element, "namespaceURI".into()).is("http://www.w3.org/1999/xhtml")
}

#[inline(never)]
pub fn words(text: Js) -> Js {
    text.call("trim", ()).call("split", js::new("RegExp", r"\s+"))
}

#[inline(never)]
pub fn array(items: Js) -> Js {
    global("Array").call("from", items)
}

/// The shadow roots at or below a node, at any depth.
#[inline(never)]
pub fn shadow_roots(node: Js) -> Js {
    let roots = js::list(());
    if node.get("firstElementChild").is_undefined() {
        return roots;
    }
    if TREES.finders().is_undefined() {
        let getter = global("Element").get("prototype").call("__lookupGetter__", "shadowRoot");
        let closed = TREES.closed_roots().get("get").call("bind", TREES.closed_roots());
        TREES.set_finders(js::list((getter.get("call").call("bind", getter), closed)));
    }
    let (open, closed) = (TREES.finders().get(0), TREES.finders().get(1));
    let own = node.get("shadowRoot").present().filter(|root| root.get("host").is(node));
    if let Some(root) = own.or_else(|| closed.invoke(js::UNDEFINED, node).present()) {
        roots.push(root);
    }
    for scope in [node].into_iter().chain(roots.items()) {
        if !scope.get("firstElementChild").truthy() {
            continue;
        }
        let elements = array(scope.call("querySelectorAll", "*"));
        for root_of in [open, closed] {
            for host in elements.call("filter", root_of).items() {
                roots.push(root_of.invoke(js::UNDEFINED, host));
            }
        }
    }
    roots
}

#[inline(never)]
pub fn closest(element: Js, selector: Js) -> Option<Js> {
    member_of_element(element, "closest".into()).invoke(element, selector).present()
}

pub fn is_in_shadow(element: Js) -> bool {
    !element.call("getRootNode", ()).is(element.get("ownerDocument"))
}
