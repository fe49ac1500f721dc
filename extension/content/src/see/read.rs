//! Outlines and text within a bound, the pages after the first, and changes.

use std::cell::RefCell;

use saw_core::{
    FailureKind, Result,
    outline::{
        self, Baseline, DEFAULT_TOKENS, Frame, Line, Mode, Outline, Print, Reading, Ref, Zone,
        tokens, words,
    },
    text::{clip, count, quoted},
};
use web_sys::Element;

use super::{
    dom, item, popups, refs, resolve, tree,
    walk::{Reach, Walked, walk},
};

const LONGEST_TITLE: usize = 120;
const LONGEST_PATH: usize = 160;

/// A reading that did not fit, which a cursor goes on with.
struct Unfinished {
    mode: Mode,
    /// Read in full at the first cursor, and kept so that the pages fit together.
    rest: Rest,
    /// The number of the cursor that starts it. A later cursor adds the lines given since.
    first: u32,
}

enum Rest {
    Unread { roots: Vec<Element>, by_view: bool, shown: Vec<String> },
    Read { walked: Walked, order: Vec<usize> },
}

#[derive(Default)]
struct Memory {
    page: Option<Baseline<Element>>,
    /// Kept apart, so that the page is not news when a dialog closes.
    modal: Option<Baseline<Element>>,
    heading: String,
    unfinished: Option<Unfinished>,
    /// The highest cursor so far.
    last_cursor: u32,
}

thread_local! {
    static MEMORY: RefCell<Memory> = RefCell::default();
}

pub fn read(reading: &Reading) -> Result<Outline> {
    let Reading { mode, query, target, cursor, max_tokens } = reading;
    let heading = heading();
    let max_tokens = &room(*max_tokens, &heading);
    let scope = target.as_ref().filter(|_| cursor.is_none()).map(resolve).transpose()?;
    let by_view = scope.is_none();
    let roots: Vec<_> = scope.or_else(tree::root).into_iter().collect();
    let outline = MEMORY.with_borrow_mut(|memory| match (cursor, query) {
        (Some(cursor), _) => memory.resume(cursor, *max_tokens),
        (None, Some(query)) => {
            let walked = walk(&roots, *mode, Reach::Search, false);
            let order = outline::find(&walked.lines, query);
            // The query is put to every frame, whether or not its own line matches.
            let frames = walked.frames.clone();
            let cursor = memory.suspend(*mode, Rest::Read { walked, order });
            memory.resume(&cursor, *max_tokens).map(|outline| Outline { frames, ..outline })
        }
        (None, None) => {
            let sight = if by_view {
                Sight::new(*mode, *max_tokens)
            } else {
                let walked = walk(&roots, *mode, Reach::Tokens(*max_tokens), false);
                Sight { mode: *mode, roots, walked, kind: Of::Target }
            };
            memory.heading.clone_from(&heading);
            Ok(memory.first(sight, *max_tokens, &[]))
        }
    })?;
    Ok(Outline { heading, ..outline })
}

/// What changed since this document last gave an outline or its changes; the outline itself if it
/// has given none. Frames of other origins are named, and not read.
#[inline(never)]
pub fn changes(max_tokens: usize, known: &[Print]) -> Outline {
    let heading = heading();
    let max_tokens = room(max_tokens, &heading);
    let sight = Sight::new(Mode::Outline, max_tokens);
    MEMORY.with_borrow_mut(|memory| {
        let is_same_heading = std::mem::replace(&mut memory.heading, heading.clone()) == heading;
        let baseline = match (sight.kind, memory.modal.take()) {
            (Of::Modal, modal) => modal,
            (_, modal) => memory.page.take().map(|mut page| {
                page.lines.extend(modal.into_iter().flat_map(|modal| modal.lines));
                page
            }),
        };
        let is_whole = !sight.walked.cut.contains(&true);
        let is_gone = |line: &Line<Element>| is_whole || !tree::is_visible(&line.source);
        let compared = baseline.map(|old| old.compare(&sight.walked.lines, max_tokens, is_gone));
        let Some(compared) = compared.filter(|compared| !compared.is_new_page) else {
            return Outline { heading, ..memory.first(sight, max_tokens, known) };
        };
        let left_out = (compared.cut > 0)
            .then(|| format!("Left out: {}; observe shows them.", count(compared.cut, "new line")));
        let frames = sight.walked.frames.clone();
        Outline {
            heading: if is_same_heading { String::new() } else { heading },
            text: compared.text,
            is_changes: true,
            left_out,
            frames,
            landmarks: memory.remember(sight, compared.shown),
            is_folded: false,
        }
    })
}

/// The tokens that the heading leaves.
fn room(max_tokens: usize, heading: &str) -> usize {
    max_tokens.saturating_sub(tokens::estimate(heading))
}

/// The path and the title. The origin is in the label around them.
fn heading() -> String {
    let at = dom::window().location();
    let path = [at.pathname(), at.search(), at.hash()].map(Result::unwrap_or_default).concat();
    let mut heading = clip(&path, LONGEST_PATH).into_owned();
    let title = words::tidy(&dom::document().title());
    if !title.is_empty() {
        heading.push(' ');
        words::push_quoted(&mut heading, &title, LONGEST_TITLE);
    }
    heading
}

#[derive(Clone, Copy, PartialEq)]
enum Of {
    Page,
    Modal,
    Target,
}

/// One walk, and what it was of.
struct Sight {
    mode: Mode,
    kind: Of,
    /// What a cursor goes on to read.
    roots: Vec<Element>,
    walked: Walked,
}

