//! How other processes reach the one that started an isolated browser.
//!
//! What `--allow` grants is never stored. A host gets it here, from a launcher that is running and
//! has seen its browser open the isolated profile, so no other browser can come by it.

use std::path::PathBuf;

use anyhow::{Context, Result};
use saw_core::{FailureKind, policy::Launch, wire::Reply};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;

use super::Defaults;
use crate::{
    endpoint,
    frames::{self, Frames},
    home::Home,
    process::{Reader, Writer},
};

/// What the launcher's flags mean for the host and the worker.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Terms {
    pub launch: Launch,
    pub allow_files: Option<PathBuf>,
    pub defaults: Defaults,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    Terms,
    /// Answered by closing the connection, when the browser has ended.
    Stop,
}

/// Answers one connection. One that asks to stop is handed to `stop`, to be dropped afterwards.
pub async fn answer(
    stream: (Reader, Writer),
    terms: Terms,
    stop: mpsc::Sender<Writer>,
) -> Result<()> {
    let (reader, mut writer) = stream;
    match Frames::new(reader).next().await.transpose()? {
        Some(Request::Terms) => frames::write(&mut writer, &frames::encode(&terms)?).await?,
        Some(Request::Stop) => drop(stop.send(writer).await),
        None => {}
    }
    Ok(())
}

async fn ask(home: &Home, request: Request) -> Result<Option<Terms>> {
    let (reader, mut writer) = endpoint::connect(&home.launcher()).await?;
    frames::write(&mut writer, &frames::encode(&request)?).await?;
    Ok(Frames::new(reader).next().await.transpose()?)
}

pub async fn terms(home: &Home) -> Result<Terms> {
    let terms = ask(home, Request::Terms).await.ok().flatten();
    terms.context("This profile is an isolated browser's. Start it with `saw-bridge browser`.")
}

/// The `shutdown` action of `tabs`.
pub async fn shut_down(home: &Home) -> saw_core::Result<Reply> {
    if home.is_own() {
        return Err(FailureKind::Refused.because(
            "This is the user's own browser, and only an isolated one can be shut down.",
            "Close the tabs that you opened instead.",
        ));
    }
    Ok(Reply::text(match ask(home, Request::Stop).await {
        Ok(_) => "The isolated browser has shut down.",
        Err(_) => "The isolated browser is not running.",
    }))
}
