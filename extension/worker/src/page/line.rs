//! The worker's port to each document's content script. A message on it takes half the time of one
//! that needs a channel of its own, and a step sends several.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
};

use futures::channel::oneshot;
use saw_chrome::{self as chrome, Port};
use saw_core::wire::content::REQUEST_PORT;
use serde_json::json;

use crate::{browser::Document, task::OnDrop};

struct Line {
    port: Port,
    waiting: RefCell<HashMap<u32, oneshot::Sender<chrome::Result<String>>>>,
}

thread_local! {
    /// By document id. Chrome closes a port when its document goes, or enters the back/forward cache.
    static LINES: RefCell<HashMap<String, Rc<Line>>> = RefCell::default();
    static LAST_NUMBER: Cell<u32> = const { Cell::new(0) };
}

pub fn is_open(document: &Document) -> bool {
    LINES.with_borrow(|lines| lines.contains_key(&document.id))
}

fn open(document: &Document) -> chrome::Result<Rc<Line>> {
    let options = json!({ "documentId": document.id, "name": REQUEST_PORT });
    let port = Port::open("tabs.connect", (document.tab, options))?;
    let line = Rc::new(Line { port: port.clone(), waiting: RefCell::default() });
    LINES.with_borrow_mut(|lines| lines.insert(document.id.clone(), line.clone()));
    let own = Rc::downgrade(&line);
    port.on_numbered(move |number, answer| {
        let waiting = own.upgrade().and_then(|line| line.waiting.borrow_mut().remove(&number));
        waiting.map(|waiting| waiting.send(Ok(answer)));
    });
    let id = document.id.clone();
    port.on_disconnect(move |error| {
        let error = error.unwrap_or(chrome::Error("The page has closed its port".into()));
        let line = LINES.with_borrow_mut(|lines| lines.remove(&id));
        for waiting in line.into_iter().flat_map(|line| line.waiting.take().into_values()) {
            let _ = waiting.send(Err(error.clone()));
        }
    });
    Ok(line)
}

impl Line {
    async fn ask(&self, request: &str) -> chrome::Result<Option<String>> {
        let number = LAST_NUMBER.replace(LAST_NUMBER.get().wrapping_add(1));
        let (sender, answer) = oneshot::channel();
        self.waiting.borrow_mut().insert(number, sender);
        let _tidy = OnDrop::new(|| drop(self.waiting.borrow_mut().remove(&number)));
        self.port.send_numbered(number, request)?;
        match answer.await.expect("a line answers all who wait") {
            Err(error) if error.0.contains("Receiving end does not exist") => Ok(None),
            answer => answer.map(Some),
        }
    }
}

/// Gives the answer, or None where the document has no content script.
pub async fn ask(document: &Document, request: &str) -> chrome::Result<Option<String>> {
    // Another call may have opened a line just before the script came.
    while let Some(line) = LINES.with_borrow(|lines| lines.get(&document.id).cloned()) {
        if let Some(answer) = line.ask(request).await? {
            return Ok(Some(answer));
        }
    }
    open(document)?.ask(request).await
}
