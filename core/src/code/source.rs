//! What a function's source tells, also after a minifier. Strings in it may be data, so only
//! [`action_types`] gives any of them.

use super::{is_identifier, is_identifier_part};

/// Minifiers need no longer names: there are over 200,000 of three characters.
const LONGEST_MINIFIED: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Token<'a> {
    Name(&'a str),
    /// A name after a dot, which minifiers keep.
    Member(&'a str),
    Text(&'a str),
    Mark(char),
}

/// A regular expression with a quote in it is misread, which costs a hint and no more.
fn tokens(source: &str) -> impl Iterator<Item = Token<'_>> {
    let (mut rest, mut dots) = (source, 0);
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start();
            let end = match rest.as_bytes() {
                [b'/', b'/', ..] => "\n",
                [b'/', b'*', ..] => "*/",
                _ => break,
            };
            rest = rest.split_once(end).map_or("", |(_, after)| after);
        }
        let first = rest.chars().next()?;
        let (token, length) = if is_identifier_part(first) {
            let word = rest.split(|c| !is_identifier_part(c)).next()?;
            (if dots == 1 { Token::Member(word) } else { Token::Name(word) }, word.len())
        } else if matches!(first, '"' | '\'' | '`') {
            let mut escaped = false;
            let end = rest[1..].find(|c| {
                let closes = c == first && !escaped;
                escaped = c == '\\' && !escaped;
                closes
            });
            end.map_or((Token::Text(""), rest.len()), |end| (Token::Text(&rest[1..=end]), end + 2))
        } else {
            (Token::Mark(first), first.len_utf8())
        };
        dots = if first == '.' { dots + 1 } else { 0 };
        rest = &rest[length..];
        Some(token)
    })
}

fn distinct<'a>(words: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = std::collections::BTreeSet::new();
    words.filter(|word| seen.insert(*word)).collect()
}

pub fn is_short(name: &str) -> bool {
    name.len() <= LONGEST_MINIFIED
}

/// Whether a person laid the source out.
pub fn is_spaced(source: &str) -> bool {
    let code: String = source.split(['"', '\'', '`']).step_by(2).collect();
    [" => ", ") {", "\n"].iter().any(|spacing| code.contains(spacing))
}

/// The outer variables that it may use, in order. A name that it declares anywhere is its own
/// throughout, since minifiers reuse the names of outer variables.
pub fn variables(source: &str) -> Vec<&str> {
    use Token::{Mark, Name};
    let all: Vec<_> = tokens(source).collect();
    let (mut own, mut is_declaring) = (std::collections::BTreeSet::new(), true);
    for (place, token) in all.iter().enumerate() {
        match *token {
            Name("let" | "const" | "var" | "function") => is_declaring = true,
            Name("of" | "in") | Mark('=' | ')' | ';') => is_declaring = false,
            Name(name) if is_declaring || all[place + 1..].starts_with(&[Mark('='), Mark('>')]) => {
                own.insert(name);
            }
            _ => {}
        }
    }
    distinct(all.into_iter().filter_map(|token| match token {
        Name(name) if is_identifier(name) && !own.contains(name) => Some(name),
        _ => None,
    }))
}

/// The members that it uses, which say what a function with a minified name is about.
pub fn members(source: &str) -> Vec<&str> {
    distinct(tokens(source).filter_map(|token| match token {
        Token::Member(name) if is_identifier(name) && name.len() > 2 => Some(name),
        _ => None,
    }))
}

/// The strings that a reducer tests an action's type against.
pub fn action_types(source: &str) -> Vec<&str> {
    let (mut before, mut switches_on_type) = (Token::Mark(' '), false);
    distinct(tokens(source).filter_map(|token| {
        let found = match (before, token) {
            (_, Token::Mark('=')) => return None,
            (Token::Name("switch"), _) => {
                switches_on_type = false;
                None
            }
            (Token::Member("type"), Token::Mark(')')) => {
                switches_on_type = true;
                None
            }
            (Token::Name("case"), Token::Text(text)) if switches_on_type => Some(text),
            (Token::Member("type"), Token::Text(text)) => Some(text),
            _ => None,
        };
        before = token;
        found
    }))
}

/// Whether it only gives a variable's value, perhaps after a check that throws, as a store's
/// `getState` does. Calling such a function changes nothing.
pub fn only_reads(source: &str) -> bool {
    use Token::{Mark, Name};
    let all: Vec<_> = tokens(source).filter(|t| !matches!(t, Mark('{' | '}' | ';'))).collect();
    let Some(body) = all.iter().position(|token| *token == Mark(')')) else { return false };
    let mut body = &all[body + 1..];
    if let [Name("if"), Mark('('), Name(_), Mark(')'), Name("throw"), rest @ ..] = body {
        body = &rest[rest.iter().position(|token| *token == Name("return")).unwrap_or(0)..];
        return matches!(body, [Name("return"), Name(_)])
            && rest.iter().all(|token| *token != Name("else"));
    }
    matches!(body, [Mark('='), Mark('>'), Name(_)] | [Name("return"), Name(_)])
}

/// Stays the same when a minifier renames variables, and changes when the code does.
pub fn fingerprint(source: &str) -> String {
    // 32-bit FNV-1a: this tells functions apart, and guards nothing.
    let mut hash = 0x811c_9dc5_u32;
    for token in tokens(source) {
        let mut mark = [0; 4];
        let text = match token {
            Token::Name(name) if is_short(name) && is_identifier(name) => "_",
            Token::Name(text) | Token::Member(text) | Token::Text(text) => text,
            Token::Mark(c) => c.encode_utf8(&mut mark),
        };
        for byte in text.bytes().chain([0]) {
            hash = (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        }
    }
    // Six digits are two tokens.
    format!("{:06}", hash % 1_000_000)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn names_come_from_code_and_not_from_strings() {
        let source = r#"e=>{/* x.note */f(...g,"a\".secret",e.score)}"#;
        assert_eq!(variables(source), ["f", "g"]);
        assert_eq!(variables("(a,b)=>{let{x:c}=d;e(t=>t+a+b+c)}"), ["let", "d", "e"]);
        assert_eq!(members(source), ["score"]);
    }

    #[test]
    fn a_reducer_names_its_actions() {
        let source =
            r#"(s,a)=>{switch(a.type){case"add":switch(a.who){case"ann":}}if(a.type==="clear");}"#;
        assert_eq!(action_types(source), ["add", "clear"]);
    }

    #[test]
    fn only_a_plain_reader_may_be_called() {
        for (source, expected) in [
            ("()=>t", true),
            ("getState() { return state; }", true),
            ("function l(){if(c)throw new Error(E(3));return i}", true),
            ("()=>t++", false),
            ("()=>load()", false),
            ("getState(){return this.state}", false),
            ("function(){n=1;return i}", false),
        ] {
            assert_eq!(only_reads(source), expected, "{source}");
        }
    }

    #[test]
    fn a_fingerprint_survives_renaming_and_no_other_change() {
        let known = fingerprint("function a(b){c.add(b,1)}");
        assert_eq!(fingerprint("function Xe(t){q.add(t,1)}"), known);
        assert_ne!(fingerprint("function a(b){c.del(b,1)}"), known);
        assert_ne!(fingerprint("function a(b){c.add(b,2)}"), known);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_source_ends(source in r#"[a.é'"`\\/*\n ]{0,24}"#) {
            prop_assert!(tokens(&source).count() <= source.len());
        }
    }
}
