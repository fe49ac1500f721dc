//! Ranks findings, and cuts them before any is described.

use std::collections::BTreeSet;

use saw_core::{
    code::path::{Root, step},
    wire::inspect::{Entry, Finding, Report, is_data},
};
use wasm_bindgen::JsValue;

use super::{
    Survey, dom, naming,
    probes::{PROBES, library, rank},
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
    fade(&mut all, 1);
    for (kind, probe) in PROBES {
        let named = naming::named(kind, probe(survey)).into_iter();
        let mut own: Vec<_> = named
            .filter(|(_, candidate)| candidate.rank > rank::HIDDEN && !listed.has(&candidate.value))
            .take(2 * MOST_FINDINGS)
            .map(|(root, candidate)| Ranked {
                path: root.to_string(),
                rank: candidate.rank,
                looked: candidate.into(),
            })
            .collect();
        fade(&mut own, FADING);
        all.extend(own);
    }
    all.sort_by_key(|finding| -finding.rank);

    let (mut report, shown, mut search) = (Report::default(), Seen::default(), Search::new(words));
    for Ranked { path, looked: Looked { head, mut members }, rank } in all {
        let mut deeper = Vec::new();
        if !words.is_empty()
            && !search.fits(&path)
            && !head.about.iter().any(|about| search.fits(about))
        {
            deeper = search.narrow(&mut members);
            if members.is_empty() && deeper.is_empty() {
                continue;
            }
        } else if words.is_empty() {
            let had_any = members.iter().any(Member::is_function);
            // Each function is shown once, under the best finding that has it.
            members.retain(|m| {
                !m.is_private() && m.value().is_none_or(|v| !v.is_function() || !shown.has(v))
            });
            if had_any
                && !members.iter().any(Member::is_function)
                && rank < rank::STORE
                && path.starts_with('@')
            {
                continue;
            }
            if head.about.is_none() && !members.iter().any(Member::is_function) {
                members.clear();
            }
        }
        if report.findings.len() == MOST_FINDINGS {
            report.left_out += 1;
            continue;
        }
        members.iter().filter_map(Member::value).for_each(|value| _ = shown.insert(value));
        report.findings.push(finding(path, Looked { head, members }, deeper, MEMBERS_IN_OVERVIEW));
    }
    report
}

pub fn close_up(path: String, mut looked: Looked, words: &[String]) -> Report {
    let deeper =
        if words.is_empty() { Vec::new() } else { Search::new(words).narrow(&mut looked.members) };
    Report { findings: vec![finding(path, looked, deeper, MEMBERS_IN_CLOSE_UP)], left_out: 0 }
}

fn fade(findings: &mut [Ranked], by: i32) {
    findings.sort_by_key(|finding| -finding.rank);
    // It stops, so that the tenth store still comes before a stray global.
    findings.iter_mut().zip(0..).for_each(|(finding, place)| finding.rank -= by * place.min(10));
}

fn finding(path: String, looked: Looked, deeper: Vec<(String, Member)>, most: usize) -> Finding {
    let Looked { mut head, mut members } = looked;
    // A probe has put its members in order.
    if head.about.is_none() {
        members
            .sort_by_key(|member| (member.is_private(), !member.is_method(), member.is_function()));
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
    let pristine: BTreeSet<_> = pristine.iter().map(String::as_str).chain(["__sawPage"]).collect();
    let window = js_sys::global();
    let names = js::names(&window).into_iter().filter_map(|name| name.as_string());
    let names = names.filter(|name| !pristine.contains(name.as_str()) && !is_data(name));
    let all = survey.lexicals().chain(names.filter_map(|name| shape::own(&window, name)));
    let rank = |head: Member| {
        let (path, is_private) = (Root::Name(head.name.clone()).to_string(), head.is_private());
        let is_class = !head.is_method() && head.is_function();
        let mut looked = Looked::at(head);
        let methods = looked.members.iter().filter(|member| member.is_method()).count();
        let rank = match looked.head.value() {
            Some(value) if library::recognise(value).is_some() => rank::LIBRARY,
            _ if is_private => rank::HIDDEN,
            // A library's namespace or class: its makers document it, and it holds none of the app.
            Some(value) if methods > 0 && (is_class || value.is_function() || path.len() < 3) => {
                rank::FUNCTION - 5
            }
            _ if methods > 0 => rank::OBJECT,
            Some(value) if value.is_function() => rank::FUNCTION,
            Some(value) if value.is_object() => rank::DATA,
            _ => rank::HIDDEN + 1,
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
