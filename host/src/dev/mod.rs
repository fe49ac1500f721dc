//! For people who build sites: `saw-bridge test`, and the `workflow` tool of `mcp --dev`.
//!
//! Pages are reached only through [`page::Page`], whose calls pass the gate, and files only through
//! [`repo::Repo`]. Commands run only from [`scenario::suite`], which no request leads to.

mod author;
mod diagnose;
mod json;
mod page;
mod repo;
mod request;
mod scenario;
mod tool;

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result};
use json::{hash_of, js};
use repo::Repo;
use request::{Answer, Request};
use saw_core::wire::MAX_PATIENCE;
use scenario::suite::Suite;
pub use tool::Workflow;

use crate::{call::CLIENT, output::Output, relay::Relay};

/// As for wrong usage. 1 is kept for a check that did not hold.
const UNUSABLE: u8 = 2;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct Test {
    #[command(subcommand)]
    request: Option<Request>,
    /// The repository [default: the Git repository around the file or the working folder]
    #[arg(long, value_name = "DIR", global = true)]
    repo: Option<PathBuf>,
    #[command(flatten)]
    suite: Suite,
}

impl Test {
    pub async fn run(self, output: Output) -> Result<ExitCode> {
        let result = match self.request {
            Some(request) => answer(request, self.repo.as_deref(), output).await,
            None => self.suite.run(self.repo.as_deref(), output).await,
        };
        Ok(result.unwrap_or_else(|error| {
            output.failure(&error);
            UNUSABLE.into()
        }))
    }
}

async fn answer(mut request: Request, repo: Option<&Path>, output: Output) -> Result<ExitCode> {
    let repo = Repo::find(repo, request.scenario())?;
    for path in request.paths() {
        *path = std::path::absolute(&path)?;
    }
    let home = request.browser().home()?;
    let out = request.out();
    let answer =
        request.answer(&repo, &Relay::new(home.clone(), CLIENT, MAX_PATIENCE), &home).await?;
    match out {
        Some(out) => {
            let name = repo.replace_own(&out, &answer.text).context("cannot export")?;
            output.print(&serde_json::json!({ "file": name }), format!("Wrote {name}."))?;
        }
        None => output.print(&answer.json, &answer.text)?,
    }
    Ok(answer.code.into())
}
