//! Colours JavaScript and JSON. It is a reading aid and no parser: the tokens always add up to the
//! source, and no colour is faint, so a wrong guess hides nothing.

const KEYWORDS: &str = "async await break case catch class const continue default delete do else \
    export extends finally for function if import in instanceof let new of return static switch \
    throw try typeof var void while with yield";
const LITERALS: &str = "false null this true undefined";

/// Splits `source` into pieces, each with its CSS class.
pub fn tokens(source: &str) -> Vec<(&'static str, &str)> {
    let mut tokens = Vec::new();
    let mut rest = source;
    // For each open brace, whether it is the `${` of a template.
    let mut braces = Vec::new();
    // After a value a slash divides; anywhere else it starts a regular expression.
    let mut after_value = false;
    while let Some(first) = rest.chars().next() {
        let run = |fits: fn(char) -> bool| rest.find(|c| !fits(c)).unwrap_or(rest.len());
        let (class, length) = match first {
            '/' if rest.starts_with("//") => ("comment", run(|c| c != '\n')),
            '/' if rest.starts_with("/*") => {
                ("comment", rest[2..].find("*/").map_or(rest.len(), |end| end + 4))
            }
            '/' if !after_value => ("string", quoted(rest, &["/", "\n"])),
            '"' | '\'' => ("string", quoted(rest, &[&rest[..1], "\n"])),
            '`' | '}' if first == '`' || braces.pop() == Some(true) => {
                let length = quoted(rest, &["`", "${"]);
                if rest[..length].ends_with("${") {
                    braces.push(true);
                }
                ("string", length)
            }
            '{' => {
                braces.push(false);
                ("", 1)
            }
            '0'..='9' => ("literal", run(|c| c.is_ascii_alphanumeric() || c == '.' || c == '_')),
            _ if is_word(first) => {
                let (word, after) = rest.split_at(run(is_word));
                (word_class(word, after), word.len())
            }
            _ if first.is_whitespace() => ("", run(char::is_whitespace)),
            _ => ("", first.len_utf8()),
        };
        let (text, after) = rest.split_at(length);
        if class != "comment" && !first.is_whitespace() {
            let ends_value = |c| is_word(c) || ")]}\"'`".contains(c);
            after_value = class != "keyword" && text.ends_with(ends_value);
        }
        tokens.push((class, text));
        rest = after;
    }
    tokens
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

fn word_class(word: &str, after: &str) -> &'static str {
    let among = |words: &str| words.split(' ').any(|listed| listed == word);
    if among(KEYWORDS) {
        "keyword"
    } else if among(LITERALS) {
        "literal"
    } else if after.starts_with('(') {
        "call"
    } else {
        ""
    }
}

/// The length of `text` from its opening character through the first unescaped one of `ends`.
fn quoted(text: &str, ends: &[&str]) -> usize {
    let mut characters = text.char_indices().skip(1);
    while let Some((at, c)) = characters.next() {
        if c == '\\' {
            characters.next();
        } else if let Some(end) = ends.iter().find(|end| text[at..].starts_with(**end)) {
            return at + end.len();
        }
    }
    text.len()
}
