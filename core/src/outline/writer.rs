//! Gathers a page's text and elements into lines.

use super::{tokens, words};
use crate::text::prefix;

/// Past this many bytes a line ends at the next chance, so that paging, queries and changes work
/// on pieces about the size of a paragraph.
const FULL_LINE: usize = 320;

/// A word is kept whole up to this many bytes, since a key that is cut in two is not recognised and
/// masked. Large JWTs are this long, and it still fits the default bound.
const LONGEST_WORD: usize = 3000;

/// Deeper regions are not indented further.
const DEEPEST: usize = 8;

/// Where a line is, against the viewport.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Zone {
    Above,
    #[default]
    View,
    Below,
}

/// `Source` is what the line was read from.
#[derive(Clone, Debug, PartialEq)]
pub struct Line<Source> {
    pub text: String,
    /// The index of the line that opens the region around this one.
    pub parent: Option<usize>,
    pub depth: usize,
    pub zone: Zone,
    /// In tokens, with the indentation and the line's end.
    pub cost: usize,
    pub source: Source,
}

pub struct Writer<Source> {
    lines: Vec<Line<Source>>,
    text: String,
    /// Where the unfinished line began.
    start: Option<(Source, Zone)>,
    /// Goes before the next content, if any comes: a heading's `#`, a cell's `|`.
    lead: String,
    /// The open regions' lines.
    regions: Vec<usize>,
    spent: [usize; 3],
    pub zone: Zone,
    /// Goes before the next running text, if any comes.
    pub mark: Option<String>,
}

impl<Source: Clone> Default for Writer<Source> {
    fn default() -> Self {
        let (text, lead) = Default::default();
        let (lines, regions) = Default::default();
        Self {
            lines,
            text,
            start: None,
            lead,
            regions,
            spent: [0; 3],
            zone: Zone::View,
            mark: None,
        }
    }
}

impl<Source: Clone> Writer<Source> {
    /// The tokens in the finished lines of a zone.
    pub fn spent(&self, zone: Zone) -> usize {
        self.spent[zone as usize]
    }

    /// Running text, whose white space collapses.
    pub fn text(&mut self, text: &str, source: &Source) {
        let mut rest = text;
        while !rest.is_empty() {
            let part;
            (part, rest) = rest.split_at(break_point(rest));
            if part.chars().all(|c| c.is_whitespace() || words::is_unreadable(c)) {
                words::push(&mut self.text, part);
                continue;
            }
            self.begin(source, part.starts_with(' '));
            if let Some(mark) = self.mark.take() {
                self.text.push_str(&mark);
            }
            words::push(&mut self.text, part);
            if !rest.is_empty() {
                self.end_line();
            }
        }
    }

    /// One line's worth of text whose spaces matter.
    pub fn code(&mut self, mut text: &str, source: &Source) {
        while !text.is_empty() {
            let part;
            (part, text) = text.split_at(break_point(text));
            self.piece(&part.replace(words::is_unreadable, ""), source);
            if !text.is_empty() {
                self.end_line();
            }
        }
    }

    /// Text that is kept as it is, such as an element in brackets.
    pub fn piece(&mut self, piece: &str, source: &Source) {
        self.begin(source, false);
        self.text.push_str(piece);
    }

    /// Ends what [`Writer::lead`] began, on the same line however full it is.
    pub fn close_piece(&mut self, piece: &str) {
        let started = self.start.is_some();
        let line = self.lines.last_mut().filter(|_| !started);
        match line {
            Some(line) => {
                line.text.push_str(piece);
                line.cost += tokens::estimate(piece);
                self.spent[line.zone as usize] += tokens::estimate(piece);
            }
            None => self.text.push_str(piece),
        }
    }

    /// Changes whenever content is added.
    pub fn written(&self) -> (usize, usize) {
        (self.lines.len(), self.text.trim_end().len())
    }

    fn begin(&mut self, source: &Source, at_space: bool) {
        let between_words = at_space || self.text.ends_with([' ', ']']);
        let room = match self.text.ends_with(". ") || self.text.ends_with("| ") {
            true => FULL_LINE,
            false if between_words => 2 * FULL_LINE,
            false if self.text.is_ascii() => LONGEST_WORD,
            false => 3 * FULL_LINE,
        };
        if self.text.len() > room {
            self.end_line();
        }
        self.start.get_or_insert_with(|| (source.clone(), self.zone));
        if !self.lead.is_empty() {
            self.space();
            self.text.push_str(&self.lead);
            self.lead.clear();
        }
    }

    /// Adds to what goes before the next content.
    pub fn lead(&mut self, lead: &str) {
        self.lead.push_str(lead);
    }

    pub fn drop_lead(&mut self) {
        self.lead.clear();
    }

    pub fn space(&mut self) {
        words::push(&mut self.text, " ");
    }

    pub fn end_line(&mut self) {
        let Some((source, zone)) = self.start.take() else { return };
        let text = self.text.trim_end().to_owned();
        self.text.clear();
        let depth = self.regions.len().min(DEEPEST);
        // The indentation is counted as `estimate` would count it in the whole text.
        let cost = tokens::estimate(&text)
            + 1
            + depth.div_ceil(2)
            + usize::from(depth > 0 && text.starts_with(|c: char| c.is_ascii_digit()));
        self.spent[zone as usize] += cost;
        let parent = self.regions.last().copied();
        self.lines.push(Line { text, parent, depth, zone, cost, source });
    }

    /// Ends the line, and gives the index of the next.
    pub fn next_line(&mut self) -> usize {
        self.end_line();
        self.lines.len()
    }

    /// Starts a region with a line of its own.
    pub fn open(&mut self, head: &str, source: &Source) {
        self.end_line();
        self.drop_lead();
        self.piece(head, source);
        self.end_line();
        self.regions.push(self.lines.len() - 1);
    }

    /// Ends a region. Its line goes if it holds nothing, unless `keep_empty`.
    pub fn close(&mut self, keep_empty: bool) {
        self.end_line();
        let is_empty = self.regions.pop().is_some_and(|head| head + 1 == self.lines.len());
        if let Some(head) = self.lines.pop_if(|_| is_empty && !keep_empty) {
            self.spent[head.zone as usize] -= head.cost;
        }
    }

    pub fn finish(mut self) -> Vec<Line<Source>> {
        self.end_line();
        self.lines
    }
}

/// Where to cut a long text: after a sentence, else after a word, else anywhere but in a key.
fn break_point(text: &str) -> usize {
    if text.len() <= 2 * FULL_LINE {
        return text.len();
    }
    let head = prefix(text, 2 * FULL_LINE);
    let cut = head.rfind(". ").filter(|at| *at > FULL_LINE).or_else(|| head.rfind([' ', '\n']));
    let rest_of_word = text[head.len()..].bytes().take(LONGEST_WORD - head.len());
    cut.map_or_else(
        || head.len() + rest_of_word.take_while(u8::is_ascii_graphic).count(),
        |at| at + 1,
    )
}
