//! A form as steps: one for each field, then its button.

use serde_json::{Value, json};

use super::{Draft, Names, identifier, label, literal_target};
use crate::library::{
    schema_of,
    template::placeholder,
    wire::{Field, FieldKind, Form},
};

/// The field's schema, and the step that gives it the argument `name`.
fn field_parts(field: &Field, name: &str) -> (Value, Value) {
    let (target, argument) = (literal_target(&field.target), placeholder(name));
    let step =
        |action: &str, key: &str| json!({ "action": action, "target": target, key: argument });
    let text = json!({ "type": "string" });
    let one_of = |options: &[String]| match options {
        [] => text.clone(),
        options => json!({ "type": "string", "enum": options }),
    };
    match &field.kind {
        FieldKind::Text(kind) => {
            let like = |sample: &str| json!({ "type": "string", "description": sample });
            let schema = match kind.as_str() {
                "number" | "range" => json!({ "type": "number" }),
                "date" => like("YYYY-MM-DD"),
                "datetime-local" => like("YYYY-MM-DDThh:mm"),
                "month" => like("YYYY-MM"),
                "week" => like("YYYY-Www"),
                "time" => like("hh:mm"),
                "color" => like("#rrggbb"),
                _ => text.clone(),
            };
            (schema, step("fill", "value"))
        }
        FieldKind::Credential => (text.clone(), step("fill", "value")),
        FieldKind::Check => (json!({ "type": "boolean" }), step("check", "checked")),
        FieldKind::File => {
            (json!({ "type": "string", "description": "A file's path" }), step("upload", "path"))
        }
        FieldKind::Select { options, multiple: false } => {
            (one_of(options), step("select", "value"))
        }
        FieldKind::Select { options, .. } => {
            (json!({ "type": "array", "items": one_of(options) }), step("select", "value"))
        }
        FieldKind::Radio(options) => {
            let target = json!({ "role": "radio", "name": argument, "within": target });
            (one_of(options), json!({ "action": "check", "target": target }))
        }
    }
}

impl Draft {
    /// A field whose parameter is not `wanted` stays as the page has it.
    pub fn of_form(form: &Form, wanted: &dyn Fn(&str) -> bool) -> Self {
        let (mut names, mut members, mut steps) = (Names::default(), Vec::new(), Vec::new());
        for field in &form.fields {
            let words = [field.label.as_str(), field.name.as_str()];
            let is_query = form.is_search && form.fields.len() == 1;
            let name = match field.kind {
                FieldKind::Credential => names.credential(&words),
                _ if is_query => names.plain(&["query"]),
                _ => names.plain(&words),
            };
            if wanted(&name) {
                let (mut schema, step) = field_parts(field, &name);
                let says_more = identifier(&field.label).is_none() && !field.label.is_empty();
                if says_more && schema.get("description").is_none() {
                    schema["description"] = label(&field.label).into();
                }
                members.push((name, schema, field.required || form.fields.len() == 1));
                steps.push(step);
            }
        }
        let takes_enter =
            |it: &&Field| matches!(&it.kind, FieldKind::Text(kind) if kind != "textarea");
        steps.extend(match &form.submit {
            Some((button, _)) => Some(json!({ "action": "click", "target": literal_target(button) })),
            None => form.fields.iter().find(takes_enter).map(|field| {
                json!({ "action": "press", "target": literal_target(&field.target), "key": "Enter" })
            }),
        });
        let title = label(&form.title);
        let button = form.submit.as_ref().map(|(_, name)| label(name)).unwrap_or_default();
        let (name, description) = match (form.is_search, button.as_str()) {
            (true, _) => (Some("search".into()), format!("Searches \"{title}\".")),
            (_, "") => (identifier(&title), format!("Fills in \"{title}\".")),
            _ => (
                identifier(&title).or_else(|| identifier(&button)),
                format!("Fills in \"{title}\" and presses {button}."),
            ),
        };
        let name = name.unwrap_or("fill_form".into());
        Self { name, description, input_schema: schema_of(members), steps }
    }
}
