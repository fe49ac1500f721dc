//! `discover_tools` with a `query`.

use saw_core::{Result, wire::page::Definition};

use crate::{call::Call, gate, output::Output, tools::discover};

/// Searches the saved tools of every origin that the caller may read.
pub async fn search(call: &Call, query: &str) -> Result<Output> {
    let query = query.to_lowercase();
    let mut tools = super::all();
    tools.retain(|tool| {
        let text = format!("{} {} {}", tool.origin, tool.name, tool.description).to_lowercase();
        query.split_whitespace().all(|word| text.contains(word))
            && gate::may_read(call, &tool.origin)
    });
    tools.sort_by(|a, b| (&a.origin, &a.name).cmp(&(&b.origin, &b.name)));
    let found: Vec<_> =
        tools.iter().map(|tool| (tool.origin.clone(), Definition::from(&**tool))).collect();
    Ok(Output::default().quote_library(&discover::listing(&found)))
}
