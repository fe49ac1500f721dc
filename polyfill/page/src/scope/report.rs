//! Ranks findings, and cuts them before any is described.

use std::collections::BTreeSet;

use saw_core::{
    code::path::{Root, step},
    wire::inspect::{Entry, Finding, Report, is_data},
};
use wasm_bindgen::JsValue;

use super::{
    Survey, dom, naming,
    probes::{self, PROBES, library, rank, redux},
    resolve::Looked,
    shape::{self, Member},
};
use crate::js::{self, Seen};

/// More than fit a report's budget.
const MOST_FINDINGS: usize = 40;
const MEMBERS_IN_OVERVIEW: usize = 24;
const MEMBERS_IN_CLOSE_UP: usize = 200;
/// What each further finding of a kind loses in rank, so that one kind cannot crowd out the rest.
const FADING: i32 = 3;
/// How many levels below a finding a query looks, and into how many objects at most.
const SEARCH_DEPTH: usize = 2;
const MOST_SEARCHED: usize = 150;

/// The globals of the page module and of the polyfill.
const OURS: [&str; 4] = ["__sawPage", "ModelContext", "ToolActivatedEvent", "ToolCancelEvent"];
/// An object with this many classes is a library's namespace.
const CLASSES_IN_NAMESPACE: usize = 5;
const MEMBERS_OF_MINOR: usize = 4;

struct Ranked {
    path: String,
    looked: Looked,
    rank: i32,
}

pub fn overview(survey: &Survey, pristine: &[String], words: &[String]) -> Report {
    let (mut all, listed) = (globals(survey, pristine), Seen::default());
    let known = all.iter().filter(|global| global.rank == rank::LIBRARY);
    known
        .filter_map(|global| global.looked.head.value())
        .for_each(|value| _ = listed.insert(value));
    // What is hidden is still found by a query.
    all.retain(|global| global.rank > rank::HIDDEN || !words.is_empty());
    fade(&mut all, 1);
    let mut report = Report::default();
    for (kind, probe) in PROBES {
        let named = naming::named(kind, probe(survey)).into_iter();
        let mut own: Vec<_> = named
            .filter(|(_, candidate)| candidate.rank > rank::HIDDEN && !listed.has(&candidate.value))
            .map(|(root, candidate)| Ranked {
                path: root.to_string(),
                rank: candidate.rank,
                looked: candidate.into(),
            })
            .collect();
        fade(&mut own, FADING);
        if words.is_empty() {
            report.left_out += own.len().saturating_sub(2 * MOST_FINDINGS);
            own.truncate(2 * MOST_FINDINGS);
        }
        all.extend(own);
    }
    all.sort_by_key(|finding| -finding.rank);

    let (shown, mut search) = (Seen::default(), Search::new(words));
    for Ranked { path, looked: Looked { head, mut members }, rank } in all {
        let is_named = search.fits(&path) || head.about.iter().any(|about| search.fits(about));
        let mut deeper = Vec::new();
        // Each function and object is shown once, under the best finding that has it.
        let had_function = members.iter().any(Member::is_function);
        members.retain(|member| member.value().is_none_or(|v| !js::is_holder(v) || !shown.has(v)));
        if words.is_empty() {
            members.retain(|member| !member.is_private());
            let has_function = members.iter().any(Member::is_function);
            let has_nothing_new =
                had_function && !has_function || is_closure(&path) && members.is_empty();
            if has_nothing_new && path.starts_with('@') {
                continue;
            } else if head.about.is_none() && !has_function {
                members.clear();
            }
        } else if !is_named {
            deeper = search.narrow(&mut members);
            if members.is_empty() && deeper.is_empty() {
                continue;
            }
        }
        if report.findings.len() == MOST_FINDINGS {
            report.left_out += 1;
            continue;
        }
        let most = match head.value().and_then(library::best_count) {
            _ if !words.is_empty() => MEMBERS_IN_OVERVIEW,
            Some(best) => best,
            None if rank < rank::FUNCTION => MEMBERS_OF_MINOR,
            None => MEMBERS_IN_OVERVIEW,
        };
        members.iter().filter_map(Member::value).for_each(|value| _ = shown.insert(value));
        report.findings.push(finding(path, Looked { head, members }, deeper, most, words));
    }
    report
}

fn is_closure(path: &str) -> bool {
    path.starts_with("@closure(") || path.starts_with("@svelte(")
}

pub fn close_up(path: String, mut looked: Looked, words: &[String]) -> Report {
    let deeper =
        if words.is_empty() { Vec::new() } else { Search::new(words).narrow(&mut looked.members) };
    Report {
        findings: vec![finding(path, looked, deeper, MEMBERS_IN_CLOSE_UP, words)],
        ..Report::default()
    }
}

