//! `saw-bridge install`: finds browsers and clients, shows what it will change, and asks.

pub mod browsers;
mod change;
pub mod clients;
pub mod config;
mod places;
pub mod receipt;
pub mod registry;
mod uninstall;

use std::{
    io::{self, IsTerminal},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use serde::Serialize;
use serde_json::json;
pub use uninstall::Uninstall;

use self::{browsers::Registration, change::Change, clients::Client, receipt::Receipt};
use crate::{
    disk,
    home::{Home, user_folder},
    output::{Output, exit_code},
};

fn client_ids() -> PossibleValuesParser {
    PossibleValuesParser::new(clients::ALL.iter().map(|client| client.id).chain(["none"]))
}

#[derive(clap::Args)]
pub struct Install {
    /// Register with this browser [default: all that are found]
    #[arg(long, value_name = "NAME")]
    #[arg(value_parser = PossibleValuesParser::new(browsers::ALL.iter().map(|browser| browser.id)))]
    browser: Vec<String>,
    /// Register with the browser that runs with this --user-data-dir
    #[arg(long, value_name = "DIR")]
    browser_profile: Vec<PathBuf>,
    /// Add the server to this client [default: all that are found]
    #[arg(long, value_name = "NAME", value_parser = client_ids())]
    client: Vec<String>,
    /// Change nothing, and print the config for one --client, or for any MCP client
    #[arg(long, conflicts_with_all = ["browser", "browser_profile", "yes"])]
    print_config: bool,
    #[command(flatten)]
    consent: Consent,
}

#[derive(clap::Args)]
struct Consent {
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Only show what would change
    #[arg(long, conflicts_with = "yes")]
    dry_run: bool,
}

impl Consent {
    fn given(&self, changes: &[String]) -> Result<bool> {
        if self.yes || self.dry_run || changes.is_empty() {
            return Ok(!self.dry_run);
        }
        eprintln!("This will:\n  {}", changes.join("\n  "));
        ensure!(
            io::stdin().is_terminal(),
            "nothing was changed: there is nobody to ask. Add --yes"
        );
        eprint!("Go ahead? [y/N] ");
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        let agreed = matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
        ensure!(agreed, "nothing was changed");
        Ok(true)
    }
}

/// What a run of `install` or `uninstall` came to.
#[derive(Default, Serialize)]
struct Report {
    done: Vec<String>,
    /// With `--dry-run`.
    planned: Vec<String>,
    warnings: Vec<String>,
    errors: Vec<String>,
    next: Vec<String>,
}

impl Report {
    fn record(&mut self, what: String, outcome: Result<()>) {
        match outcome {
            Ok(()) => self.done.push(what),
            Err(error) => self.errors.push(format!("{error:#}")),
        }
    }

    fn print(self, output: Output) -> Result<ExitCode> {
        let parts = [
            ("Done", &self.done),
            ("Would do", &self.planned),
            ("Warnings", &self.warnings),
            ("Errors", &self.errors),
            ("Next", &self.next),
        ];
        let parts = parts.iter().filter(|(_, lines)| !lines.is_empty());
        let mut text: Vec<_> =
            parts.map(|(title, lines)| format!("{title}:\n  {}", lines.join("\n  "))).collect();
        if self.done.is_empty() && self.planned.is_empty() {
            text.insert(0, "Nothing was changed.".into());
        }
        output.print(&self, text.join("\n"))?;
        Ok(exit_code(self.errors.is_empty()))
    }
}

impl Install {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let (home, user) = (Home::own()?, user_folder()?);
        if self.print_config {
            return self.print_config(&home, output);
        }
        let mut report = Report::default();
        let mut changes = vec![Change::Binary(home.binary()), Change::Extension(home.extension())];
        changes.extend(self.registrations(&user, &mut report.warnings)?);
        changes.extend(self.configs(&user, &mut report.warnings));
        changes.retain(|change| {
            change.is_needed(&home).unwrap_or_else(|error| {
                report.errors.push(format!("{error:#}"));
                false
            })
        });
        let described: Vec<_> = changes.iter().map(Change::to_string).collect();
        if !self.consent.given(&described)? {
            return Report { planned: described, ..report }.print(output);
        }
        let (mut receipt, updating) = (Receipt::load(&home)?, home.extension().exists());
        if !home.receipt().exists() {
            disk::private_folder(home.path())?;
            receipt.save(&home)?;
        }
        for (change, what) in changes.iter().zip(described) {
            let outcome = change.apply(&home, &mut receipt);
            match change {
                // Nothing may point at a program or an extension that is not there.
                Change::Binary(_) | Change::Extension(_) => report.record(what, Ok(outcome?)),
                _ => report.record(what, outcome),
            }
            report.next.extend(next_step(change, updating));
        }
        report.next.push(format!("Check each hop with: {} doctor", home.binary().display()));
        report.print(output)
    }

    fn registrations(&self, user: &Path, warnings: &mut Vec<String>) -> Result<Vec<Change>> {
        let find = self.browser.is_empty() && self.browser_profile.is_empty();
        let mut chosen: Vec<(String, Registration)> = Vec::new();
        for browser in browsers::ALL {
            let named = self.browser.iter().any(|id| id == browser.id);
            if named || find {
                warnings.extend(browser.warnings(user));
            }
            if named || (find && browser.is_present(user)) {
                chosen.push((browser.name.into(), browser.registration(user)));
            }
        }
        for folder in &self.browser_profile {
            let folder = std::path::absolute(folder)?;
            ensure!(
                !folder.join("Preferences").exists(),
                "{} is one profile. Give the folder above it, which --user-data-dir names",
                folder.display()
            );
            warnings.extend(browsers::too_old("That browser", &folder));
            chosen.push(("the browser".into(), Registration::in_profile(&folder)));
        }
        if chosen.is_empty() {
            warnings
                .push("No browser was found. Name one with --browser or --browser-profile.".into());
        }
        let changes = chosen.into_iter();
        Ok(changes
            .map(|(browser, registration)| Change::Register { browser, registration })
            .collect())
    }

    fn configs(&self, user: &Path, warnings: &mut Vec<String>) -> Vec<Change> {
        let chosen = clients::ALL.iter().filter(|client| match &self.client[..] {
            [] => client.is_present(user),
            named => named.iter().any(|id| id == client.id),
        });
        let changes: Vec<_> =
            chosen.map(|client| Change::Configure { client, path: client.config(user) }).collect();
        if changes.is_empty() && self.client.is_empty() {
            warnings.push(
                "No MCP client was found. Name one with --client, or use --print-config.".into(),
            );
        }
        changes
    }

    fn print_config(&self, home: &Home, output: Output) -> Result<ExitCode> {
        ensure!(self.client.len() <= 1, "--print-config takes one --client at most");
        let binary = if home.binary().exists() { home.binary() } else { std::env::current_exe()? };
        let named = self.client.first().and_then(|id| Client::named(id));
        let client = named.unwrap_or(&clients::ALL[0]);
        let mut entry = change::entry(client, &binary, None);
        if named.is_none() {
            // Without `--client`, the server goes by the name that the client gives.
            entry.args.truncate(1);
        }
        let snippet = String::from_utf8(client.format.with_entry(b"", Some(&entry))?)?;
        output.print(&json!({ "command": entry.command, "args": entry.args }), snippet.trim())?;
        Ok(ExitCode::SUCCESS)
    }
}

fn next_step(change: &Change, updating: bool) -> Option<String> {
    match change {
        Change::Extension(_) if updating => {
            Some("Reload SAW Bridge on chrome://extensions.".into())
        }
        Change::Extension(path) => Some(format!(
            "On chrome://extensions, switch on Developer mode, click Load unpacked and choose {}",
            path.display()
        )),
        Change::Configure { client, .. } => Some(format!("Restart {}.", client.name())),
        Change::Binary(_) | Change::Register { .. } => None,
    }
}
