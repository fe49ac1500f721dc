//! Cheap reads of the DOM. Each call out of WASM costs, and passing a string out costs most, so
//! these are getters that take none.

use js_sys::{Array, JsString};
use wasm_bindgen::prelude::*;
use web_sys::{Document, Element, NodeList, ShadowRoot, Window};

use super::links::Links;

#[wasm_bindgen]
extern "C" {
    /// Members that several kinds of element share, or that web-sys lacks.
    #[wasm_bindgen(extends = Element)]
    pub type Members;
    #[wasm_bindgen(method, js_name = checkVisibility)]
    pub fn has_box(this: &Members) -> bool;
    #[wasm_bindgen(method, getter, js_name = type)]
    pub fn kind(this: &Members) -> String;
    /// Left in JavaScript, so that a password's length can be read without the password.
    #[wasm_bindgen(method, getter)]
    pub fn value(this: &Members) -> JsString;
    #[wasm_bindgen(method, getter)]
    pub fn labels(this: &Members) -> Option<NodeList>;
    #[wasm_bindgen(method, getter)]
    pub fn control(this: &Members) -> Option<Element>;
    #[wasm_bindgen(method, getter, js_name = contentDocument)]
    pub fn content_document(this: &Members) -> Option<Document>;
    #[wasm_bindgen(method, getter, js_name = contentWindow)]
    pub fn content_window(this: &Members) -> Option<Window>;
    #[wasm_bindgen(method, getter, js_name = ariaLabelledByElements)]
    pub fn labelled_by(this: &Members) -> Option<Array>;
    #[wasm_bindgen(method, getter, js_name = isContentEditable)]
    pub fn is_editable(this: &Members) -> Option<bool>;

    pub type Animation;
    #[wasm_bindgen(method)]
    pub fn animate(this: &Members, keyframes: &JsValue, duration: u32) -> Animation;
    #[wasm_bindgen(method)]
    pub fn cancel(this: &Animation);

    type Names;
    #[wasm_bindgen(method, js_name = toString)]
    fn joined(this: &Names) -> String;
    #[wasm_bindgen(method, js_name = getAttributeNames)]
    fn attribute_names(this: &Members) -> Names;

    pub type Style;
    #[wasm_bindgen(js_name = getComputedStyle)]
    pub fn style(element: &Element) -> Style;
    #[wasm_bindgen(js_name = getComputedStyle)]
    pub fn pseudo_style(element: &Element, pseudo: &JsString) -> Style;
    #[wasm_bindgen(method, getter)]
    pub fn display(this: &Style) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn visibility(this: &Style) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn cursor(this: &Style) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn position(this: &Style) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn opacity(this: &Style) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn content(this: &Style) -> String;
    #[wasm_bindgen(method, getter, js_name = overflowY)]
    pub fn overflow(this: &Style) -> String;
    #[wasm_bindgen(method, getter, js_name = flexDirection)]
    pub fn flex_direction(this: &Style) -> String;
    #[wasm_bindgen(method, getter, js_name = webkitTextSecurity)]
    pub fn text_security(this: &Style) -> String;
    #[wasm_bindgen(method, getter, js_name = paddingLeft)]
    pub fn padding_left(this: &Style) -> JsString;
    #[wasm_bindgen(method, getter, js_name = paddingTop)]
    pub fn padding_top(this: &Style) -> JsString;
    #[wasm_bindgen(js_name = parseFloat)]
    pub fn pixels(length: &JsString) -> f64;

    /// Throws for an element that is not HTML.
    #[wasm_bindgen(catch, js_namespace = ["chrome", "dom"], js_name = openOrClosedShadowRoot)]
    pub fn any_shadow_root(element: &Element) -> Result<Option<ShadowRoot>, JsValue>;
}

pub fn window() -> Window {
    js_sys::global().unchecked_into()
}

pub fn document() -> Document {
    window().document().expect_throw("a content script has a document")
}

pub fn elements(list: NodeList) -> impl DoubleEndedIterator<Item = Element> {
    (0..list.length()).filter_map(move |index| list.get(index)).map(JsCast::unchecked_into)
}

/// An element, with its tag and the names of its attributes read once.
pub struct El {
    members: Members,
    pub tag: String,
    /// Separated by commas.
    attributes: String,
    /// The [`bit`] of each. An element is asked for dozens that it lacks.
    bits: u64,
}

fn bit(name: &[u8]) -> u64 {
    1 << ((name.len() * 7 + usize::from(*name.last().unwrap_or(&0))) % 64)
}

impl El {
    pub fn new(element: Element) -> Self {
        let members: Members = element.unchecked_into();
        let attributes = members.attribute_names().joined();
        let bits = attributes.as_bytes().split(|&b| b == b',').fold(0, |all, own| all | bit(own));
        Self { tag: members.tag(), attributes, bits, members }
    }

    pub fn of(element: &Element) -> Self {
        Self::new(element.clone())
    }

    pub fn has(&self, name: &str) -> bool {
        self.bits & bit(name.as_bytes()) != 0
            && self.attributes.as_bytes().split(|&b| b == b',').any(|own| own == name.as_bytes())
    }

    pub fn attribute(&self, name: &str) -> Option<String> {
        self.has(name).then(|| self.get_attribute(name)).flatten()
    }

    pub fn says(&self, name: &str, value: &str) -> bool {
        self.attribute(name).is_some_and(|own| own.eq_ignore_ascii_case(value))
    }

    pub fn is(&self, selector: &str) -> bool {
        self.matches(selector).unwrap_or(false)
    }

    pub fn is_inside(&self, selector: &str) -> bool {
        self.outer().is_some_and(|parent| matches!(parent.closest(selector), Ok(Some(_))))
    }

    pub fn find(&self, selector: &str) -> Option<Element> {
        self.query_selector(selector).ok().flatten()
    }

    pub fn element(&self) -> &Element {
        &self.members
    }
}

impl std::ops::Deref for El {
    type Target = Members;

    fn deref(&self) -> &Members {
        &self.members
    }
}
