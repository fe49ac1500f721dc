//! A page's line to the service worker. The worker owns every setting; this mirrors them.

use std::rc::Rc;

use gloo_timers::callback::Timeout;
use saw_chrome::Port;
use saw_core::wire::panel::{FromPanel, PORT, Page, State, ToPanel};
use serde_json::json;
use sycamore::prelude::*;

/// Keeps a worker that fails at its start from being restarted without a pause.
const RECONNECT_AFTER: u32 = 250;

type Listener = Rc<dyn Fn(&ToPanel)>;

#[derive(Clone, Copy)]
pub struct Panel {
    /// None until the worker has first answered.
    pub state: Signal<Option<State>>,
    pub page: Signal<Option<Page>>,
    pub problem: Signal<Option<String>>,
    port: Signal<Option<Port>>,
    listeners: Signal<Vec<Listener>>,
}

impl Panel {
    pub fn new() -> Self {
        Self {
            state: create_signal(None),
            page: create_signal(None),
            problem: create_signal(None),
            port: create_signal(None),
            listeners: create_signal(Vec::new()),
        }
    }

    /// Connects, and again whenever the worker restarts. `tab` is the tab of "this site".
    pub fn connect(self, tab: Option<i32>) {
        let port = match Port::open("runtime.connect", [json!({ "name": PORT })]) {
            Ok(port) => port,
            Err(error) => return self.problem.set(Some(format!("{error} Open this page again."))),
        };
        port.on_message(move |message| match message {
            Ok(ToPanel::State(state)) => self.state.set(Some(*state)),
            Ok(ToPanel::Page(page)) => self.page.set(page),
            Ok(ToPanel::Problem(problem)) => self.problem.set(Some(problem)),
            Ok(other) => self.listeners.get_clone().iter().for_each(|listener| listener(&other)),
            Err(error) => self.problem.set(Some(error.0)),
        });
        port.on_disconnect(move |_| {
            self.port.set(None);
            Timeout::new(RECONNECT_AFTER, move || self.connect(tab)).forget();
        });
        let _ = port.send(&FromPanel::Watch { tab });
        self.port.set(Some(port));
    }

    /// Reactive, so that a request which a restart has cut off can be made again.
    pub fn is_connected(self) -> bool {
        self.port.with(Option::is_some)
    }

    pub fn send(self, request: FromPanel) {
        let sent = self.port.get_clone_untracked().is_some_and(|port| port.send(&request).is_ok());
        self.problem.set((!sent).then(|| "The extension is restarting. Try again.".into()));
    }

    /// Hands over the messages that are not mirrored here, while the current scope lives.
    pub fn listen(self, listener: impl Fn(&ToPanel) + 'static) {
        let listener: Listener = Rc::new(listener);
        self.listeners.update(|listeners| listeners.push(listener.clone()));
        on_cleanup(move || self.listeners.update(|all| all.retain(|l| !Rc::ptr_eq(l, &listener))));
    }

    pub fn read<T: Default>(self, read: impl FnOnce(&State) -> T) -> T {
        self.state.with(|state| state.as_ref().map(read).unwrap_or_default())
    }

    pub fn is_ready(self) -> bool {
        self.state.with(Option::is_some)
    }
}
