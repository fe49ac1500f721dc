//! `saw_inspect_page_scope`.

use saw_core::{
    Result,
    audit::Event,
    tools::InspectScope,
    wire::{inspect::Inspect, page::ToPage},
};

use crate::{
    audit,
    browser::tabs,
    call::Call,
    gate::{self, Need},
    output::Output,
    page::PROMPT,
};

pub async fn run(call: &Call, InspectScope { tab, query, path }: InspectScope) -> Result<Output> {
    let document = tabs::document(call, tab.as_deref()).await?;
    let page = gate::enter(call, document, Need::read("inspect this page's scripts")).await?;
    let (pristine, debugger) = futures::join!(page.pristine_globals(), page.debugger());
    let request = ToPage::Inspect(Inspect { pristine: pristine?, query, path });
    let (report, note): (String, _) = match debugger {
        Ok(debugger) => (page.ask_page_with_lexicals(debugger, &request).await?, None),
        Err(_) => (
            page.ask_page(&request, PROMPT).await?,
            Some("Without the debugger, top-level let, const and class are not listed."),
        ),
    };
    audit::note(call.record(Event::Discovered, call.origin(), "The page's objects and functions"));
    Ok(note.into_iter().fold(Output::default().quote(page.permit(), &report), Output::say))
}

pub fn listen() {}
