//! One run of an isolated browser, from its start to the last process's end.

use std::{path::Path, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use saw_core::wire::MAX_PATIENCE;
use serde_json::json;
use tokio::{
    process::Child,
    sync::{mpsc, watch},
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{Plan, cdp::Cdp, control, prepare, spawn};
use crate::{
    endpoint::{self, Listener},
    home::Home,
    relay::{Link, Phase},
};

/// Time for Chrome to write its profile out before it is killed.
const CLOSING: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Running {
    pub cdp: Cdp,
    /// Cancel it to close the browser. It is also cancelled when the browser closes by itself.
    pub stopping: CancellationToken,
    /// Cancelled when the browser and its host have gone.
    pub ended: CancellationToken,
}

impl Running {
    pub fn spawn(plan: &Plan) -> Result<(Self, mpsc::Sender<Listener>)> {
        // Left by a browser that was killed, it would pass for proof that this one is here.
        std::fs::remove_file(singleton_lock(&plan.folder)).ok();
        let (child, cdp) = spawn::browser(&plan.settings, &plan.folder)?;
        let running = Self { cdp, stopping: Default::default(), ended: Default::default() };
        let (listen, listener) = mpsc::channel(1);
        let home = Home::inside(&plan.folder);
        tokio::spawn(running.clone().supervise(child, listener, plan.terms.clone(), home));
        Ok((running, listen))
    }

    /// Completes when calls can be made.
    pub async fn prepare(&self, plan: &Plan, listen: mpsc::Sender<Listener>) -> Result<()> {
        let home = Home::inside(&plan.folder);
        let preparing = async {
            let answered = self.cdp.send("Browser.getVersion", json!({})).await;
            answered.map_err(|_| ended_early(&home))?;
            ensure!(
                singleton_lock(&plan.folder).symlink_metadata().is_ok(),
                "the browser did not open {}, so it gets no grants. Name one that heeds \
                 --user-data-dir with --executable",
                plan.folder.display()
            );
            listen.send(Listener::bind(&home.launcher())?).await.ok();
            prepare::browser(&self.cdp, &plan.settings, plan.storage.as_ref(), &home).await?;
            tokio::select! {
                result = host_is_ready(&home) => result,
                () = self.stopping.cancelled() => Err(ended_early(&home)),
            }
        };
        let limit = plan.settings.launch_timeout.map_or(MAX_PATIENCE, |ms| ms.get().into());
        let prepared = timeout(Duration::from_millis(limit), preparing).await.ok();
        prepared.with_context(|| format!("it was not ready in {limit} ms; see --launch-timeout"))?
    }

    pub async fn stop(&self) {
        self.stopping.cancel();
        self.ended.cancelled().await;
    }

    async fn supervise(
        self,
        mut child: Child,
        mut listener: mpsc::Receiver<Listener>,
        terms: control::Terms,
        home: Home,
    ) {
        let (stop, mut stoppers) = mpsc::channel(1);
        let answering = async {
            let Some(mut listener) = listener.recv().await else {
                return std::future::pending().await;
            };
            loop {
                tokio::spawn(control::answer(listener.accept().await, terms.clone(), stop.clone()));
            }
        };
        let stopper = tokio::select! {
            stopper = stoppers.recv() => stopper,
            () = answering => None,
            () = self.stopping.cancelled() => None,
            _ = child.wait() => None,
        };
        self.stopping.cancel();
        drop(self.cdp.send("Browser.close", json!({})));
        if timeout(CLOSING, child.wait()).await.is_err() {
            spawn::kill(&mut child).await;
        }
        for profile in home.profiles() {
            if let Ok(_no_host) = profile.lock().await {
                endpoint::remove(&profile.socket());
            }
        }
        self.ended.cancel();
        drop(stopper);
    }
}

/// What Chrome makes in the profile folder that it is using.
fn singleton_lock(folder: &Path) -> std::path::PathBuf {
    folder.join(if cfg!(windows) { "lockfile" } else { "SingletonLock" })
}

async fn host_is_ready(home: &Home) -> Result<()> {
    loop {
        for profile in home.profiles() {
            let Ok(link) = Link::open(&profile, None, watch::Sender::default()).await else {
                continue;
            };
            link.greeted().await;
            match &*link.phase() {
                Phase::Ready(_) => return Ok(()),
                Phase::Rejected(reason) => return Err(anyhow!("{reason}")),
                Phase::Greeting | Phase::Closed(_) => {}
            }
        }
        sleep(Duration::from_millis(10)).await;
    }
}

fn ended_early(home: &Home) -> anyhow::Error {
    let log = std::fs::read_to_string(spawn::log(home)).unwrap_or_default();
    let lines: Vec<_> = log.lines().collect();
    let said = lines[lines.len().saturating_sub(3)..].join("\n");
    anyhow!("the browser ended as it started. With no display, add --headless. It said: {said}")
}
