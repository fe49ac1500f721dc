//! Tells a client in a result which tools have appeared or left, as several never fetch their list
//! a second time.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap, HashSet},
    rc::Rc,
};

use saw_core::{
    Millis, Origin,
    policy::Caller,
    text::count,
    tools::{RegisterTool, Tool},
};

use super::{Group, VERSION, groups, prefer, read};
use crate::{call::Call, gate, output::Output};

/// How long after a change a result waits for the page's new tools, so that it can name them.
const NEWS_TIME: Millis = 150;
const MOST_ORIGINS: usize = 3;
const MOST_NAMES: usize = 6;

/// What was on offer at a client's last result, after the version of that.
type Told = (u64, Vec<Rc<Group>>);

thread_local! {
    static TOLD: RefCell<HashMap<Caller, Told>> = RefCell::default();
}

/// The groups of `these` that are not among `those`.
fn without<'a>(these: &'a [Rc<Group>], those: &[Rc<Group>]) -> Vec<&'a Group> {
    let those: HashSet<_> = those.iter().map(Rc::as_ptr).collect();
    these.iter().filter(|group| !those.contains(&Rc::as_ptr(group))).map(|group| &**group).collect()
}

fn names(group: &Group) -> impl Iterator<Item = &str> {
    group.entries.iter().filter_map(|entry| entry.listed_name.as_deref())
}

/// Call when the work is done, before [`with_news`].
pub async fn await_news(call: &Call) {
    if let (Some(tab), None) = (call.tab.get(), &call.document) {
        read::settled(Some(tab), NEWS_TIME).await;
        prefer(tab);
    }
}

pub fn with_news(call: &Call, output: Output) -> Output {
    if call.document.is_some() {
        return output;
    }
    if TOLD.with_borrow(|told| {
        told.get(&call.caller).is_some_and(|(version, _)| *version == VERSION.get())
    }) {
        return output;
    }
    let current = groups();
    let told = TOLD
        .with_borrow_mut(|told| told.insert(call.caller.clone(), (VERSION.get(), current.clone())));
    // Saved tools were in the list that a client fetched when it started.
    let saved = || current.iter().filter(|group| group.document().is_none()).cloned().collect();
    let before = told.map_or_else(saved, |(_, groups)| groups);
    let (added, removed) = (without(&current, &before), without(&before, &current));

    // These results name the tools themselves.
    let just_listed = |group: &Group| match group.document() {
        Some(document) => call.names_tools.get() && Some(document.tab) == call.tab.get(),
        None => call.tool == RegisterTool::NAME && call.origin().as_ref() == Some(&group.origin),
    };
    let mut news: BTreeMap<&Origin, [Vec<&str>; 2]> = BTreeMap::new();
    for (side, (these, those)) in [(&added, &removed), (&removed, &added)].into_iter().enumerate() {
        let kept: HashSet<_> = those.iter().flat_map(|group| names(group)).collect();
        for group in
            these.iter().filter(|group| !just_listed(group) && gate::may_read(call, &group.origin))
        {
            for name in names(group).filter(|name| !kept.contains(name)) {
                news.entry(&group.origin).or_default()[side].push(name);
            }
        }
    }
    if news.is_empty() {
        return output;
    }
    let mut news: Vec<_> = news.into_iter().collect();
    news.sort_by_key(|(origin, _)| call.origin().as_ref() != Some(origin));
    let heading = match news.len().saturating_sub(MOST_ORIGINS) {
        0 => "Tools changed (call_tool takes these names):".into(),
        more => format!(
            "Tools changed here and on {} (call_tool takes these names):",
            count(more, "more site")
        ),
    };
    news.iter().take(MOST_ORIGINS).fold(output.say(heading), |output, (origin, sides)| {
        let line =
            |(word, names): (&str, &Vec<&str>)| match names.split_at(names.len().min(MOST_NAMES)) {
                ([], _) => None,
                (all, []) => Some(format!("{word}: {}", all.join(" "))),
                (some, more) => Some(format!("{word}: {} and {} more", some.join(" "), more.len())),
            };
        let lines: Vec<_> = ["new", "gone"].into_iter().zip(sides).filter_map(line).collect();
        output.quote_known(origin, &lines.join("\n"))
    })
}
