//! The address of something in a page: `dashboard.filter` or `@pinia(cart).add`. It is read as
//! data, and is never run.

use std::fmt;

use super::{is_identifier, is_identifier_part};
use crate::{FailureKind, Result};

/// Several times the longest that inspection writes.
pub const MAX_PATH: usize = 1000;
const MAX_KEY: usize = 80;
/// The roots that one piece of code may name. Each can cost a search of the page.
const MOST_ROOTS: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub enum Root {
    /// A global, or a top-level `let`, `const` or `class`.
    Name(String),
    /// The one thing that the probe `kind` finds under `key`.
    Found { kind: String, key: String },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    pub root: Root,
    pub steps: Vec<String>,
}

impl Root {
    /// Whether it may be reachable only through a closure.
    pub fn needs_closures(&self) -> bool {
        const KINDS: &[&str] = &["angular", "closure", "library", "redux", "svelte", "zustand"];
        matches!(self, Self::Found { kind, .. } if KINDS.contains(&kind.as_str()))
    }
}

impl Path {
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(text.trim()).filter(|_| text.len() <= MAX_PATH).ok_or_else(|| {
            FailureKind::Invalid.because(
                format!("That is not a path of at most {MAX_PATH} bytes."),
                "Copy one from saw_inspect_page_scope, such as app.rows[0] or @pinia(cart).add, \
                 without a call's arguments.",
            )
        })
    }

    fn read(text: &str) -> Option<Self> {
        let (mut root, mut rest) = match text.strip_prefix('@') {
            Some(text) => found(text)?,
            None => word(text).map(|(name, rest)| (Root::Name(name.into()), rest))?,
        };
        let mut steps = Vec::new();
        while !rest.is_empty() {
            let (step, after) = match rest.strip_prefix('.') {
                Some(rest) => word(rest).map(|(name, after)| (name.into(), after))?,
                None => bracketed(rest.strip_prefix('[')?)?,
            };
            steps.push(step);
            rest = after;
        }
        if matches!(&root, Root::Name(name) if name == "window") && !steps.is_empty() {
            root = Root::Name(steps.remove(0));
        }
        Some(Self { root, steps })
    }
}

fn word(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|c| !is_identifier_part(c)).unwrap_or(text.len());
    (end > 0).then(|| text.split_at(end))
}

fn found(text: &str) -> Option<(Root, &str)> {
    let (kind, rest) = word(text)?;
    let rest = rest.strip_prefix('(')?;
    let key = &rest[..rest.bytes().take(MAX_KEY + 1).position(|byte| byte == b')')?];
    is_key(key)
        .then(|| (Root::Found { kind: kind.into(), key: key.into() }, &rest[key.len() + 1..]))
}

/// What follows a `[`: an index or a quoted name, and the `]`.
fn bracketed(text: &str) -> Option<(String, &str)> {
    let Some(quote) = text.chars().next().filter(|c| matches!(c, '"' | '\'')) else {
        let (index, rest) = text.split_once(']')?;
        return index.parse::<u32>().ok().map(|index| (index.to_string(), rest));
    };
    let (mut name, mut chars) = (String::new(), text[1..].chars());
    loop {
        match chars.next()? {
            '\\' => name.push(chars.next()?),
            c if c == quote => return Some((name, chars.as_str().strip_prefix(']')?)),
            c => name.push(c),
        }
    }
}

/// Whether `key` can stand in a path that is pasted between any kind of quotes.
pub fn is_key(key: &str) -> bool {
    (1..=MAX_KEY).contains(&key.len())
        && !key.contains(|c: char| c.is_control() || "()'\"`\\{}".contains(c))
}

/// `.name`, `[0]` or `['cart/add']`.
pub fn step(name: &str) -> String {
    if is_identifier(name) {
        format!(".{name}")
    } else if name.parse::<u32>().is_ok_and(|index| index.to_string() == name) {
        format!("[{name}]")
    } else {
        format!("['{}']", name.replace('\\', "\\\\").replace('\'', "\\'"))
    }
}

impl fmt::Display for Root {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) if is_identifier(name) && name != "window" => f.write_str(name),
            Self::Name(name) => write!(f, "window{}", step(name)),
            Self::Found { kind, key } => write!(f, "@{kind}({key})"),
        }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root.fmt(f)?;
        self.steps.iter().try_for_each(|name| f.write_str(&step(name)))
    }
}

/// The `@kind(key)` roots that occur in a path or in code.
pub fn roots_in(text: &str) -> Vec<Root> {
    let mut roots = Vec::new();
    for (root, _) in text.match_indices('@').filter_map(|(at, _)| found(&text[at + 1..])) {
        if roots.len() < MOST_ROOTS && !roots.contains(&root) {
            roots.push(root);
        }
    }
    roots
}

pub fn needs_closures(text: &str) -> bool {
    roots_in(text).iter().any(Root::needs_closures)
}

/// The names that start `text` or a string in it. Any of them may be the root of a path. Only
/// ASCII ones count, as not every other letter may stand in a JavaScript name.
pub fn names_in(text: &str) -> Vec<String> {
    let names = text.split(['"', '\'', '`']).filter_map(word).map(|(name, _)| name.to_owned());
    names
        .filter(|name| name.is_ascii())
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn paths_are_read_and_written_one_way() {
        for (text, expected) in [
            (" window.app.rows.0 ", "app.rows[0]"),
            (r#"app["a.b"]['c']"#, "app['a.b'].c"),
            ("window['my-app'].x", "window['my-app'].x"),
            ("@closure(button:Save all).save", "@closure(button:Save all).save"),
        ] {
            assert_eq!(Path::parse(text).unwrap().to_string(), expected);
        }
    }

    #[test]
    fn code_is_not_a_path() {
        for text in ["", "a.b()", "a;b", "a..b", "a[b]", "a['b'", "@x", "@x()", "a + 1", "@x(')"] {
            assert!(Path::parse(text).is_err(), "{text}");
        }
        assert!(Path::parse(&"a".repeat(MAX_PATH + 1)).is_err());
    }

    #[test]
    fn roots_are_found_in_code() {
        let code = "saw.at('@vue(#a).b'); saw.at(`app.x`); 'me@example.com'; '@vue(#a)'";
        assert_eq!(roots_in(code), [Root::Found { kind: "vue".into(), key: "#a".into() }]);
        assert_eq!(names_in(code), ["app", "me", "saw"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_names_survive(root in "\\PC{0,6}", steps in prop::collection::vec(r#"[a0'"\\\].é ]{0,5}"#, 0..4)) {
            let path = Path { root: Root::Name(root), steps };
            prop_assert_eq!(Path::parse(&path.to_string()), Ok(path));
        }

        #[test]
        fn noise_is_read_or_refused(text in r#"[@a0().\[\]'"\\é]{0,16}"#) {
            roots_in(&text);
            if let Ok(path) = Path::parse(&text) {
                prop_assert_eq!(Path::parse(&path.to_string()), Ok(path));
            }
        }
    }
}
