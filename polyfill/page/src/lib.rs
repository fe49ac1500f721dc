use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn echo(text: String) -> String {
    js_sys::Math::random().to_string() + &text
}
