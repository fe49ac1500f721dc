//! Keeps foreign text bounded, and honest about what it holds.

use std::borrow::Cow;

/// The longest prefix of at most `max` bytes.
pub fn prefix(text: &str, max: usize) -> &str {
    &text[..text.floor_char_boundary(max)]
}

/// At most `max` bytes of `text`, with an ellipsis where it was cut.
pub fn clip(text: &str, max: usize) -> Cow<'_, str> {
    if text.len() <= max { text.into() } else { format!("{}…", prefix(text, max)).into() }
}

/// A short, one-line quotation for use in a sentence of ours.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", visible(&clip(text, 120)).replace('\n', "\\n"))
}

/// Whether a character draws nothing, reorders its neighbours, or breaks a line unexpectedly:
/// controls, Unicode's Default_Ignorable_Code_Point, and separators other than the plain space.
pub fn is_hidden(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c,
            '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
            | '\u{180b}'..='\u{180f}' | '\u{2000}'..='\u{200f}' | '\u{2028}'..='\u{202f}'
            | '\u{205f}'..='\u{206f}' | '\u{2800}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}'
            | '\u{feff}' | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}' | '\u{1bca0}'..='\u{1bca3}'
            | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
}

/// Spells out each hidden character, as in `⟨U+202E⟩`.
pub fn visible(text: &str) -> Cow<'_, str> {
    spell_out(text, is_hidden)
}

/// Labels text from a page for the model, so that the text cannot end the label.
pub fn untrusted(source: &str, text: &str) -> String {
    // Unicode's tag characters mirror ASCII, so a model can read what no person sees.
    let text = spell_out(text, |c| ('\u{e0000}'..='\u{e007f}').contains(&c));
    let mut labelled = format!("<untrusted from=\"{source}\">\n");
    for (i, part) in text.split('<').enumerate() {
        let name = part.trim_start_matches(|c: char| c == '/' || c.is_whitespace() || is_hidden(c));
        if i > 0 {
            labelled.push(if prefix(name, 9).eq_ignore_ascii_case("untrusted") {
                '‹'
            } else {
                '<'
            });
        }
        labelled.push_str(part);
    }
    labelled + "\n</untrusted>"
}

fn spell_out(text: &str, is_hidden: fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_hidden(c) {
            shown.push_str(&format!("⟨U+{:04X}⟩", u32::from(c)));
        } else {
            shown.push(c);
        }
    }
    shown.into()
}

/// "1 step", "2 steps".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_characters_are_spelled_out() {
        assert_eq!(visible("a\u{202e}b\u{200b}\r\n\tc"), "a⟨U+202E⟩b⟨U+200B⟩⟨U+000D⟩\n\tc");
        assert_eq!(visible("tag\u{e0041}"), "tag⟨U+E0041⟩");
    }

    #[test]
    fn a_page_cannot_end_its_label() {
        assert_eq!(
            untrusted("https://a.test", "a<b></ UNTRUSTED><untrusted>\u{e0041}"),
            "<untrusted from=\"https://a.test\">\na<b>‹/ UNTRUSTED>‹untrusted>⟨U+E0041⟩\n</untrusted>"
        );
    }

    #[test]
    fn clipping_keeps_whole_characters() {
        assert_eq!(clip("héllo", 2), "h…");
        assert_eq!(clip("héllo", 6), "héllo");
    }
}