impl Sight {
    fn new(mode: Mode, max_tokens: usize) -> Self {
        // The same reach under every small bound, or its edge would be taken for a change.
        let reach = Reach::Tokens(max_tokens.max(DEFAULT_TOKENS));
        let roots: Vec<_> = tree::root().into_iter().collect();
        let Some(modal) = tree::modal() else {
            return Self { mode, kind: Of::Page, walked: walk(&roots, mode, reach, true), roots };
        };
        let mut front = vec![modal];
        for popup in popups::beside(&front[0]) {
            let is_apart =
                |other: &Element| !tree::contains(other, &popup) && !tree::contains(&popup, other);
            if tree::is_visible(&popup) && front.iter().all(is_apart) {
                front.push(popup);
            }
        }
        Self { mode, kind: Of::Modal, walked: walk(&front, mode, reach, true), roots }
    }
}

impl Memory {
    /// Like [`Self::resume`], it leaves the heading to its caller.
    fn first(&mut self, sight: Sight, max_tokens: usize, known: &[Print]) -> Outline {
        let Walked { lines, frames, cut, .. } = &sight.walked;
        let (text, shown) = outline::first_page(lines, max_tokens);
        let lacks = |zone: Zone| {
            cut[zone as usize]
                || lines.iter().zip(&shown).any(|(line, shown)| line.zone == zone && !shown)
        };
        let parts = [
            (lacks(Zone::Above), "what is above"),
            (lacks(Zone::View) || lacks(Zone::Below), "what follows"),
            (sight.kind == Of::Modal, "the page behind this dialog"),
        ];
        let parts: Vec<_> =
            parts.iter().filter(|(lacks, _)| *lacks).map(|(_, part)| *part).collect();
        let left_out = (!parts.is_empty()).then(|| {
            let given = lines.iter().zip(&shown).filter(|(_, shown)| **shown);
            let shown = given.map(|(line, _)| line.text.clone()).collect();
            let (roots, by_view) = (sight.roots.clone(), sight.kind != Of::Target);
            let cursor = self.suspend(sight.mode, Rest::Unread { roots, by_view, shown });
            format!(
                "Left out: {}. Observe with cursor \"{cursor}\", query or target.",
                parts.join(", ")
            )
        });
        let frames = named_in(&text, frames);
        let may_fold = sight.kind == Of::Page && !known.is_empty();
        let folded = may_fold.then(|| sight.walked.landmarks(&shown).fold(known, item::region));
        let folded = folded.flatten();
        Outline {
            is_folded: folded.is_some(),
            text: folded.unwrap_or(text),
            left_out,
            frames,
            landmarks: self.remember(sight, shown),
            ..Outline::default()
        }
    }

    /// Gives the landmarks that the reader knows, if it was an outline of the page.
    fn remember(&mut self, sight: Sight, shown: Vec<bool>) -> Option<Vec<Print>> {
        let is_of_page = (sight.mode, sight.kind) == (Mode::Outline, Of::Page);
        let prints = is_of_page.then(|| sight.walked.landmarks(&shown).prints());
        let Walked { lines, cut, .. } = sight.walked;
        let baseline = Some(Baseline { lines: lines.into_iter().zip(shown).collect(), cut });
        match (sight.mode, sight.kind) {
            (Mode::Outline, Of::Page) => (self.page, self.modal) = (baseline, None),
            (Mode::Outline, Of::Modal) => self.modal = baseline,
            _ => {}
        }
        prints
    }

    /// Gives the cursor.
    fn suspend(&mut self, mode: Mode, rest: Rest) -> String {
        self.last_cursor += 1;
        self.unfinished = Some(Unfinished { mode, rest, first: self.last_cursor });
        Ref { letters: &refs::letters(), number: self.last_cursor }.cursor()
    }

    fn resume(&mut self, cursor: &str, max_tokens: usize) -> Result<Outline> {
        let stale = || {
            FailureKind::Gone.because(
                format!("Cursor {} is not from the latest reading of this page.", quoted(cursor)),
                "Call observe without it.",
            )
        };
        let Ref { letters, number } = Ref::of_cursor(cursor).ok_or_else(stale)?;
        let is_ours = letters == refs::letters() && number <= self.last_cursor;
        let Unfinished { mode, rest, first } =
            self.unfinished.as_mut().filter(|_| is_ours).ok_or_else(stale)?;
        let done = number.checked_sub(*first).ok_or_else(stale)? as usize;
        if let Rest::Unread { roots, by_view, shown } = rest {
            let walked = walk(roots, *mode, Reach::All, *by_view);
            *rest = Rest::Read { order: outline::rest(&walked.lines, shown), walked };
        }
        let Rest::Read { walked, order } = rest else { return Err(stale()) };
        let (text, taken) = outline::page(&walked.lines, &order[done..], max_tokens);
        let (left, next) = (order.len() - done - taken, number + taken as u32);
        self.last_cursor = self.last_cursor.max(next);
        let left_out = (left > 0).then(|| {
            format!(
                "Left out: {}. Observe with cursor \"{}\".",
                count(left, "line"),
                Ref { letters, number: next }.cursor()
            )
        });
        let frames = named_in(&text, &walked.frames);
        Ok(Outline { text, left_out, frames, ..Outline::default() })
    }
}

fn named_in(text: &str, frames: &[Frame]) -> Vec<Frame> {
    frames
        .iter()
        .filter(|frame| text.contains(&format!("[{} ", frame.reference)))
        .cloned()
        .collect()
}
