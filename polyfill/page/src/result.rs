//! Turns any value into JSON of bounded size, doing no work for what is cut. What JSON lacks is
//! written in brackets: `"[NaN]"`, `"[BigInt 12]"`, `"[Circular]"`, `{"[Map]":[[key,value]]}`.

use std::cell::OnceCell;

use js_sys::{JSON, JsString, Reflect};
use saw_core::{
    code::{SCRIPT_PREFIX, parameters},
    redact::MASK,
    text::clip,
};
use wasm_bindgen::prelude::*;

use crate::js;

/// About 5,000 tokens.
const BUDGET: usize = 16_000;
/// What a string may keep even when the budget is nearly spent.
const SHORTEST_CUT: usize = 40;
const MAX_DEPTH: usize = 32;

pub fn render(value: &JsValue) -> String {
    if value.is_undefined() {
        return "undefined".into();
    }
    let mut writer = Writer::default();
    writer.value(value);
    writer.out
}

/// An exception's name and message, and where in the agent's code it came from.
pub fn render_thrown(error: &JsValue) -> String {
    if !js::get(error, "message").is_string() {
        return render(error);
    }
    let stack = js::get(error, "stack").as_string().unwrap_or_default();
    let line = stack
        .split(SCRIPT_PREFIX)
        .nth(1)
        .and_then(|frame| frame.split(':').nth(1)?.parse::<u32>().ok());
    // The wrapper takes the first line.
    let place = line.map(|line| format!(" (line {})", line.saturating_sub(1))).unwrap_or_default();
    format!(
        "{}{place}",
        clip(
            &Writer::default().masked(js::text(error).into()).as_string().unwrap_or_default(),
            2000
        )
    )
}

#[derive(Default)]
struct Writer {
    out: String,
    ancestors: Vec<JsValue>,
    passwords: OnceCell<Vec<JsString>>,
}

impl Writer {
    fn value(&mut self, value: &JsValue) {
        if let Some(text) = value.dyn_ref::<JsString>() {
            self.string(text);
        } else if value.is_object() {
            self.object(value);
        } else if value.is_function() {
            let name = js::text(&js::get(value, "name"));
            self.note(&format!("Function {name}({})", parameters(&js::source(value))));
        } else if value.is_bigint() {
            self.note(&format!("BigInt {}", js::text(value)));
        } else if value.is_null()
            || value.as_bool().is_some()
            || value.as_f64().is_some_and(f64::is_finite)
        {
            self.out += &js::text(value);
        } else {
            self.note(&js::text(value));
        }
    }

    fn note(&mut self, text: &str) {
        self.string(&format!("[{text}]").into());
    }

    /// Hides whatever the page's password fields hold now.
    fn masked(&self, text: JsString) -> JsString {
        let passwords = self.passwords.get_or_init(crate::passwords::held);
        // A very short password would be found inside ordinary words.
        passwords.iter().fold(text, |text, password| match password.length() {
            1..4 if text != *password => text,
            _ => text.replace_all(&String::from(password), MASK),
        })
    }

    fn string(&mut self, text: &JsString) {
        let text = self.masked(text.clone());
        let (length, room) =
            (text.length(), BUDGET.saturating_sub(self.out.len()).max(SHORTEST_CUT) as u32);
        // `JSON.stringify` escapes a lone surrogate, which would not survive as UTF-8.
        let quote =
            |kept| JSON::stringify(&text.slice(0, kept)).map_or("\"\"".into(), String::from);
        let mut kept = length.min(room);
        let mut quoted = quote(kept);
        // Escapes and other scripts take several bytes for each character.
        if kept > SHORTEST_CUT as u32 && quoted.len() > room as usize + 2 {
            kept = (u64::from(kept) * u64::from(room) / quoted.len() as u64) as u32;
            quoted = quote(kept);
        }
        if kept < length {
            quoted.pop();
            quoted += &format!("[… {} more characters]\"", length - kept);
        }
        self.out += &quoted;
    }

    fn object(&mut self, object: &JsValue) {
        if self.ancestors.contains(object) {
            return self.note("Circular");
        }
        if self.ancestors.len() >= MAX_DEPTH {
            return self.note("… deeper");
        }
        self.ancestors.push(object.clone());
        let tag = js::tag(object);
        let count = |name| js::get(object, name).as_f64().map(|count| count as usize);
        match tag.as_str() {
            "Array" => self.list(object, count("length")),
            "Object" if !js::get(object, "toJSON").is_function() => self.members(object, None),
            "Map" | "Set" => self.tagged(&tag, |writer| writer.list(object, count("size"))),
            "Error" | "DOMException" => self.members(object, Some(&js::text(object))),
            "Window" | "Promise" | "WeakMap" | "WeakSet" | "Generator" => self.note(&tag),
            "RegExp" | "Number" | "String" | "Boolean" => {
                self.note(&format!("{tag} {}", js::text(object)))
            }
            _ if count("nodeType").is_some() => self.note(&describe_node(object)),
            _ => match js::call(object, "toJSON", &[]) {
                Ok(json) => self.value(&json),
                Err(_) if js::is_iterable(object) || count("length") == Some(0) => {
                    self.list(object, count("length").or(count("size")));
                }
                Err(_) if js::keys(object).length() == 0 => self.note(&tag),
                Err(_) => self.members(object, None),
            },
        }
        self.ancestors.pop();
    }

    fn tagged(&mut self, tag: &str, content: impl FnOnce(&mut Self)) {
        self.out += &format!("{{\"[{tag}]\":");
        content(self);
        self.out.push('}');
    }

    fn list(&mut self, iterable: &JsValue, length: Option<usize>) {
        self.out.push('[');
        for (i, item) in js::items(iterable).enumerate() {
            if i > 0 {
                self.out.push(',');
            }
            if self.out.len() >= BUDGET {
                self.note(
                    &length.map_or("… more".into(), |all| {
                        format!("… {} more", all.saturating_sub(i))
                    }),
                );
                break;
            }
            self.value(&item);
        }
        self.out.push(']');
    }

    fn members(&mut self, object: &JsValue, error: Option<&str>) {
        self.out.push('{');
        if let Some(error) = error {
            self.out += "\"[Error]\":";
            self.string(&error.into());
        }
        let keys = js::keys(object);
        for (i, key) in keys.iter().enumerate() {
            if i > 0 || error.is_some() {
                self.out.push(',');
            }
            if self.out.len() >= BUDGET {
                self.out += &format!("\"[…]\":\"{} more\"", keys.length() as usize - i);
                break;
            }
            self.string(key.unchecked_ref());
            self.out.push(':');
            match Reflect::get(object, &key) {
                Ok(value) => self.value(&value),
                Err(_) => self.note("Getter threw"),
            }
        }
        self.out.push('}');
    }
}

/// `<button#save.primary> Save`. A control's value is not part of it.
fn describe_node(node: &JsValue) -> String {
    let member = |name| js::get(node, name).as_string().filter(|text| !text.is_empty());
    let id = member("id").map(|id| format!("#{id}")).unwrap_or_default();
    let classes = member("className").unwrap_or_default();
    let classes: String =
        classes.split_whitespace().take(3).map(|class| format!(".{class}")).collect();
    let text = js::get(node, "textContent")
        .dyn_into::<JsString>()
        .map(|text| String::from(text.trim().slice(0, 400)));
    let text = text.unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
    let name = member("nodeName").unwrap_or_default().to_ascii_lowercase();
    format!("<{name}{id}{classes}> {}", clip(&text, 80)).trim_end().into()
}
