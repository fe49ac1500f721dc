//! The native messaging host. Chrome starts one for each profile, and it ends with its port.

mod chrome;
mod connection;
mod files;
mod hub;

use std::{fs::File, process::ExitCode, sync::Arc};

use anyhow::{Context, Result, bail};
use saw_core::{
    VERSION,
    wire::{
        native::{FromWorker, ToWorker, Welcome},
        socket::{Status, mismatch},
    },
};

use self::{
    chrome::{Inbox, Outbox},
    hub::Hub,
};
use crate::{
    audit::Trail,
    endpoint::Listener,
    home::{Home, Profile},
    isolated::control::{self, Terms},
    library::Mirror,
    output::warn,
    process,
};

const UPDATE_EXTENSION: &str =
    "Run `saw-bridge install`, then reload SAW Bridge on chrome://extensions.";

pub async fn run() -> Result<ExitCode> {
    let asked_to_end = process::asked_to_end()?;
    let (mut inbox, outbox, writing) = chrome::open()?;
    let serving = async move {
        let result = serve(&mut inbox, &outbox).await;
        if let Err(error) = &result {
            outbox.send(&ToWorker::Rejected(format!("{error:#}")));
            // The worker shows the reason, and closes the port when it wants to try again.
            while inbox.next().await.is_some() {}
        }
        result
    };
    tokio::select! {
        result = serving => result?,
        () = writing => (),
        () = asked_to_end => (),
    }
    Ok(ExitCode::SUCCESS)
}

async fn serve(inbox: &mut Inbox, outbox: &Outbox) -> Result<()> {
    let (protocol, version, installation) = match inbox.next().await {
        Some(FromWorker::Hello { protocol, version, installation }) => {
            (protocol, version, installation)
        }
        Some(_) => bail!("The extension did not start with a greeting. {UPDATE_EXTENSION}"),
        None => return Ok(()),
    };
    let home = Home::own()?;
    let terms = if home.is_isolated() { control::terms(&home).await? } else { Terms::default() };
    let profile = home.profile_of(&installation)?;
    let _only_host: File = profile.lock().await?;
    let mut listener = Listener::bind(&profile.socket())
        .with_context(|| format!("cannot listen at {}", profile.socket().display()))?;

    let rejection = mismatch("extension", protocol, &version, UPDATE_EXTENSION);
    let trail = Trail::open(&profile.audit())?;
    outbox.send(&match rejection.clone() {
        Some(reason) => ToWorker::Rejected(reason),
        None => ToWorker::Welcome(Welcome {
            version: VERSION.into(),
            profile: profile.letters.clone(),
            launch: terms.launch.clone(),
            audit: trail.head_at_start(),
        }),
    });
    let mut status =
        Status { host_version: VERSION.into(), extension_version: version, ..Status::default() };
    status.catalog.saved = profile.saved_tools();
    let hub = Arc::new(Hub::new(outbox.clone(), status, rejection));
    let (outbox, library) = (outbox.clone(), Mirror::new(&home));
    let mut session = Session { hub, outbox, profile, terms, trail: Some(trail), library };
    session.send_library();
    loop {
        tokio::select! {
            message = inbox.next() => match message {
                Some(message) => session.receive(message),
                None => return Ok(()),
            },
            stream = listener.accept() => {
                session.send_library();
                let defaults = session.terms.defaults.clone();
                tokio::spawn(connection::serve(session.hub.clone(), defaults, stream));
            }
        }
    }
}

struct Session {
    hub: Arc<Hub>,
    outbox: Outbox,
    profile: Profile,
    terms: Terms,
    /// None after a failed write. The next host takes up where the copy ends, so it has no gap.
    trail: Option<Trail>,
    library: Mirror,
}

impl Session {
    /// Whoever changes the library's folder then connects, to have this done.
    fn send_library(&mut self) {
        if self.hub.rejection.is_none() {
            self.library.news().iter().for_each(|message| self.outbox.send(message));
        }
    }

    fn receive(&mut self, message: FromWorker) {
        match message {
            FromWorker::Reply { id, reply } => self.hub.reply(id, reply),
            FromWorker::Library(records) => self.library.keep(&records),
            FromWorker::Focused => self.hub.focused(),
            FromWorker::Catalog(catalog) => {
                if self.hub.saved_tools_differ(&catalog) {
                    let kept = self.profile.keep_saved_tools(catalog.saved.clone());
                    kept.unwrap_or_else(|error| warn(format_args!("{error:#}")));
                }
                self.hub.set_catalog(catalog);
            }
            FromWorker::Audit(lines) => {
                if let Some(Err(error)) = self.trail.as_mut().map(|trail| trail.append(&lines)) {
                    warn(format_args!("{error:#}"));
                    self.hub.set_audit_fault(format!("{error:#}"));
                    self.trail = None;
                }
            }
            FromWorker::File { id, request } => {
                let (outbox, allowed) = (self.outbox.clone(), self.terms.allow_files.clone());
                tokio::task::spawn_blocking(move || {
                    let result = files::answer(request, allowed.as_deref());
                    outbox.send(&ToWorker::File { id, result });
                });
            }
            FromWorker::Hello { .. } | FromWorker::Chunk(_) => warn("a message came out of place"),
        }
    }
}
