//! Rewrites a schema into the part of draft 7 that every client takes. One schema that a client
//! rejects can cost the user every tool of every server, so only known keywords are let through.
//! The result is a guide for the model; calls are checked against the original.

use std::ptr;

use serde_json::{Map, Value, json};

use super::{
    limits::{prepare, resolve},
    nulls::{self, Nulls},
};
use crate::{
    digest,
    redact::{Secrets, has_key},
    text::{clip, is_hidden, prefix, visible},
};

type Schema = Map<String, Value>;

/// Bytes of JSON. The model reads every listed schema in every turn.
pub(super) const MAX_REPAIRED: usize = 8000;
/// Anthropic's API takes a parameter's name only as 1 to 64 of `[A-Za-z0-9_.-]`.
const MAX_PARAMETER: usize = 64;
const TYPES: [&str; 6] = ["object", "array", "string", "number", "integer", "boolean"];

/// How much is kept. Each is tried in turn, until the result is small enough.
#[derive(Clone, Copy)]
struct Detail {
    description: usize,
    choices: usize,
    depth: usize,
}

const DETAILS: [Detail; 3] = [
    Detail { description: 500, choices: 300, depth: 8 },
    Detail { description: 100, choices: 30, depth: 3 },
    Detail { description: 0, choices: 0, depth: 1 },
];

#[derive(Clone, Debug, PartialEq)]
pub struct Repaired {
    pub schema: Schema,
    /// Parameters that are listed under another name, such as a form's `user[email]`, each after
    /// that name.
    renamed: Vec<(String, String)>,
    nulls: Nulls,
}

impl Repaired {
    /// Gives arguments their own names and their nulls back.
    pub fn restore(&self, arguments: Schema) -> Schema {
        let own = |name: String| {
            let renamed = self.renamed.iter().find(|(listed, _)| *listed == name);
            renamed.map_or(name, |(_, own)| own.clone())
        };
        let mut arguments = arguments.into_iter().map(|(name, value)| (own(name), value)).collect();
        self.nulls.fill(&mut arguments);
        arguments
    }
}

/// The error completes "The schema cannot be used: …", and may quote the schema.
pub fn repair(schema: &Value) -> Result<Repaired, String> {
    first_that_fits(schema, DETAILS, MAX_REPAIRED)
}

/// [`repair`] with room for `most` bytes, which goes to descriptions. They have a list's labels.
pub fn repair_within(schema: &Value, most: usize) -> Result<Repaired, String> {
    let roomy = [most, most / 4].map(|description| Detail { description, ..DETAILS[0] });
    first_that_fits(schema, roomy.into_iter().chain(DETAILS), most)
}

fn first_that_fits(
    schema: &Value,
    details: impl IntoIterator<Item = Detail>,
    most: usize,
) -> Result<Repaired, String> {
    let root = &prepare(schema)?;
    for detail in details {
        let mut schema = Shaper { root, detail, open: Vec::new() }.shape(root, 0);
        if !root.is_object() || !as_object(&mut schema) {
            return Err("it does not describe an object".into());
        }
        let nulls = Nulls::take(&mut schema);
        let renamed = rename(&mut schema);
        finish(&mut schema);
        if Value::Object(schema.clone()).to_string().len() <= most {
            return Ok(Repaired { schema, renamed, nulls });
        }
    }
    Err(format!("its parameters alone take over {most} bytes"))
}

/// Whether text can be shown to the model as it is, where masking it would change its meaning.
fn is_plain(text: &str) -> bool {
    text.len() <= 200 && !text.contains(is_hidden) && !has_key(text)
}

struct Shaper<'a> {
    root: &'a Value,
    detail: Detail,
    open: Vec<&'a Value>,
}

