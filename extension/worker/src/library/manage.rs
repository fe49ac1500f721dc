//! What the user does with the library, from the popup or the command line.

use std::collections::BTreeMap;

use saw_core::{
    FailureKind, Result,
    audit::{Event, Record},
    library::{
        SavedTool, file,
        wire::{IMPORT, Id, Import, Notice, Request, Summary},
    },
    policy::{Action, Caller},
    text::{clip, count, quoted},
    wire::{self, Content, MAX_PATIENCE, panel::ToPanel},
};
use serde_json::{Map, Value};

use super::{recorder, store};
use crate::{
    audit,
    call::{self, Call},
    gate::{self, Need},
    output::Output,
    panel,
    task::now,
};

/// The callers that are the user. An agent saves tools one at a time.
const POPUP: &str = "The popup";
const COMMAND_LINE: &str = "cli";
const LONGEST_DESCRIPTION: usize = 300;

fn tools() -> Notice {
    let tools = store::records(|record| {
        let (time, tool) = record.definitions().next()?;
        Some(Summary {
            id: Id { origin: tool.origin.clone(), name: tool.name.clone() },
            description: clip(&tool.description, LONGEST_DESCRIPTION).into(),
            kind: tool.body.kind().into(),
            time,
        })
    });
    Notice::Tools { tools, unreadable: store::unreadable() }
}

pub fn announce() {
    panel::tell_all(|| ToPanel::Library(tools()));
    panel::refresh_page();
}

fn find(id: &Id) -> Result<std::rc::Rc<SavedTool>> {
    store::find(&id.origin, &id.name).ok_or_else(|| {
        FailureKind::NotFound.because(format!("There is no tool {}.", quoted(&id.name)), "")
    })
}

pub fn note(id: &Id, event: Event, summary: String) {
    let (origin, by) = (Some(id.origin.clone()), Some("the user".into()));
    audit::note(Record { event, origin, summary, by, ..Record::default() });
}

/// Deletes a tool, or rolls it back.
async fn edit(id: Id, deletes: bool) -> Result<Notice> {
    let own = id.clone();
    store::change(None, move || {
        let mut record = find(&own).map(|_| store::record(&own))?;
        match deletes {
            true => record.set(None, now()),
            false => record.roll_back(1, now())?,
        }
        Ok(vec![record])
    })
    .await?;
    let summary = format!("{} {}", if deletes { "Deleted" } else { "Rolled back" }, id.name);
    note(&id, Event::Changed, summary.clone());
    Ok(Notice::Done(summary + "."))
}

/// Gives what the popup that asked is told.
pub async fn serve(request: Request) -> Result<Notice> {
    Ok(match request {
        Request::Tools => tools(),
        Request::Recording => recorder::notice(),
        Request::Show(id) => {
            let (tool, record) = (find(&id)?, store::record(&id));
            let rollback = record.definitions().nth(1).map(|(_, earlier)| earlier.diff(&tool));
            Notice::Shown { id, text: file::write(&[&tool]), rollback }
        }
        Request::Export(Some(id)) => {
            Notice::File { text: file::write(&[&*find(&id)?]), name: format!("{}.json", id.name) }
        }
        Request::Export(None) => {
            let text = file::write(&store::all().iter().map(|tool| &**tool).collect::<Vec<_>>());
            Notice::File { name: "saw-tools.json".into(), text }
        }
        Request::Import(text) => import_for_popup(text).await?,
        Request::Delete(id) => edit(id, true).await?,
        Request::RollBack(id) => edit(id, false).await?,
        Request::Record(tab) => recorder::start(tab).await?,
        Request::StopRecording => recorder::stop(),
        Request::SaveRecording { name, description } => recorder::save(name, description).await?,
        Request::DiscardRecording => recorder::discard(),
    })
}

async fn import_for_popup(text: String) -> Result<Notice> {
    let call = wire::Call {
        client: POPUP.into(),
        session: None,
        tool: IMPORT.into(),
        arguments: Import { text }.arguments(),
        patience: MAX_PATIENCE,
        folder: None,
    };
    loop {
        let reply = call::from_client(call.clone()).await;
        let Some(Content::Text(text)) = reply.content.first() else { continue };
        let said = text.lines().next().unwrap_or_default();
        if reply.is_error {
            return Err(FailureKind::Invalid.because(format!("The import failed: {said}"), ""));
        } else if !saw_core::wire::is_pending(said) {
            return Ok(Notice::Done(said.into()));
        }
    }
}

/// Has the user review a file's tools, one origin at a time, and then stores them all.
pub async fn import(call: &Call, arguments: Map<String, Value>) -> Result<Output> {
    let is_user =
        [POPUP, COMMAND_LINE].iter().any(|it| call.caller == Caller::Client((*it).into()));
    let Some(Import { text }) = serde_json::from_value(arguments.into()).ok().filter(|_| is_user)
    else {
        return Err(FailureKind::Refused
            .because("Only the user can import tools.", "Use saw_suggest_and_register_tool."));
    };
    let mut tools = file::read(&text)?;
    for (index, tool) in tools.iter().enumerate() {
        super::check(tool).map_err(|failure| file::in_tool(index, failure))?;
    }
    let (total, stored) = (tools.len(), |tool: &SavedTool| store::find(&tool.origin, &tool.name));
    tools.retain(|tool| stored(tool).as_deref() != Some(tool));
    store::check_room(&tools)?;
    let mut by_origin: BTreeMap<_, Vec<_>> = BTreeMap::new();
    tools.iter().for_each(|tool| by_origin.entry(&tool.origin).or_default().push(tool));
    for (origin, own) in by_origin {
        let wish = format!("import {} for this site", count(own.len(), "tool"));
        let details = own.iter().flat_map(|tool| tool.details(stored(tool).as_deref()));
        let need = details.fold(Need::new(Action::ChangeLibrary, wish), Need::showing);
        gate::pass(call, Some(origin), None, need).await?;
    }
    let said = match total - tools.len() {
        0 => format!("Imported {}.", count(tools.len(), "tool")),
        same => format!("Imported {}; {same} had not changed.", count(tools.len(), "tool")),
    };
    let record = |tool: SavedTool| {
        let mut record =
            store::record(&Id { origin: tool.origin.clone(), name: tool.name.clone() });
        record.set(Some(tool), now());
        record
    };
    store::change(None, move || Ok(tools.into_iter().map(record).collect())).await?;
    Ok(Output::default().say(said))
}
