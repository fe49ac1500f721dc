//! The JavaScript that an agent's code is wrapped in, and what its syntax errors mean.
//!
//! Each wrapper is a function of a string and, with the debugger, of what [`reacher`] gave. It
//! returns false if the page module is missing.

pub mod path;
pub mod source;

use crate::{Failure, FailureKind, Result, text::clip};

/// The user is shown all of the code, and nobody reviews more than this.
pub const MAX_CODE: usize = 100_000;

/// The start of the script name that marks an agent's code in a stack trace. The call's id follows.
pub const SCRIPT_PREFIX: &str = "saw-code-";

pub fn check_size(code: &str) -> Result<()> {
    let (cause, next) = match code.trim().len() {
        0 => ("The code is empty.".into(), "Give an expression, or a body with return."),
        1..=MAX_CODE => return Ok(()),
        size => (format!("The code has {size} bytes, and the limit is {MAX_CODE}."), "Shorten it."),
    };
    Err(FailureKind::Invalid.because(cause, next))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Expression,
    Body,
}

impl Form {
    /// The forms that `code` may have, in the order to try them.
    pub fn candidates(code: &str) -> &'static [Self] {
        const STATEMENTS: &[&str] = &[
            "const", "do", "for", "if", "let", "return", "switch", "throw", "try", "var", "while",
        ];
        let first = code.trim_start().split(|c: char| !is_identifier_part(c)).next();
        if first.is_some_and(|word| STATEMENTS.contains(&word)) {
            &[Self::Body]
        } else {
            &[Self::Expression, Self::Body]
        }
    }

    /// The code starts the second line, so that positions in it need only that correction.
    fn function(self, code: &str) -> String {
        match self {
            Self::Expression => {
                format!("async () => (\n{}\n)", code.trim_end().trim_end_matches(';'))
            }
            Self::Body => format!("async () => {{\n{code}\n}}"),
        }
    }

    /// Runs the code, with its input parsed as `args`. Once the code has begun, the wrapper gives a
    /// string whatever the page does, so that the run cannot be mistaken for one that never was.
    /// `paths` is the text that the paths it may give to `saw.at` are in, if there are any.
    pub fn runner(self, code: &str, paths: Option<&str>, call: &str) -> String {
        let function = self.function(code);
        // Properties are read from within this script, so the guard sees who is reading.
        let helper = paths.map(|paths| {
            let readers = readers(&path::names_in(paths));
            format!("const saw = $saw.helper($reach ?? {readers}, (o, k) => o[k]); ")
        });
        let helper = helper.unwrap_or_default();
        format!(
            "async (args, $reach) => {{ const $saw = window.__sawPage; if (!$saw?.begin) return false; \
             try {{ try {{ args = $saw.begin(args); {helper}\
             return '' + $saw.returned('{call}', await ({function})()) }} \
             catch (error) {{ return '' + $saw.threw('{call}', error) }} }} catch {{ return '' }}\n\
             //# sourceURL={SCRIPT_PREFIX}{call}\n}}"
        )
    }

    /// Compiles the code and does not call it.
    pub fn checker(self, code: &str) -> String {
        format!("() => !!({})", self.function(code))
    }
}

/// Whether a wrapper holds both a loop and a way to go on in a later task.
pub fn may_loop_late(wrapper: &str) -> bool {
    const LATER: &[&str] = &["await", "then", "setTimeout", "setInterval", "requestAnimationFrame"];
    // The first line has the wrapper's own `await`.
    let code = wrapper.split_once('\n').map_or("", |(_, code)| code);
    let has = |words: &[&str]| code.split(|c| !is_identifier_part(c)).any(|w| words.contains(&w));
    has(&["for", "while"]) && has(LATER)
}

fn is_identifier_part(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$')
}

pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_numeric()) && name.chars().all(is_identifier_part)
}

/// Whether code gets the helper `saw`. Other code can still use a page's global of that name.
pub fn uses_paths(code: &str) -> bool {
    code.match_indices("saw").any(|(at, _)| {
        let after = code[at + "saw".len()..].trim_start();
        let is_word = !code[..at].ends_with(is_identifier_part);
        is_word && (after.starts_with(".at") || code[..at].trim_end().ends_with('='))
    })
}

/// A function for each of the top-level bindings `names`, which only code in the page's own scope
/// can reach.
fn readers(names: &[String]) -> String {
    const RESERVED: &str = "arguments await break case catch class const continue debugger default \
        delete do else enum export extends false finally for function if import in instanceof let \
        new null return super switch this throw true try typeof var void while with yield \
        args saw $saw $reach";
    let is_reserved = |name: &str| RESERVED.split(' ').any(|word| word == name);
    let names = names.iter().filter(|name| is_identifier(name) && !is_reserved(name));
    let readers: Vec<_> = names.map(|name| format!("['{name}', () => {name}]")).collect();
    format!("{{ lexicals: [{}] }}", readers.join(","))
}

/// Starts to gather what only the debugger can see: the top-level bindings `names`, and the closures
/// that the paths in its first argument need. A target, an event and a handler follow for each
/// listener.
pub fn reacher(names: &[String]) -> String {
    let readers = readers(names);
    format!("($saw, ...$reach) => window.__sawPage?.reach?.({readers}, $saw, $reach) ?? false")
}

/// Gives the page module the closures that it asked for. Returns how many more it wants.
pub const OPENER: &str = "(reach, ...opened) => window.__sawPage.open(reach, opened)";

