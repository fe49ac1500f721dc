//! Refs, such as `c12`: a document's letters, and an element's number in that document. Neither is
//! ever used twice, so a stale ref matches nothing.

use crate::{FailureKind, Result, text::quoted, wire::split_handle};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ref<'t> {
    pub letters: &'t str,
    pub number: u32,
}

/// Keeps a cursor from being taken for a ref.
const CURSOR_START: &str = "more-";

impl<'t> Ref<'t> {
    /// A cursor is a document's letters and a number too.
    pub fn of_cursor(text: &'t str) -> Option<Self> {
        Self::parse(text.strip_prefix(CURSOR_START)?).ok()
    }

    pub fn cursor(self) -> String {
        format!("{CURSOR_START}{}{}", self.letters, self.number)
    }

    pub fn parse(text: &'t str) -> Result<Self> {
        let parts = split_handle(text).and_then(|(letters, n)| Some((letters, n.try_into().ok()?)));
        parts.map(|(letters, number)| Self { letters, number }).ok_or_else(|| {
            FailureKind::Invalid.because(
                format!("{} is not a ref.", quoted(text)),
                "Use one from an outline, such as c12.",
            )
        })
    }
}

/// The letters of the document with this serial number: `a` to `z`, then `aa`, and so on.
pub fn letters(serial: u32) -> String {
    let last = char::from(b'a' + (serial % 26) as u8);
    let mut all = if serial < 26 { String::new() } else { letters(serial / 26 - 1) };
    all.push(last);
    all
}
