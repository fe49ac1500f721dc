//! JSON as something to hash, and as JavaScript.

use saw_core::{digest, text::is_hidden};
use serde::Serialize;
use serde_json::Value;

/// The SHA-256 of a value in RFC 8785's form, which an exported test can compute too.
pub fn hash_of(value: &Value) -> String {
    digest(canonical(value))
}

fn canonical(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", items.iter().map(canonical).collect::<Vec<_>>().join(","))
        }
        Value::Object(members) => {
            let mut members: Vec<_> = members.iter().collect();
            members.sort_by(|a, b| a.0.encode_utf16().cmp(b.0.encode_utf16()));
            let member = |(key, value): (&String, _)| {
                format!("{}:{}", Value::from(key.as_str()), canonical(value))
            };
            format!("{{{}}}", members.into_iter().map(member).collect::<Vec<_>>().join(","))
        }
        Value::Number(number) => match number.as_f64().unwrap_or_default() {
            0.0 => "0".into(),
            n if n.abs() < 1e-6 => format!("{n:e}"),
            n if n.abs() >= 1e21 => format!("{n:e}").replace('e', "e+"),
            n => n.to_string(),
        },
        other => other.to_string(),
    }
}

/// A JavaScript literal that is also safe in a `<script>`, and hides nothing from its reader.
pub fn js(value: impl Serialize) -> String {
    literal(&serde_json::to_value(value).unwrap_or_default(), None)
}

/// [`js`], with an object's members on lines of their own, for a line indented by `indent`.
pub fn js_lines(value: &Value, indent: usize) -> String {
    literal(value, Some(indent))
}

fn literal(value: &Value, indent: Option<usize>) -> String {
    match value {
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(|item| literal(item, indent)).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Object(members) if !members.is_empty() => {
            let members = members.iter().map(|(key, value)| {
                // Written plainly, this key would set the prototype.
                let key = if key == "__proto__" { format!("[{}]", js(key)) } else { js(key) };
                format!("{key}: {}", literal(value, indent.map(|indent| indent + 2)))
            });
            match indent.map(|indent| " ".repeat(indent)) {
                Some(pad) => {
                    let lines: String = members.map(|it| format!("{pad}  {it},\n")).collect();
                    format!("{{\n{lines}{pad}}}")
                }
                None => format!("{{ {} }}", members.collect::<Vec<_>>().join(", ")),
            }
        }
        other => {
            let escaped = |c: char| match c == '<' || is_hidden(c) {
                true => format!("\\u{{{:x}}}", u32::from(c)),
                false => c.into(),
            };
            other.to_string().chars().map(escaped).collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn numbers_and_keys_are_as_javascript_has_them() {
        let value =
            json!({ "\u{ff5e}": 1, "😀": [1.0, -0.0, 1e-7, 0.000001, 1e21, 2.5], "a": "\n" });
        assert_eq!(canonical(&value), r#"{"a":"\n","😀":[1,0,1e-7,0.000001,1e+21,2.5],"～":1}"#);
    }

    #[test]
    fn a_literal_is_only_data() {
        assert_eq!(
            js(json!({ "__proto__": "</script>\u{202e}" })),
            r#"{ ["__proto__"]: "\u{3c}/script>\u{202e}" }"#
        );
    }
}
