//! One row of the drawer: a call from its approval to its result, or any other single entry.

use std::collections::{BTreeSet, HashMap};

use js_sys::Date;
use saw_core::{
    Millis,
    audit::{Entry, Event},
};
use sycamore::{
    prelude::*,
    web::{events, tags::*},
};

use crate::widgets::{each, fact, foreign, when};

/// Entries, oldest first. Never empty.
#[derive(Clone, PartialEq)]
pub struct Row(Vec<Entry>);

impl Row {
    pub fn key(&self) -> (u64, usize) {
        (self.0[0].seq, self.0.len())
    }

    fn last(&self) -> &Entry {
        &self.0[self.0.len() - 1]
    }

    /// A call may read a page before it does what it came for, and only that has details.
    fn main(&self) -> &Entry {
        let is_deed = |Entry { record, .. }: &&Entry| {
            record.event != Event::Finished && !record.detail.is_empty()
        };
        self.0.iter().rfind(is_deed).unwrap_or(&self.0[0])
    }

    /// The class and the word for how it stands.
    fn verdict(&self) -> (&'static str, &'static str) {
        let last = &self.last().record;
        let refused = self.0.iter().any(|entry| entry.record.event == Event::Refused);
        match if refused { Event::Refused } else { last.event } {
            Event::Refused => ("bad", "Refused"),
            Event::Finished if last.outcome.as_deref() == Some("ok") => ("good", "Done"),
            Event::Finished => ("bad", "Failed"),
            Event::Allowed => ("good", "Allowed"),
            Event::Discovered => ("", "Discovered"),
            Event::Assembled => ("", "Assembled"),
            Event::Granted => ("", "Granted"),
            Event::Revoked => ("", "Revoked"),
            Event::Changed => ("", "Changed"),
        }
    }
}

/// Takes entries and gives rows, both newest first.
pub fn group(entries: &[Entry]) -> Vec<Row> {
    let mut rows = Vec::<Row>::new();
    let mut unfinished = HashMap::new();
    for entry in entries.iter().rev() {
        let event = entry.record.event;
        let is_step = matches!(event, Event::Allowed | Event::Refused | Event::Finished);
        let call = entry.record.call.as_ref().filter(|_| is_step);
        let place = call.map_or(rows.len(), |call| *unfinished.entry(call).or_insert(rows.len()));
        match rows.get_mut(place) {
            Some(row) => row.0.push(entry.clone()),
            None => rows.push(Row(vec![entry.clone()])),
        }
        if let (Some(call), Event::Finished) = (call, event) {
            unfinished.remove(call);
        }
    }
    rows.reverse();
    rows
}

/// `opened` outlives the row, which is built again when its call moves on.
pub fn view(row: Row, opened: Signal<BTreeSet<u64>>) -> View {
    let Entry { seq, time, .. } = row.0[0];
    let record = row.main().record.clone();
    let (class, word) = row.verdict();
    let caller = record.caller.map_or("You".into(), |caller| caller.to_string());
    let took = row.last().record.ms.map(|ms| format!("{ms} ms"));
    let about = [Some(caller), record.tool, record.origin.map(|o| o.to_string()), took];
    let about = each(about.into_iter().flatten().enumerate(), |(place, text)| {
        (if place == 0 { "" } else { " · " }, foreign(&text))
    });
    let head = summary().children((
        span().class(format!("tag {class}")).children(word),
        span().class("what").children(foreign(&record.summary)),
        small().class("time").children(moment(time)),
        small().class("about").children(about),
    ));
    let is_open = move || opened.with(|opened| opened.contains(&seq));
    let node = create_node_ref();
    let toggle = move |_| {
        let open = saw_chrome::member(&node.get(), "open").is_truthy();
        opened.update(|opened| if open { opened.insert(seq) } else { opened.remove(&seq) });
    };
    let body = when(is_open, move || each(&row.0, facts));
    let entry = details().class("entry").r#ref(node).bool_attr("open", untrack(is_open));
    entry.on(events::toggle, toggle).children((head, body)).into()
}

fn facts(entry: &Entry) -> View {
    let record = &entry.record;
    let optional = |name, value: &Option<String>| value.as_ref().map(|v| fact(name, foreign(v)));
    let by = if record.event == Event::Refused { "Why" } else { "Allowed by" };
    let list = dl().class("facts").children((
        fact("Entry", (format!("{} · ", entry.seq), foreign(&record.summary))),
        optional(by, &record.by),
        optional("Outcome", &record.outcome),
    ));
    let detail = (!record.detail.is_empty()).then(|| pre().children(foreign(&record.detail)));
    (list, detail.map(View::from)).into()
}

/// The local time, with the date unless that is today.
fn moment(time: Millis) -> String {
    let date = Date::new(&(time as f64).into());
    let clock =
        format!("{:02}:{:02}:{:02}", date.get_hours(), date.get_minutes(), date.get_seconds());
    if date.to_date_string() == Date::new_0().to_date_string() {
        return clock;
    }
    format!("{}-{:02}-{:02} {clock}", date.get_full_year(), date.get_month() + 1, date.get_date())
}
