//! The values that steps are made of.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

use super::is_default;
use crate::{
    Millis, Origin, Result,
    origin::web_address,
    outline::{Target, words},
};

/// There is no middle button: on Linux it pastes what the user last selected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Button {
    #[default]
    Left,
    Right,
}

// How far a page has loaded, in order. `Idle` is half a second without a request.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Load {
    #[default]
    Commit,
    DomContentLoaded,
    Load,
    #[serde(alias = "networkidle")]
    Idle,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Text,
    /// One object for each row, keyed by the column headers.
    Table,
    /// One entry for each match, or for each item of a single list.
    List,
}

fn text_of<E: de::Error>(value: Value) -> Result<String, E> {
    match value {
        Value::String(text) => Ok(text),
        Value::Number(number) => Ok(number.to_string()),
        _ => Err(E::custom("expected a string")),
    }
}

/// Models write a quantity as a number.
pub(super) fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    text_of(Value::deserialize(deserializer)?)
}

/// One string, or a list of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Strings(pub Vec<String>);

impl Serialize for Strings {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0[..] {
            [only] => only.serialize(serializer),
            all => all.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Strings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let items = match Value::deserialize(deserializer)? {
            Value::Array(items) => items,
            only => vec![only],
        };
        items.into_iter().map(text_of).collect::<Result<_, _>>().map(Self)
    }
}

/// Waits for one of `target`, `text`, `url`, `state` and `ms`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wait {
    pub target: Option<Target>,
    pub text: Option<String>,
    /// A part of the address.
    pub url: Option<String>,
    pub state: Option<Load>,
    pub ms: Option<Millis>,
    /// Waits until the target, text or address is no longer there.
    #[serde(default, skip_serializing_if = "is_default")]
    pub gone: bool,
    pub timeout: Option<Millis>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Property {
    /// Of the visible matches.
    Count,
    Value,
    Text,
    Checked,
    Disabled,
}

/// Polled until it holds or `timeout` has passed. It has one of `equals` and `contains`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Assertion {
    pub target: Target,
    pub property: Property,
    pub equals: Option<Value>,
    pub contains: Option<String>,
    pub timeout: Option<Millis>,
}

impl Assertion {
    /// Text is compared with each run of white space as one space.
    pub fn holds(&self, actual: &Value) -> bool {
        let plain = |text: &str| match self.property {
            Property::Text => words::tidy(text),
            _ => text.into(),
        };
        match (actual, &self.equals, &self.contains) {
            (Value::String(actual), _, Some(part)) => plain(actual).contains(&plain(part)),
            (Value::String(actual), Some(Value::String(whole)), _) => plain(actual) == plain(whole),
            (Value::String(actual), Some(Value::Number(number)), _) => {
                *actual == number.to_string()
            }
            (actual, expected, _) => Some(actual) == expected.as_ref(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Destination {
    Back,
    Forward,
    Reload,
    Address(String, Origin),
}

impl Destination {
    /// An address that starts with `/`, `?`, `#` or `.` is relative to `base`.
    pub fn parse(text: &str, base: Option<&str>) -> Result<Self> {
        let relative = base.filter(|_| text.starts_with(['/', '?', '#', '.']));
        let joined = relative.and_then(|base| url::Url::parse(base).ok()?.join(text).ok());
        Ok(match text {
            "back" => Self::Back,
            "forward" => Self::Forward,
            "reload" => Self::Reload,
            _ => {
                let (url, origin) = web_address(joined.as_ref().map_or(text, url::Url::as_str))?;
                Self::Address(url, origin)
            }
        })
    }
}
