//! `discover_tools` with a `query`.

use std::rc::Rc;

use saw_core::Result;

use crate::{call::Call, catalog::Group, gate, output::Output, tools::discover};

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
    let of_origins = tools.chunk_by(|a, b| a.origin == b.origin);
    let groups =
        of_origins.map(|tools| Rc::new(Group::saved(tools[0].origin.clone(), tools.into())));
    Ok(discover::listing("saved tools", &groups.collect::<Vec<_>>(), &query))
}
