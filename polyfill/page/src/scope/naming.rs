//! Gives a candidate a key that no other of its kind has, and finds it by that key again. A key
//! that has come to fit none or several is an error, never a guess.

use std::collections::BTreeMap;

use saw_core::code::path::{Root, is_key};

use super::{
    Survey,
    probes::{Candidate, PROBES},
};

const MOST_OFFERED: usize = 8;

/// Those that nothing sets apart, such as the rows of a list, are left out.
pub fn named(kind: &str, candidates: Vec<Candidate>) -> Vec<(Root, Candidate)> {
    let mut counts = BTreeMap::<String, usize>::new();
    for candidate in &candidates {
        let keys: std::collections::BTreeSet<_> = candidate.keys.iter().collect();
        keys.into_iter().for_each(|key| *counts.entry(key.clone()).or_default() += 1);
    }
    let name = |candidate: Candidate| {
        let key = candidate.keys.iter().find(|key| counts[*key] == 1 && is_key(key))?.clone();
        Some((Root::Found { kind: kind.into(), key }, candidate))
    };
    candidates.into_iter().filter_map(name).collect()
}

pub fn find(survey: &Survey, kind: &str, key: &str) -> Result<Candidate, String> {
    let Some((_, probe)) = PROBES.iter().find(|(own, _)| *own == kind) else {
        let kinds = PROBES.iter().map(|(kind, _)| format!("@{kind}")).collect();
        return Err(missing(&format!("There is no @{kind}"), kind, kinds));
    };
    let mut all = probe(survey);
    let fits = |candidate: &Candidate| candidate.keys.iter().any(|own| own == key);
    let fitting = all.iter().filter(|candidate| fits(candidate)).count();
    if let (1, Some(place)) = (fitting, all.iter().position(fits)) {
        return Ok(all.swap_remove(place));
    }
    let problem = match fitting {
        0 => format!("Nothing is at @{kind}({key})"),
        _ => format!("@{kind}({key}) fits {fitting} things"),
    };
    let others = named(kind, all).into_iter().filter(|(_, other)| fitting == 0 || fits(other));
    Err(missing(&problem, key, others.map(|(root, _)| root.to_string()).collect()))
}

/// `problem`, and those of `others` that are most like `wanted`.
pub fn missing(problem: &str, wanted: &str, mut others: Vec<String>) -> String {
    let wanted = wanted.to_ascii_lowercase();
    others.sort_by_cached_key(|other| {
        let other = other.to_ascii_lowercase();
        let has = |pair: &&[u8]| other.as_bytes().windows(2).any(|own| own == *pair);
        usize::MAX - wanted.as_bytes().windows(2).filter(has).count()
    });
    others.truncate(MOST_OFFERED);
    match others.is_empty() {
        true => format!("{problem}."),
        false => format!("{problem}. Nearest: {}", others.join("; ")),
    }
}
