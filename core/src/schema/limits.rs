//! Bounds the work that a schema can cause. A stall or a stack overflow would take the whole worker
//! down, so nothing else reads a schema before [`prepare`] has passed it.

use std::ptr;

use serde_json::{Map, Value};

use crate::text::{clip, quoted};

/// Bytes of JSON. A form with a list of all countries takes half of it.
pub const MAX_SCHEMA: usize = 64_000;
/// Subschemas inside one another, references included. The validator recurses for each, on a
/// stack of 1 MiB.
const MAX_DEPTH: usize = 48;
/// Subschemas, counting a definition once for each use of it.
const MAX_EXPANDED: usize = 10_000;
/// Each is compiled, which takes up to a few milliseconds.
const MAX_PATTERNS: usize = 64;

/// What a keyword's subschemas apply to.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    Itself,
    /// The member that the subschema is named after.
    Property,
    Members,
    Names,
    Items,
    Nothing,
}

/// The keywords that hold subschemas, in drafts 4 to 2020-12, and whether they hold them by name.
fn applicator(keyword: &str) -> Option<(Target, bool)> {
    Some(match keyword {
        "allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else" => (Target::Itself, false),
        "dependencies" | "dependentSchemas" => (Target::Itself, true),
        "properties" => (Target::Property, true),
        "patternProperties" => (Target::Members, true),
        "additionalProperties" | "unevaluatedProperties" => (Target::Members, false),
        "propertyNames" => (Target::Names, false),
        "items" | "prefixItems" | "additionalItems" | "unevaluatedItems" | "contains" => {
            (Target::Items, false)
        }
        "$defs" | "definitions" => (Target::Nothing, true),
        "contentSchema" => (Target::Nothing, false),
        _ => return None,
    })
}

/// The target of a `$ref` that is a JSON Pointer into the same schema.
pub(super) fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    let pointer = percent_encoding::percent_decode_str(reference.strip_prefix('#')?);
    root.pointer(&pointer.decode_utf8().ok()?)
}

/// The subschemas that take part in validation, with the names that they stand under.
fn subschemas<'a>(
    root: &'a Value,
    node: &'a Map<String, Value>,
) -> Vec<(Target, &'a str, &'a Value)> {
    let mut found = Vec::new();
    for (keyword, value) in node {
        match (applicator(keyword), value) {
            (None, Value::String(reference)) if keyword == "$ref" => {
                found.extend(resolve(root, reference).map(|it| (Target::Itself, "", it)));
            }
            (None | Some((Target::Nothing, _)), _) => {}
            (Some((target, true)), Value::Object(named)) => {
                found.extend(named.iter().map(|(name, it)| (target, name.as_str(), it)));
            }
            (Some((target, _)), Value::Array(list)) => {
                found.extend(list.iter().map(|it| (target, "", it)));
            }
            (Some((target, _)), _) => found.push((target, "", value)),
        }
    }
    // To learn what is left unevaluated, the validator goes through the others once more.
    if node.keys().any(|keyword| keyword.starts_with("unevaluated")) {
        found.extend_from_within(..);
    }
    found
}

fn patterns(node: &Map<String, Value>) -> impl Iterator<Item = &str> {
    let of_names = node.get("patternProperties").and_then(Value::as_object).into_iter().flatten();
    let of_value = node.get("pattern").and_then(Value::as_str);
    of_names.map(|(pattern, _)| pattern.as_str()).chain(of_value)
}

/// Keywords that would give a `$ref` another meaning than [`resolve`] does.
fn rebases(keyword: &str, value: &Value) -> bool {
    matches!(keyword, "$id" | "id" | "$schema") && value.is_string()
}

fn nests_deeper(value: &Value, levels: usize) -> bool {
    let deeper = |inner| levels == 0 || nests_deeper(inner, levels - 1);
    match value {
        Value::Array(items) => items.iter().any(deeper),
        Value::Object(members) => members.values().any(deeper),
        _ => false,
    }
}

/// Also drops draft 3's `"required": true`, which many hand-written schemas have, and the empty
/// `anyOf` that a form has for a list without options.
fn normalise(node: &mut Value) {
    let Value::Object(members) = node else { return };
    members.retain(|keyword, value| {
        !(rebases(keyword, value)
            || keyword == "required" && value.is_boolean()
            || keyword == "anyOf" && value.as_array().is_some_and(Vec::is_empty))
    });
    for (keyword, value) in members {
        match (applicator(keyword), value) {
            (None, _) => {}
            (Some((_, true)), Value::Object(named)) => named.values_mut().for_each(normalise),
            (_, Value::Array(list)) => list.iter_mut().for_each(normalise),
            (_, one) => normalise(one),
        }
    }
}