fn fade(findings: &mut [Ranked], by: i32) {
    findings.sort_by_key(|finding| -finding.rank);
    // It stops, so that the tenth store still comes before a stray global.
    findings.iter_mut().zip(0..).for_each(|(finding, place)| finding.rank -= by * place.min(10));
}

fn finding(
    path: String,
    looked: Looked,
    deeper: Vec<(String, Member)>,
    most: usize,
    words: &[String],
) -> Finding {
    let Looked { mut head, mut members } = looked;
    let search = Search::new(words);
    for member in members.iter_mut().chain([&mut head]) {
        redux::shorten_types(member, |name| search.fits(name));
    }
    // A probe has put its members in order.
    if head.about.is_none() {
        members = probes::methods_first(members);
        if !head.is_function() && members.len() + deeper.len() > 0 {
            head.about = Some(head.value().and_then(shape::class_of).unwrap_or_default());
        }
    }
    let count = members.len() + deeper.len();
    let deeper = deeper.into_iter().map(|(path, member)| member.entry_at(path));
    let members: Vec<Entry> = members.iter().map(Member::entry).chain(deeper).take(most).collect();
    Finding { head: head.entry_at(path), left_out: count - members.len(), members }
}

fn globals(survey: &Survey, pristine: &[String]) -> Vec<Ranked> {
    let pristine: BTreeSet<_> = pristine.iter().map(String::as_str).chain(OURS).collect();
    let window = js_sys::global();
    let names = js::names(&window).into_iter().filter_map(|name| name.as_string());
    let names = names.filter(|name| !pristine.contains(name.as_str()) && !is_data(name));
    let all = survey.lexicals().chain(names.filter_map(|name| shape::own(&window, name)));
    let rank = |head: Member| {
        let (path, is_private) = (Root::Name(head.name.clone()).to_string(), head.is_private());

        let mut looked = Looked::at(head);
        let functions = looked.members.iter().filter(|member| member.is_function());
        let (methods, classes): (Vec<_>, Vec<_>) = functions.partition(|member| member.is_method());
        let rank = match looked.head.value() {
            Some(value) if library::is_instance(value) => rank::LIBRARY,
            _ if is_private => rank::HIDDEN,
            // A library's makers document it, and it holds nothing of the app.
            _ if classes.len() >= CLASSES_IN_NAMESPACE => rank::DATA + 5,
            Some(value) if value.is_function() && !methods.is_empty() => rank::DATA + 5,
            _ if !methods.is_empty() => rank::OBJECT,
            Some(value) if value.is_function() => rank::FUNCTION,
            Some(value) if value.is_object() => rank::DATA,
            Some(value) if value.is_undefined() => rank::HIDDEN,
            _ => rank::HIDDEN + 20,
        };
        // What frameworks put on an element is not the element's API.
        if looked.head.value().is_some_and(dom::is_node) {
            looked.members.retain(|member| !member.is_private());
        }
        Ranked { path, looked, rank }
    };
    all.map(rank).collect()
}

struct Search<'a> {
    words: &'a [String],
    searched: Seen,
    left: usize,
}

impl<'a> Search<'a> {
    fn new(words: &'a [String]) -> Self {
        Self { words, searched: Seen::default(), left: MOST_SEARCHED }
    }

    fn score(&self, text: &str) -> usize {
        let text = text.to_ascii_lowercase();
        self.words.iter().filter(|word| text.contains(word.as_str())).count()
    }

    fn fits(&self, text: &str) -> bool {
        self.score(text) > 0
    }

    /// Keeps the members that fit, and gives those that fit further down, with their paths.
    fn narrow(&mut self, members: &mut Vec<Member>) -> Vec<(String, Member)> {
        let mut found = Vec::new();
        let mut level: Vec<_> = members.iter().map(|m| (step(&m.name), m.clone())).collect();
        for _ in 0..SEARCH_DEPTH {
            let mut next = Vec::new();
            for (path, member) in level.iter().filter(|(_, member)| !member.is_private()) {
                let value = member.value().filter(|v| JsValue::is_object(v) && !dom::is_node(v));
                if let Some(value) = value.filter(|v| self.left > 0 && self.searched.insert(v)) {
                    self.left -= 1;
                    let inner = shape::members(value).into_iter();
                    next.extend(inner.map(|inner| (format!("{path}{}", step(&inner.name)), inner)));
                }
            }
            found.extend(
                next.iter().filter(|(_, m)| !m.is_private() && self.fits(&m.name)).cloned(),
            );
            level = next;
        }
        found.sort_by_cached_key(|(path, member)| {
            usize::MAX - 2 * self.score(path) - usize::from(member.is_method())
        });
        members.retain(|m| self.fits(&m.name) || m.about.iter().any(|about| self.fits(about)));
        found
    }
}
