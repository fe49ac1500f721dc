//! The step language of `act`, saved step tools, recordings and test scenarios. `docs/act.md` is its
//! reference.

mod check;
mod consequence;
pub mod keys;
mod parts;
#[cfg(test)]
mod tests;
pub mod wire;

pub(crate) use check::in_step;
pub use check::{MAX_STEPS, MAX_TIME, check, parse, refuse_keys};
pub use consequence::{Consequence, Facts};
use keys::{Chord, Modifier};
pub use parts::{Assertion, Button, Destination, Format, Load, Property, Strings, Wait};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::{Map, Value};
pub use wire::{Intent, Request};

use crate::{outline::Target, text::quoted};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn yes() -> bool {
    true
}

/// In JSON, an object whose `action` names the variant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self", rename_all = "snake_case", deny_unknown_fields)]
pub enum Step {
    Click {
        target: Target,
        #[serde(default, skip_serializing_if = "is_default")]
        button: Button,
        /// 2 for a double click.
        count: Option<u8>,
        #[serde(default, skip_serializing_if = "is_default")]
        modifiers: Vec<Modifier>,
    },
    /// Replaces what a field holds.
    Fill {
        target: Target,
        #[serde(deserialize_with = "parts::text")]
        value: String,
    },
    /// Adds text key by key, by default where the focus is.
    Type {
        target: Option<Target>,
        #[serde(alias = "text", deserialize_with = "parts::text")]
        value: String,
    },
    Press {
        target: Option<Target>,
        /// As [`Chord::parse`] takes it.
        key: String,
    },
    /// Chooses options of a `<select>`, by label or else by value.
    Select {
        target: Target,
        value: Strings,
    },
    Check {
        target: Target,
        #[serde(default = "yes")]
        checked: bool,
    },
    Hover {
        target: Target,
    },
    /// By `x` and `y` pixels, or with neither until the target is in view.
    Scroll {
        target: Option<Target>,
        x: Option<i32>,
        y: Option<i32>,
    },
    Drag {
        target: Target,
        to: Target,
    },
    Upload {
        target: Target,
        path: Strings,
    },
    /// Saves what a click on `target` would download, or `url`.
    Download {
        target: Option<Target>,
        url: Option<String>,
        path: String,
    },
    /// Answers the open `alert`, `confirm`, `prompt` or `beforeunload`.
    Dialog {
        accept: bool,
        value: Option<String>,
    },
    Navigate {
        /// As [`Destination::parse`] takes it.
        url: String,
        wait: Option<Load>,
    },
    Wait(Wait),
    Extract {
        target: Option<Target>,
        #[serde(default, rename = "as", skip_serializing_if = "is_default")]
        format: Format,
        #[serde(default, skip_serializing_if = "is_default")]
        attributes: Vec<String>,
    },
    Assert(Assertion),
}

impl Serialize for Step {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let tagged = Self::serialize(self, serde_json::value::Serializer);
        let tagged = tagged.map_err(ser::Error::custom)?;
        let members = tagged.as_object().into_iter().flatten().flat_map(|(action, members)| {
            let members = members.as_object().into_iter().flatten();
            let given = members.filter(|(_, value)| !value.is_null());
            [("action", Value::from(action.as_str()))]
                .into_iter()
                .chain(given.map(|(key, value)| (key.as_str(), value.clone())))
        });
        serializer.collect_map(members)
    }
}

/// By hand, since serde's own tagged enums cannot say which key is at fault.
impl<'de> Deserialize<'de> for Step {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut members = Map::deserialize(deserializer)?;
        let Some(Value::String(action)) = members.shift_remove("action") else {
            return Err(de::Error::missing_field("action"));
        };
        let tagged = Value::from_iter([(action, Value::Object(members))]);
        let mut track = serde_path_to_error::Track::new();
        let step = Self::deserialize(serde_path_to_error::Deserializer::new(tagged, &mut track));
        step.map_err(|error| match track.path().to_string().as_str() {
            "." => de::Error::custom(format!("action: {error}")),
            path => de::Error::custom(format!("{path}: {error}")),
        })
    }
}

