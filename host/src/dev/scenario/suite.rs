//! `saw-bridge test FILE…`: each scenario in a fresh browser, between its commands.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use saw_core::{FailureKind, origin::web_address, wire::MAX_PATIENCE};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{
    Scenario, Server, Site, junit,
    receipt::{Attempt, Report},
    run::{self, Stop, Verdict},
    shell::Shell,
};
use crate::{
    call::CLIENT,
    dev::{page::Page, repo::Repo},
    isolated::{Isolated, Settings},
    output::Output,
    process,
    relay::Relay,
};

#[derive(clap::Args)]
pub struct Suite {
    /// Scenarios to run
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Write a JUnit report to this file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Run each scenario this many times, with `reset` before each
    #[arg(long, value_name = "COUNT", default_value = "1")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=100))]
    repeat: u8,
    #[command(flatten)]
    settings: Settings,
}

fn unavailable(error: anyhow::Error) -> Stop {
    Stop::unknown(FailureKind::Unavailable, format!("{error:#}"))
}

fn interrupted() -> Stop {
    Stop::unknown(FailureKind::Cancelled, "The run was interrupted.")
}

impl Suite {
    pub async fn run(self, repo: Option<&Path>, output: Output) -> Result<ExitCode> {
        let mut settings = self.settings.with_config()?;
        ensure!(
            settings.allow.is_empty() && settings.allow_files.is_none(),
            "a scenario is allowed on its own origin alone; leave out --allow and --allow-files"
        );
        (settings.profile, settings.headless) = (None, settings.headless.or(Some(true)));
        let load = |file: &PathBuf| {
            let repo = Repo::find(repo, Some(file))?;
            Scenario::load(&repo, &std::path::absolute(file)?).map(|scenario| (repo, scenario))
        };
        let scenarios = self.files.iter().map(load).collect::<Result<Vec<_>>>()?;

        let (ending, interrupted) = (CancellationToken::new(), process::interrupted()?);
        let guard = ending.clone().drop_guard();
        tokio::spawn(async move {
            interrupted.await;
            drop(guard);
        });
        let mut reports = Vec::new();
        for (repo, scenario) in &scenarios {
            let runner = Runner { repo, scenario, settings: &settings, ending: &ending };
            for attempt in runner.all(self.repeat).await {
                let report = attempt.file(repo, scenario);
                if !output.json {
                    output.print(&(), report.text())?;
                }
                reports.push(report);
            }
        }
        finish(&reports, self.junit.as_deref(), output)
    }
}

fn finish(reports: &[Report], junit: Option<&Path>, output: Output) -> Result<ExitCode> {
    let verdict = reports.iter().map(|it| it.receipt.verdict).max().unwrap_or(Verdict::Unknown);
    if let Some(path) = junit {
        let xml = junit::write(reports)?;
        let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        let written = folder.and_then(|()| std::fs::write(path, xml));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    if output.json {
        output.print(&json!({ "verdict": verdict, "runs": reports }), "")?;
    }
    Ok(verdict.code().into())
}

struct Runner<'a> {
    repo: &'a Repo,
    scenario: &'a Scenario,
    settings: &'a Settings,
    ending: &'a CancellationToken,
}

impl Runner<'_> {
    async fn all(&self, repeat: u8) -> Vec<Attempt> {
        let mut attempts = Vec::new();
        let first = Attempt::begin(self.repo, true).await;
        let outcome = match &self.scenario.site {
            _ if self.ending.is_cancelled() => Err(interrupted()),
            Site::Url(url) => {
                for _ in 0..repeat {
                    attempts.push(self.once(first.again(), url).await);
                }
                Ok(())
            }
            Site::Server(server) => self.served(server, repeat, &first, &mut attempts).await,
        };
        attempts.extend(outcome.err().map(|stop| first.ended(Err(stop))));
        Attempt::seal(&mut attempts, self.repo).await;
        attempts
    }

    async fn unless_ended(&self, work: impl Future<Output = Result<()>>) -> Result<(), Stop> {
        self.ending.run_until_cancelled(work).await.ok_or_else(interrupted)?.map_err(unavailable)
    }

    async fn served(
        &self,
        server: &Server,
        repeat: u8,
        first: &Attempt,
        attempts: &mut Vec<Attempt>,
    ) -> Result<(), Stop> {
        let mut shell = Shell::new(self.scenario).map_err(unavailable)?;
        let url = format!("http://localhost:{}{}", shell.port, server.path);
        let running = async {
            self.unless_ended(shell.run("setup", server.setup.as_deref())).await?;
            self.unless_ended(shell.serve(&server.command)).await?;
            for _ in 0..repeat {
                self.unless_ended(shell.run("reset", server.reset.as_deref())).await?;
                attempts.push(self.once(first.again(), &url).await);
            }
            Ok(())
        };
        let outcome: Result<(), Stop> = running.await;
        if let Err(error) = shell.close(server.cleanup.as_deref()).await {
            match attempts.last_mut().filter(|last| last.passed()) {
                Some(last) => *last = last.again().ended(Err(unavailable(error))),
                None => attempts.push(first.again().ended(Err(unavailable(error)))),
            }
        }
        outcome
    }

    fn browser(&self, url: &str) -> Result<Arc<Isolated>> {
        let mut settings = self.settings.clone();
        settings.allow = vec![web_address(url)?.1];
        settings.allow_files = self.scenario.files().next().map(|_| self.repo.root().into());
        Isolated::new(settings).map(Arc::new)
    }

    async fn once(&self, attempt: Attempt, url: &str) -> Attempt {
        let browser = match self.browser(url) {
            Ok(browser) => browser,
            Err(error) => return attempt.ended(Err(unavailable(error))),
        };
        let relay = Relay::new(browser.home(), CLIENT, MAX_PATIENCE);
        let mut page = Page::new(&relay, None);
        let running = async {
            browser.start().await.context("the browser did not start").map_err(unavailable)?;
            run::scenario(&mut page, self.scenario, url).await
        };
        let attempt = match self.ending.run_until_cancelled(running).await {
            Some(outcome) => attempt.ended(outcome).with_evidence(&mut page, self.repo).await,
            None => attempt.ended(Err(interrupted())),
        };
        browser.close().await;
        attempt
    }
}