/// Passes its input to the page module as a request.
pub const ASKER: &str = "(request, reach) => window.__sawPage?.ask?.(request, reach) ?? false";

/// Code that calls the function at `args.path` with the list `args.values`. A method that returns
/// `args.owner`, for chaining, gives nothing: a whole map or chart would be thousands of tokens.
pub const PATH_CALLER: &str = "const value = await (await saw.callable(args.path))(...args.values);
const chains = value && typeof value === 'object' && value === await saw.at(args.owner).catch(() => {});
return chains ? undefined : value";

#[derive(Clone, Debug, PartialEq)]
pub struct SyntaxError {
    pub message: String,
    /// The line and the UTF-16 column in the wrapper, from 0, where the back end tells.
    pub place: Option<(usize, usize)>,
}

impl SyntaxError {
    /// `errors` has one for each form that was tried. The form that got furthest was the one meant.
    pub fn explain(errors: Vec<Self>, code: &str) -> Failure {
        let error = errors.into_iter().max_by_key(|error| error.place);
        let Self { message, place } = error.unwrap_or(Self { message: String::new(), place: None });
        let line = place.and_then(|(line, _)| code.split('\n').nth(line.checked_sub(1)?));
        let (at, excerpt) = match (place, line) {
            (Some((number, column)), Some(line)) => {
                let near: String = line.chars().skip(column.saturating_sub(40)).take(80).collect();
                (format!(" at line {number}, column {}", column + 1), format!("\n{near}"))
            }
            (Some(_), None) => (" at its end, where something is left open".into(), String::new()),
            (None, _) => Default::default(),
        };
        FailureKind::Invalid
            .because(format!("The code has a syntax error{at}."), "Nothing ran. Correct it.")
            .with_page_text(format!("{}{excerpt}", clip(&message, 300)))
    }
}

/// The names of a function's parameters, from its source. Default values are left out, as they may
/// be data; a destructured parameter keeps its shape.
pub fn parameters(source: &str) -> String {
    let source =
        match source.strip_prefix("class").filter(|rest| !rest.starts_with(is_identifier_part)) {
            Some(class) => class.split_once("constructor").map_or("()", |(_, rest)| rest),
            None => source,
        };
    let open = source.find('(');
    if let Some(arrow) = source.find("=>").filter(|arrow| open.is_none_or(|open| *arrow < open)) {
        return source[..arrow].split_whitespace().last().unwrap_or_default().into();
    }
    let mut chars = source[open.map_or(source.len(), |open| open + 1)..].chars().peekable();
    // `in_default` is the depth at which a default value began.
    let (mut names, mut depth, mut in_default) = (String::new(), 0_usize, None);
    // Likewise for the variable or pattern after a member's name, as in `{id: e}`.
    let mut in_alias = None;
    while let Some(c) = chars.next() {
        match c {
            '"' | '\'' | '`' => {
                while let Some(inner) = chars.next().filter(|inner| *inner != c) {
                    chars.next_if(|_| inner == '\\');
                }
                continue;
            }
            '/' if chars.next_if_eq(&'/').is_some() => {
                chars.find(|inner| *inner == '\n');
                continue;
            }
            '/' if chars.next_if_eq(&'*').is_some() => {
                while chars.find(|inner| *inner == '*').is_some()
                    && chars.next_if_eq(&'/').is_none()
                {}
                continue;
            }
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' if depth == 0 => break,
            ')' | ']' | '}' => {
                in_default.take_if(|began| *began == depth);
                in_alias.take_if(|began| *began == depth);
                depth -= 1;
            }
            ',' => {
                in_default.take_if(|began| *began == depth);
                in_alias.take_if(|began| *began == depth);
            }
            ':' if in_default.is_none() && in_alias.is_none() => in_alias = Some(depth),
            '=' if in_default.is_none() && in_alias.is_none_or(|began| began == depth) => {
                names.push('?');
                in_default = Some(depth);
            }
            _ => {}
        }
        if in_default.is_none() && in_alias.is_none() && !c.is_whitespace() {
            names.push(c);
        }
    }
    names.trim_end_matches(',').replace(',', ", ")
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn parameter_names() {
        for (source, expected) in [
            ("function f(a, b) { return (a) }", "a, b"),
            ("async x => g(x)", "x"),
            ("filter(min = f(1, ')'), ...rest) {}", "min?, ...rest"),
            ("({ a, b = 'secret' } = {}, [c]) => 0", "{a, b?}?, [c]"),
            ("function (/* (x) */ a, // b\n c,) {}", "a, c"),
            ("class A { m(x) {} constructor(y) {} }", "y"),
            ("({id:e,qty:t=n?1:2,to:{city:r=0}},o)=>0", "{id, qty?, to}, o"),
            ("class A { m(x) {} }", ""),
            ("classify(text) {}", "text"),
            ("function () { [native code] }", ""),
        ] {
            assert_eq!(parameters(source), expected, "{source}");
        }
    }

    #[test]
    fn only_a_statement_skips_the_expression_form() {
        assert_eq!(Form::candidates("  return 1"), [Form::Body]);
        assert_eq!(Form::candidates("format(1)"), [Form::Expression, Form::Body]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_default_value_is_never_shown(value in r#"[Z(){},=/* é]{0,12}"#, noise in r#"[(){}\[\]'"/*=>é,a\\]{0,20}"#) {
            prop_assert_eq!(parameters(&format!("(a = '{value}', b) => {noise}")), "a?, b");
            // Anything else need only end, and stay in proportion.
            prop_assert!(parameters(&noise).len() <= 2 * noise.len());
        }
    }
}
