//! Passes the calls of many connections to one worker, and each reply to the one that asked.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Mutex, MutexGuard},
};

use saw_core::{
    FailureKind, Millis,
    wire::{
        Call, Catalog, Reply,
        native::ToWorker,
        socket::{FromHost, Status},
    },
};
use tokio::sync::mpsc;

use super::chrome::Outbox;
use crate::{
    frames::{self, Frame},
    process::now,
    relay::lists_tabs,
};

/// Far more than a model makes side by side, and few enough to bound the host's memory.
const MAX_OPEN_CALLS: usize = 256;

/// A connection with this many unread messages has stopped reading, and is dropped.
const MAX_UNREAD: usize = 4 * MAX_OPEN_CALLS;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ConnectionId(u64);

struct Connection {
    client: Option<String>,
    queue: mpsc::Sender<Frame>,
    /// From the connection's id for a call to the worker's.
    open: HashMap<u64, u64>,
}

pub struct Hub {
    /// Why no call can be served: the extension is of another release.
    pub rejection: Option<String>,
    state: Mutex<State>,
}

struct State {
    worker: Outbox,
    status: Status,
    last_id: u64,
    connections: HashMap<ConnectionId, Connection>,
    /// From the worker's id for a call to the connection and its id.
    calls: HashMap<u64, (ConnectionId, u64)>,
    used: HashMap<String, Millis>,
    announced: Vec<String>,
}

impl Hub {
    pub fn new(worker: Outbox, status: Status, rejection: Option<String>) -> Self {
        let (connections, calls, used, announced) = Default::default();
        let state = State { worker, status, last_id: 0, connections, calls, used, announced };
        Self { rejection, state: Mutex::new(state) }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("a panic ends the process")
    }

    /// Welcomes a connection, and gives the queue of what must be written to it.
    pub fn join(&self, client: Option<String>) -> (ConnectionId, mpsc::Receiver<Frame>) {
        let mut state = self.state();
        let id = ConnectionId(state.next_id());
        let used = client.as_ref().and_then(|client| state.used.get(client)).copied().unwrap_or(0);
        let (queue, receiver) = mpsc::channel(MAX_UNREAD);
        state.connections.insert(id, Connection { client, queue, open: HashMap::new() });
        let welcome = FromHost::Welcome(Status { used, ..state.status.clone() });
        state.tell(id, &welcome);
        state.announce();
        (id, receiver)
    }

    pub fn leave(&self, connection: ConnectionId) {
        self.state().drop_connection(connection);
    }

    pub fn tell(&self, connection: ConnectionId, message: &FromHost) {
        self.state().tell(connection, message);
    }

    pub fn call(&self, from: ConnectionId, id: u64, call: Call) {
        let mut state = self.state();
        if let Err(failure) = state.forward(from, id, call) {
            state.tell(from, &FromHost::Reply { id, reply: failure.into() });
        }
    }

    pub fn cancel(&self, from: ConnectionId, id: u64) {
        let mut state = self.state();
        if let Some(id) = state.connections.get_mut(&from).and_then(|from| from.open.remove(&id)) {
            state.cancel(id);
        }
    }

    pub fn reply(&self, id: u64, reply: Reply) {
        let mut state = self.state();
        let Some((to, id)) = state.calls.remove(&id) else { return };
        if let Some(connection) = state.connections.get_mut(&to) {
            connection.open.remove(&id);
        }
        state.tell(to, &FromHost::Reply { id, reply });
    }

    pub fn focused(&self) {
        let (mut state, time) = (self.state(), now());
        state.status.focused = time;
        state.tell_all(&FromHost::Focused(time));
    }

    pub fn saved_tools_differ(&self, catalog: &Catalog) -> bool {
        self.state().status.catalog.saved != catalog.saved
    }

    pub fn set_catalog(&self, catalog: Catalog) {
        let mut state = self.state();
        if state.status.catalog != catalog {
            state.status.catalog = catalog.clone();
            state.tell_all(&FromHost::Catalog(catalog));
        }
    }

    pub fn set_audit_fault(&self, fault: String) {
        self.state().status.audit_fault = Some(fault);
    }
}

impl State {
    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn forward(&mut self, from: ConnectionId, id: u64, call: Call) -> saw_core::Result<()> {
        let worker_id = self.next_id();
        let Some(connection) = self.connections.get_mut(&from) else { return Ok(()) };
        if connection.open.len() >= MAX_OPEN_CALLS || connection.open.contains_key(&id) {
            return Err(FailureKind::Invalid.because(
                format!("A client may have {MAX_OPEN_CALLS} calls open, each with its own id."),
                "Wait for some to end, then call again.",
            ));
        }
        if !lists_tabs(&call.tool, &call.arguments) {
            self.used.insert(call.client.clone(), now());
        }
        self.worker.try_send(&ToWorker::Call { id: worker_id, call })?;
        connection.open.insert(id, worker_id);
        self.calls.insert(worker_id, (from, id));
        Ok(())
    }

    fn cancel(&mut self, id: u64) {
        self.calls.remove(&id);
        self.worker.send(&ToWorker::Cancel { id });
    }

    /// Never waits, so a slow client holds up no other.
    fn tell(&mut self, to: ConnectionId, message: &FromHost) {
        let Some(connection) = self.connections.get(&to) else { return };
        if !frames::encode(message).is_ok_and(|frame| connection.queue.try_send(frame).is_ok()) {
            self.drop_connection(to);
        }
    }

    fn tell_all(&mut self, message: &FromHost) {
        for connection in self.connections.keys().copied().collect::<Vec<_>>() {
            self.tell(connection, message);
        }
    }

    fn drop_connection(&mut self, connection: ConnectionId) {
        let Some(connection) = self.connections.remove(&connection) else { return };
        connection.open.into_values().for_each(|id| self.cancel(id));
        self.announce();
    }

    fn announce(&mut self) {
        let clients = self.connections.values().filter_map(|connection| connection.client.clone());
        let clients = Vec::from_iter(clients.collect::<BTreeSet<_>>());
        if clients != self.announced {
            self.announced = clients.clone();
            self.worker.send(&ToWorker::Clients(clients));
        }
    }
}
