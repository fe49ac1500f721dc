//! A saved tool as a site's own code.

use std::{path::Path, sync::LazyLock};

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use saw_core::{
    code::{Form, path::Root},
    library::{Body, SavedTool, file, signature::Signature},
    tools::Source,
};

use super::generate::Draft;
use crate::{
    dev::{Repo, page::Page},
    home::Home,
    library::Folder,
};

const OWN_FUNCTION: &str = "name a function of the site's with `module` and `export`";

pub fn in_file(repo: &Repo, path: &Path, name: Option<&str>) -> Result<Draft> {
    let mut tools = file::read(&repo.read(path, file::MAX_FILE as u64)?)?;
    tools.retain(|tool| name.is_none_or(|name| tool.name == name));
    ensure!(tools.len() == 1, "the file has {} such tools; name one with `tool`", tools.len());
    Ok(draft(&tools[0]))
}

/// The library is read only for a tool that the caller may list.
pub async fn on_page(page: &mut Page<'_>, home: &Home, name: &str) -> Result<Draft> {
    let missing = "the tab's page has no saved tool of that name";
    let listed = page.tools_named(name).await?;
    let listed = listed.iter().find(|tool| tool.source == Source::SawAssembled).context(missing)?;
    let record = Folder::of(home).record(&listed.origin, name)?.context(missing)?;
    Ok(draft(record.current().context(missing)?))
}

fn draft(tool: &SavedTool) -> Draft {
    Draft {
        origin: Some(tool.origin.clone()),
        name: tool.name.clone(),
        description: tool.description.clone(),
        schema: tool.input_schema.clone(),
        run: function(&tool.body),
    }
}

/// Strings and comments, or else one word or mark.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let text = |quote| format!(r"{quote}(?:[^{quote}\\]|\\.)*{quote}");
    let texts = ['"', '\'', '`'].map(text).join("|");
    Regex::new(&format!(r"(?s)//[^\n]*|/\*.*?\*/|{texts}|\.?[A-Za-z0-9_$]+|[^ \t\r\n]"))
        .expect("the tests compile it")
});

static REGEX_LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^/(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+/[a-z]*")
        .expect("the tests compile it")
});

/// Whether a token is a name, a number or a literal, rather than an operator.
fn is_value(token: &str) -> bool {
    const OPERATORS: [&str; 12] = [
        "async",
        "await",
        "class",
        "delete",
        "extends",
        "function",
        "in",
        "instanceof",
        "new",
        "return",
        "typeof",
        "void",
    ];
    let is_word = token.starts_with(|c: char| c.is_alphanumeric() || matches!(c, '_' | '$'));
    (is_word || token.len() > 1) && !OPERATORS.contains(&token)
}

/// The browser tells by compiling both ways. Here, a body has a statement outside all brackets, or
/// two expressions in a row.
fn is_body(mut code: &str) -> bool {
    let (mut depth, mut after_value) = (0, false);
    while let Some(found) = TOKEN.find(code) {
        let starts_regex = found.as_str() == "/" && !after_value;
        let regex = REGEX_LITERAL.find(&code[found.start()..]).filter(|_| starts_regex);
        let token = regex.unwrap_or(found).as_str();
        let is_new_line = code[..found.start()].contains('\n');
        code = &code[found.start() + token.len()..];
        if token.starts_with("//") || token.starts_with("/*") {
            continue;
        }
        let goes_on = token.starts_with(['.', '`']) || ["in", "instanceof"].contains(&token);
        let starts_anew =
            after_value && is_new_line && !goes_on && (is_value(token) || token.len() > 1);
        if depth == 0 && (token == ";" || starts_anew || Form::candidates(token) == [Form::Body]) {
            return true;
        }
        let closes = matches!(token, ")" | "]" | "}");
        depth += i32::from(matches!(token, "(" | "[" | "{")) - i32::from(closes);
        after_value = closes || is_value(token);
    }
    false
}

fn function(body: &Body) -> Result<String> {
    Ok(match body {
        Body::Steps(_) => {
            bail!("this tool works the page by steps, which a site cannot ship; {OWN_FUNCTION}")
        }
        Body::Code(code) => {
            ensure!(
                !code.contains("saw.at"),
                "this tool uses saw.at, which a site lacks; {OWN_FUNCTION}"
            );
            let code = code.trim().trim_end_matches(';');
            match is_body(code) {
                true => format!("async function run(args) {{\n{code}\n}}"),
                false => format!("const run = async args => (\n{code}\n);"),
            }
        }
        Body::Path(text) => {
            let signature = Signature::parse(text)?;
            let is_global = matches!(signature.path.root, Root::Name(_));
            ensure!(is_global, "only inspection reaches this tool's function; {OWN_FUNCTION}");
            let (path, whole) = (signature.path.to_string(), signature.to_string());
            let mut in_object = false;
            let argument = |token: &str| {
                in_object = token == "{" || (in_object && token != "}");
                match token {
                    "?" => String::new(),
                    "," => ", ".into(),
                    "(" | ")" | "{" | "}" => token.into(),
                    rest if rest.starts_with("...") => format!("...(args.{} ?? [])", &rest[3..]),
                    name if in_object => format!("{name}: args.{name}"),
                    name => format!("args.{name}"),
                }
            };
            let parts = Regex::new("[(){},?]|[^(){},? ]+")?;
            let list: String =
                parts.find_iter(&whole[path.len()..]).map(|it| it.as_str()).map(argument).collect();
            // These names would mean ours.
            let is_shadowed = matches!(&signature.path.root, Root::Name(it) if ["args", "run", "register"].contains(&&**it));
            format!(
                "const run = async args => {}{path}{list};",
                if is_shadowed { "window." } else { "" }
            )
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_is_told_from_an_expression() {
        for (code, expected) in [
            ("rows.map(row => { return row.id; })", false),
            ("find('a; return') // return", false),
            ("list.return()", false),
            ("/;/.test(args.text) / 2", false),
            ("await rows\n  .sort()\n  ? a\n  : b", false),
            ("app.sort(); app.draw()", true),
            ("app.sort() // first\nawait app.draw()", true),
            ("app.sort()\nreturn 1", true),
        ] {
            assert_eq!(is_body(code), expected, "{code}");
        }
    }

    #[test]
    fn a_path_is_called_with_its_arguments() {
        let code = function(&Body::Path("map.go(map, {a, b?}, ...rest)".into())).unwrap();
        assert!(
            code.ends_with("map.go(args.map, {a: args.a, b: args.b}, ...(args.rest ?? []));"),
            "{code}"
        );
        assert!(function(&Body::Path("@pinia(cart).add(id)".into())).is_err());
    }
}