impl<'a> Shaper<'a> {
    /// `depth` counts the objects and arrays around the value that `node` describes.
    fn shape(&mut self, node: &'a Value, depth: usize) -> Schema {
        let mut out = Schema::new();
        let Value::Object(members) = node else { return out };
        let repeats = self.open.iter().any(|open| ptr::eq(*open, node));
        let descends = !repeats && depth < self.detail.depth;
        // What the model should know, where some client would reject the keyword.
        let mut hints = Vec::new();
        let mut parts = Vec::new();
        self.open.push(node);
        for (keyword, value) in members {
            let kept = match (keyword.as_str(), value) {
                ("type", _) => kind(value, &mut hints),
                _ if repeats => None,
                ("description", Value::String(_)) | ("minimum" | "maximum", Value::Number(_)) => {
                    Some(value.clone())
                }
                ("minLength" | "maxLength" | "minItems" | "maxItems", _) => {
                    value.as_u64().map(Value::from)
                }
                ("enum", Value::Array(values)) => self.choices(values),
                ("const", _) => {
                    out.extend(
                        self.choices(std::slice::from_ref(value)).map(|it| ("enum".into(), it)),
                    );
                    None
                }
                ("properties", Value::Object(properties)) if descends => {
                    let shown = properties.iter().filter(|(name, _)| is_plain(name));
                    Some(shown.map(|(name, it)| (name, self.shape(it, depth + 1))).collect())
                }
                ("required", Value::Array(_)) => Some(value.clone()),
                ("items", Value::Object(_)) if descends && !members.contains_key("prefixItems") => {
                    Some(self.shape(value, depth + 1).into())
                }
                ("additionalProperties", Value::Object(_))
                    if descends && !members.contains_key("patternProperties") =>
                {
                    Some(self.shape(value, depth + 1).into())
                }
                ("$ref", Value::String(reference)) => {
                    parts.extend(resolve(self.root, reference).map(|it| self.shape(it, depth)));
                    None
                }
                ("allOf", Value::Array(all)) => {
                    parts.extend(all.iter().map(|it| self.shape(it, depth)));
                    None
                }
                ("anyOf" | "oneOf", Value::Array(any)) => {
                    parts.push(self.alternatives(any, depth, &mut hints));
                    None
                }
                (
                    "pattern" | "format" | "default" | "multipleOf" | "exclusiveMinimum"
                    | "exclusiveMaximum" | "uniqueItems" | "prefixItems",
                    _,
                )
                | ("items", Value::Array(_)) => {
                    hints.push(format!("{keyword}: {value}"));
                    None
                }
                _ => None,
            };
            out.extend(kept.map(|value| (keyword.clone(), value)));
        }
        self.open.pop();
        parts.into_iter().for_each(|part| merge(&mut out, part));
        self.describe(&mut out, &hints);
        if nulls::is_named_in(members) && !out.is_empty() {
            out.insert(nulls::MARK.into(), true.into());
        }
        out
    }

    fn describe(&self, schema: &mut Schema, hints: &[String]) {
        let said = schema.get("description").and_then(Value::as_str).unwrap_or_default();
        let text = match hints {
            [] => said.into(),
            _ => format!("{said} ({})", hints.join("; ")),
        };
        let most = self.detail.description;
        let masked = Secrets::default().mask(prefix(text.trim(), 4 * most));
        if masked.is_empty() {
            schema.shift_remove("description");
        } else {
            schema.insert("description".into(), clip(&visible(&masked), most).into());
        }
    }

    /// Draft 7 wants an `enum` that is neither empty nor repeats a value.
    fn choices(&self, values: &[Value]) -> Option<Value> {
        let mut kept: Vec<Value> = Vec::new();
        for value in values.iter().filter(|value| !value.is_null()) {
            let simple = value.as_str().map_or(value.is_number() || value.is_boolean(), is_plain);
            if !simple || kept.len() == self.detail.choices {
                return None;
            }
            let same =
                |it: &Value| it == value || (it.is_number() && it.as_f64() == value.as_f64());
            if !kept.iter().any(same) {
                kept.push(value.clone());
            }
        }
        (!kept.is_empty()).then(|| kept.into())
    }

    fn alternatives(&mut self, any: &'a [Value], depth: usize, hints: &mut Vec<String>) -> Schema {
        // A form's choices come like this, with what the user sees as each one's title.
        if let Some(values) =
            any.iter().map(|it| it.get("const").cloned()).collect::<Option<Vec<_>>>()
        {
            for (value, choice) in values.iter().zip(any) {
                let title = choice.get("title").and_then(Value::as_str).map(str::trim);
                hints.extend(title.filter(|it| value != it).map(|it| format!("{value}: {it}")));
            }
            return self.choices(&values).map(|it| ("enum".into(), it)).into_iter().collect();
        }
        let real = any.iter().filter(|it| it.get("type").is_none_or(|kind| kind != "null"));
        either(real.map(|it| self.shape(it, depth)).collect())
    }
}

/// Some clients take only one type, and `null` as none.
fn kind(value: &Value, hints: &mut Vec<String>) -> Option<Value> {
    let given = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let kinds: Vec<_> =
        TYPES.into_iter().filter(|kind| given.iter().any(|it| it == kind)).collect();
    if kinds.len() > 1 {
        hints.push(kinds.join(" or "));
    }
    (kinds.len() == 1).then(|| kinds[0].into())
}

fn either(mut any: Vec<Schema>) -> Schema {
    any.dedup();
    if any.len() > 1 && !any.iter().any(Schema::is_empty) {
        return Schema::from_iter([("anyOf".into(), any.into())]);
    }
    any.into_iter().min_by_key(Schema::len).unwrap_or_default()
}

