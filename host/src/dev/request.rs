//! What the command line and the `workflow` tool can both ask for. None of it runs a command.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use saw_core::Origin;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    author::{generate::Generate, inventory},
    diagnose::{self, Keep},
    page::Page,
    repo::{Repo, way},
    scenario::{
        Scenario, Site, export,
        receipt::{self, Attempt},
        run,
    },
};
use crate::{
    home::{Home, Target},
    relay::Relay,
};

pub struct Answer {
    pub json: Value,
    pub text: String,
    /// The exit code.
    pub code: u8,
    /// The site that had a part in code. A model gets it under that label, and a shell as it is.
    pub origin: Option<Origin>,
}

impl Answer {
    pub fn new(text: String, json: Value) -> Self {
        Self { json, text, code: 0, origin: None }
    }

    pub fn with_code(self, code: u8) -> Self {
        Self { code, ..self }
    }
}

/// Steps as one argument.
#[derive(Clone, Default, Deserialize)]
#[serde(transparent)]
pub struct Steps(pub Vec<Value>);

impl std::str::FromStr for Steps {
    type Err = serde_json::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        serde_json::from_str(text)
    }
}

// In JSON it is the handle alone. Clap would take a doc comment for the command's own.
#[derive(Default, clap::Args, Deserialize)]
#[serde(transparent)]
pub struct Tab {
    /// A handle from `call tabs` [default: the tab in front]
    #[arg(long)]
    pub tab: Option<String>,
    #[command(flatten)]
    #[serde(skip)]
    pub browser: Target,
}

fn default_name() -> String {
    "default".into()
}

#[derive(clap::Subcommand, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
pub enum Request {
    /// Check that a scenario failed before a fix, and has passed twice since
    Qualify { file: PathBuf },
    /// Print a scenario as a Playwright test
    Export {
        file: PathBuf,
        /// Write it to this file [default: print it, for the scenario's folder]
        #[arg(long, value_name = "FILE")]
        #[serde(skip)]
        out: Option<PathBuf>,
    },
    /// Print a scenario's last failure for a bug report, with nothing of the page in it
    Bundle { file: PathBuf },
    /// List a page's tools with their hashes, what has changed, and places in source files
    Inventory {
        /// Source files to look in
        #[serde(default)]
        sources: Vec<PathBuf>,
        /// Compare with the inventory of this name, and replace it
        #[arg(long, default_value = "default")]
        #[serde(default = "default_name")]
        name: String,
        #[command(flatten)]
        #[serde(default)]
        tab: Tab,
    },
    /// Print code that gives a site a tool
    Generate(Generate),
    /// Note the state of an open page
    Baseline {
        /// The assert steps that should hold after the action
        #[arg(long, value_name = "JSON", default_value = "[]")]
        #[serde(default)]
        assertions: Steps,
        /// Which observation
        #[arg(long, default_value = "default")]
        #[serde(default = "default_name")]
        name: String,
        #[command(flatten)]
        #[serde(default)]
        tab: Tab,
    },
    /// Report what has changed since the baseline
    Compare {
        /// Run these steps first [default: you have acted yourself]
        #[arg(long, value_name = "JSON", default_value = "[]")]
        #[serde(default)]
        steps: Steps,
        /// Which observation
        #[arg(long, default_value = "default")]
        #[serde(default = "default_name")]
        name: String,
        #[command(flatten)]
        #[serde(skip)]
        browser: Target,
    },
    /// Write an observation as a scenario
    Promote {
        file: PathBuf,
        /// The action [default: the steps that compare ran]
        #[arg(long, value_name = "JSON")]
        steps: Option<Steps>,
        /// Which observation
        #[arg(long, default_value = "default")]
        #[serde(default = "default_name")]
        name: String,
    },
    /// Write an observation's assertions as a recipe
    Recipe {
        file: PathBuf,
        /// Which observation
        #[arg(long, default_value = "default")]
        #[serde(default = "default_name")]
        name: String,
    },
    /// Check a recipe on an open page, without navigating
    Recheck {
        file: PathBuf,
        #[command(flatten)]
        #[serde(default)]
        tab: Tab,
    },
    /// A scenario in a new tab of the client's browser, with the client's grants.
    #[command(skip)]
    Run { file: PathBuf },
}

