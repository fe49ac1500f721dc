//! A JSON file that a person wrote, with each fault traced to its line.

use std::collections::HashSet;

use anyhow::{Context, Error, Result, anyhow, ensure};
use jsonc_parser::{ast, common::Ranged};
use saw_core::text::clip;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::disk;

/// Leaves room under the 48 levels that a tool's arguments may have.
const MAX_DEPTH: usize = 32;

pub struct Located<'t> {
    text: &'t str,
    root: ast::Value<'t>,
}

impl<'t> Located<'t> {
    pub fn parse(text: &'t str) -> Result<Self> {
        let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &disk::JSONC)?;
        let located = Self { text, root: parsed.value.context("it is empty")? };
        ensure!(located.root.as_object().is_some(), "it does not hold a JSON object");
        located.check(&located.root, 1).map(|()| located)
    }

    pub fn value(&self) -> Value {
        self.root.clone().into()
    }

    fn line(&self, offset: usize) -> usize {
        self.text[..offset].matches('\n').count() + 1
    }

    /// A repeated key would drop what the first one held.
    fn check(&self, node: &ast::Value, depth: usize) -> Result<()> {
        let line = |node: &dyn Ranged| self.line(node.range().start);
        ensure!(depth <= MAX_DEPTH, "line {}: it nests over {MAX_DEPTH} deep", line(node));
        let mut seen = HashSet::new();
        for member in node.as_object().into_iter().flat_map(|object| &object.properties) {
            let key = member.name.as_str();
            ensure!(seen.insert(key), "line {}: `{}` is there twice", line(member), clip(key, 80));
            self.check(&member.value, depth + 1)?;
        }
        let mut items = node.as_array().into_iter().flat_map(|array| &array.elements);
        items.try_for_each(|item| self.check(item, depth + 1))
    }

    /// `path` is as in `steps[2].target`. Parts of it that are not in the file are passed over.
    pub fn fault(&self, path: &str, message: impl AsRef<str>) -> Error {
        let (mut node, mut offset) = (&self.root, self.root.start());
        for part in path.split(['.', '[', ']']) {
            let member = node.as_object().and_then(|object| object.get(part));
            let item = || node.as_array()?.elements.get(part.parse::<usize>().ok()?);
            let next = member.map(|member| (&member.value, member.start()));
            (node, offset) = next.or(item().map(|it| (it, it.start()))).unwrap_or((node, offset));
        }
        anyhow!("line {}: {}", self.line(offset), clip(message.as_ref(), 500))
    }

    /// Reads the `value` that stands at `path`.
    pub fn typed<T: DeserializeOwned>(&self, path: &str, value: Value) -> Result<T> {
        serde_path_to_error::deserialize(value).map_err(|error| {
            let text = error.to_string();
            let inner = text.split_once(": ").map_or("", |(inner, _)| inner);
            self.fault(&format!("{path}.{inner}"), &text)
        })
    }
}
