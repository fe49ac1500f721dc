//! The `workflow` tool.

use std::{
    collections::VecDeque,
    path::Path,
    sync::{Arc, Mutex},
    time::Duration,
};

use anyhow::Result;
use futures::{FutureExt, future::BoxFuture};
use saw_core::{
    FailureKind, Millis,
    text::{clip, untrusted},
    tools::{Resume, Tool},
    wire::{ListedTool, Reply},
};
use serde_json::{Map, Value, json};

use super::{Answer, Repo, Request, page::Said};
use crate::{home::Home, process, relay::Relay};

const NAME: &str = "workflow";
const DESCRIPTION: &str = r#"Author, test and debug the site in this repository. Paths start at its root. Actions and keys:
inventory tab? sources? name? (tools with hashes, changes since the last, places in sources)
generate tool (saved, on the tab) | file (an exported tool) | tool description schema module export; as?:imperative,form,handler
baseline tab? assertions? (assert steps that should hold after the action) name?
compare steps? name? (runs steps once, or the user has acted; reports differences with source places)
promote file steps? name? (writes a scenario)
recipe file name? (writes the assertions alone)
recheck file tab? (a recipe, without navigating)
run file (a scenario with a url: pass, fail or unknown)
qualify file (needs a failing run, the fix, then two passing runs)
export file (Playwright test)
bundle file (last failure, for a bug report)
Scenario: {"version":1,"name","url","steps"}. Steps are act's without refs, and {"action":"contract",tool,hash?,input?,path?:"/json/pointer",equals|contains|error:tool,input} and {"action":"presence",tool,present}."#;

/// Starts the id of a call that has answered `pending`.
const CALL: &str = "workflow-";
/// Past this, the oldest is cancelled.
const MOST_PENDING: usize = 8;

struct Pending {
    id: String,
    arguments: Map<String, Value>,
    /// It goes on only while a client waits for it.
    work: BoxFuture<'static, Reply>,
}

pub struct Workflow {
    repo: Repo,
    home: Home,
    patience: Duration,
    pending: Mutex<VecDeque<Pending>>,
}

impl Workflow {
    pub fn new(repo: Option<&Path>, home: Home, patience: Millis) -> Result<Self> {
        let (repo, patience) = (Repo::find(repo, None)?, Duration::from_millis(patience));
        Ok(Self { repo, home, patience, pending: Mutex::default() })
    }

    pub fn listed() -> ListedTool {
        let list = |kind| json!({ "type": "array", "items": { "type": kind } });
        let texts =
            ["action", "file", "tab", "name", "tool", "description", "module", "export", "as"];
        let mut properties =
            Map::from_iter(texts.map(|key| (key.into(), json!({ "type": "string" }))));
        properties.extend([
            ("schema".into(), json!({ "type": "object" })),
            ("sources".into(), list("string")),
            ("assertions".into(), list("object")),
            ("steps".into(), list("object")),
        ]);
        let schema = [
            ("type", json!("object")),
            ("properties", properties.into()),
            ("required", json!(["action"])),
        ];
        ListedTool {
            name: NAME.into(),
            description: DESCRIPTION.into(),
            input_schema: schema.into_iter().map(|(key, value)| (key.into(), value)).collect(),
            read_only: false,
        }
    }

    /// Whether a call is for [`Self::call`].
    pub fn takes(tool: &str, arguments: &Map<String, Value>) -> bool {
        let call = arguments.get("call").and_then(Value::as_str);
        tool == NAME || (tool == Resume::NAME && call.is_some_and(|call| call.starts_with(CALL)))
    }

    fn pending(&self) -> std::sync::MutexGuard<'_, VecDeque<Pending>> {
        self.pending.lock().expect("a panic ends the process")
    }

    /// Dropping the future cancels the call. One that repeats a pending call means that call.
    pub async fn call(
        &self,
        relay: &Arc<Relay>,
        tool: &str,
        arguments: Map<String, Value>,
    ) -> Reply {
        let known = {
            let mut all = self.pending();
            let is_meant = |it: &Pending| match tool {
                NAME => it.arguments == arguments,
                _ => arguments["call"] == it.id,
            };
            all.iter().position(is_meant).and_then(|at| all.remove(at))
        };
        let mut own = match known {
            Some(known) => known,
            None if tool == NAME => self.start(relay.clone(), arguments),
            None => {
                let next = "It will not go on. Check the page before you make it again.";
                return FailureKind::NotFound.because("That call is not pending.", next).into();
            }
        };
        if let Ok(reply) = tokio::time::timeout(self.patience, &mut own.work).await {
            return reply;
        }
        let text = format!(
            "pending: The call is running, or waiting for the user. Call resume with {}.",
            json!({ "call": own.id })
        );
        let mut all = self.pending();
        all.push_front(own);
        all.truncate(MOST_PENDING);
        Reply::text(text)
    }

    fn start(&self, relay: Arc<Relay>, arguments: Map<String, Value>) -> Pending {
        let (repo, home, given) =
            (self.repo.clone(), self.home.clone(), Value::from(arguments.clone()));
        let id = format!("{CALL}{}-{}", process::now(), &super::hash_of(&given)[..6]);
        let work = async move {
            let answering = async {
                serde_json::from_value::<Request>(given)?.answer(&repo, &relay, &home).await
            };
            match answering.await {
                Ok(Answer { text, origin: Some(origin), .. }) => {
                    Reply::text(untrusted(origin.as_str(), &text))
                }
                Ok(answer) => Reply::text(answer.text),
                Err(error) => match error.downcast::<Said>() {
                    Ok(said) => Reply { is_error: true, ..Reply::text(said.0) },
                    Err(error) => {
                        let cause =
                            format!("{}.", clip(&format!("{error:#}"), 2000).trim_end_matches('.'));
                        FailureKind::Invalid.because(cause, "Correct that and call again.").into()
                    }
                },
            }
        };
        Pending { id, arguments, work: work.boxed() }
    }
}
