//! How a call names an element.

use std::{borrow::Cow, fmt};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::{Ref, TEST_ID_ATTRIBUTE};
use crate::{FailureKind, Result, text::quoted};

/// One of `ref`, `role` (with `name`), `text`, `testid` and `css`; [`Target::by`] checks that.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub testid: Option<String>,
    /// Where `testid` is read. It travels with the target, so a saved tool needs no setting.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attribute: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub css: Option<String>,
    /// The one element, or frame, to look inside.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<Box<Target>>,
    /// Which of several matches: from 0, or from -1 for the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nth: Option<i32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum By<'t> {
    Ref(Ref<'t>),
    /// With `text`, the elements of this role that contain it: the row that mentions a name.
    Role {
        role: &'t str,
        name: Option<&'t str>,
        text: Option<&'t str>,
    },
    Text(&'t str),
    TestId {
        attribute: &'t str,
        id: &'t str,
    },
    Css(&'t str),
}

impl Target {
    pub fn of_ref(reference: impl Into<String>) -> Self {
        Self { reference: Some(reference.into()), ..Self::default() }
    }

    pub fn by(&self) -> Result<By<'_>> {
        let Self { reference, role, name, text, testid, css, .. } = self;
        if self
            .attribute
            .as_ref()
            .is_some_and(|name| testid.is_none() || name.eq_ignore_ascii_case("value"))
        {
            return Err(FailureKind::Invalid.because(
                "A target's attribute names where its testid is, and cannot be value.",
                r#"For example: {"testid":"save","attribute":"data-cy"}."#,
            ));
        }
        match [reference, role, name, text, testid, css].map(Option::as_deref) {
            [Some(reference), None, None, None, None, None] => Ref::parse(reference).map(By::Ref),
            // Taken for a role that nothing has, a slip would make a check for absence pass.
            [None, Some(role), _, _, None, None] if !super::role::is_targetable(role) => {
                Err(FailureKind::Invalid.because(
                    format!("{} is not a role.", quoted(role)),
                    "Use one from the outline, such as button, link or textbox, or a text target.",
                ))
            }
            [None, Some(role), name, text, None, None] => Ok(By::Role { role, name, text }),
            [None, None, None, Some(text), None, None] if !text.trim().is_empty() => {
                Ok(By::Text(text))
            }
            [None, None, None, None, Some(id), None] => Ok(By::TestId {
                attribute: self.attribute.as_deref().unwrap_or(TEST_ID_ATTRIBUTE),
                id,
            }),
            [None, None, None, None, None, Some(css)] => Ok(By::Css(css)),
            _ => Err(FailureKind::Invalid.because(
                "A target needs exactly one of ref, role (with name), text, testid and css.",
                r#"For example: {"role":"button","name":"Save"}."#,
            )),
        }
    }

    /// The ref that ties this target to one document: its own, or that of what it is within.
    pub fn anchor(&self) -> Option<&str> {
        self.reference.as_deref().or_else(|| self.within.as_ref()?.anchor())
    }

    /// Every string in it, such as for filling in a saved tool's arguments.
    pub fn strings_mut(&mut self) -> Vec<&mut String> {
        let Self { reference, role, name, text, testid, css, within, .. } = self;
        let own = [reference, role, name, text, testid, css].into_iter().flatten();
        own.chain(within.iter_mut().flat_map(|within| within.strings_mut())).collect()
    }
}

/// As in `button "Save" within dialog "Edit"`.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = |text: &String| quoted(text).trim_matches('"').to_owned();
        let mut parts: Vec<_> = self.reference.iter().chain(&self.role).map(word).collect();
        parts.extend(self.name.as_deref().map(quoted));
        for (label, value) in [("text", &self.text), ("testid", &self.testid), ("css", &self.css)] {
            parts.extend(value.iter().map(|value| format!("{label} {}", quoted(value))));
        }
        parts.extend(self.attribute.iter().map(|name| format!("in {}", word(name))));
        parts.extend(self.nth.map(|nth| format!("(nth {nth})")));
        parts.extend(self.within.iter().map(|within| format!("within {within}")));
        f.write_str(&parts.join(" "))
    }
}

/// Several tools take a target, and a line of prose costs a third of the tokens of its properties.
impl JsonSchema for Target {
    fn schema_name() -> Cow<'static, str> {
        "Target".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "object",
            "description": "{ref}, {role,name}, {text}, {testid} or {css}; may add within (a target), nth",
        })
    }
}
