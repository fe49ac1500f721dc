//! A page's tools, how they have changed, and where in the source they may be.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    sync::LazyLock,
};

use anyhow::{Result, ensure};
use regex::Regex;
use saw_core::text::{count, untrusted};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    dev::{
        Answer, Repo,
        page::{Descriptor, Page},
    },
    disk,
};

const MAX_SOURCES: usize = 500;
/// In bytes. A larger file is a bundle.
const MAX_SOURCE: u64 = 2 << 20;
/// Of each kind of place, in the text.
const MOST_SHOWN: usize = 40;

#[derive(Serialize, Deserialize)]
struct Stored {
    tools: Vec<Descriptor>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    /// It gives a tool's name.
    Tool,
    /// A `name` key, which may be anything's.
    Name,
    /// It makes a tool whose name only running the code would tell.
    Computed,
    Function,
    Form,
}

#[derive(Debug, PartialEq)]
struct Place {
    kind: Kind,
    name: String,
    at: String,
}

/// The name is in the group `n`. Of matches that overlap, the earlier pattern's counts.
static PATTERNS: LazyLock<Vec<(Kind, Regex)>> = LazyLock::new(|| {
    let (s, id) = ("[ \t\r\n]", "[A-Za-z0-9_$]+");
    let name = r#"["'`](?<n>[A-Za-z0-9_.-]+)["'`]"#;
    let key = format!(r#"["']?name["']?{s}*:{s}*{name}{s}*[,}}]"#);
    let export = format!("export{s}+(?:async{s}+)?(?:function{s}+|const{s}+)(?<n>{id})");
    [
        (Kind::Tool, format!("toolname={name}")),
        (Kind::Tool, "@tool[ \t]+(?<n>[A-Za-z0-9_.-]+)".into()),
        (Kind::Tool, format!("@tool[ \t\r\n*](?:[^*]|[*]+[^*/])*[*]*/{s}*{export}")),
        (Kind::Tool, format!(r"registerTool{s}*\({s}*\{{[^{{}}]*?{key}")),
        (Kind::Name, key),
        (Kind::Computed, format!(r"registerTool{s}*\(|toolname=")),
        (Kind::Function, format!("export{s}+(?:async{s}+)?function{s}+(?<n>{id})")),
        (Kind::Function, format!(r"export{s}+const{s}+(?<n>{id}){s}*={s}*(?:async|function|\()")),
        (Kind::Form, format!("<form(?:{s}[^<>]*)?>")),
    ]
    .map(|(kind, pattern)| (kind, Regex::new(&pattern).expect("the tests compile it")))
    .into()
});

/// By patterns, not by parsing, so that any language or template will do. Hence "candidate".
fn scan(file: &str, text: &str) -> Vec<Place> {
    let breaks: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    let mut found = BTreeMap::<usize, (usize, Place)>::new();
    for (kind, pattern) in PATTERNS.iter() {
        for captures in pattern.captures_iter(text) {
            let (whole, name) = (captures.get_match(), captures.name("n"));
            if found.range(..whole.end()).next_back().is_some_and(|(_, it)| it.0 > whole.start()) {
                continue;
            }
            let line = breaks.partition_point(|at| *at < name.unwrap_or(whole).start()) + 1;
            let name = name.map_or("", |name| name.as_str()).into();
            let place = Place { kind: *kind, name, at: format!("{file}:{line}") };
            // A marked function is no candidate for a new tool.
            let rest = &text[whole.end()..];
            let is_tag = whole.as_str().starts_with("@tool ") && !whole.as_str().contains("*/");
            let comment = rest.find("*/").filter(|_| is_tag).map(|end| &rest[end + 2..]);
            let after = comment.map_or(0, |it| rest.len() - it.trim_start().len() + 1);
            found.insert(whole.start(), (whole.end() + after, place));
        }
    }
    found.into_values().map(|(_, place)| place).collect()
}

/// `+` came, `-` went, `~` changed, with the members that did.
pub fn differences(before: &[Descriptor], now: &[Descriptor]) -> Vec<String> {
    let twin = |of: &Descriptor, all: &[Descriptor]| {
        let named = || all.iter().filter(|it| it.name == of.name);
        named().find(|it| it.hash() == of.hash()).or(named().next()).cloned()
    };
    let mut lines = Vec::new();
    for tool in now {
        match twin(tool, before) {
            None => lines.push(format!("+ {}", tool.name)),
            Some(old) if old.hash() != tool.hash() => {
                let members = [
                    ("description", old.description != tool.description),
                    ("inputSchema", old.input_schema != tool.input_schema),
                    ("annotations", old.annotations != tool.annotations),
                ];
                let changed: Vec<_> = members.iter().filter(|it| it.1).map(|it| it.0).collect();
                lines.push(format!("~ {}: {}", tool.name, changed.join(", ")));
            }
            Some(_) => {}
        }
    }
    let gone = before.iter().filter(|tool| twin(tool, now).is_none());
    lines.extend(gone.map(|tool| format!("- {}", tool.name)));
    lines
}

pub async fn take(
    repo: &Repo,
    page: &mut Page<'_>,
    name: &str,
    sources: &[PathBuf],
) -> Result<Answer> {
    ensure!(sources.len() <= MAX_SOURCES, "name {MAX_SOURCES} source files at most");
    let file = repo.state_file("inventories", name)?;
    let mut places = Vec::new();
    for source in sources.iter().map(|it| repo.resolve(it)).collect::<Result<BTreeSet<_>>>()? {
        places.extend(scan(&repo.name(&source), &repo.read(&source, MAX_SOURCE)?));
    }
    let tools = page.tools().await?;
    let changes = disk::load::<Stored>(&file)?.map(|before| differences(&before.tools, &tools));
    disk::save(&file, &Stored { tools: tools.clone() })?;

    let (mut lines, mut listed) = (vec![count(tools.len(), "tool")], Vec::new());
    for tool in &tools {
        let of = |kind| places.iter().filter(move |it| it.kind == kind && it.name == tool.name);
        let kind = if of(Kind::Tool).next().is_some() { Kind::Tool } else { Kind::Name };
        let own: Vec<_> = of(kind).map(|it| it.at.as_str()).take(MOST_SHOWN).collect();
        let resolved = own.len() == 1 && kind == Kind::Tool;
        lines.push(format!("{} {}", tool.name, tool.hash()));
        lines.extend(tool.withheld.iter().map(|why| format!("  withheld: {why}")));
        lines.extend((!sources.is_empty()).then(|| match own.join(", ") {
            own if resolved => format!("  candidate: {own}"),
            own if own.is_empty() => "  unresolved: its name is not written out there".into(),
            own => format!("  unresolved: may be {own}"),
        }));
        listed.push(
            json!({ "hash": tool.hash(), "places": own, "resolved": resolved, "descriptor": tool }),
        );
    }
    let of = |kinds: &[Kind]| -> Vec<_> {
        let own = places.iter().filter(|it| kinds.contains(&it.kind));
        let what =
            |it: &Place| if it.kind == Kind::Form { "<form>".into() } else { it.name.clone() };
        own.map(|it| format!("{} {}", it.at, what(it)).trim_end().to_owned()).collect()
    };
    let (computed, candidates) = (of(&[Kind::Computed]), of(&[Kind::Function, Kind::Form]));
    lines.extend(
        changes
            .iter()
            .filter(|it| it.is_empty())
            .map(|_| "No change since the last inventory.".into()),
    );
    for (heading, all) in [
        ("Since the last inventory:", changes.as_deref().unwrap_or_default()),
        ("Unresolved, since the name is computed:", &computed),
        ("Could become tools:", &candidates),
    ] {
        lines.extend(all.first().map(|_| heading.into()));
        lines.extend(all.iter().take(MOST_SHOWN).map(|line| format!("  {line}")));
        lines.extend(all.get(MOST_SHOWN).map(|_| format!("  and {} more", all.len() - MOST_SHOWN)));
    }
    let origins: BTreeSet<_> = tools.iter().map(|tool| tool.origin.as_str()).collect();
    let source = origins.first().filter(|_| origins.len() == 1).unwrap_or(&"the page");
    let json = json!({ "tools": listed, "changes": changes, "computed": computed, "candidates": candidates });
    Ok(Answer::new(untrusted(source, &lines.join("\n")), json))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_are_told_from_what_is_computed() {
        let source = "context.registerTool({\n  name: 'plain', execute });\n\
            context.registerTool({ name: 'get_' + kind });\n\
            <form toolname=\"search\"><form toolname={name}>\n<form method=post>\n\
            /** Adds.\n * @tool add_item\n */\nexport function addItem() {}\n\
            /** @tool */\nexport async function total() {}\n\
            export const clear = () => {};";
        let found = scan("a.js", source);
        let found: Vec<_> = found.iter().map(|it| (it.kind, &*it.name, &it.at[5..])).collect();
        assert_eq!(
            found,
            [
                (Kind::Tool, "plain", "2"),
                (Kind::Computed, "", "3"),
                (Kind::Tool, "search", "4"),
                (Kind::Computed, "", "4"),
                (Kind::Form, "", "5"),
                (Kind::Tool, "add_item", "7"),
                (Kind::Tool, "total", "11"),
                (Kind::Function, "clear", "12"),
            ]
        );
    }
}
