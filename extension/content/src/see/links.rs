//! The links between nodes, read through the prototypes' own getters. A form's fields hide its
//! members, so one named `nextSibling` or `parentNode` would send a plain walk round in a circle.

use js_sys::Object;
use saw_chrome::member;
use wasm_bindgen::prelude::*;
use web_sys::{Element, Node};

#[wasm_bindgen]
extern "C" {
    type Getter;
    #[wasm_bindgen(method, js_name = call)]
    fn text(this: &Getter, on: &JsValue) -> String;
    #[wasm_bindgen(method, js_name = call)]
    fn number(this: &Getter, on: &JsValue) -> u16;
    #[wasm_bindgen(method, js_name = call)]
    fn node(this: &Getter, on: &JsValue) -> Option<Node>;
    #[wasm_bindgen(method, js_name = call)]
    fn element(this: &Getter, on: &JsValue) -> Option<Element>;
}

fn getter(class: &str, name: &str) -> Getter {
    let prototype: Object = member(&member(&js_sys::global(), class), "prototype").unchecked_into();
    member(&Object::get_own_property_descriptor(&prototype, &name.into()), "get").unchecked_into()
}

thread_local! {
    static TAG: Getter = getter("Element", "localName");
    static NODE_KIND: Getter = getter("Node", "nodeType");
    static FIRST_NODE: Getter = getter("Node", "firstChild");
    static NEXT_NODE: Getter = getter("Node", "nextSibling");
    static HOLDER: Getter = getter("Node", "parentNode");
    static OUTER: Getter = getter("Node", "parentElement");
    static NEXT_ELEMENT: Getter = getter("Element", "nextElementSibling");
    static PREVIOUS_ELEMENT: Getter = getter("Element", "previousElementSibling");
}

pub trait Links: AsRef<JsValue> {
    fn tag(&self) -> String {
        TAG.with(|getter| getter.text(self.as_ref()))
    }

    fn node_kind(&self) -> u16 {
        NODE_KIND.with(|getter| getter.number(self.as_ref()))
    }

    fn first_node(&self) -> Option<Node> {
        FIRST_NODE.with(|getter| getter.node(self.as_ref()))
    }

    fn next_node(&self) -> Option<Node> {
        NEXT_NODE.with(|getter| getter.node(self.as_ref()))
    }

    fn holder(&self) -> Option<Node> {
        HOLDER.with(|getter| getter.node(self.as_ref()))
    }

    fn outer(&self) -> Option<Element> {
        OUTER.with(|getter| getter.element(self.as_ref()))
    }

    fn next_element(&self) -> Option<Element> {
        NEXT_ELEMENT.with(|getter| getter.element(self.as_ref()))
    }

    fn previous_element(&self) -> Option<Element> {
        PREVIOUS_ELEMENT.with(|getter| getter.element(self.as_ref()))
    }
}

impl Links for Node {}
impl Links for Element {}
