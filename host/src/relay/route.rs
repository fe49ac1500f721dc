//! Which profile a call goes to.

use std::{sync::Arc, time::Duration};

use saw_core::{
    Failure, FailureKind, Result,
    tools::{CallTool, Tabs, Tool},
    wire::{Call, split_handle},
};
use serde_json::{Map, Value};

use super::{Link, Phase, Relay, listing};

/// A call waits this long after a host has gone, since a worker that Chrome stopped, or a host
/// that was killed, is back by then.
const COMEBACK: Duration = Duration::from_secs(3);
const COMEBACK_POLL: Duration = Duration::from_millis(20);

pub fn tabs_action<'a>(tool: &str, arguments: &'a Map<String, Value>) -> Option<&'a str> {
    (tool == Tabs::NAME).then(|| arguments.get("action").map_or(Some("list"), Value::as_str))?
}

/// Such a call goes to every profile, and so chooses none.
pub fn lists_tabs(tool: &str, arguments: &Map<String, Value>) -> bool {
    tabs_action(tool, arguments) == Some("list")
}

impl Relay {
    /// At least one link that is ready.
    pub(super) async fn route(&self, call: &Call) -> Result<Vec<Arc<Link>>> {
        let everywhere = lists_tabs(&call.tool, &call.arguments);
        loop {
            let links = self.look().await;
            let wanted = if everywhere { Vec::new() } else { self.wanted(call, &links) };
            let candidates =
                || links.iter().filter(|link| wanted.is_empty() || wanted.contains(&link.letters));
            let ready = candidates().filter_map(|link| {
                Some((link.status(|status| (status.used, status.focused))?, link.clone()))
            });
            let chosen: Vec<_> = if everywhere {
                ready.map(|(_, link)| link).collect()
            } else {
                // Of equals, the last is taken, so the reversal makes it the first profile.
                ready
                    .rev()
                    .max_by_key(|(rank, _)| *rank)
                    .map(|(_, link)| link)
                    .into_iter()
                    .collect()
            };
            let returning = candidates().any(
                |link| matches!(*link.phase(), Phase::Closed(since) if since.elapsed() < COMEBACK),
            );
            if returning && (everywhere || chosen.is_empty()) {
                tokio::time::sleep(COMEBACK_POLL).await;
                continue;
            }
            let mut last = self.last();
            let Some(first) = chosen.first() else {
                // The client is told that its profile has gone, and may then use another.
                last.take_if(|last| wanted.contains(last));
                return Err(self.unreachable(&wanted, &links));
            };
            if !everywhere {
                *last = Some(first.letters.clone());
            }
            return Ok(chosen);
        }
    }

    fn last(&self) -> std::sync::MutexGuard<'_, Option<String>> {
        self.last.lock().expect("a panic ends the process")
    }

    /// The letters of the profiles that may take the call. None means any.
    fn wanted(&self, call: &Call, links: &[Arc<Link>]) -> Vec<String> {
        let text = |key| call.arguments.get(key).and_then(Value::as_str);
        // Another tool's `tab` is an argument of its own.
        let handle = text("call").or(text("tab")).and_then(split_handle);
        if let Some((letters, _)) = handle.filter(|_| listing::is_fixed(&call.tool)) {
            return vec![letters.into()];
        }
        let listers = self.listers(call, links);
        match self.last().clone() {
            Some(last) if listers.is_empty() || listers.contains(&last) => vec![last],
            _ => listers,
        }
    }

    /// The profiles that list the tool which a call means.
    fn listers(&self, call: &Call, links: &[Arc<Link>]) -> Vec<String> {
        // With one profile there is no choice, and no need to copy its catalog.
        if self.home.profiles().len() < 2 {
            return Vec::new();
        }
        let name = match call.tool.as_str() {
            CallTool::NAME => call.arguments.get("name").and_then(Value::as_str),
            name => Some(name).filter(|name| !listing::is_fixed(name)),
        };
        let Some(name) = name else { return Vec::new() };
        let catalogs = listing::catalogs(&self.home, links).into_iter();
        let listers = catalogs.filter(|(_, catalog)| {
            catalog.saved.iter().chain(&catalog.live).any(|tool| tool.name == name)
        });
        listers.map(|(letters, _)| letters).collect()
    }

    fn unreachable(&self, wanted: &[String], links: &[Arc<Link>]) -> Failure {
        let unavailable = |cause: &str, next: &str| FailureKind::Unavailable.because(cause, next);
        for link in links.iter().filter(|link| wanted.is_empty() || wanted.contains(&link.letters))
        {
            match &*link.phase() {
                Phase::Rejected(reason) => {
                    return unavailable("The browser cannot be used.", reason);
                }
                Phase::Greeting => {
                    return unavailable("The host does not answer.", "Restart the browser.");
                }
                Phase::Ready(_) | Phase::Closed(_) => {}
            }
        }
        if links.iter().any(|link| link.status(|_| ()).is_some()) {
            let cause = format!("Browser profile {} is not running.", wanted.join(" or "));
            unavailable(&cause, "Ask the user to open it, or call `tabs` to see the ones that are.")
        } else if !self.home.is_own() {
            let next = "Start it with `saw-bridge browser --profile DIR`.";
            unavailable("The isolated browser is not running.", next)
        } else {
            unavailable(
                "No browser is connected.",
                "Ask the user to open their browser with the SAW Bridge extension switched on, \
                 then call again. If it is open, `saw-bridge doctor` names the fix.",
            )
        }
    }
}
