//! What the document has loaded, as Resource Timing has kept it.

use saw_core::outline::logs::{Exchange, Outcome};
use serde::Deserialize;

use super::dom;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Timing {
    name: String,
    initiator_type: String,
    start_time: f64,
    duration: f64,
    /// 0 where the request failed, or another origin does not tell.
    response_status: u16,
}

#[inline(never)]
pub fn loaded() -> Vec<Exchange> {
    let Some(performance) = dom::window().performance() else { return Vec::new() };
    let entries = performance
        .get_entries_by_type("navigation")
        .concat(&performance.get_entries_by_type("resource"));
    let here = format!("{}/", dom::window().origin());
    let has_status = |timing: &Timing| match timing.initiator_type.as_str() {
        "fetch" | "xmlhttprequest" => true,
        "navigation" | "iframe" | "frame" | "beacon" | "ping" => false,
        _ => timing.name.starts_with(&here),
    };
    let exchange = |timing: Timing| Exchange {
        began: performance.time_origin() + timing.start_time,
        method: None,
        outcome: match timing.response_status {
            0 if has_status(&timing) => Outcome::Error("failed or unreadable".into()),
            0 => Outcome::Unknown,
            status => Outcome::Status(status),
        },
        url: timing.name,
        kind: timing.initiator_type,
        duration: Some(timing.duration),
    };
    saw_chrome::from_js::<Vec<Timing>>(&entries)
        .unwrap_or_default()
        .into_iter()
        .map(exchange)
        .collect()
}
