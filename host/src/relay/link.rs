//! A connection to the host of one profile.

use std::{
    collections::HashMap,
    io,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use saw_core::{
    Failure, FailureKind, Result, VERSION,
    wire::{
        Call, MAX_PATIENCE, PROTOCOL, Reply,
        socket::{FromHost, Status, ToHost},
    },
};
use tokio::{
    sync::{mpsc, oneshot, watch},
    time::{Instant, timeout, timeout_at},
};

use crate::{
    endpoint,
    frames::{self, Frame, Frames},
    home::Profile,
    output::warn,
};

/// A host greets within a millisecond, unless it is stopped or the machine is overloaded.
const GREETING: Duration = Duration::from_secs(5);

/// The worker answers, if only with `pending`, within its patience. Past this it is stuck, and the
/// most impatient client still has 5 s left.
const SILENCE: Duration = Duration::from_millis(MAX_PATIENCE + 10_000);

#[derive(Clone)]
pub enum Phase {
    Greeting,
    Ready(Status),
    Rejected(String),
    Closed(Instant),
}

pub struct Link {
    pub letters: String,
    opened: Instant,
    phase: watch::Sender<Phase>,
    queue: mpsc::UnboundedSender<Frame>,
    calls: Mutex<Calls>,
}

#[derive(Default)]
struct Calls {
    last_id: u64,
    waiting: HashMap<u64, oneshot::Sender<Reply>>,
}

impl Link {
    /// `changed` is signalled when the profile's tools may have changed.
    pub async fn open(
        profile: &Profile,
        client: Option<String>,
        changed: watch::Sender<()>,
    ) -> io::Result<Arc<Self>> {
        let (reader, mut writer) = endpoint::connect(&profile.socket()).await?;
        let (queue, mut queued) = mpsc::unbounded_channel::<Frame>();
        let link = Arc::new(Self {
            letters: profile.letters.clone(),
            opened: Instant::now(),
            phase: watch::Sender::new(Phase::Greeting),
            queue,
            calls: Mutex::default(),
        });
        let hello = ToHost::Hello { protocol: PROTOCOL, version: VERSION.into(), client };
        link.send(&hello).map_err(io::Error::other)?;
        // The task holds the link weakly, so dropping the link closes the connection.
        let weak = Arc::downgrade(&link);
        tokio::spawn(async move {
            let reading = async {
                let mut frames = Frames::new(reader);
                while let Some(Ok(message)) = frames.next().await
                    && let Some(link) = weak.upgrade()
                {
                    link.receive(message, &changed);
                }
            };
            let writing = async {
                while let Some(frame) = queued.recv().await
                    && frames::write(&mut writer, &frame).await.is_ok()
                {}
            };
            tokio::select! { biased; () = reading => (), () = writing => () }
            if let Some(link) = weak.upgrade() {
                link.phase.send_replace(Phase::Closed(Instant::now()));
                link.calls().waiting.clear();
                changed.send_replace(());
            }
        });
        Ok(link)
    }

    fn calls(&self) -> MutexGuard<'_, Calls> {
        self.calls.lock().expect("a panic ends the process")
    }

    fn receive(&self, message: FromHost, changed: &watch::Sender<()>) {
        match message {
            FromHost::Reply { id, reply } => {
                let waiting = self.calls().waiting.remove(&id);
                waiting.map(|waiting| waiting.send(reply));
                return;
            }
            FromHost::Focused(time) => return self.update(|status| status.focused = time),
            FromHost::Malformed(why) => return warn(format_args!("the host cannot read: {why}")),
            FromHost::Welcome(status) => drop(self.phase.send_replace(Phase::Ready(status))),
            FromHost::Rejected(reason) => drop(self.phase.send_replace(Phase::Rejected(reason))),
            FromHost::Catalog(catalog) => self.update(|status| status.catalog = catalog),
        }
        changed.send_replace(());
    }

    fn update(&self, change: impl FnOnce(&mut Status)) {
        self.phase.send_modify(|phase| {
            if let Phase::Ready(status) = phase {
                change(status);
            }
        });
    }

    fn send(&self, message: &ToHost) -> Result<()> {
        self.queue.send(frames::encode(message)?).map_err(|_| {
            FailureKind::Unavailable
                .because("The browser has just gone; nothing ran.", "Call again.")
        })
    }

    pub fn phase(&self) -> watch::Ref<'_, Phase> {
        self.phase.borrow()
    }

    /// Looks at the host's status, if it is ready for calls.
    pub fn status<T>(&self, look: impl FnOnce(&Status) -> T) -> Option<T> {
        match &*self.phase() {
            Phase::Ready(status) => Some(look(status)),
            _ => None,
        }
    }

    /// Waits for the host's answer to the greeting. A silent host is waited for only once.
    pub async fn greeted(&self) {
        let mut phase = self.phase.subscribe();
        let answered = phase.wait_for(|phase| !matches!(phase, Phase::Greeting));
        timeout_at(self.opened + GREETING, answered).await.ok();
    }

    /// Sends a call once, and never again. Dropping the future cancels the call.
    pub async fn call(&self, call: Call) -> Result<Reply> {
        let (sender, reply) = oneshot::channel();
        let open = {
            let mut calls = self.calls();
            calls.last_id += 1;
            let id = calls.last_id;
            self.send(&ToHost::Call { id, call })?;
            calls.waiting.insert(id, sender);
            OpenCall { link: self, id }
        };
        let outcome = timeout(SILENCE, reply).await;
        drop(open);
        match outcome {
            Ok(Ok(reply)) => Ok(reply),
            Ok(Err(_)) => Err(unknown("The connection to the browser broke in mid-call.")),
            Err(_) => Err(unknown("The browser has stopped answering.")),
        }
    }
}

fn unknown(cause: &str) -> Failure {
    let next = "The call may or may not have run: look at the page before you repeat it.";
    FailureKind::OutcomeUnknown.because(cause, next)
}

struct OpenCall<'a> {
    link: &'a Link,
    id: u64,
}

impl Drop for OpenCall<'_> {
    fn drop(&mut self) {
        if self.link.calls().waiting.remove(&self.id).is_some() {
            self.link.send(&ToHost::Cancel { id: self.id }).ok();
        }
    }
}
