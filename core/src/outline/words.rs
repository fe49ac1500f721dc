//! A page's text, made fit for one line.

use crate::text::{clip, is_hidden};

/// The longest name in an outline, in bytes: room for a headline.
pub const LONGEST_NAME: usize = 160;

/// Appends `text` with each run of white space as one space, and none at the start. Characters
/// that draw nothing are dropped, and so are those of icon fonts.
pub fn push(line: &mut String, text: &str) {
    let mut after_space = line.is_empty() || line.ends_with(' ');
    line.reserve(text.len());
    for c in text.chars() {
        if c.is_ascii_graphic() || !(c.is_whitespace() || is_unreadable(c)) {
            line.push(c);
            after_space = false;
        } else if !after_space && c.is_whitespace() {
            line.push(' ');
            after_space = true;
        }
    }
}

pub fn is_unreadable(c: char) -> bool {
    is_hidden(c) || matches!(c, '\u{e000}'..='\u{f8ff}' | '\u{f0000}'..)
}

pub fn tidy(text: &str) -> String {
    let mut line = String::new();
    push(&mut line, text);
    line.truncate(line.trim_end().len());
    line
}

/// A name as it is shown and compared: a label's closing colon is no part of it.
pub fn name(text: &str) -> String {
    let mut name = tidy(text);
    if name.len() > 1 {
        name.truncate(name.trim_end_matches([':', ' ']).len());
    }
    name
}

/// Appends at most `max` bytes of `text` in quotes, escaped as in JSON.
pub fn push_quoted(line: &mut String, text: &str, max: usize) {
    line.push('"');
    for c in clip(text, max).chars() {
        match c {
            '"' | '\\' => line.extend(['\\', c]),
            '\n' => line.push_str("\\n"),
            '\t' => line.push_str("\\t"),
            _ if is_hidden(c) => {}
            _ => line.push(c),
        }
    }
    line.push('"');
}

/// How well a name answers to the one that was asked for, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Same,
    /// But for case, or for the end that an outline cut off.
    Equivalent,
    /// Good for a suggestion, never for a match.
    Contains,
    SharesWord,
    Unlike,
}

pub fn likeness(name: &str, wanted: &str) -> Likeness {
    if name == wanted {
        return Likeness::Same;
    }
    let (name, wanted) = (name.to_lowercase(), wanted.to_lowercase());
    let start = wanted.strip_suffix('…').filter(|start| start.len() > LONGEST_NAME / 2);
    if name == wanted || start.is_some_and(|start| name.starts_with(start)) {
        Likeness::Equivalent
    } else if name.contains(&wanted) || (name.len() > 2 && wanted.contains(&name)) {
        Likeness::Contains
    } else if wanted.split(' ').any(|word| word.len() > 2 && name.contains(word)) {
        Likeness::SharesWord
    } else {
        Likeness::Unlike
    }
}
