//! A cautious count of tokens. A real tokenizer's vocabulary weighs megabytes, so this follows the
//! way that o200k splits text, and guesses high for each piece.

/// Costs are summed in eighths of a token.
const WHOLE: usize = 8;

pub fn estimate(text: &str) -> usize {
    let (mut eighths, mut before) = (0, '\n');
    // The length of the run of letters or digits so far, and of its closing consonants or vowels.
    let (mut run, mut cluster) = (0, 0);
    for c in text.chars() {
        eighths += match c {
            'a'..='z' | 'A'..='Z' => {
                let goes_on = before.is_ascii_uppercase()
                    || (before.is_ascii_lowercase() && c.is_ascii_lowercase());
                run = if goes_on { run + 1 } else { 1 };
                cluster = if goes_on && is_vowel(c) == is_vowel(before) { cluster + 1 } else { 1 };
                match (run, cluster) {
                    (1, _) => WHOLE,
                    // Words seldom have such clusters. Hashes and ids do, and split at each.
                    (_, 3..) => 7,
                    _ if c.is_ascii_uppercase() => 4,
                    (2..=3, _) => 1,
                    _ => 3,
                }
            }
            '0'..='9' => {
                run = if before.is_ascii_digit() { run + 1 } else { 1 };
                // Digits go in threes, and unlike a word they do not take in the space before them.
                WHOLE * (usize::from(run % 3 == 1) + usize::from(before == ' '))
            }
            ' ' => 4 * usize::from(before == ' ' || before == '\n'),
            _ if c.is_ascii() => WHOLE - 2 * usize::from(before.is_ascii_punctuation()),
            // Greek, Cyrillic, Hebrew and Arabic letters.
            '\u{391}'..='\u{3ce}' | '\u{410}'..='\u{44f}' | '\u{5d0}'..='\u{64a}' => 6,
            // The scripts of India and Thailand, common punctuation, and kana.
            '\u{900}'..='\u{e7f}' | '\u{2010}'..='\u{2026}' | '\u{3000}'..='\u{30ff}' => 10,
            '\u{4e00}'..='\u{9fff}' => 2 * WHOLE,
            // No byte costs more than one token.
            _ => WHOLE * c.len_utf8(),
        };
        before = c;
    }
    eighths.div_ceil(WHOLE)
}

fn is_vowel(c: char) -> bool {
    matches!(c.to_ascii_lowercase(), 'a' | 'e' | 'i' | 'o' | 'u')
}