impl Request {
    /// The scenario that it reads, which tells where the repository is.
    pub fn scenario(&self) -> Option<&Path> {
        match self {
            Self::Qualify { file }
            | Self::Export { file, .. }
            | Self::Bundle { file }
            | Self::Recheck { file, .. } => Some(file),
            _ => None,
        }
    }

    pub fn paths(&mut self) -> Vec<&mut PathBuf> {
        match self {
            Self::Qualify { file }
            | Self::Bundle { file }
            | Self::Promote { file, .. }
            | Self::Recipe { file, .. }
            | Self::Recheck { file, .. }
            | Self::Run { file } => vec![file],
            Self::Export { file, out } => out.iter_mut().chain([file]).collect(),
            Self::Inventory { sources, .. } => sources.iter_mut().collect(),
            Self::Generate(own) => own.paths(),
            Self::Baseline { .. } | Self::Compare { .. } => Vec::new(),
        }
    }

    /// The browser that a command uses. Over MCP it is the server's.
    pub fn browser(&self) -> Target {
        match self {
            Self::Inventory { tab, .. }
            | Self::Baseline { tab, .. }
            | Self::Recheck { tab, .. }
            | Self::Generate(Generate { tab, .. }) => tab.browser.clone(),
            Self::Compare { browser, .. } => browser.clone(),
            _ => Target::default(),
        }
    }

    pub fn out(&self) -> Option<PathBuf> {
        if let Self::Export { out, .. } = self { out.clone() } else { None }
    }

    pub async fn answer(self, repo: &Repo, relay: &Relay, home: &Home) -> Result<Answer> {
        let load = |file: &Path| Scenario::load(repo, file);
        let page = |Tab { tab, .. }| Page::new(relay, tab);
        match self {
            Self::Qualify { file } => receipt::qualify(repo, &load(&file)?).await,
            Self::Export { file, out } => {
                let scenario = load(&file)?;
                let out = out.map(|out| repo.resolve(&out)).transpose()?;
                let place = out.as_deref().and_then(Path::parent).unwrap_or(&scenario.folder);
                let code = export::playwright(&scenario, &way(place, &scenario.folder))?;
                Ok(Answer::new(code.clone(), json!({ "code": code })))
            }
            Self::Bundle { file } => receipt::bundle(repo, &load(&file)?),
            Self::Inventory { sources, name, tab } => {
                inventory::take(repo, &mut page(tab), &name, &sources).await
            }
            Self::Generate(own) => own.answer(repo, relay, home).await,
            Self::Baseline { assertions, name, tab } => {
                diagnose::baseline(repo, &mut page(tab), &name, assertions.0).await
            }
            Self::Compare { steps, name, .. } => {
                diagnose::compare(repo, relay, &name, steps.0).await
            }
            Self::Promote { file, steps, name } => {
                diagnose::keep(repo, &name, &file, Keep::Scenario(steps.map(|steps| steps.0)))
            }
            Self::Recipe { file, name } => diagnose::keep(repo, &name, &file, Keep::Recipe),
            Self::Recheck { file, tab } => diagnose::recheck(&mut page(tab), &load(&file)?).await,
            Self::Run { file } => run_in_tab(repo, page(Tab::default()), &load(&file)?).await,
        }
    }
}

async fn run_in_tab(repo: &Repo, mut page: Page<'_>, scenario: &Scenario) -> Result<Answer> {
    let Site::Url(url) = &scenario.site else {
        bail!(
            "this scenario has shell commands, which never run over MCP; run it with `saw-bridge test`"
        );
    };
    let attempt = Attempt::begin(repo, false).await;
    let outcome = run::scenario(&mut page, scenario, url).await;
    let mut attempts = [attempt.ended(outcome).with_evidence(&mut page, repo).await];
    page.close().await;
    Attempt::seal(&mut attempts, repo).await;
    let [report] = attempts.map(|attempt| attempt.file(repo, scenario));
    Ok(Answer::new(report.text(), json!(report)).with_code(report.receipt.verdict.code()))
}
