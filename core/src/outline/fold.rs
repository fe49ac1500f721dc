//! Most sites repeat a header, a menu and a footer on each page. One that reads as it did on the
//! page before is given as one line.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    ops::Range,
};

use super::{Excerpt, Line, select::without_refs, tokens};

/// What follows the element on a folded line.
pub const AS_BEFORE: &str = "as before";

/// Of one page. Each is remembered, and sent along with the next request.
pub const MOST_LANDMARKS: usize = 32;

/// In tokens. A fold may cost the reader a call, and it brings a note with it.
const LEAST_SAVING: usize = 30;

/// Stands for a landmark's lines, whatever their refs.
pub type Print = u64;

pub struct Landmark<Source> {
    pub lines: Range<usize>,
    pub source: Source,
}

/// A page's landmarks, each before those inside it, and which of its lines the reader is shown.
pub struct Landmarks<'l, Source> {
    pub all: &'l [Landmark<Source>],
    pub lines: &'l [Line<Source>],
    pub shown: &'l [bool],
}

impl<Source: Clone> Landmarks<'_, Source> {
    /// Those that are shown in full.
    fn seen(&self) -> impl Iterator<Item = (&Landmark<Source>, Print)> {
        let is_seen = |own: &&Landmark<Source>| {
            !own.lines.is_empty() && !self.shown[own.lines.clone()].contains(&false)
        };
        self.all.iter().filter(is_seen).take(MOST_LANDMARKS).map(|own| {
            let mut hasher = DefaultHasher::new();
            for line in &self.lines[own.lines.clone()] {
                without_refs(&line.text).hash(&mut hasher);
            }
            (own, hasher.finish())
        })
    }

    pub fn prints(&self) -> Vec<Print> {
        self.seen().map(|(_, print)| print).collect()
    }

    /// The lines that are shown, with the `known` landmarks folded; None if there is none to fold.
    /// `item` writes a landmark's element.
    pub fn fold(&self, known: &[Print], item: impl Fn(&Source) -> String) -> Option<String> {
        let (mut lines, mut shown, mut done) = (Vec::new(), Vec::new(), 0);
        for (own, print) in self.seen() {
            let Range { start, end } = own.lines;
            if start < done || !known.contains(&print) {
                continue;
            }
            let text = format!("{} {AS_BEFORE}", item(&own.source));
            let cost: usize = self.lines[start..end].iter().map(|line| line.cost).sum();
            if tokens::estimate(&text) + LEAST_SAVING <= cost {
                lines.extend_from_slice(&self.lines[done..start]);
                lines.push(Line { text, ..self.lines[start].clone() });
                shown.extend_from_slice(&self.shown[done..=start]);
                done = end;
            }
        }
        (done > 0).then(|| {
            lines.extend_from_slice(&self.lines[done..]);
            shown.extend_from_slice(&self.shown[done..]);
            Excerpt::of(&lines, shown).write(true, |_| "")
        })
    }
}
