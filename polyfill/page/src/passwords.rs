//! What the password fields hold that code in this page can reach.

use js_sys::JsString;
use wasm_bindgen::prelude::*;

use crate::js::{self, select};

/// `XPathResult.UNORDERED_NODE_SNAPSHOT_TYPE`.
const SNAPSHOT: u8 = 6;

/// No CSS selects these, and a look at every element of a large page would slow each call.
fn custom_elements(document: &JsValue) -> Vec<JsValue> {
    let arguments =
        [&"//*[contains(name(),'-')]".into(), document, &JsValue::NULL, &SNAPSHOT.into()];
    let found = js::call(document, "evaluate", &arguments).unwrap_or_default();
    let item = |index: u32| js::call(&found, "snapshotItem", &[&index.into()]).ok();
    (0..).map_while(|index| item(index).filter(JsValue::is_object)).collect()
}

/// In the document, its components' open shadow roots, and its frames of the same origin.
pub fn held() -> Vec<JsString> {
    let (mut roots, mut found) = (vec![js::global("document")], Vec::new());
    while let Some(root) = roots.pop() {
        for element in select(&root, "input[type=password],iframe,frame") {
            found.extend(js::get(&element, "value").dyn_into::<JsString>().ok());
            roots.extend(Some(js::get(&element, "contentDocument")).filter(JsValue::is_object));
        }
        let hosts = match js::tag(&root).as_str() {
            "ShadowRoot" => select(&root, "*").collect(),
            _ => custom_elements(&root),
        };
        roots.extend(hosts.iter().map(|it| js::get(it, "shadowRoot")).filter(JsValue::is_object));
    }
    found.retain(|value| value.length() > 0);
    found
}
