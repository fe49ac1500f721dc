//! Reaches a document's WebMCP tools, in the world that has them: the isolated one where the API is
//! the browser's own, and else the page's.

use saw_core::{
    Millis, Origin, Result,
    policy::Caller,
    wire::page::{Fault, MAX_OFFERS, Offer, Offers, Outcome, ToPage},
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};

pub use super::inject::World;
use super::{PROMPT, Page, inject};
use crate::{
    browser::{Document, activity},
    settings,
    task::{OnDrop, Signal, now, sleep, spawn, within},
};

/// A tool may wait for the user, as a form does that they have to submit.
const TOOL_TIME: Millis = 10 * 60 * 1000;

/// How often the tools of a page that is slow to load are read.
const LOADING_POLL: Millis = 500;
/// Between two requests for a running tool's outcome, so that the page can fire its load event.
const LOADING_GAP: Millis = 20;
/// Before a request that the page turned down is made again.
const UNSTEADY_GAP: Millis = 50;

thread_local! {
    static LOAD_PROGRESS: Signal = Signal::default();
}

pub(super) fn listen() {
    saw_chrome::listen_raw("webNavigation.onCompleted", |_, _, _| {
        LOAD_PROGRESS.with(Signal::raise);
        Default::default()
    });
}

/// How hard to look.
#[derive(Clone, Copy, PartialEq)]
pub enum Search {
    /// Leaves nothing in a page that shows no sign of tools.
    Quick,
    /// Starts the polyfill, which then also finds forms in shadow roots.
    Thorough,
}

/// What `webmcp` in `loader.js` answers.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Survey {
    native: bool,
    /// As [`Fault::Unsteady`].
    unsteady: bool,
    /// The page cannot be watched yet.
    loading: bool,
    /// Name, description, and whether a form has that name.
    tools: Vec<(String, String, bool)>,
}

/// Makes a request in the isolated world that may call the browser's own `getTools`.
///
/// Chromium 156 crashes, with all its windows, if that is called in a document that has just been
/// left. So the document is first made to take part in any later navigation, and an earlier one is
/// waited out. A request that then comes too late is turned down in the page, and is made again.
async fn steadily<T>(document: &Document, request: impl AsyncFn() -> Result<T>) -> Result<T> {
    loop {
        inject::call::<()>(document, World::Isolated, "steady", None).await?;
        // Chrome reports an earlier navigation before it answers this, so the order matters.
        document.confirm().await?;
        if activity::of(document.tab, |own| own.is_leaving(document.frame)) {
            document.outlast_navigation().await?;
            continue;
        }
        match request().await {
            Err(failure) if failure == Fault::Unsteady.into() => sleep(UNSTEADY_GAP).await,
            result => return result,
        }
    }
}

async fn ask<T: DeserializeOwned>(
    document: &Document,
    world: World,
    request: &ToPage,
) -> Result<T> {
    let request = async || inject::ask_page_in(document, world, request).await;
    match world {
        World::Main => request().await,
        World::Isolated => steadily(document, request).await,
    }
}

async fn look(document: &Document, request: &str) -> Result<(World, Vec<(String, String, bool)>)> {
    let survey: Survey = inject::call(document, World::Main, "webmcp", Some(request)).await?;
    if !survey.native {
        return Ok((World::Main, survey.tools));
    }
    let list =
        async || match inject::call(document, World::Isolated, "webmcp", Some("list")).await? {
            Survey { unsteady: true, .. } => Err(Fault::Unsteady.into()),
            survey => Ok((World::Isolated, survey.tools)),
        };
    steadily(document, list).await
}

/// The names and descriptions of a document's tools, and which are forms, for the badge and the
/// popup. It injects no module.
pub async fn survey(document: &Document) -> Vec<(String, String, bool)> {
    let found = within(PROMPT, look(document, "survey")).await.and_then(Result::ok);
    found.into_iter().flat_map(|(_, tools)| tools).take(MAX_OFFERS).collect()
}

async fn offers(document: &Document, containing: &str, search: Search) -> Result<(World, Offers)> {
    let (world, tools) =
        look(document, if search == Search::Quick { "probe" } else { "start" }).await?;
    if tools.iter().all(|(name, ..)| saw_core::tools::is_meta_tool(name)) {
        return Ok((world, Offers::default()));
    }
    Ok((world, ask(document, world, &ToPage::ListTools(containing.into())).await?))
}

impl Page {
    /// The document's tools whose names contain `containing`. The page can forge them.
    pub async fn offers(&self, containing: &str, search: Search) -> Result<(World, Offers)> {
        self.bounded(PROMPT, offers(&self.document, containing, search)).await
    }

    /// Runs a tool if the page still offers it so. Dropping the future aborts the tool's signal.
    pub async fn run_tool(
        &self,
        world: World,
        tool: Offer,
        arguments: Map<String, Value>,
    ) -> Result<Outcome> {
        let (document, call) = (self.document.clone(), self.call().id.clone());
        let request = ToPage::CallTool { call: call.clone(), tool, arguments };
        let abort = OnDrop::new(|| {
            spawn(async move {
                within(PROMPT, ask::<()>(&document, world, &ToPage::AbortTool { call })).await;
            });
        });
        let outcome = async {
            loop {
                match ask(&self.document, world, &request).await {
                    Err(failure) if failure == Fault::Loading.into() => sleep(LOADING_GAP).await,
                    outcome => return outcome,
                }
            }
        };
        let outcome = self.bounded(TOOL_TIME, outcome).await?;
        abort.dismiss();
        Ok(outcome)
    }
}

pub fn some_client_may_read(origin: &Origin) -> bool {
    settings::policy(|policy| {
        let grants = policy.settings.grants.iter().filter(|it| it.origin.as_ref() == Some(origin));
        let holders =
            grants.map(|grant| &grant.caller).filter(|it| matches!(it, Caller::Client(_)));
        // `--allow` is for any client.
        let anyone = Caller::Client(String::new());
        holders.chain([&anyone]).any(|client| policy.may_read(client, origin, now()))
    })
}

/// A document of an origin that the user lets some client read. That grant stands in for a permit:
/// the list of tools is the same for every client, and is kept with no call under way.
pub struct Watched(Document);

impl Watched {
    pub fn new(document: Document) -> Option<Self> {
        some_client_may_read(&document.origin).then_some(Self(document))
    }

    pub fn document(&self) -> &Document {
        &self.0
    }

    pub async fn offers(&self) -> Result<(World, Offers)> {
        offers(&self.0, "", Search::Quick).await
    }

    /// Ends when the tools may have changed since it was first polled.
    pub async fn change(&self) -> Result<()> {
        let progress = LOAD_PROGRESS.with(Signal::next);
        let watch: Survey = inject::call(&self.0, World::Main, "webmcp", Some("watch")).await?;
        if watch.loading {
            within(LOADING_POLL, progress).await;
        }
        // A watch also ends as its page is hidden, and then there is nothing more to read.
        self.0.outlast_navigation().await
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        let document = self.0.clone();
        spawn(async move {
            within(PROMPT, inject::call::<Survey>(&document, World::Main, "webmcp", Some("stop")))
                .await;
        });
    }
}
