//! A real exchange over each hop.

use std::{path::Path, process::Stdio, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use saw_core::{
    VERSION,
    tools::{Resume, Tool},
    wire::{
        Call, EXTENSION_ID, MAX_PATIENCE, PROTOCOL,
        native::{FromWorker, ToWorker},
    },
};
use serde_json::{Map, Value, json};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, ChildStdin, ChildStdout, Command},
};

use crate::{
    frames::{self, Frames},
    home::HOME_VARIABLE,
    install::config::Entry,
    relay::Link,
};

/// Each takes milliseconds; this allows for a loaded machine.
const LIMIT: Duration = Duration::from_secs(15);

async fn in_time<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(LIMIT, work).await.ok().context("no answer")?
}

fn start(command: &mut Command) -> Result<(Child, ChildStdin, ChildStdout)> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
    let program = command.as_std().get_program().display().to_string();
    let mut child = command.spawn().with_context(|| format!("cannot start {program}"))?;
    let (input, output) = child.stdin.take().zip(child.stdout.take()).context("no pipes")?;
    Ok((child, input, output))
}

/// Starts the server as its client would, and counts its tools.
pub async fn server(entry: &Entry) -> Result<usize> {
    let (_child, mut input, output) = start(Command::new(&entry.command).args(&entry.args))?;
    let mut lines = BufReader::new(output).lines();
    let client = json!({ "name": "doctor", "version": VERSION });
    let hello =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    in_time(async {
        let mut answer = Value::Null;
        for (method, params) in [("initialize", hello), ("tools/list", json!({}))] {
            let request =
                json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params });
            frames::write(&mut input, format!("{request}\n").as_bytes()).await?;
            answer = serde_json::from_str(&lines.next_line().await?.context("the server ended")?)?;
        }
        Ok(answer["result"]["tools"].as_array().context("the server lists no tools")?.len())
    })
    .await
}

/// Starts the host as a browser would from this manifest, in a scratch home. Gives its version.
pub async fn host(manifest: &Path) -> Result<String> {
    let manifest: Value = crate::disk::load_typed_by_hand(manifest)?;
    let origin = format!("chrome-extension://{EXTENSION_ID}/");
    let allowed = manifest["allowed_origins"].as_array();
    ensure!(allowed.is_some_and(|all| all.contains(&json!(origin))), "it is for another extension");
    let scratch = tempfile::tempdir()?;
    let mut command = Command::new(manifest["path"].as_str().context("it names no program")?);
    let (mut child, mut input, output) =
        start(command.arg(origin).env(HOME_VARIABLE, scratch.path()))?;
    in_time(async {
        let (version, installation) = (VERSION.into(), "doctor".into());
        let hello = FromWorker::Hello { protocol: PROTOCOL, version, installation };
        frames::write(&mut input, &frames::encode(&hello)?).await?;
        let answer = Frames::new(output).next().await.transpose()?;
        drop(input);
        child.wait().await?;
        match answer {
            Some(ToWorker::Welcome(welcome)) => Ok(welcome.version),
            Some(ToWorker::Rejected(reason)) => bail!("{reason}"),
            _ => bail!("the host did not greet"),
        }
    })
    .await
}

/// Asks the worker about a call that never was, which needs no grant and touches no page.
pub async fn worker(link: &Link) -> Result<()> {
    let call = Call {
        client: "doctor".into(),
        session: None,
        tool: Resume::NAME.into(),
        arguments: Map::from_iter([("call".into(), json!(format!("{}0", link.letters)))]),
        patience: MAX_PATIENCE,
        folder: None,
    };
    in_time(async { Ok(link.call(call).await.map(drop)?) }).await
}
