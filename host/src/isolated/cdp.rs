//! As much of the DevTools protocol as setting a browser up needs, over its debugging pipe.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, PipeReader, PipeWriter, Write},
    sync::{Arc, Mutex, mpsc},
    thread,
};

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{broadcast, oneshot};

/// More than the tabs that can open between two turns of the event loop.
const EVENT_BACKLOG: usize = 1024;

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message {
    id: Option<u64>,
    result: Value,
    error: Option<Value>,
    pub method: String,
    pub params: Value,
    pub session_id: Option<String>,
}

#[derive(Default)]
struct Requests {
    last_id: u64,
    waiting: HashMap<u64, oneshot::Sender<Message>>,
    closed: bool,
}

/// The browser, or one page of it. Chrome ends when the last clone is dropped, or this process
/// dies, since that closes the pipe.
#[derive(Clone)]
pub struct Cdp {
    outgoing: mpsc::Sender<String>,
    requests: Arc<Mutex<Requests>>,
    events: broadcast::WeakSender<Message>,
    pub session: Option<String>,
}

impl Cdp {
    /// Anonymous pipes cannot be polled on Windows, so each has a thread.
    pub fn new(reader: PipeReader, mut writer: PipeWriter) -> Self {
        let (outgoing, queue) = mpsc::channel::<String>();
        thread::spawn(move || queue.iter().try_for_each(|text| writer.write_all(text.as_bytes())));
        let events = broadcast::Sender::new(EVENT_BACKLOG);
        let cdp =
            Self { outgoing, requests: Arc::default(), events: events.downgrade(), session: None };
        let requests = cdp.requests.clone();
        thread::spawn(move || {
            let requests = || requests.lock().expect("a panic ends the process");
            for bytes in BufReader::new(reader).split(0).map_while(Result::ok) {
                let Ok(message) = serde_json::from_slice::<Message>(&bytes) else { continue };
                match message.id {
                    Some(id) => {
                        if let Some(waiting) = requests().waiting.remove(&id) {
                            waiting.send(message).ok();
                        }
                    }
                    None => drop(events.send(message)),
                }
            }
            *requests() = Requests { closed: true, ..Requests::default() };
        });
        cdp
    }

    pub fn events(&self) -> Result<broadcast::Receiver<Message>> {
        Ok(self.events.upgrade().context("the browser has ended")?.subscribe())
    }

    /// Sends at once, whether or not the answer is awaited.
    pub fn send(
        &self,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Result<Value>> + use<> {
        let (sender, answer) = oneshot::channel();
        let mut requests = self.requests.lock().expect("a panic ends the process");
        if !requests.closed {
            requests.last_id += 1;
            let id = requests.last_id;
            requests.waiting.insert(id, sender);
            let mut message = json!({ "id": id, "method": method, "params": params });
            if let Some(session) = &self.session {
                message["sessionId"] = json!(session);
            }
            self.outgoing.send(format!("{message}\0")).ok();
        }
        async move {
            let answer: Message = answer.await.map_err(|_| anyhow!("the browser has ended"))?;
            match answer.error {
                Some(error) => bail!("{method}: {}", error["message"].as_str().unwrap_or("failed")),
                None => Ok(answer.result),
            }
        }
    }

    pub fn in_session(&self, session: &Value) -> Self {
        Self { session: session.as_str().map(String::from), ..self.clone() }
    }

    /// Does `work` in a blank background tab, and closes it.
    pub async fn with_tab(&self, work: impl AsyncFnOnce(&Self) -> Result<()>) -> Result<()> {
        let blank = json!({ "url": "about:blank", "background": true });
        let target = self.send("Target.createTarget", blank).await?;
        let attach = json!({ "targetId": target["targetId"], "flatten": true });
        let session = self.send("Target.attachToTarget", attach).await?;
        let mut events = self.events()?;
        work(&self.in_session(&session["sessionId"])).await?;
        self.send("Target.closeTarget", target).await?;
        // Until then, the tab would be listed to the agent.
        loop {
            let event = events.recv().await?;
            if event.method == "Target.detachedFromTarget"
                && event.params["sessionId"] == session["sessionId"]
            {
                return Ok(());
            }
        }
    }

    /// Runs `function` in the page, with `argument` passed as data.
    pub async fn run(&self, function: &str, argument: Value) -> Result<()> {
        let global = self.send("Runtime.evaluate", json!({ "expression": "globalThis" })).await?;
        let call = json!({
            "objectId": global["result"]["objectId"],
            "functionDeclaration": function,
            "arguments": [{ "value": argument }],
            "awaitPromise": true,
        });
        let outcome = self.send("Runtime.callFunctionOn", call).await?;
        match outcome.pointer("/exceptionDetails/exception/description") {
            Some(thrown) => bail!(
                "{}",
                thrown.as_str().and_then(|text| text.lines().next()).unwrap_or_default()
            ),
            None => Ok(()),
        }
    }
}
