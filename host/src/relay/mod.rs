//! A client's way to the browser: finds the hosts that are running, and sends each call to one.
//!
//! The worker writes every result. What is answered here is only what it cannot know: that it is
//! not there, or that it went away.

mod link;
mod listing;
mod route;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

pub use link::{Link, Phase};
pub use listing::is_fixed;
pub use route::lists_tabs;
use saw_core::{
    FailureKind, Millis, Result,
    wire::{Call, Content, ListedTool, MAX_PATIENCE, Reply},
};
use serde_json::{Map, Value};
use tokio::sync::watch;

use crate::{home::Home, isolated::control};

/// How often a server looks for a browser that has started. A call looks at once.
const LOOK_EVERY: Duration = Duration::from_millis(500);

/// Chrome converts values to a depth of 100, and each hop wraps the arguments in a few levels.
const MAX_DEPTH: usize = 64;

/// The flag that says how long a call may wait.
#[derive(Clone, Copy, clap::Args)]
pub struct Patience {
    /// Answer `pending` after waiting this long
    #[arg(long, value_name = "SECONDS", default_value = "45", value_parser = parse_patience)]
    pub pending_after: Millis,
}

fn parse_patience(text: &str) -> Result<Millis, String> {
    let millis = text.parse::<f64>().ok().map(|seconds| seconds * 1000.0);
    let fitting = millis.filter(|millis| (1.0..=MAX_PATIENCE as f64).contains(millis));
    let wanted = || format!("give a number above 0 and up to {}", MAX_PATIENCE / 1000);
    fitting.map(|millis| millis as Millis).ok_or_else(wanted)
}

pub struct Relay {
    home: Home,
    client: String,
    session: Option<String>,
    patience: Millis,
    folder: Option<String>,
    /// By profile letters. A closed link stays until a new one takes its place.
    links: tokio::sync::Mutex<BTreeMap<String, Arc<Link>>>,
    /// The profile that this connection used last.
    last: Mutex<Option<String>>,
    changed: watch::Sender<()>,
}

impl Relay {
    /// `client` is the name that grants are made to; `patience` is when to answer `pending`.
    pub fn new(home: Home, client: &str, patience: Millis) -> Self {
        Self {
            home,
            client: client.into(),
            session: None,
            patience,
            folder: std::env::current_dir().ok().and_then(|path| Some(path.to_str()?.into())),
            links: Default::default(),
            last: Mutex::default(),
            changed: watch::Sender::default(),
        }
    }

    /// Gives this process a current tab of its own.
    pub fn in_own_session(self) -> Self {
        let began = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        Self { session: Some(format!("{}.{began}", std::process::id())), ..self }
    }

    /// Connects to hosts that have started since the last look.
    async fn look(&self) -> Vec<Arc<Link>> {
        let mut links = self.links.lock().await;
        for profile in self.home.profiles() {
            let closed = |link: &Arc<Link>| matches!(*link.phase(), Phase::Closed(_));
            if links.get(&profile.letters).is_none_or(closed)
                && let Ok(link) =
                    Link::open(&profile, Some(self.client.clone()), self.changed.clone()).await
            {
                links.insert(profile.letters, link);
            }
        }
        let all: Vec<_> = links.values().cloned().collect();
        drop(links);
        for link in &all {
            link.greeted().await;
        }
        all
    }

    /// Keeps connecting to browsers as they start, so that they show this client and it hears of
    /// their tools.
    pub async fn stay_connected(&self) {
        loop {
            self.look().await;
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }

    /// Signalled when [`Self::tools`] may have changed.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub async fn tools(&self) -> Vec<ListedTool> {
        let links = self.look().await;
        listing::merge(listing::catalogs(&self.home, &links).into_values())
    }

    /// Dropping the future cancels the call.
    pub async fn call(&self, tool: &str, arguments: Map<String, Value>) -> Reply {
        self.try_call(tool, arguments).await.unwrap_or_else(Reply::from)
    }

    async fn try_call(&self, tool: &str, arguments: Map<String, Value>) -> Result<Reply> {
        if arguments.values().any(|value| deeper_than(value, MAX_DEPTH - 1)) {
            let cause = format!("The arguments are nested more than {MAX_DEPTH} deep.");
            return Err(FailureKind::Invalid.because(cause, "Flatten them, or pass them as text."));
        }
        if shuts_down(tool, &arguments) {
            return control::shut_down(&self.home).await;
        }
        let call = Call {
            client: self.client.clone(),
            session: self.session.clone(),
            tool: tool.into(),
            arguments,
            patience: self.patience,
            folder: self.folder.clone(),
        };
        match &self.route(&call).await?[..] {
            [link] => link.call(call).await,
            links => {
                let replies = links.iter().map(|link| link.call(call.clone()));
                Ok(join(links, futures::future::join_all(replies).await))
            }
        }
    }
}

pub fn shuts_down(tool: &str, arguments: &Map<String, Value>) -> bool {
    route::tabs_action(tool, arguments) == Some("shutdown")
}

fn deeper_than(value: &Value, depth: usize) -> bool {
    match value {
        Value::Array(items) => depth == 0 || items.iter().any(|v| deeper_than(v, depth - 1)),
        Value::Object(members) => depth == 0 || members.values().any(|v| deeper_than(v, depth - 1)),
        _ => false,
    }
}

/// The answers of several profiles as one, which is an error only if all of them are.
fn join(links: &[Arc<Link>], replies: Vec<Result<Reply>>) -> Reply {
    let mut joined = Reply { content: Vec::new(), is_error: true };
    for (link, reply) in links.iter().zip(replies) {
        let mut reply = reply.unwrap_or_else(Reply::from);
        if let Some(Content::Text(text)) = reply.content.first_mut() {
            text.insert_str(0, &format!("Profile {}:\n", link.letters));
        }
        joined.is_error &= reply.is_error;
        joined.content.extend(reply.content);
    }
    joined
}
