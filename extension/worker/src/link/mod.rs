//! The worker's end of native messaging.

mod wake;

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
};

use futures::{
    channel::oneshot,
    future::{AbortHandle, abortable},
};
use saw_chrome::{self as chrome, Port};
use saw_core::{
    FailureKind, Millis, Result, VERSION,
    wire::{
        self, HOST_NAME, PROTOCOL,
        chunk::{self, Joiner, MAX_MESSAGE, PIECE_TO_HOST},
        native::{File, FileRequest, FromWorker, ToWorker, Welcome},
        panel::Host,
    },
};
use serde::Deserialize;

use crate::{
    audit, call, db, library, panel, settings,
    task::{Signal, random_id, sleep, spawn},
};

/// A host that was working is started again almost at once. The pause keeps one that dies as it
/// starts from taking a whole core.
const RESTART_AFTER: Millis = 200;
const RETRY_AFTER: Millis = 1000;
/// A host that has rejected the worker is kept this long, since it tells clients why. The next one
/// may be of a newer release.
const REJECTED_FOR: Millis = 10_000;

#[derive(Default)]
struct Link {
    port: Option<Port>,
    host: Host,
    joiner: Joiner,
    clients: Vec<String>,
    calls: HashMap<u64, AbortHandle>,
    files: HashMap<u64, oneshot::Sender<Result<File>>>,
}

thread_local! {
    static LINK: RefCell<Link> = RefCell::default();
    static LAST_FILE: Cell<u64> = const { Cell::new(0) };
    static HOST_CHANGED: Signal = Signal::default();
}

pub fn start() {
    #[derive(Deserialize)]
    struct Installed {
        reason: String,
    }
    wake::start();
    chrome::listen("runtime.onInstalled", |(installed, _, _): (Installed, (), ())| {
        if installed.reason == "install" {
            spawn(panel::welcome());
        }
    });
    chrome::listen("windows.onFocusChanged", |(window, _, _): (i32, (), ())| {
        if window >= 0 {
            send(&FromWorker::Focused);
        }
    });
    spawn(connect());
}

pub fn host() -> Host {
    LINK.with_borrow(|link| link.host.clone())
}

pub fn clients() -> Vec<String> {
    LINK.with_borrow(|link| link.clients.clone())
}

/// Ends when the first attempt to reach a host has succeeded or failed.
pub async fn settled() {
    while host() == Host::Connecting {
        HOST_CHANGED.with(Signal::next).await;
    }
}

/// The letters that start this profile's handles. Only a page's calls are made without a host.
pub fn profile() -> String {
    match host() {
        Host::Connected { profile, .. } => profile,
        _ => "page".into(),
    }
}

/// With no host, the message is dropped: each new host is told what it needs.
pub fn send(message: &FromWorker) {
    drop(try_send(message));
}

/// Fails only for a message past the limit. A port that has closed is about to say so itself.
fn try_send(message: &FromWorker) -> Result<()> {
    let Some(port) = LINK.with_borrow(|link| link.port.clone()) else { return Ok(()) };
    let json = serde_json::value::to_raw_value(message).expect("a message has only string keys");
    match json.get().len() {
        ..=PIECE_TO_HOST => drop(port.send(&json)),
        length if length > MAX_MESSAGE => return Err(chunk::too_large(length)),
        _ => chunk::split(json.get(), PIECE_TO_HOST)
            .for_each(|piece| drop(port.send(&FromWorker::Chunk(piece)))),
    }
    Ok(())
}

pub async fn file(request: FileRequest) -> Result<File> {
    let id = LAST_FILE.replace(LAST_FILE.get() + 1);
    let (sender, answer) = oneshot::channel();
    if matches!(host(), Host::Connected { .. }) {
        try_send(&FromWorker::File { id, request })?;
        LINK.with_borrow_mut(|link| link.files.insert(id, sender));
    } else {
        drop(sender);
    }
    answer.await.map_err(|_| {
        FailureKind::Unavailable.because("The host is not connected.", "Run `saw-bridge doctor`.")
    })?
}

