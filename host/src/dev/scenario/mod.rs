//! Scenarios: what one is, and everything about one that can be checked before it runs.
//! `docs/scenarios.md` is the reference.

pub mod export;
pub mod file;
pub mod junit;
pub mod receipt;
pub mod run;
pub mod shell;
pub mod suite;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use file::Located;
use saw_core::{
    Failure, Millis,
    origin::web_address,
    steps::{self, MAX_TIME, Step},
    tools::is_tool_name,
};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::{hash_of, repo::Repo};

pub const FORMAT: u64 = 1;
/// In bytes: several of the longest values that `fill` takes.
pub const MAX_FILE: u64 = 1 << 20;
/// Five full batches of `act`.
const MAX_STEPS: usize = 500;
/// Of the steps together, and of each command: a build may take minutes.
const DEFAULT_TIMEOUT: Millis = 120_000;
const MAX_TIMEOUT: Millis = 600_000;
const MAX_NAME: usize = 200;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(rename = "version")]
    _version: u64,
    name: String,
    url: Option<String>,
    server: Option<String>,
    path: Option<String>,
    setup: Option<String>,
    reset: Option<String>,
    cleanup: Option<String>,
    timeout: Option<Millis>,
    steps: Vec<Value>,
}

pub struct Server {
    pub command: String,
    pub path: String,
    pub setup: Option<String>,
    pub reset: Option<String>,
    pub cleanup: Option<String>,
}

