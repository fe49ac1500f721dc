//! Inspection: what a page's own scripts offer to code, as names and shapes. It reads property
//! descriptors, never properties, so no getter of the page's runs.
//!
//! A [`Survey`] holds what the probes share. Each file of `probes/` turns that into candidates,
//! `naming` gives each a path, `report` ranks them, and `resolve` finds one again by its path.

mod dom;
mod handlers;
mod naming;
mod probes;
mod reach;
mod report;
mod resolve;
mod shape;
mod survey;

use saw_core::{
    code::path::Path,
    wire::{
        inspect::{API, Inspect, Report},
        page::Fault,
    },
};
use survey::Survey;
use wasm_bindgen::JsValue;

use crate::js;

/// As many as Resource Timing keeps unless a page asks for more.
const MOST_REQUESTS: usize = 250;

/// `access` is what `reach::reach` gave, or undefined without the debugger.
pub fn inspect(request: &Inspect, access: &JsValue) -> Result<Report, Fault> {
    let survey = Survey::resume(access);
    let words = request.query.iter().flat_map(|query| query.split_whitespace());
    let words: Vec<_> = words.map(str::to_ascii_lowercase).collect();
    match &request.path {
        None => Ok(Report {
            requests: requests(),
            ..report::overview(&survey, &request.pristine, &words)
        }),
        Some(path) if path == API => Ok(Report { requests: requests(), ..Report::default() }),
        Some(path) => {
            let path = Path::parse(path).map_err(|failure| Fault::NoSuchPath(failure.cause))?;
            let found = resolve::look(&survey, &path).map_err(Fault::NoSuchPath)?;
            Ok(report::close_up(path.to_string(), found, &words))
        }
    }
}

fn requests() -> Vec<String> {
    let all = js::call(&js::global("performance"), "getEntriesByType", &[&"resource".into()]);
    let prototype = dom::prototype("PerformanceResourceTiming");
    let address = |entry: JsValue| {
        let kind = js::inherited(&prototype, "initiatorType", &entry).as_string()?;
        matches!(kind.as_str(), "fetch" | "xmlhttprequest")
            .then(|| js::inherited(&prototype, "name", &entry).as_string())?
    };
    js::elements(&all.unwrap_or_default(), u32::MAX)
        .filter_map(address)
        .take(MOST_REQUESTS)
        .collect()
}
