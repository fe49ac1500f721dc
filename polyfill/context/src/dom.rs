//! Reading elements. A form's controls shadow its members by their names, so those are reached
//! through the interfaces.

use crate::{
    idl::inherited,
    js::{self, Js, global},
};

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

/// The open shadow roots at or below a node, at any depth.
#[inline(never)]
pub fn shadow_roots(node: Js) -> Js {
    let roots = js::list(());
    if !node.get("querySelectorAll").is_a("function") {
        return roots;
    }
    // The browser's own getter as the filter, so that no script runs for each element.
    let getter = global("Element").get("prototype").call("__lookupGetter__", "shadowRoot");
    let is_host = getter.get("call").call("bind", getter);
    if let Some(root) = node.get("shadowRoot").present().filter(|root| root.get("host").is(node)) {
        roots.push(root);
    }
    for scope in [node].into_iter().chain(roots.items()) {
        for host in array(scope.call("querySelectorAll", "*")).call("filter", is_host).items() {
            roots.push(getter.invoke(host, ()));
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
