//! A cautious count of tokens. A real tokenizer's vocabulary weighs megabytes, so this follows the
//! way that o200k splits text. Its weights were fitted to stay above o200k's count on Django's
//! translations and on random letters, numbers and ids, so English comes out about 1.6 times high.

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
                match c {
                    _ if run == 1 => WHOLE,
                    'A'..='Z' => 5,
                    'j' | 'k' | 'q' | 'v'..='z' => 3,
                    // Words seldom have such clusters. Hashes and ids do, and split at each.
                    _ if cluster >= 3 => 9,
                    // These are more common in the languages that the vocabulary knows less.
                    'a' | 'i' | 'u' if run > 3 => 3,
                    _ => 1,
                }
            }
            '0'..='9' => {
                run = if before.is_ascii_digit() { run + 1 } else { 1 };
                // Digits go in threes, and unlike a word they do not take in the space before them.
                WHOLE * (usize::from(run % 3 == 1) + usize::from(before == ' '))
            }
            ' ' => 4 * usize::from(before == ' ' || before == '\n'),
            '!'..='~' if before.is_ascii_punctuation() => 5,
            '!'..='~' => 9,
            // Accented Latin, then the alphabets from Greek to Arabic.
            '\0'..='\u{17f}' | '\u{370}'..='\u{6ff}' | '\u{1e00}'..='\u{1eff}' => WHOLE,
            // The scripts of India and Thailand, Georgian, Khmer, common punctuation, and kana.
            '\u{900}'..='\u{e7f}'
            | '\u{10d0}'..='\u{10f0}'
            | '\u{1780}'..='\u{17d4}'
            | '\u{2010}'..='\u{2026}'
            | '\u{3000}'..='\u{30ff}' => 10,
            '\u{4e00}'..='\u{9fff}' => 2 * WHOLE,
            '\u{ac00}'..='\u{d7a3}' => 19,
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
