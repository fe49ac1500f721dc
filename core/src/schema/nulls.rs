//! Some clients take no `null`. A required member that may be null is listed as optional, and is
//! null again where a call leaves it out.

use serde_json::{Map, Value};

/// Marks a schema that allows null, while it is being repaired.
pub const MARK: &str = "nullable";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Nulls {
    own: Vec<String>,
    members: Vec<(String, Nulls)>,
    items: Option<Box<Nulls>>,
}

impl Nulls {
    /// Makes the members with the [`MARK`] optional.
    pub fn take(schema: &mut Map<String, Value>) -> Self {
        let required = schema.get("required").and_then(Value::as_array).cloned();
        let mut nulls = Self::default();
        let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
        for (name, member) in properties.into_iter().flatten() {
            let Value::Object(member) = member else { continue };
            if member.contains_key(MARK) && required.iter().flatten().any(|it| it == name) {
                let said = member.get("description").and_then(Value::as_str).unwrap_or_default();
                let said = format!("{said} (leave out for null)");
                member.insert("description".into(), said.trim_start().into());
                nulls.own.push(name.clone());
            }
            nulls.members.extend(Self::below(member).map(|below| (name.clone(), below)));
        }
        if let Some(Value::Array(required)) = schema.get_mut("required") {
            required.retain(|name| nulls.own.iter().all(|own| name != own));
        }
        let items = schema.get_mut("items").and_then(Value::as_object_mut);
        Self { items: items.and_then(Self::below).map(Box::new), ..nulls }
    }

    fn below(schema: &mut Map<String, Value>) -> Option<Self> {
        Some(Self::take(schema)).filter(|nulls| *nulls != Self::default())
    }

    pub fn fill(&self, members: &mut Map<String, Value>) {
        for name in &self.own {
            members.entry(name).or_insert(Value::Null);
        }
        for (name, below) in &self.members {
            members.get_mut(name).into_iter().for_each(|member| below.fill_value(member));
        }
    }

    fn fill_value(&self, value: &mut Value) {
        match (value, &self.items) {
            (Value::Object(members), _) => self.fill(members),
            (Value::Array(all), Some(items)) => all.iter_mut().for_each(|it| items.fill_value(it)),
            _ => {}
        }
    }
}

/// Whether a schema's own keywords name null among what it takes.
pub fn is_named_in(schema: &Map<String, Value>) -> bool {
    let list = |keyword| match schema.get(keyword) {
        Some(Value::Array(all)) => &all[..],
        one => one.map(std::slice::from_ref).unwrap_or_default(),
    };
    list("type").iter().any(|kind| kind == "null")
        || list("enum").iter().any(Value::is_null)
        || list("anyOf").iter().chain(list("oneOf")).any(|it| it["type"] == "null")
}
