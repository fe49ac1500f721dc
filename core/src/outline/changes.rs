//! What changed between two outlines of one document.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::{Excerpt, Line, Zone, tokens};
use crate::text::{clip, count};

/// What went matters less than what came, so only its start is quoted.
const REMOVED_LINES: usize = 3;
const REMOVED_BYTES: usize = 60;

/// How a document was last read.
pub struct Baseline<Source> {
    /// Each with whether it was shown.
    pub lines: Vec<(Line<Source>, bool)>,
    /// By [`Zone`], whether the reading stopped short of its end.
    pub cut: [bool; 3],
}

pub struct Comparison {
    /// Lines marked `+` are new or newly in view, `~` changed or moved, and `-` gone. Unmarked lines
    /// are the regions around them, and the line before each that moved.
    pub text: String,
    /// For each new line, whether the reader has now seen it.
    pub shown: Vec<bool>,
    /// How many new or changed lines did not fit.
    pub cut: usize,
    /// Whether so little stayed that the page reads better as a whole.
    pub is_new_page: bool,
}

/// The first ref in a line, by which it is known again after a change.
fn key(text: &str) -> Option<&str> {
    let mut words = text.split('[').skip(1).filter_map(|rest| rest.split([' ', ']']).next());
    words.find(|word| crate::wire::split_handle(word).is_some())
}

/// Of lines with their old places, the fewest that have to have moved to give the new order.
fn moved(places: &[(usize, usize)]) -> BTreeSet<usize> {
    // The longest run whose old places rise has stayed. `ends[n]` ends the best run of n + 1.
    let (mut ends, mut links) = (Vec::<usize>::new(), Vec::new());
    for (at, (_, old)) in places.iter().enumerate() {
        let length = ends.partition_point(|&end| places[end].1 < *old);
        links.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = at,
            None => ends.push(at),
        }
    }
    let mut has_stayed = vec![false; places.len()];
    std::iter::successors(ends.last().copied(), |&at| links[at])
        .for_each(|at| has_stayed[at] = true);
    places.iter().zip(has_stayed).filter(|(_, has)| !has).map(|((line, _), _)| *line).collect()
}

impl<Source> Baseline<Source> {
    /// `is_gone` says whether an old line that is not among `lines` has left the page, rather than
    /// the part of it that was read.
    pub fn compare(
        &self,
        lines: &[Line<Source>],
        max_tokens: usize,
        is_gone: impl Fn(&Line<Source>) -> bool,
    ) -> Comparison {
        let mut old = BTreeMap::<&str, VecDeque<usize>>::new();
        for (index, (line, _)) in self.lines.iter().enumerate() {
            old.entry(&line.text).or_default().push_back(index);
        }
        // Of equal lines, there is no telling which is which.
        let mut is_unique = vec![false; self.lines.len()];
        old.values().filter(|all| all.len() == 1).for_each(|all| is_unique[all[0]] = true);
        let (mut kept, mut places) = (vec![false; self.lines.len()], Vec::new());
        let (mut shown, mut fresh) = (vec![false; lines.len()], Vec::new());
        for (index, line) in lines.iter().enumerate() {
            let before = old.get_mut(line.text.as_str()).and_then(VecDeque::pop_front);
            before.inspect(|&at| (kept[at], shown[index]) = (true, self.lines[at].1));
            places.extend(before.filter(|&at| is_unique[at]).map(|at| (index, at)));
            let came_into_view = |at: usize| {
                !self.lines[at].1 && self.lines[at].0.zone != Zone::View && line.zone == Zone::View
            };
            if before.is_none_or(came_into_view) {
                fresh.push(index);
            }
        }

        // Past the last line that is known again, lines are new only to the reading, whose edge moved.
        let [above, _, below] = self.cut;
        for (zone, was_cut) in [(Zone::Above, above || below), (Zone::Below, below)] {
            let is_known = |at: &usize| lines[*at].zone == zone && fresh.binary_search(at).is_err();
            if let Some(edge) = (0..lines.len()).rev().find(is_known).filter(|_| was_cut) {
                fresh.retain(|&at| at < edge || lines[at].zone != zone);
            }
        }

        let new_texts: BTreeSet<_> = fresh.iter().map(|&at| lines[at].text.as_str()).collect();
        places.retain(|(at, _)| !new_texts.contains(lines[*at].text.as_str()));
        let moved = moved(&places);
        let mut before_moved: BTreeSet<_> =
            moved.iter().filter_map(|at| at.checked_sub(1)).collect();
        before_moved.retain(|at| !moved.contains(at) && fresh.binary_search(at).is_err());
        fresh.extend(moved.iter().chain(&before_moved));
        fresh.sort_unstable();

        let lost = || self.lines.iter().zip(&kept).filter(|(_, kept)| !**kept).map(|(old, _)| old);
        let lost_keys: BTreeSet<_> = lost().filter_map(|(line, _)| key(&line.text)).collect();
        let fresh_keys: BTreeSet<_> = fresh.iter().filter_map(|&at| key(&lines[at].text)).collect();
        let stays = |line: &Line<Source>| key(&line.text).is_some_and(|k| fresh_keys.contains(k));
        let removed = lost().filter(|(line, shown)| *shown && !stays(line) && is_gone(line));
        let removed: Vec<_> = removed.map(|(line, _)| line.text.as_str()).collect();
        let farewell = write_removed(&removed, max_tokens / 4);

        let mut excerpt = Excerpt::new(lines, max_tokens - tokens::estimate(&farewell));
        let of = |zone| fresh.iter().copied().filter(move |&at| lines[at].zone == zone);
        let taken = excerpt.take(of(Zone::View).chain(of(Zone::Below)).chain(of(Zone::Above)), 1);
        let text = excerpt.write(false, |at| match fresh.binary_search(&at) {
            Err(_) => "  ",
            Ok(_) if before_moved.contains(&at) => "  ",
            Ok(_) if moved.contains(&at) => "~ ",
            Ok(_) if key(&lines[at].text).is_some_and(|key| lost_keys.contains(key)) => "~ ",
            Ok(_) => "+ ",
        });
        shown.iter_mut().enumerate().for_each(|(at, shown)| *shown |= excerpt.has(at));
        Comparison {
            text: (text + &farewell).trim_start_matches('\n').into(),
            shown,
            cut: fresh.len() - taken,
            is_new_page: removed.len() > REMOVED_LINES && fresh.len() * 5 > lines.len() * 4,
        }
    }
}

fn write_removed(removed: &[&str], max_tokens: usize) -> String {
    let write = |quoted: usize| {
        let lines =
            removed[..quoted].iter().map(|line| format!("\n- {}", clip(line, REMOVED_BYTES)));
        let more = (quoted < removed.len()).then(|| count(removed.len() - quoted, "more line"));
        lines.chain(more.map(|more| format!("\n- {more}"))).collect::<String>()
    };
    let mut choices = (0..=removed.len().min(REMOVED_LINES)).rev().map(write);
    choices.find(|text| tokens::estimate(text) <= max_tokens).unwrap_or_default()
}
