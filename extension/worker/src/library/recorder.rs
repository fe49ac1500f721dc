//! The popup's Record: collects what the user does in one tab, on one origin. No agent sees it
//! until the user has saved it as a tool.

use std::cell::RefCell;

use saw_chrome::{self as chrome, Port};
use saw_core::{
    FailureKind, Origin, Result,
    audit::Event,
    library::{
        Body, SavedTool,
        draft::{self, Draft},
        route,
        wire::{Id, Notice, Recording, Taken},
    },
    policy::{Action, Caller, Request},
    steps::{MAX_STEPS, Step},
    wire::panel::ToPanel,
};
use serde::{Deserialize, Serialize, de::IgnoredAny};

use super::{manage, store};
use crate::{
    badge,
    browser::{Document, TabId},
    page, panel, settings,
    task::spawn,
};

#[derive(Serialize, Deserialize)]
struct Take {
    tab: TabId,
    origin: Origin,
    is_running: bool,
    /// The tab's address when it last reported one.
    url: String,
    taken: Vec<Taken>,
}

/// Kept in session storage, which is memory: Chrome may stop the worker while the user pauses.
#[derive(Default, Serialize, Deserialize)]
struct Stored {
    recording: Option<Take>,
}

thread_local! {
    static STORED: RefCell<Stored> = RefCell::default();
    /// After the id of its document.
    static PORT: RefCell<Option<(String, Port)>> = RefCell::default();
}

pub async fn load() {
    STORED.set(chrome::call("storage.session.get", ["recording"]).await.unwrap_or_default());
    if let Some(tab) = read(|take| take.is_running.then_some(take.tab)) {
        spawn(async move { drop(attach(tab).await) });
    }
}

fn read<T>(read: impl FnOnce(&Take) -> Option<T>) -> Option<T> {
    STORED.with_borrow(|stored| read(stored.recording.as_ref()?))
}

/// Whether this very document reports steps, as the toolbar button shows.
pub fn is_recorded(document: &Document) -> bool {
    PORT.with_borrow(|port| port.as_ref().is_some_and(|(id, _)| *id == document.id))
}

fn is_recording(tab: TabId) -> bool {
    read(|take| Some(take.is_running && take.tab == tab)) == Some(true)
}

fn change(change: impl FnOnce(&mut Option<Take>)) {
    let running = || read(|take| take.is_running.then_some(take.tab));
    let before = running();
    STORED.with_borrow_mut(|stored| {
        change(&mut stored.recording);
        drop(chrome::run("storage.session.set", [&*stored]));
    });
    if before != running() {
        PORT.take().inspect(|(_, port)| port.disconnect());
        before.into_iter().for_each(badge::refresh);
    }
    panel::tell_all(|| ToPanel::Library(notice()));
}

/// The start address and the tool so far.
fn drafted(take: &Take) -> Result<(String, Draft)> {
    let (start, taken) = draft::from_start(&take.taken, &take.origin)?;
    Ok((start, Draft::of_steps(&taken, &|_| true)))
}

pub fn notice() -> Notice {
    Notice::Recording(read(|take| {
        let draft = drafted(take).map(|(_, draft)| draft).unwrap_or_default();
        Some(Recording {
            origin: take.origin.clone(),
            is_running: take.is_running,
            is_full: take.taken.len() >= MAX_STEPS,
            steps: draft.lines(),
            name: draft::unused(&draft.name, |name| store::find(&take.origin, name).is_some()),
            description: draft.description,
        })
    }))
}

/// Has the tab's document report steps, unless it is of another site, such as one to sign in at.
async fn attach(tab: TabId) -> Result<()> {
    let document = Document::top(tab).await?;
    if read(|take| Some(take.origin == document.origin)) != Some(true) {
        return Ok(());
    }
    let port = page::recorder(&document).await?;
    port.on_message(move |taken| taken.into_iter().for_each(|taken| add(tab, taken)));
    let own = Some((document.id, port));
    let unwanted = if is_recording(tab) { PORT.replace(own) } else { own };
    unwanted.inspect(|(_, port)| port.disconnect());
    badge::refresh(tab);
    Ok(())
}

