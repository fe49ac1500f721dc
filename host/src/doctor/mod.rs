//! `saw-bridge doctor`: checks each hop from the client to the extension, and names the fix.

mod handshake;

use std::{path::Path, process::ExitCode};

use anyhow::{Context, Result, bail};
use saw_core::{VERSION, text::count};
use serde::Serialize;
use serde_json::json;
use tokio::sync::watch;

use crate::{
    disk, extension,
    home::{Home, Target, user_folder},
    install::{browsers, clients, receipt::Receipt},
    output::{Output, exit_code},
    relay::{Link, Phase},
};

const INSTALL: &str = "Run `saw-bridge install`.";

#[derive(clap::Args)]
pub struct Doctor {
    #[command(flatten)]
    target: Target,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Ok,
    Warning,
    Failed,
}

#[derive(Serialize)]
struct Check {
    state: State,
    name: String,
    detail: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    fix: String,
}

#[derive(Default)]
struct Checks(Vec<Check>);

impl Doctor {
    pub async fn run(self, output: Output) -> Result<ExitCode> {
        let (home, mut checks) = (self.target.home()?, Checks::default());
        if home.is_own() {
            let user = user_folder()?;
            checks.clients(&user).await;
            checks.registrations(&home, &user).await?;
        }
        checks.browsers(&home).await;
        let ok = checks.0.iter().all(|check| check.state != State::Failed);
        let lines = checks.0.iter().map(|Check { state, name, detail, fix }| match state {
            State::Ok => format!("ok    {name}: {detail}"),
            State::Warning => format!("note  {name}: {detail}"),
            State::Failed => format!("FAIL  {name}: {detail}\n      {fix}"),
        });
        let text = lines.collect::<Vec<_>>().join("\n");
        output.print(&json!({ "ok": ok, "checks": checks.0 }), text)?;
        Ok(exit_code(ok))
    }
}

impl Checks {
    fn add(&mut self, name: &str, outcome: Result<String>, fix: &str) {
        let (state, detail, fix) = match outcome {
            Ok(detail) => (State::Ok, detail, ""),
            Err(error) => (State::Failed, format!("{error:#}"), fix),
        };
        self.0.push(Check { state, name: name.into(), detail, fix: fix.into() });
    }

    fn note(&mut self, name: &str, detail: String) {
        self.0.push(Check { state: State::Warning, name: name.into(), detail, fix: String::new() });
    }

    async fn clients(&mut self, user: &Path) {
        for client in clients::ALL.iter().filter(|client| client.is_present(user)) {
            let (name, path) = (client.name(), client.config(user));
            let entry =
                disk::read(&path).and_then(|file| client.format.entry(&file.unwrap_or_default()));
            let install = format!("Run `saw-bridge install --client {}`.", client.id);
            match entry {
                Ok(Some(entry)) => {
                    let tools = handshake::server(&entry).await;
                    let outcome = tools.map(|n| format!("its server lists {}", count(n, "tool")));
                    self.add(&name, outcome, &install);
                }
                Ok(None) => self.note(&name, format!("it does not have the server. {install}")),
                Err(error) => self.add(&name, Err(error), &format!("Correct {}.", path.display())),
            }
        }
    }

    async fn registrations(&mut self, home: &Home, user: &Path) -> Result<()> {
        let mut registrations = Receipt::load(home)?.registrations;
        for browser in browsers::ALL {
            browser.warnings(user).into_iter().for_each(|warning| self.note(browser.name, warning));
            let registration = browser.registration(user);
            if !browser.is_present(user) || registrations.contains(&registration) {
                continue;
            }
            if registration.manifest().is_some_and(|path| path.exists()) {
                registrations.push(registration);
            } else {
                let fix = format!("To use it, run `saw-bridge install --browser {}`.", browser.id);
                self.note(browser.name, format!("it does not know the host. {fix}"));
            }
        }
        if registrations.is_empty() {
            self.add("Host", Err(anyhow::anyhow!("no browser knows it")), INSTALL);
        }
        for registration in registrations {
            let outcome = async {
                let manifest = registration.manifest().context("it is missing")?;
                Ok(format!("{} starts from {registration}", handshake::host(&manifest).await?))
            };
            let outcome: Result<_> = outcome.await;
            self.add("Host", outcome.with_context(|| registration.to_string()), INSTALL);
        }
        if home.extension().exists() && !extension::is_unpacked(&home.extension()) {
            let folder = home.extension();
            self.note(
                "Extension",
                format!("{} is not this release's. {INSTALL}", folder.display()),
            );
        }
        Ok(())
    }

    async fn browsers(&mut self, home: &Home) {
        let before = self.0.len();
        for profile in home.profiles() {
            let Ok(link) = Link::open(&profile, None, watch::Sender::default()).await else {
                continue;
            };
            link.greeted().await;
            let name = format!("Browser profile {}", profile.letters);
            let phase = link.phase().clone();
            let outcome = async {
                match &phase {
                    Phase::Ready(status) => handshake::worker(&link)
                        .await
                        .map(|()| format!("extension {} answers", status.extension_version)),
                    Phase::Rejected(reason) => bail!("{reason}"),
                    Phase::Greeting | Phase::Closed(_) => bail!("its host does not answer"),
                }
            };
            self.add(&name, outcome.await, "Reload SAW Bridge on chrome://extensions.");
            let Phase::Ready(status) = phase else { continue };
            if [&status.host_version, &status.extension_version] != [VERSION; 2] {
                let detail = format!(
                    "it runs host {} and extension {}, and this is {VERSION}. Install the newest \
                     of them, then reload SAW Bridge on chrome://extensions.",
                    status.host_version, status.extension_version
                );
                self.note(&name, detail);
            }
            if let Some(fault) = status.audit_fault {
                let fix = "Free some space or correct the permissions, then restart the browser.";
                self.add("Audit copy", Err(anyhow::anyhow!(fault)), fix);
            }
        }
        if self.0.len() == before {
            let fix = if !home.is_own() {
                "Start it with `saw-bridge browser --profile DIR`.".into()
            } else {
                format!(
                    "Open the browser. If chrome://extensions lacks SAW Bridge, switch on \
                     Developer mode, click Load unpacked and choose {}",
                    home.extension().display()
                )
            };
            self.add("Browser", Err(anyhow::anyhow!("none is connected")), &fix);
        }
    }
}
