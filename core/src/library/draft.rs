//! Proposes tools, with no model: from a form, from a function, and from steps that were taken.

mod form;
mod taken;

use serde_json::{Map, Value};
pub use taken::from_start;

use super::{signature::Signature, template};
use crate::{
    outline::{Target, words::tidy},
    redact::is_credential_name,
    steps::Step,
    text::{clip, prefix},
    wire::inspect::Callable,
};

/// Leaves room for the tag within a listed name.
const LONGEST_NAME: usize = 32;
const LONGEST_LABEL: usize = 60;

/// A tool that lacks only its place. The words in it are the page's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draft {
    pub name: String,
    pub description: String,
    pub input_schema: Map<String, Value>,
    pub steps: Vec<Value>,
}

/// `setView`, "First name:" and `user[email]` as lower-case words with `_` between them.
fn identifier(text: &str) -> Option<String> {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for c in text.chars() {
        spaced.extend((after_lower && c.is_ascii_uppercase()).then_some(' '));
        spaced.push(c.to_ascii_lowercase());
        after_lower = c.is_ascii_lowercase();
    }
    let words = spaced.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("_");
    let name = prefix(&name, LONGEST_NAME).trim_end_matches('_');
    name.starts_with(|c: char| c.is_ascii_alphabetic()).then(|| name.into())
}

fn label(text: &str) -> String {
    clip(&tidy(text), LONGEST_LABEL).into()
}

/// `name`, or the first of `name_2`, `name_3` and so on that is free.
pub fn unused(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    [name.to_owned()].into_iter().chain(numbered).find(|it| !is_taken(it)).unwrap_or_default()
}

/// Names the parameters of one tool.
#[derive(Default)]
struct Names {
    given: Vec<String>,
    last_credential: Option<String>,
}

impl Names {
    /// A name from the first of `words` that makes one.
    fn plain(&mut self, words: &[&str]) -> String {
        let name = words.iter().find_map(|words| identifier(words)).unwrap_or("value".into());
        let name = unused(&name, |name| self.given.iter().any(|given| given == name));
        self.given.push(name.clone());
        name
    }

    /// A name that has its value masked in the dialog and the audit trail. A field that repeats
    /// the one before shares its parameter.
    fn credential(&mut self, words: &[&str]) -> String {
        let all = words.join(" ").to_lowercase();
        let repeats =
            ["again", "confirm", "repeat", "retype"].iter().any(|word| all.contains(word));
        if let Some(name) = self.last_credential.clone().filter(|_| repeats) {
            return name;
        }
        let mut names = words.iter().filter_map(|words| identifier(words));
        let name = names.find(|name| is_credential_name(name)).unwrap_or("secret".into());
        let name = self.plain(&[&name]);
        self.last_credential.insert(name).clone()
    }
}

/// A step as JSON in which nothing is read as a parameter.
fn literal_step(step: &Step) -> Value {
    let mut step = serde_json::to_value(step).expect("a step has only string keys");
    template::strings(&mut step, &mut |_, text| {
        *text = template::literal(text.as_str().unwrap_or_default()).into();
    });
    step
}

/// A target as JSON in which nothing is read as a parameter.
pub fn literal_target(target: &Target) -> Value {
    literal_step(&Step::Hover { target: target.clone() })["target"].take()
}

impl Draft {
    /// Each step in words, as in `fill textbox "Name" ← {{name}}`.
    pub fn lines(&self) -> Vec<String> {
        let line = |saved: &Value| {
            let step: Step = serde_json::from_value(saved.clone()).ok()?;
            let target = step.target().map(|target| format!(" {target}")).unwrap_or_default();
            let value = saved["value"].as_str().or(saved["path"].as_str());
            let value = value.filter(|it| !it.is_empty()).map(|it| format!(" ← {it}"));
            Some(format!("{}{target}{}", step.verb(), value.unwrap_or_default()))
        };
        self.steps.iter().map(|step| line(step).unwrap_or_else(|| step.to_string())).collect()
    }

    /// Gives the tool's `path` too. None where a parameter has no name, as in `[a, b]`.
    pub fn of_function(callable: &Callable) -> Option<(Self, String)> {
        let Callable { path, parameters, owner, .. } = callable;
        let signature = Signature::parse(&format!("{path}({})", parameters.join(","))).ok()?;
        let function = signature.path.steps.last().cloned().unwrap_or_else(|| path.clone());
        // A shape, as in `{rows: […]}`, is no name for the owner.
        let is_named = owner.starts_with(char::is_alphabetic) && !owner.contains(['{', '[']);
        let of = if is_named { format!(" of the {}", label(owner)) } else { String::new() };
        let draft = Self {
            name: identifier(&function)?,
            description: format!("Calls {}{of}.", label(&function)),
            input_schema: signature.schema(),
            steps: Vec::new(),
        };
        Some((draft, signature.to_string()))
    }
}
