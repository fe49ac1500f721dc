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
/// Gives whether the request went out.
type Line = Rc<dyn Fn(FromPanel) -> bool>;

#[derive(Clone, Copy)]
pub struct Panel {
    /// None until the worker has first answered.
    pub state: Signal<Option<State>>,
    pub page: Signal<Option<Page>>,
    pub problem: Signal<Option<String>>,
    line: Signal<Option<Line>>,
    listeners: Signal<Vec<Listener>>,
}

impl Panel {
    #[expect(clippy::new_without_default, reason = "it needs a reactive scope")]
    pub fn new() -> Self {
        Self {
            state: create_signal(None),
            page: create_signal(None),
            problem: create_signal(None),
            line: create_signal(None),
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
            Ok(message) => self.receive(message),
            Err(error) => self.problem.set(Some(error.0)),
        });
        port.on_disconnect(move |_| {
            self.line.set(None);
            Timeout::new(RECONNECT_AFTER, move || self.connect(tab)).forget();
        });
        let _ = port.send(&FromPanel::Watch { tab });
        self.attach(move |request| port.send(&request).is_ok());
    }

    pub fn attach(self, line: impl Fn(FromPanel) -> bool + 'static) {
        self.line.set(Some(Rc::new(line)));
    }

    pub fn receive(self, message: ToPanel) {
        match message {
            ToPanel::State(state) => self.state.set(Some(*state)),
            ToPanel::Page(page) => self.page.set(page),
            ToPanel::Problem(problem) => self.problem.set(Some(problem)),
            other => self.listeners.get_clone().iter().for_each(|listener| listener(&other)),
        }
    }

    /// Reactive, so that a request which a restart has cut off can be made again.
    pub fn is_connected(self) -> bool {
        self.line.with(Option::is_some)
    }

    pub fn send(self, request: FromPanel) {
        let sent = self.line.get_clone_untracked().is_some_and(|line| line(request));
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