pub enum Site {
    Url(String),
    Server(Server),
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExpectedError {
    /// The tool ran, and threw or reported an error.
    Tool,
    /// The input does not fit the tool's schema, so the tool never ran.
    Input,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Contract {
    pub tool: String,
    pub hash: Option<String>,
    pub input: Option<Map<String, Value>>,
    /// A JSON Pointer into the result.
    #[serde(default)]
    pub path: String,
    #[serde(default, deserialize_with = "even_null")]
    pub equals: Option<Value>,
    pub contains: Option<String>,
    pub error: Option<ExpectedError>,
    pub timeout: Option<Millis>,
}

fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

impl Contract {
    fn expectations(&self) -> usize {
        let all = [self.equals.is_some(), self.contains.is_some(), self.error.is_some()];
        all.into_iter().filter(|given| *given).count()
    }

    /// With only a hash, the tool is not called.
    pub fn calls(&self) -> bool {
        self.input.is_some() || self.expectations() > 0
    }

    fn fault(&self) -> Option<(&'static str, &'static str)> {
        let is_hash =
            |it: &String| it.len() == 64 && it.chars().all(|c| matches!(c, '0'..='9' | 'a'..='f'));
        let compares = self.equals.is_some() || self.contains.is_some();
        Some(if self.hash.as_ref().is_some_and(|hash| !is_hash(hash)) {
            ("hash", "`hash` is the 64 hex digits that `inventory` prints")
        } else if self.expectations() > 1 {
            ("", "a contract has at most one of `equals`, `contains` and `error`")
        } else if self.hash.is_none() && !self.calls() {
            ("", "a contract needs a `hash`, `input`, `equals`, `contains` or `error`")
        } else if !(self.path.is_empty() || self.path.starts_with('/') && compares) {
            ("path", "`path` is a JSON Pointer, such as /items/0, for `equals` or `contains`")
        } else {
            return tool_fault(&self.tool, self.timeout);
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Presence {
    pub tool: String,
    pub present: bool,
    pub timeout: Option<Millis>,
}

fn tool_fault(tool: &str, timeout: Option<Millis>) -> Option<(&'static str, &'static str)> {
    let name = (!is_tool_name(tool)).then_some(("tool", "`tool` is not a tool's name"));
    name.or((timeout > Some(MAX_TIME)).then_some(("timeout", "`timeout` is two minutes at most")))
}

pub enum Item {
    Page(Box<Step>),
    Contract(Box<Contract>),
    Presence(Presence),
}

impl Item {
    pub fn action(&self) -> &'static str {
        match self {
            Self::Page(step) => step.action(),
            Self::Contract(_) => "contract",
            Self::Presence(_) => "presence",
        }
    }

    pub fn step(&self) -> Option<&Step> {
        if let Self::Page(step) = self { Some(step) } else { None }
    }

    /// Whether it checks something and changes nothing.
    pub fn only_checks(&self) -> bool {
        match self {
            Self::Page(step) => matches!(**step, Step::Assert(_)),
            Self::Contract(contract) => !contract.calls(),
            Self::Presence(_) => true,
        }
    }

    fn read(file: &Located, at: &str, mut value: Value) -> Result<Self> {
        let members = value.as_object_mut().ok_or_else(|| file.fault(at, "a step is an object"))?;
        let action = members.get("action").and_then(Value::as_str).unwrap_or_default().to_owned();
        if !matches!(action.as_str(), "contract" | "presence") {
            let step: Step = file.typed(at, value)?;
            let checked = steps::check(std::slice::from_ref(&step));
            checked.map_err(|it| file.fault(at, it.cause.trim_start_matches("Step 1: ")))?;
            return Ok(Self::Page(step.into()));
        }
        members.shift_remove("action");
        let (fault, item) = if action == "contract" {
            let contract: Contract = file.typed(at, value)?;
            (contract.fault(), Self::Contract(contract.into()))
        } else {
            let presence: Presence = file.typed(at, value)?;
            (tool_fault(&presence.tool, presence.timeout), Self::Presence(presence))
        };
        fault.map_or(Ok(item), |(key, message)| Err(file.fault(&format!("{at}.{key}"), message)))
    }

    /// Steps that came as an argument, and so may use refs.
    pub fn given(steps: &[Value]) -> Result<Vec<Self>> {
        ensure!(steps.len() <= MAX_STEPS, "there are over {MAX_STEPS} steps");
        let file = Located::parse("{}")?;
        let read = |(index, step): (usize, &Value)| {
            Self::read(&file, "", step.clone()).map_err(|error| {
                let text = error.to_string();
                anyhow::anyhow!("step {}: {}", index + 1, text.trim_start_matches("line 1: "))
            })
        };
        steps.iter().enumerate().map(read).collect()
    }
}

pub struct Scenario {
    pub name: String,
    pub site: Site,
    pub timeout: Millis,
    pub items: Vec<Item>,
    /// Of its JSON, whatever the layout, comments and order of keys.
    pub hash: String,
    /// Where commands run, and where the paths of steps start.
    pub folder: PathBuf,
}

impl Scenario {
    pub fn load(repo: &Repo, path: &Path) -> Result<Self> {
        let (text, real) = (repo.read(path, MAX_FILE)?, repo.resolve(path)?);
        let load = || -> Result<Self> {
            let scenario = Self::parse(&text, real.parent().unwrap_or(repo.root()))?;
            scenario.files().try_for_each(|path| repo.resolve(&path).map(drop))?;
            Ok(scenario)
        };
        load().with_context(|| format!("cannot use {}", repo.name(&real)))
    }

    /// What its steps upload and download.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        files_of(&self.items, &self.folder)
    }

    pub fn parse(text: &str, folder: &Path) -> Result<Self> {
        let file = Located::parse(text)?;
        let value = file.value();
        let require = |holds: bool, key: &str, message: &str| {
            if holds { Ok(()) } else { Err(file.fault(key, message)) }
        };
        let is_known = value["version"].as_u64().is_none_or(|version| version == FORMAT);
        require(is_known, "version", "this release reads `version` 1 only")?;
        let hash = hash_of(&value);
        let mut written: Written = file.typed("", value)?;
        let is_named = !written.name.trim().is_empty() && written.name.len() <= MAX_NAME;
        require(is_named, "name", &format!("`name` has 1 to {MAX_NAME} bytes"))?;
        let timeout = written.timeout.unwrap_or(DEFAULT_TIMEOUT);
        let fits = (1..=MAX_TIMEOUT).contains(&timeout);
        require(fits, "timeout", &format!("`timeout` is from 1 to {MAX_TIMEOUT} ms"))?;
        let fits = written.steps.len() <= MAX_STEPS;
        require(fits, "steps", &format!("a scenario has {MAX_STEPS} steps at most"))?;

        let mut items = Vec::new();
        for (index, step) in std::mem::take(&mut written.steps).into_iter().enumerate() {
            let at = format!("steps[{index}]");
            let item = Item::read(&file, &at, step)?;
            let lasts = !item.step().is_some_and(has_ref);
            require(lasts, &at, "a `ref` ends with its page; use a role and name, or a testid")?;
            items.push(item);
        }
        let checks = items.iter().any(|it| it.only_checks() || matches!(it, Item::Contract(_)));
        require(checks, "steps", "nothing is checked; add an assert, contract or presence step")?;
        let typing: Vec<_> = items.iter().filter_map(Item::step).cloned().collect();
        let has_no_key = steps::refuse_keys(&typing).is_ok();
        require(has_no_key, "steps", "a step types something shaped like an API or private key")?;
        let name = written.name.clone();
        Ok(Self { name, site: written.site(&file)?, timeout, items, hash, folder: folder.into() })
    }
}

pub fn files_of(items: &[Item], folder: &Path) -> impl Iterator<Item = PathBuf> {
    let paths = items.iter().flat_map(|item| match item.step() {
        Some(Step::Upload { path, .. }) => &path.0[..],
        Some(Step::Download { path, .. }) => std::slice::from_ref(path),
        _ => &[],
    });
    paths.map(|path| folder.join(path))
}

fn has_ref(step: &Step) -> bool {
    let second = if let Step::Drag { to, .. } = step { Some(to) } else { None };
    step.target().into_iter().chain(second).any(|target| target.anchor().is_some())
}

impl Written {
    fn site(self, file: &Located) -> Result<Site> {
        let Self { url, server, path, setup, reset, cleanup, .. } = self;
        let extras = [("path", &path), ("setup", &setup), ("reset", &reset), ("cleanup", &cleanup)];
        let extra = extras.into_iter().find_map(|(key, value)| value.as_ref().map(|_| key));
        match (url, server, extra) {
            (Some(url), None, None) => {
                let wrong = |it: Failure| file.fault("url", format!("{} {}", it.cause, it.next));
                Ok(Site::Url(web_address(&url).map_err(wrong)?.0))
            }
            (Some(_), None, Some(key)) => {
                Err(file.fault(key, format!("`{key}` goes with `server`, not with `url`")))
            }
            (None, Some(command), _) => match path.unwrap_or("/".into()) {
                path if path.starts_with('/') => {
                    Ok(Site::Server(Server { command, path, setup, reset, cleanup }))
                }
                _ => Err(file.fault("path", "`path` starts with /")),
            },
            _ => Err(file.fault("server", "a scenario has either a `url` or a `server`")),
        }
    }
}