async fn installation() -> Result<String> {
    crate::loaded().await?;
    if let Some(id) = db::get("installation").await? {
        return Ok(id);
    }
    let id = random_id();
    db::set("installation", &id).await?;
    Ok(id)
}

async fn connect() {
    let installation = match installation().await {
        Ok(installation) => installation,
        Err(failure) => return set_host(Host::Down { cause: failure.cause, next: failure.next }),
    };
    let port = match Port::open("runtime.connectNative", [HOST_NAME]) {
        Ok(port) => port,
        Err(error) => return disconnected(Some(error)),
    };
    port.on_message(|message| {
        if let Ok(message) = message {
            receive(message);
        }
    });
    port.on_disconnect(disconnected);
    LINK.with_borrow_mut(|link| link.port = Some(port));
    send(&FromWorker::Hello { protocol: PROTOCOL, version: VERSION.into(), installation });
}

fn set_host(host: Host) {
    LINK.with_borrow_mut(|link| link.host = host);
    HOST_CHANGED.with(Signal::raise);
    panel::refresh();
}

fn disconnected(error: Option<chrome::Error>) {
    let link = LINK.take();
    link.calls.values().for_each(AbortHandle::abort);
    audit::stop_copying();
    let pause =
        if matches!(link.host, Host::Connected { .. }) { RESTART_AFTER } else { RETRY_AFTER };
    set_host(match link.host {
        down @ Host::Down { .. } => down,
        _ => Host::Down {
            cause: error.map_or("The host has ended.".into(), |error| error.0),
            next: "Run `saw-bridge install`, or `saw-bridge doctor` if you have.".into(),
        },
    });
    spawn(async move {
        sleep(pause).await;
        connect().await;
    });
}

async fn leave_rejecting_host() {
    let current = || LINK.with_borrow(|link| link.port.clone());
    let Some(port) = current() else { return };
    sleep(REJECTED_FOR).await;
    if current().as_ref() == Some(&port) {
        port.disconnect();
        disconnected(None);
    }
}

fn receive(message: ToWorker) {
    match message {
        ToWorker::Welcome(Welcome { version, profile, launch, audit }) => {
            settings::set_launch(launch);
            set_host(Host::Connected { version, profile });
            library::mirror_all();
            // If the trail cannot be read now, the next host is brought up to date instead.
            spawn(async { drop(audit::copy_from(audit).await) });
        }
        ToWorker::Rejected(cause) => {
            set_host(Host::Down { cause, next: "Run `saw-bridge doctor`.".into() });
            spawn(leave_rejecting_host());
        }
        ToWorker::Chunk(piece) => {
            let whole = LINK.with_borrow_mut(|link| link.joiner.add(piece));
            if let Some(message) = whole.and_then(|text| serde_json::from_str(&text.ok()?).ok()) {
                receive(message);
            }
        }
        ToWorker::Clients(clients) => {
            LINK.with_borrow_mut(|link| link.clients = clients);
            wake::expect_calls();
            panel::refresh();
        }
        ToWorker::Library(records) => library::receive(&records),
        ToWorker::Call { id, call } => serve(id, call),
        ToWorker::Cancel { id } => {
            if let Some(call) = LINK.with_borrow_mut(|link| link.calls.remove(&id)) {
                call.abort();
            }
        }
        ToWorker::File { id, result } => {
            if let Some(waiting) = LINK.with_borrow_mut(|link| link.files.remove(&id)) {
                let _ = waiting.send(result);
            }
        }
    }
}

fn serve(id: u64, call: wire::Call) {
    let (served, handle) = abortable(call::from_client(call));
    LINK.with_borrow_mut(|link| link.calls.insert(id, handle));
    spawn(async move {
        if let Ok(reply) = served.await {
            LINK.with_borrow_mut(|link| link.calls.remove(&id));
            if let Err(failure) = try_send(&FromWorker::Reply { id, reply }) {
                let cause = format!("The call ran, but its result was dropped. {}", failure.cause);
                let reply = FailureKind::Failed.because(cause, failure.next).into();
                send(&FromWorker::Reply { id, reply });
            }
        }
    });
}
