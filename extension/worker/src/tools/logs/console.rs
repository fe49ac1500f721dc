//! The console, through the debugger. V8 keeps a page's messages and gives them to a debugger that
//! comes later, so nothing has to run in a page beforehand.

use std::{
    cell::RefCell,
    collections::{HashMap, VecDeque},
};

use futures::future::join_all;
use saw_chrome as chrome;
use saw_core::{
    Origin, Result,
    outline::logs::{Level, console_text, members_text, plain_url, remote_text},
    text::prefix,
};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{Entry, LONGEST_LINE, MOST_KEPT};
use crate::{
    browser::{self, TabId},
    page::{
        PROMPT, Page,
        debugger::{self, Debugger},
    },
};

/// Of one argument, in bytes. Longer than a line, so that a secret at its end is still recognised.
const LONGEST_ARGUMENT: usize = 4 * LONGEST_LINE;
const MOST_ARGUMENTS: usize = 12;
/// Of an error's stack, with its message.
const MOST_LINES: usize = 4;
/// Objects that one call looks into, each at the cost of a command.
const MOST_OBJECTS: usize = 100;
/// As many as Chrome previews.
const MOST_MEMBERS: usize = 5;

#[derive(Clone)]
struct Argument {
    text: String,
    /// A message from before the debugger came has only a handle on each object.
    object: Option<String>,
}

#[derive(Clone)]
struct Message {
    context: Context,
    time: f64,
    level: Level,
    arguments: Vec<Argument>,
    /// The script and line, for a warning or an error without a stack.
    place: Option<String>,
}

#[derive(Clone)]
struct Context {
    origin: Origin,
    unique_id: String,
}

#[derive(Default)]
struct Console {
    /// The main worlds of the tab's documents. Other worlds are extensions'.
    contexts: HashMap<u64, Context>,
    messages: VecDeque<Message>,
}

thread_local! {
    static CONSOLES: RefCell<HashMap<TabId, Console>> = RefCell::default();
}

pub async fn read(page: &Page) -> Result<Vec<Entry>> {
    let tab = page.document().tab;
    let debugger = page.debugger().await?;
    let is_collecting = CONSOLES.with_borrow(|all| all.contains_key(&tab));
    if debugger.shows_dialog() && is_collecting {
        return Ok(messages(tab, |_| true).iter().map(entry).collect());
    }
    page.bounded(PROMPT, async {
        // The answer comes after every message that the page has logged so far.
        let enabled = debugger.send::<IgnoredAny>("Runtime.enable", json!({}));
        enabled.await.map_err(browser::failure)?;
        let mut messages =
            messages(tab, |message| crate::gate::may_read(page.call(), &message.context.origin));
        let arguments = messages.iter_mut().rev().flat_map(|message| &mut message.arguments);
        let objects = arguments.filter(|argument| argument.object.is_some()).take(MOST_OBJECTS);
        join_all(objects.map(|argument| look_into(&debugger, argument))).await;
        Ok(messages.iter().map(entry).collect())
    })
    .await
}

pub fn errors(tab: TabId, since: f64) -> Vec<Entry> {
    messages(tab, |message| message.level == Level::Error && message.time >= since)
        .iter()
        .map(entry)
        .collect()
}

fn messages(tab: TabId, test: impl Fn(&Message) -> bool) -> Vec<Message> {
    CONSOLES.with_borrow(|all| {
        let kept = all.get(&tab).into_iter().flat_map(|console| &console.messages);
        kept.filter(|message| test(message)).cloned().collect()
    })
}

/// Reads an object's own members, as they are now. No getter runs.
async fn look_into(debugger: &Debugger, argument: &mut Argument) {
    let options = json!({ "objectId": argument.object, "ownProperties": true });
    let Ok(answer) = debugger.send::<Value>("Runtime.getProperties", options).await else { return };
    let all = answer["result"].as_array().into_iter().flatten();
    let mut members =
        all.filter(|member| member["enumerable"] == true && member["value"].is_object());
    let first: Vec<_> =
        members.by_ref().take(MOST_MEMBERS).map(|m| (&m["name"], &m["value"])).collect();
    let text = members_text(
        first.into_iter(),
        argument.text.starts_with("Array"),
        members.next().is_some(),
    );
    argument.text = prefix(&text, LONGEST_ARGUMENT).into();
}