/// A copy of `schema` that is safe to compile and to expand, or why there is none.
pub(super) fn prepare(schema: &Value) -> Result<Value, String> {
    if nests_deeper(schema, MAX_DEPTH) {
        return Err(too_deep());
    }
    if schema.to_string().len() > MAX_SCHEMA {
        return Err(format!("it is over {MAX_SCHEMA} bytes"));
    }
    let mut schema = schema.clone();
    normalise(&mut schema);
    Expansion { root: &schema, open: Vec::new(), seen: 0, patterns: Vec::new() }
        .visit(&schema, 0)?;
    Ok(schema)
}

fn too_deep() -> String {
    format!("it nests more than {MAX_DEPTH} levels deep")
}

struct Expansion<'a> {
    root: &'a Value,
    /// The subschemas from the root to here.
    open: Vec<&'a Value>,
    seen: usize,
    patterns: Vec<&'a str>,
}

impl<'a> Expansion<'a> {
    /// `open[since..]` all apply to the same value as `node`.
    fn visit(&mut self, node: &'a Value, since: usize) -> Result<(), String> {
        self.seen += 1;
        if self.seen > MAX_EXPANDED {
            return Err(format!("it expands to more than {MAX_EXPANDED} subschemas"));
        }
        let Value::Object(members) = node else { return Ok(()) };
        match self.open.iter().position(|open| ptr::eq(*open, node)) {
            Some(at) if at >= since => return Err("its $ref leads back to itself".into()),
            // A tree, say. The arguments' own depth ends the recursion.
            Some(_) => return Ok(()),
            None if self.open.len() == MAX_DEPTH => return Err(too_deep()),
            None => {}
        }
        for (keyword, value) in members {
            if keyword == "$ref" && value.as_str().and_then(|it| resolve(self.root, it)).is_none() {
                let reference = quoted(value.as_str().unwrap_or_default());
                return Err(format!("its $ref {reference} is no pointer into the schema itself"));
            }
            if matches!(keyword.as_str(), "$dynamicRef" | "$recursiveRef")
                || rebases(keyword, value)
            {
                return Err(format!("its use of {} is not supported", clip(keyword, 20)));
            }
        }
        for pattern in patterns(members) {
            if !self.patterns.contains(&pattern) {
                self.patterns.push(pattern);
            }
            if self.patterns.len() > MAX_PATTERNS {
                return Err(format!("it has more than {MAX_PATTERNS} patterns"));
            }
        }
        self.open.push(node);
        for (target, _, inner) in subschemas(self.root, members) {
            self.visit(inner, if target == Target::Itself { since } else { self.open.len() })?;
        }
        self.open.pop();
        Ok(())
    }
}

/// Whether checking `value` against a prepared schema is sure to end soon. Recursion makes that
/// depend on both: a schema of 100 bytes can double the work with each level of the value.
#[cfg(feature = "validate")]
pub(super) fn affordable(root: &Value, value: &Value) -> bool {
    /// About one for each subschema that is applied: some tens of milliseconds in all.
    const BUDGET: usize = 500_000;

    /// Look-around, word boundaries and back-references take the backtracking engine.
    fn price(pattern: &str, length: usize) -> usize {
        let mut escapes = pattern.split('\\').skip(1);
        let backtracks =
            ["(?=", "(?!", "(?<", "(?>", "*+", "++"].iter().any(|it| pattern.contains(it))
                || escapes.any(|it| it.starts_with(|c| matches!(c, '1'..='9' | 'k' | 'b' | 'B')));
        if backtracks { 5000 + 10 * length } else { 1 + length / 16 }
    }

    fn spend(
        root: &Value,
        node: &Value,
        value: &Value,
        depth: usize,
        left: &mut usize,
    ) -> Option<()> {
        *left = left.checked_sub(1)?;
        let Value::Object(node) = node else { return Some(()) };
        let depth = depth.checked_sub(1)?;
        let members = || value.as_object().into_iter().flatten();
        let choices = node.get("enum").and_then(Value::as_array).map_or(0, Vec::len);
        *left = left.checked_sub((node.len() + choices) / 16)?;
        for pattern in patterns(node) {
            for text in members().map(|(name, _)| name.as_str()).chain(value.as_str()) {
                *left = left.checked_sub(price(pattern, text.len()))?;
            }
        }
        for (target, name, inner) in subschemas(root, node) {
            *left = left.checked_sub(1)?;
            let mut apply = |value: &Value| spend(root, inner, value, depth, left);
            match target {
                Target::Itself => apply(value),
                Target::Property => value.get(name).map_or(Some(()), apply),
                Target::Members => members().try_for_each(|(_, member)| apply(member)),
                Target::Names => members().try_for_each(|(name, _)| apply(&name.as_str().into())),
                Target::Items => value.as_array().into_iter().flatten().try_for_each(apply),
                Target::Nothing => Some(()),
            }?;
        }
        Some(())
    }

    !nests_deeper(value, MAX_DEPTH)
        && spend(root, root, value, 2 * MAX_DEPTH, &mut { BUDGET }).is_some()
}
