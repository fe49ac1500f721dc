//! Chooses the lines that fit a bound.

use std::collections::BTreeMap;

use super::{Line, Zone, tokens};
use crate::{text::clip, wire::split_handle};

/// A `…` line, which stands where lines were passed over.
const GAP_COST: usize = 2;

/// Some of a page's lines, each under the lines of the regions around it.
pub struct Excerpt<'l, Source> {
    lines: &'l [Line<Source>],
    chosen: Vec<bool>,
    room: usize,
    is_empty: bool,
}

impl<'l, Source> Excerpt<'l, Source> {
    pub fn new(lines: &'l [Line<Source>], max_tokens: usize) -> Self {
        Self { lines, chosen: vec![false; lines.len()], room: max_tokens, is_empty: true }
    }

    /// Lines that have been chosen already.
    pub(super) fn of(lines: &'l [Line<Source>], chosen: Vec<bool>) -> Self {
        Self { lines, chosen, room: 0, is_empty: false }
    }

    /// Takes lines, at `extra` tokens more for each, until one does not fit. Gives their number.
    pub fn take(&mut self, indices: impl IntoIterator<Item = usize>, extra: usize) -> usize {
        indices.into_iter().take_while(|&index| self.take_one(index, extra)).count()
    }

    fn take_one(&mut self, index: usize, extra: usize) -> bool {
        let path = std::iter::successors(Some(index), |&at| self.lines[at].parent);
        let new: Vec<_> = path.take_while(|&at| !self.chosen[at]).collect();
        let gap = |at: usize| at > 0 && !self.chosen[at - 1] && !new.contains(&(at - 1));
        let cost = |&at: &usize| self.lines[at].cost + extra + GAP_COST * usize::from(gap(at));
        match self.room.checked_sub(new.iter().map(cost).sum()) {
            Some(room) => {
                self.room = room;
                new.iter().for_each(|&at| self.chosen[at] = true);
            }
            // Paging has to advance, so a first line is taken anyway and cut when it is written.
            None if self.is_empty => self.chosen[index] = true,
            None => return false,
        }
        self.is_empty = false;
        true
    }

    pub fn has(&self, index: usize) -> bool {
        self.chosen[index]
    }

    /// The lines in the page's order, each after its `mark`. Equal neighbours are written once.
    pub fn write(&self, gaps: bool, mark: impl Fn(usize) -> &'static str) -> String {
        let (mut text, mut index) = (String::new(), 0);
        while let Some(line) = self.lines.get(index) {
            let same = |&at: &usize| {
                let other = &self.lines[at];
                self.chosen[at] && other.text == line.text && other.depth == line.depth
            };
            let repeats = (index..self.lines.len()).take_while(same).count();
            if repeats > 0 {
                if gaps && !text.is_empty() && !self.chosen[index - 1] {
                    text.push_str("…\n");
                }
                text.extend([mark(index), &"        "[..line.depth], &line.text]);
                if repeats > 2 {
                    text.push_str(&format!(" (×{repeats})"));
                }
                text.push('\n');
            }
            index += if repeats > 2 { repeats } else { 1 };
        }
        text.pop();
        text
    }

    fn write_within(&self, gaps: bool, max_tokens: usize) -> String {
        let mut text = self.write(gaps, |_| "");
        while !text.contains('\n') && text.len() > 16 && tokens::estimate(&text) > max_tokens {
            text = clip(&text, text.len() * 3 / 4).into_owned();
        }
        text
    }
}

/// What is in view, then what follows it, then what is above it if all of that fits. Gives the
/// text, and which lines it holds.
pub fn first_page<Source>(lines: &[Line<Source>], max_tokens: usize) -> (String, Vec<bool>) {
    let mut excerpt = Excerpt::new(lines, max_tokens);
    if lines.iter().map(|line| line.cost).sum::<usize>() <= max_tokens {
        excerpt.take(0..lines.len(), 0);
    } else {
        let of = |zone| (0..lines.len()).filter(move |&at| lines[at].zone == zone);
        excerpt.take(of(Zone::View).chain(of(Zone::Below)), 0);
        if excerpt.is_empty {
            excerpt.take(of(Zone::Above), 0);
        }
    }
    (excerpt.write_within(true, max_tokens), excerpt.chosen)
}

/// As many of the lines in `order` as fit, and their number. A page ends where `order` wraps round.
pub fn page<Source>(lines: &[Line<Source>], order: &[usize], max_tokens: usize) -> (String, usize) {
    let mut excerpt = Excerpt::new(lines, max_tokens);
    let run = order.chunk_by(|a, b| a < b).next().unwrap_or_default();
    let taken = excerpt.take(run.iter().copied(), 0);
    (excerpt.write_within(false, max_tokens), taken)
}

/// The lines that a first page did not show: from where it stopped to the end, then from the top.
pub fn rest<Source>(lines: &[Line<Source>], shown: &[String]) -> Vec<usize> {
    let mut left = BTreeMap::<&str, usize>::new();
    shown.iter().for_each(|text| *left.entry(text).or_default() += 1);
    let start = lines.iter().position(|line| line.zone != Zone::Above).unwrap_or(0);
    let is_new = |&at: &usize| match left.get_mut(lines[at].text.as_str()) {
        Some(count @ 1..) if lines[at].zone != Zone::Above => {
            *count -= 1;
            false
        }
        _ => true,
    };
    let mut order: Vec<_> = (0..lines.len()).filter(is_new).collect();
    let above = |at: &usize| *at < start || lines[*at].zone == Zone::Above;
    let top: Vec<_> = order.extract_if(.., |at| above(at)).collect();
    order.extend(top);
    order
}

/// The lines that hold every word of `query`, or of one of its alternatives between `|`. Each comes
/// after the heading above it, and a matching heading or region brings the line that follows it.
pub fn find<Source>(lines: &[Line<Source>], query: &str) -> Vec<usize> {
    let query = query.to_lowercase();
    let choices = query.split('|').map(|choice| choice.split_whitespace().collect::<Vec<_>>());
    let choices: Vec<_> = choices.filter(|words| !words.is_empty()).collect();
    let (mut found, mut heading, mut introduced) = (Vec::new(), None, false);
    for (index, line) in lines.iter().enumerate() {
        let text = without_refs(&line.text).to_lowercase();
        let matches = choices.iter().any(|words| words.iter().all(|word| text.contains(word)));
        let is_heading = text.starts_with('#');
        if is_heading {
            heading = Some(index);
        }
        if matches || introduced {
            found.extend(heading.take().filter(|&at| at != index));
            found.push(index);
        }
        let opens = lines.get(index + 1).is_some_and(|next| next.parent == Some(index));
        introduced = matches && (is_heading || opens);
    }
    found
}

/// A number that is looked for must not be found in a ref.
pub(super) fn without_refs(text: &str) -> String {
    let parts = text.split('[').map(|part| match part.split_once(' ') {
        Some((first, rest)) if split_handle(first).is_some() => rest,
        _ => part,
    });
    parts.collect::<Vec<_>>().join("[")
}
