//! A schema's `pattern` as an HTML one.
//!
//! HTML matches the whole value, compiles with the `v` flag, and ignores in silence a pattern that
//! does not compile. So only what is sure to compile, and to mean the same, is let through.

use std::sync::LazyLock;

use regex::Regex;

static PORTABLE: LazyLock<Regex> = LazyLock::new(|| {
    let escape = r"\\[dDwWsStnr^$\\.*+?()\[\]{}|/]";
    let plain = r"[^\\\[\](){}/|&^~-]";
    let class = format!(r"\[\^?(?:[A-Za-z0-9]-[A-Za-z0-9]|{escape}|\\-|{plain})+\]");
    let atom = format!(r"(?:{class}|{escape}|[^\\\[\](){{}}*+?^$|]|\))");
    let repeat = r"(?:(?:[*+?]|\{[0-9]+(?:,[0-9]*)?\})\??)?";
    Regex::new(&format!(r"^(?:{atom}{repeat}|\((?:\?:)?|[\^$|]|\\b)*$"))
        .expect("the tests compile it")
});

/// None where a form could not be trusted with it.
pub fn whole(pattern: &str) -> Option<String> {
    // In a class, the `v` flag reserves doubled punctuation.
    let in_classes = pattern.split('[').skip(1).filter_map(|rest| rest.rsplit_once(']'));
    let is_doubled = |pair: &[u8]| pair[0] == pair[1] && b"!#$%*+,.:;<=>?@`".contains(&pair[0]);
    let is_reserved = in_classes.map(|it| it.0.as_bytes()).any(|it| it.windows(2).any(is_doubled));
    // This checks brackets, ranges and counts. Without Unicode's tables it takes only ASCII.
    let ascii = pattern.replace(|c: char| !c.is_ascii(), "a");
    regex::bytes::RegexBuilder::new(&ascii).unicode(false).build().ok()?;
    let is_anchored = pattern.starts_with('^')
        && pattern.ends_with('$')
        && !pattern.ends_with(r"\$")
        && !pattern.contains('|');
    (PORTABLE.is_match(pattern) && !is_reserved).then(|| match is_anchored {
        true => pattern.into(),
        false => format!(r"^[\s\S]*(?:{pattern})[\s\S]*$"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_browser_would_enforce_passes() {
        assert_eq!(whole(r"^[A-Z]{2}-\d+$").unwrap(), r"^[A-Z]{2}-\d+$");
        assert_eq!(whole("^a|b$").unwrap(), r"^[\s\S]*(?:^a|b$)[\s\S]*$");
        for ignored in [r"[\w.-]+", "[a(]", "[a..]", r"a\-b", "(a", "a{2,1}", "a**", "(?i)a", "a{"]
        {
            assert_eq!(whole(ignored), None, "{ignored}");
        }
    }
}