fn entry(Message { context, time, level, arguments, place }: &Message) -> Entry {
    let label = match level {
        Level::Debug => "debug",
        Level::Info => "log",
        Level::Warning => "warning",
        Level::Error => "error",
    };
    let text =
        console_text(&arguments.iter().map(|argument| argument.text.as_str()).collect::<Vec<_>>());
    let place =
        place.as_ref().filter(|_| !text.contains("\n    at ")).map(|place| format!(" ({place})"));
    // The label around these lines has the origin, which would be most of a stack.
    let text = format!("{label} {text}{}", place.unwrap_or_default())
        .replace(&format!("{}/", context.origin), "/");
    Entry {
        origin: context.origin.clone(),
        time: *time,
        level: *level,
        text: text.replace("\n    at ", "\nat "),
    }
}

fn argument(value: &Value) -> Argument {
    let mut text = remote_text(value);
    if value["subtype"] == "error" {
        text = text.lines().take(MOST_LINES).collect::<Vec<_>>().join("\n");
    }
    // Reading a huge array's members would stall the page.
    let length = text
        .strip_prefix("Array(")
        .and_then(|rest| rest.trim_end_matches(')').parse::<usize>().ok());
    let is_plain = value["type"] == "object" && value["subtype"].is_null()
        || length.is_some_and(|n| n <= MOST_KEPT);
    let object = value["objectId"].as_str().filter(|_| is_plain && value["preview"].is_null());
    Argument { text: prefix(&text, LONGEST_ARGUMENT).into(), object: object.map(Into::into) }
}

impl Console {
    fn note(&mut self, method: &str, event: &Value) -> Option<()> {
        let (details, level, arguments) = match method {
            "Runtime.executionContextCreated" => return self.enter(&event["context"]),
            "Runtime.executionContextsCleared" => {
                self.contexts.clear();
                return None;
            }
            "Runtime.executionContextDestroyed" => {
                return self.contexts.remove(&event["executionContextId"].as_u64()?).map(drop);
            }
            "Runtime.consoleAPICalled" => {
                let level = match event["type"].as_str()? {
                    "error" | "assert" => Level::Error,
                    "warning" => Level::Warning,
                    "debug" => Level::Debug,
                    "endGroup" | "clear" => return None,
                    _ => Level::Info,
                };
                (
                    event,
                    level,
                    event["args"].as_array()?.iter().take(MOST_ARGUMENTS).map(argument).collect(),
                )
            }
            "Runtime.exceptionThrown" => {
                let details = &event["exceptionDetails"];
                let words = argument(&json!({ "value": details["text"] }));
                let thrown = details.get("exception").map(argument);
                (details, Level::Error, [words].into_iter().chain(thrown).collect())
            }
            _ => return None,
        };
        let context = self.contexts.get(&details["executionContextId"].as_u64()?)?.clone();
        let top = &details["stackTrace"]["callFrames"][0];
        let script =
            top["url"].as_str().filter(|url| level >= Level::Warning && url.starts_with("http"));
        let place = script
            .zip(top["lineNumber"].as_u64())
            .map(|(url, line)| format!("{}:{}", plain_url(url), line + 1));
        if self.messages.len() == MOST_KEPT {
            self.messages.pop_front();
        }
        self.messages.push_back(Message {
            context,
            time: event["timestamp"].as_f64()?,
            level,
            arguments,
            place,
        });
        Some(())
    }

    fn enter(&mut self, context: &Value) -> Option<()> {
        let id = context["id"].as_u64()?;
        self.contexts.remove(&id);
        let origin = Origin::of(context["origin"].as_str()?)
            .filter(|_| context["auxData"]["isDefault"] == true)?;
        let unique_id = context["uniqueId"].as_str()?.to_owned();
        // The debugger has come again, and is about to be told these again.
        self.messages.retain(|message| message.context.unique_id != unique_id);
        self.contexts.insert(id, Context { origin, unique_id });
        Some(())
    }
}

pub fn listen() {
    debugger::on_event(|tab, session, method, event| {
        if session.is_none() && method.starts_with("Runtime.") {
            CONSOLES.with_borrow_mut(|all| all.entry(tab).or_default().note(method, event));
        }
    });
    chrome::listen("tabs.onRemoved", |(tab, _, _): (TabId, IgnoredAny, IgnoredAny)| {
        CONSOLES.with_borrow_mut(|all| all.remove(&tab));
    });
}