/// The target of any step, behind either kind of reference.
macro_rules! target_of {
    ($step:expr) => {
        match $step {
            Step::Click { target, .. }
            | Step::Fill { target, .. }
            | Step::Select { target, .. }
            | Step::Check { target, .. }
            | Step::Hover { target }
            | Step::Drag { target, .. }
            | Step::Upload { target, .. }
            | Step::Assert(Assertion { target, .. }) => Some(target),
            Step::Type { target, .. }
            | Step::Press { target, .. }
            | Step::Scroll { target, .. }
            | Step::Download { target, .. }
            | Step::Extract { target, .. }
            | Step::Wait(Wait { target, .. }) => target.into(),
            Step::Dialog { .. } | Step::Navigate { .. } => None,
        }
    };
}

impl Step {
    pub fn action(&self) -> &'static str {
        match self {
            Self::Click { .. } => "click",
            Self::Fill { .. } => "fill",
            Self::Type { .. } => "type",
            Self::Press { .. } => "press",
            Self::Select { .. } => "select",
            Self::Check { .. } => "check",
            Self::Hover { .. } => "hover",
            Self::Scroll { .. } => "scroll",
            Self::Drag { .. } => "drag",
            Self::Upload { .. } => "upload",
            Self::Download { .. } => "download",
            Self::Dialog { .. } => "dialog",
            Self::Navigate { .. } => "navigate",
            Self::Wait(_) => "wait",
            Self::Extract { .. } => "extract",
            Self::Assert(_) => "assert",
        }
    }

    pub fn target(&self) -> Option<&Target> {
        target_of!(self)
    }

    pub fn target_mut(&mut self) -> Option<&mut Target> {
        target_of!(self)
    }

    /// What the step does to its element. None for a step that gives no element any input.
    pub fn intent(&self) -> Option<Intent> {
        Some(match self {
            Self::Click { button: Button::Right, .. } | Self::Hover { .. } | Self::Drag { .. } => {
                Intent::Point
            }
            Self::Click { .. } | Self::Download { target: Some(_), .. } => Intent::Click,
            Self::Check { .. } => Intent::Check,
            Self::Fill { .. } => Intent::Fill,
            Self::Type { .. } => Intent::Type,
            Self::Press { key, .. } => Chord::parse(key).map_or(Intent::Key, |key| key.intent()),
            Self::Select { .. } => Intent::Select,
            Self::Upload { .. } => Intent::Upload,
            _ => return None,
        })
    }

    /// Whether the step needs more than leave to read.
    pub fn is_input(&self) -> bool {
        self.intent().is_some() || matches!(self, Self::Dialog { .. })
    }

    /// The text that the step types, which may be a credential.
    pub fn typed(&self) -> Option<String> {
        match self {
            Self::Fill { value, .. } | Self::Type { value, .. } => Some(value.clone()),
            Self::Dialog { value, .. } => value.clone(),
            Self::Press { key, .. } => Chord::parse(key).ok()?.character().map(String::from),
            _ => None,
        }
    }

    /// This step without the text that it types.
    pub fn without_typed(mut self) -> Self {
        let types = self.typed().is_some();
        match &mut self {
            Self::Fill { value, .. } | Self::Type { value, .. } => value.clear(),
            Self::Dialog { value, .. } => *value = None,
            Self::Press { key, .. } if types => key.clear(),
            _ => {}
        }
        self
    }

    /// What has the focus after this step, as far as the steps tell.
    pub fn focus_after<'s>(&'s self, before: Option<&'s Target>) -> Option<&'s Target> {
        self.target().filter(|_| self.is_input()).or(before)
    }

    /// The step in a few words, without its target and without the text that it types.
    pub fn verb(&self) -> String {
        match self {
            Self::Click { button, count, modifiers, .. } => {
                let held: String = modifiers.iter().map(|key| format!("{key:?}+")).collect();
                let times = ["", "", "double ", "triple "].get(count.unwrap_or(1) as usize);
                let side = if *button == Button::Right { "right " } else { "" };
                format!("{held}{}{side}click", times.unwrap_or(&""))
            }
            Self::Press { key, .. } if self.typed().is_none() => format!("press {key}"),
            Self::Check { checked: false, .. } => "uncheck".into(),
            Self::Dialog { accept: true, .. } => "accept the page's dialog".into(),
            Self::Dialog { .. } => "dismiss the page's dialog".into(),
            Self::Navigate { url, .. } => format!("navigate to {}", quoted(url)),
            _ => self.action().into(),
        }
    }
}
