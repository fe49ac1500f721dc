//! A path with its parameters, as inspection writes it: `map.setView(centre, zoom?)`. It says which
//! argument of a call goes where.

use std::fmt;

use serde_json::{Map, Value, json};

use super::{invalid, properties, schema_of};
use crate::{
    Result,
    code::{is_identifier, path::Path},
    text::quoted,
};

#[derive(Clone, Debug, PartialEq)]
struct Name {
    name: String,
    optional: bool,
}

#[derive(Clone, Debug, PartialEq)]
enum Parameter {
    One(Name),
    /// `{a, b?}`: one object of several arguments.
    Members(Vec<Name>),
    /// `...rest`: the items of a list.
    Rest(Name),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub path: Path,
    parameters: Vec<Parameter>,
}

fn name(text: &str) -> Option<Name> {
    let name = text.trim().trim_end_matches('?');
    is_identifier(name).then(|| Name { name: name.into(), optional: text.trim().ends_with('?') })
}

fn parameters(mut text: &str) -> Option<Vec<Parameter>> {
    let mut all = Vec::new();
    while !text.trim().is_empty() {
        let end = if text.trim_start().starts_with('{') { text.find('}')? } else { 0 };
        let (own, rest) = text.split_at(text[end..].find(',').map_or(text.len(), |at| end + at));
        let own = own.trim();
        all.push(match (own.strip_prefix('{'), own.strip_prefix("...")) {
            (Some(members), _) => {
                let members = members.trim_end_matches('?').strip_suffix('}')?.split(',');
                let members = members.filter(|member| !member.trim().is_empty());
                Parameter::Members(members.map(name).collect::<Option<_>>()?)
            }
            (_, Some(rest)) => Parameter::Rest(Name { optional: true, ..name(rest)? }),
            _ => Parameter::One(name(own)?),
        });
        text = rest.strip_prefix(',').unwrap_or(rest);
    }
    Some(all)
}

impl Signature {
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_for(text, &Map::new())
    }

    /// A path without brackets takes the properties of `schema`, in their order.
    pub fn parse_for(text: &str, schema: &Map<String, Value>) -> Result<Self> {
        let (path, list) = match (Path::parse(text), text.trim().strip_suffix(')')) {
            (Ok(path), _) => {
                (path, properties(schema).map(|(name, _)| format!("{name},")).collect())
            }
            (Err(failure), call) => {
                let (path, list) = call.and_then(|call| call.rsplit_once('(')).ok_or(failure)?;
                (Path::parse(path)?, list.to_owned())
            }
        };
        let parameters = parameters(&list).ok_or_else(|| {
            invalid(
                format!("The parameters {} are not all names.", quoted(&list)),
                "Write them as in app.find(text, limit?, {a, b}, ...rest), or use `code`.",
            )
        })?;
        Ok(Self { path, parameters })
    }

    fn names(&self) -> impl Iterator<Item = (&Name, bool)> {
        self.parameters.iter().flat_map(|parameter| {
            let names = match parameter {
                Parameter::One(name) | Parameter::Rest(name) => std::slice::from_ref(name),
                Parameter::Members(names) => names,
            };
            names.iter().map(move |name| (name, matches!(parameter, Parameter::Rest(_))))
        })
    }

    /// JavaScript does not say what type a parameter has.
    pub fn schema(&self) -> Map<String, Value> {
        schema_of(self.names().map(|(Name { name, optional }, is_list)| {
            let schema = if is_list { json!({ "type": "array", "items": {} }) } else { json!({}) };
            (name.clone(), schema, !optional)
        }))
    }

    pub(super) fn check(&self, schema: &Map<String, Value>) -> Result<()> {
        let used: Vec<_> = self.names().map(|(it, _)| it.name.clone()).collect();
        super::template::check_names(&used, schema)
    }

    /// The function's arguments. JSON has no `undefined`, so only the last ones can be left out.
    pub fn values(&self, arguments: &Map<String, Value>) -> Result<Vec<Value>> {
        let (mut values, mut gap) = (Vec::new(), None);
        for parameter in &self.parameters {
            let own = match parameter {
                Parameter::One(Name { name, .. }) if !arguments.contains_key(name) => {
                    gap.get_or_insert(name);
                    continue;
                }
                Parameter::One(Name { name, .. }) => vec![arguments[name].clone()],
                Parameter::Rest(Name { name, .. }) => match arguments.get(name) {
                    Some(Value::Array(items)) => items.clone(),
                    other => other.cloned().into_iter().collect(),
                },
                Parameter::Members(names) => {
                    let member =
                        |it: &Name| Some((it.name.clone(), arguments.get(&it.name)?.clone()));
                    vec![names.iter().filter_map(member).collect()]
                }
            };
            if let Some(name) = gap.filter(|_| !own.is_empty()) {
                let cause = format!("The argument {name} is needed, since a later one is given.");
                return Err(invalid(cause, "Add it; nothing ran."));
            }
            values.extend(own);
        }
        Ok(values)
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = |it: &Name| format!("{}{}", it.name, if it.optional { "?" } else { "" });
        let words = self.parameters.iter().map(|parameter| match parameter {
            Parameter::One(name) => word(name),
            Parameter::Rest(Name { name, .. }) => format!("...{name}"),
            Parameter::Members(names) => {
                format!("{{{}}}", names.iter().map(word).collect::<Vec<_>>().join(", "))
            }
        });
        write!(f, "{}({})", self.path, words.collect::<Vec<_>>().join(", "))
    }
}
