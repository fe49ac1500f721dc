//! A browser that saw-bridge starts itself, with a profile, a socket and an audit trail of its own.

mod cdp;
pub mod control;
mod defaults;
mod folder;
mod prepare;
mod running;
mod settings;
mod spawn;
mod storage;

use std::{path::PathBuf, process::ExitCode, sync::Arc};

use anyhow::{Context, Result, ensure};
pub use defaults::Defaults;
use saw_core::{origin::web_address, policy::Launch};
use serde_json::json;
pub use settings::Settings;
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use self::{control::Terms, folder::Claim, running::Running, storage::StorageState};
use crate::{disk, home::Home, output::Output, process};

/// The settings, with everything checked that can be before a browser starts.
struct Plan {
    settings: Settings,
    folder: PathBuf,
    terms: Terms,
    storage: Option<StorageState>,
}

pub struct Isolated {
    plan: Plan,
    state: Mutex<State>,
    closing: CancellationToken,
}

#[derive(Default)]
struct State {
    claim: Option<Claim>,
    running: Option<Running>,
}

impl Isolated {
    /// Starts nothing, and writes nothing.
    pub fn new(settings: Settings) -> Result<Self> {
        let settings = settings.with_config()?;
        let folder = match &settings.profile {
            Some(profile) => std::path::absolute(profile)?,
            None => folder::temporary()?,
        };
        let allow_files = settings.allow_files.as_ref().map(|folder| {
            let found = dunce::canonicalize(folder).ok().filter(|folder| folder.is_dir());
            found.with_context(|| format!("--allow-files: {} is not a folder", folder.display()))
        });
        let launch = Launch {
            isolated: true,
            allow: settings.allow.clone(),
            headless: settings.headless == Some(true),
            navigation_timeout: settings.navigation_timeout.map(|ms| ms.get().into()),
        };
        let defaults = Defaults {
            test_id_attribute: settings.test_id_attribute.clone(),
            step_timeout: settings.step_timeout,
        };
        let terms = Terms { launch, allow_files: allow_files.transpose()?, defaults };
        let storage =
            settings.storage_state.as_deref().map(disk::load_typed_by_hand).transpose()?;
        let plan = Plan { settings, folder, terms, storage };
        Ok(Self { plan, state: Mutex::default(), closing: CancellationToken::new() })
    }

    pub fn home(&self) -> Home {
        Home::inside(&self.plan.folder)
    }

    /// Completes when calls can be made, starting the browser unless it is running.
    pub async fn start(self: &Arc<Self>) -> Result<()> {
        self.running().await.map(drop)
    }

    /// In a task of its own, so that a cancelled call leaves no browser half set up.
    async fn running(self: &Arc<Self>) -> Result<Running> {
        let this = self.clone();
        tokio::spawn(async move { this.launch().await }).await?
    }

    async fn launch(&self) -> Result<Running> {
        let (plan, mut state) = (&self.plan, self.state.lock().await);
        match &state.running {
            Some(running) if !running.stopping.is_cancelled() => return Ok(running.clone()),
            Some(running) => running.stop().await,
            None => {}
        }
        ensure!(!self.closing.is_cancelled(), "saw-bridge is ending");
        if state.claim.is_none() {
            state.claim = Some(Claim::new(&plan.folder, plan.settings.profile.is_none())?);
        }
        let (running, listen) = Running::spawn(plan)?;
        state.running = Some(running.clone());
        let prepared = self.closing.run_until_cancelled(running.prepare(plan, listen)).await;
        if let Err(error) = prepared.context("saw-bridge is ending").flatten() {
            running.stop().await;
            return Err(error);
        }
        Ok(running)
    }

    /// Ends the browser for good, and removes a temporary profile.
    pub async fn close(&self) {
        self.closing.cancel();
        let mut state = self.state.lock().await;
        if let Some(running) = state.running.take() {
            running.stop().await;
        }
        state.claim = None;
    }
}

#[derive(clap::Args)]
pub struct Browser {
    /// Pages to open
    #[arg(value_name = "URL", value_parser = |text: &str| web_address(text).map(|(url, _)| url))]
    urls: Vec<String>,
    #[command(flatten)]
    settings: Settings,
}

impl Browser {
    pub async fn run(self, output: Output) -> Result<ExitCode> {
        let asked_to_end = process::asked_to_end()?;
        let isolated = Arc::new(Isolated::new(self.settings)?);
        let serving = async {
            let running = isolated.running().await?;
            open(&running.cdp, &self.urls).await?;
            let profile = isolated.plan.folder.to_string_lossy();
            let text = format!("Ready. Call it with: saw-bridge call --profile {profile:?} tabs");
            output.print(&json!({ "profile": profile }), text)?;
            running.ended.cancelled().await;
            Ok(())
        };
        let result: Result<()> =
            tokio::select! { result = serving => result, () = asked_to_end => Ok(()) };
        isolated.close().await;
        result.map(|()| ExitCode::SUCCESS)
    }
}

/// Opens each address in a tab, with the first in front and in place of the blank one.
async fn open(cdp: &cdp::Cdp, urls: &[String]) -> Result<()> {
    for (index, url) in urls.iter().enumerate() {
        let mut tab = match index {
            0 => prepare::first_tab(cdp).await?,
            _ => {
                let blank = json!({ "url": "about:blank", "background": true });
                cdp.send("Target.createTarget", blank).await?
            }
        };
        if index == 0 {
            cdp.send("Target.activateTarget", tab.clone()).await?;
        }
        tab["flatten"] = json!(true);
        let session = cdp.send("Target.attachToTarget", tab).await?;
        // This answers once the page has committed, so the first call finds the right origin.
        cdp.in_session(&session["sessionId"]).send("Page.navigate", json!({ "url": url })).await?;
        cdp.send("Target.detachFromTarget", session).await?;
    }
    Ok(())
}