fn add(tab: TabId, taken: Taken) {
    if !is_recording(tab) {
        return;
    }
    change(|take| {
        let Some(take) = take else { return };
        // Each key that is typed reports the whole field again.
        let sets = |step: &Step| matches!(step, Step::Fill { .. } | Step::Select { .. });
        let is_same = |last: &mut Taken| {
            sets(&last.step) && sets(&taken.step) && last.step.target() == taken.step.target()
        };
        take.taken.pop_if(is_same);
        take.taken.push(taken);
        take.is_running = take.taken.len() < MAX_STEPS;
    });
}

pub async fn start(tab: TabId) -> Result<Notice> {
    let Document { origin, url, .. } = Document::top(tab).await?;
    let caller = Caller::Client(String::new());
    let request = Request { caller, origin: Some(origin.clone()), action: Action::Read };
    settings::policy(|policy| policy.forbids(&request)).map_or(Ok(()), Err)?;
    change(|take| *take = Some(Take { tab, origin, is_running: true, url, taken: Vec::new() }));
    attach(tab).await.inspect_err(|_| drop(discard()))?;
    Ok(notice())
}

pub fn stop() -> Notice {
    change(|take| take.iter_mut().for_each(|take| take.is_running = false));
    notice()
}

pub fn discard() -> Notice {
    change(|take| *take = None);
    notice()
}

/// The popup has shown the user every step, so there is nothing more to ask. It grants nothing.
pub async fn save(name: String, description: String) -> Result<Notice> {
    let gone = || FailureKind::NotFound.because("There is no recording.", "Press Record.");
    let (origin, drafted) =
        read(|take| Some((take.origin.clone(), drafted(take)))).ok_or_else(gone)?;
    let (start_url, Draft { input_schema, steps, .. }) = drafted?;
    let id = Id { origin: origin.clone(), name: name.trim().into() };
    if store::find(&origin, &id.name).is_some() {
        return Err(FailureKind::Invalid
            .because(format!("This site has a tool {}.", id.name), "Choose another name."));
    }
    let (name, routes, body) = (id.name.clone(), Vec::new(), Body::Steps(steps));
    let tool = SavedTool { origin, name, description, start_url, routes, input_schema, body };
    super::check(&tool)?;
    store::check_room(std::slice::from_ref(&tool))?;
    store::save(tool).await?;
    manage::note(&id, Event::Assembled, id.name.clone());
    discard();
    Ok(Notice::Recorded(id.name))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Committed {
    tab_id: TabId,
    frame_id: i32,
    url: String,
    transition_type: String,
    transition_qualifiers: Vec<String>,
}

/// Notes a move that the user made with the browser's own controls, which the page never sees.
fn moved(Committed { tab_id, url, transition_type, transition_qualifiers, .. }: Committed) {
    let by_browser = matches!(transition_type.as_str(), "typed" | "auto_bookmark" | "reload")
        || transition_qualifiers.iter().any(|it| it == "forward_back" || it == "from_address_bar");
    if read(|take| Some(Origin::of(&url)? == take.origin)) != Some(true) {
        return;
    }
    let from = read(|take| Some(take.url.clone())).unwrap_or_default();
    if by_browser {
        let is_reload = transition_type == "reload" && url == from;
        let to = if is_reload { "reload".into() } else { route::relative(&url) };
        let step = Step::Navigate { url: to, wait: None };
        add(tab_id, Taken { step, url: from, is_credential: false });
    }
    change(|take| take.iter_mut().for_each(|take| take.url.clone_from(&url)));
}

pub fn listen() {
    chrome::listen("webNavigation.onCommitted", |(event, _, _): (Committed, IgnoredAny, ())| {
        spawn(async move {
            let tab = event.tab_id;
            if event.frame_id == 0 && crate::loaded().await.is_ok() && is_recording(tab) {
                moved(event);
                // A document that has already been left needs no recorder.
                drop(attach(tab).await);
            }
        });
    });
    chrome::listen("tabs.onRemoved", |(tab, _, _): (TabId, IgnoredAny, IgnoredAny)| {
        if is_recording(tab) {
            stop();
        }
    });
    settings::watch(|| async {
        let origin = read(|take| take.is_running.then(|| take.origin.clone()));
        if origin.is_some_and(|it| settings::policy(|p| !p.settings.enabled || p.hides(&it))) {
            stop();
        }
    });
}