/// Adds what `part` demands as well. Where both have a say, one of them is enough for a guide.
fn merge(schema: &mut Schema, part: Schema) {
    for (keyword, value) in part {
        match (keyword.as_str(), schema.get_mut(&keyword), value) {
            ("properties", Some(Value::Object(own)), Value::Object(more)) => {
                for (name, property) in more {
                    let own = own.entry(name).or_insert(json!({}));
                    if let (Value::Object(own), Value::Object(property)) = (own, property) {
                        merge(own, property);
                    }
                }
            }
            ("required", Some(Value::Array(own)), Value::Array(more)) => own.extend(more),
            (_, None, value) => drop(schema.insert(keyword, value)),
            _ => {}
        }
    }
}

fn take_list(schema: &mut Schema, keyword: &str) -> Vec<Value> {
    serde_json::from_value(schema.shift_remove(keyword).unwrap_or_default()).unwrap_or_default()
}

/// Makes a root a plain object with the parameters of all its alternatives, unless it takes none.
fn as_object(schema: &mut Schema) -> bool {
    let any = take_list(schema, "anyOf");
    let takes_all = any.is_empty();
    let objects = any.into_iter().filter_map(|it| serde_json::from_value::<Schema>(it).ok());
    let objects: Vec<_> = objects.filter_map(|mut it| as_object(&mut it).then_some(it)).collect();
    if *schema.entry("type").or_insert("object".into()) != "object"
        || (objects.is_empty() && !takes_all)
    {
        return false;
    }
    let mut variants = Schema::new();
    for (name, property) in objects.iter().filter_map(|it| it["properties"].as_object()).flatten() {
        if let Value::Array(known) = variants.entry(name).or_insert(json!([])) {
            known.push(property.clone());
        }
    }
    let union = |any| either(serde_json::from_value(any).unwrap_or_default());
    let properties: Value = variants.into_iter().map(|(name, any)| (name, union(any))).collect();
    let lists: Vec<_> =
        objects.iter().map(|it| it.get("required").and_then(Value::as_array)).collect();
    let everywhere =
        |name: &&Value| lists.iter().all(|list| list.is_some_and(|it| it.contains(name)));
    let required = lists.first().copied().flatten().into_iter().flatten().filter(everywhere);
    let shared =
        [("properties".into(), properties), ("required".into(), required.cloned().collect())];
    merge(schema, Schema::from_iter(shared));
    let of_objects = ["type", "description", "properties", "required", "additionalProperties"];
    schema.retain(|keyword, _| of_objects.contains(&keyword.as_str()));
    true
}

fn rename(root: &mut Schema) -> Vec<(String, String)> {
    let Some(Value::Object(properties)) = root.get_mut("properties") else { return Vec::new() };
    let allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-');
    let (before, mut renamed) = (std::mem::take(properties), Vec::new());
    for (own, property) in &before {
        let mut name = own.clone();
        if !(1..=MAX_PARAMETER).contains(&own.len()) || !own.chars().all(allowed) {
            name = prefix(own.replace(|c| !allowed(c), "_").trim_matches('_'), MAX_PARAMETER - 9)
                .into();
            if name.is_empty() || before.contains_key(&name) || properties.contains_key(&name) {
                name = format!("{name}_{}", &digest(own)[..8]);
            }
            renamed.push((name.clone(), own.clone()));
        }
        properties.insert(name, property.clone());
    }
    for name in root.get_mut("required").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some((listed, _)) = renamed.iter().find(|(_, own)| name == own) {
            *name = listed.as_str().into();
        }
    }
    renamed
}

/// What can be settled only once all parts are merged.
fn finish(schema: &mut Schema) {
    schema.shift_remove(nulls::MARK);
    let mut required = Vec::new();
    for name in take_list(schema, "required") {
        let known = name.as_str().and_then(|name| schema.get("properties")?.get(name)).is_some();
        if known && !required.contains(&name) {
            required.push(name);
        }
    }
    if !required.is_empty() {
        schema.insert("required".into(), required.into());
    }
    // After a merge, it would also apply to what another part has no say in.
    if schema.get("properties").and_then(Value::as_object).is_some_and(|it| !it.is_empty()) {
        schema.shift_remove("additionalProperties");
    }
    // VS Code drops a tool that has an array without `items`.
    if schema.get("type").is_some_and(|kind| kind == "array") {
        schema.entry("items").or_insert(json!({}));
    }
    for (keyword, value) in schema {
        let inner: Vec<_> = match (keyword.as_str(), value) {
            ("properties", Value::Object(named)) => named.values_mut().collect(),
            ("anyOf", Value::Array(any)) => any.iter_mut().collect(),
            (_, one) => vec![one],
        };
        inner.into_iter().filter_map(Value::as_object_mut).for_each(finish);
    }
}
