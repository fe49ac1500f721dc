//! Edits one entry of a client's config, and leaves the rest as the user wrote it.

use anyhow::{Context, Result, ensure};
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde::Deserialize;
use toml_edit::{Array, DocumentMut, Item, Table, value};

use crate::disk;

/// The server's name in every client.
const NAME: &str = "saw-bridge";
const TOML_SERVERS: &str = "mcp_servers";
const BOM: &str = "\u{feff}";

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Entry {
    pub command: String,
    #[serde(default)]
    pub args: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum Format {
    /// `servers` is the key of the list. A `typed` entry says that it uses stdio.
    Json {
        servers: &'static str,
        typed: bool,
    },
    Toml,
}

impl Format {
    pub fn entry(self, file: &[u8]) -> Result<Option<Entry>> {
        let text = disk::text(file)?;
        let entry = match self {
            Self::Json { servers, .. } => {
                let config = CstRootNode::parse(text, &disk::JSONC)?.to_serde_value();
                let found = config.and_then(|config| config.get(servers)?.get(NAME).cloned());
                found.map(|entry| serde_json::from_value(entry).ok())
            }
            Self::Toml => {
                let config: DocumentMut = text.parse()?;
                config.get(TOML_SERVERS).and_then(|servers| servers.get(NAME)).map(|entry| {
                    let args = entry.get("args").and_then(Item::as_array).into_iter().flatten();
                    let args = args.map(|arg| Some(arg.as_str()?.into())).collect::<Option<_>>()?;
                    Some(Entry { command: entry.get("command")?.as_str()?.into(), args })
                })
            }
        };
        let unusable = || format!("its {NAME} entry is not a command with arguments");
        entry.map(|entry| entry.with_context(unusable)).transpose()
    }

    /// The file with our entry set, or with None removed. The entry's other members are kept.
    pub fn with_entry(self, file: &[u8], entry: Option<&Entry>) -> Result<Vec<u8>> {
        let old = self.entry(file)?;
        if old.as_ref() == entry {
            return Ok(file.into());
        }
        // Writing them again would drop the comments among them.
        let keeps_args = old.is_some_and(|old| entry.is_some_and(|new| new.args == old.args));
        let text = disk::text(file)?;
        let edited = match self {
            Self::Json { servers, typed } => edit_json(text, servers, typed, entry, keeps_args)?,
            Self::Toml => edit_toml(text, entry, keeps_args)?,
        };
        let mark = if file.starts_with(BOM.as_bytes()) { BOM } else { "" };
        let edited = format!("{mark}{edited}").into_bytes();
        // A key that occurs twice, say: the edit went to one, and the client reads the other.
        ensure!(self.entry(&edited)?.as_ref() == entry, "it lists its servers, or {NAME}, twice");
        Ok(edited)
    }
}

fn edit_json(
    text: &str,
    key: &str,
    typed: bool,
    entry: Option<&Entry>,
    keeps_args: bool,
) -> Result<String> {
    let root = CstRootNode::parse(text, &disk::JSONC)?;
    let config = root.object_value_or_create().context("it does not hold a JSON object")?;
    let servers = config.object_value_or_create(key);
    let servers = servers.with_context(|| format!("its {key} is not an object"))?;
    let Some(Entry { command, args }) = entry else {
        servers.get(NAME).into_iter().for_each(|ours| ours.remove());
        return Ok(root.to_string());
    };
    let ours = servers.object_value_or_set(NAME);
    if typed {
        set(&ours, "type", "stdio".into());
    }
    set(&ours, "command", command.as_str().into());
    if !keeps_args {
        set(
            &ours,
            "args",
            CstInputValue::Array(args.iter().map(|arg| arg.as_str().into()).collect()),
        );
    }
    Ok(root.to_string())
}

fn set(object: &CstObject, key: &str, value: CstInputValue) {
    match object.get(key) {
        Some(member) => member.set_value(value),
        None => drop(object.append(key, value)),
    }
}

/// Keeps the comment after the old value.
fn replace(item: &mut Item, mut new: toml_edit::Value) {
    if let Some(old) = item.as_value() {
        *new.decor_mut() = old.decor().clone();
    }
    *item = value(new);
}

fn edit_toml(text: &str, entry: Option<&Entry>, keeps_args: bool) -> Result<String> {
    let mut config: DocumentMut = text.parse()?;
    let servers = config.entry(TOML_SERVERS).or_insert_with(|| {
        let mut servers = Table::new();
        servers.set_implicit(true);
        servers.into()
    });
    let empty = if servers.is_inline_table() {
        value(toml_edit::InlineTable::new())
    } else {
        toml_edit::table()
    };
    let servers = servers.as_table_like_mut().context("its mcp_servers is not a table")?;
    match entry {
        Some(Entry { command, args }) => {
            let ours = servers.entry(NAME).or_insert(empty);
            replace(&mut ours["command"], command.into());
            if !keeps_args {
                replace(&mut ours["args"], Array::from_iter(args).into());
            }
        }
        None => drop(servers.remove(NAME)),
    }
    // toml_edit writes LF, except inside a string.
    let edited = config.to_string();
    Ok(if text.contains("\r\n") {
        edited.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        edited
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const JSON: Format = Format::Json { servers: "mcpServers", typed: false };

    fn entry() -> Entry {
        Entry { command: r#"C:\a "b" 'c'\é.exe"#.into(), args: vec!["mcp".into()] }
    }

    #[test]
    fn an_edit_only_adds_text() {
        let cases = [
            (JSON, ""),
            (JSON, " \n"),
            (JSON, "// only a comment"),
            (JSON, "{}"),
            (JSON, r#"{"z":1e400,"mcpServers":{"b":{"command":"x"}},"a":"\ud83d\ude00"}"#),
            (
                JSON,
                "\u{feff}{\r\n\t// mine\r\n\t\"mcpServers\": {\r\n\t\t\"b\": {}, /* b */\r\n\t},\r\n}\r\n",
            ),
            (Format::Toml, ""),
            (
                Format::Toml,
                "\u{feff}# mine\r\nmodel = 'x' # why\r\n\r\n[mcp_servers.b]\r\ncommand = 'x'\r\n\r\n[z]\r\n",
            ),
            (Format::Toml, "mcp_servers = { b = { command = 'x' } }\n"),
            (Format::Toml, "mcp_servers.b.command = 'x'\n"),
        ];
        for (format, before) in cases {
            let bytes = format.with_entry(before.as_bytes(), Some(&entry())).unwrap();
            let after = str::from_utf8(&bytes).unwrap();
            assert_eq!(format.entry(&bytes).unwrap(), Some(entry()), "{after}");
            let mut rest = after.chars();
            assert!(before.trim().chars().all(|kept| rest.any(|c| c == kept)), "{after}");
            if before.contains('\r') {
                assert!(!after.replace("\r\n", "").contains('\n'), "{after:?}");
            }
            assert_eq!(format.with_entry(&bytes, Some(&entry())).unwrap(), bytes);
            assert_eq!(format.entry(&format.with_entry(&bytes, None).unwrap()).unwrap(), None);
        }
    }

    #[test]
    fn comments_inside_our_entry_stay() {
        let json = r#"{"mcpServers":{"saw-bridge":{"command":"x"/* a */,"args":["mcp"/* b */]}}}"#;
        let toml = "[mcp_servers.saw-bridge]\ncommand = 'x' # a\nargs = ['mcp', # b\n]\n";
        for (format, before, comments) in
            [(JSON, json, ["/* a */", "/* b */"]), (Format::Toml, toml, ["# a", "# b"])]
        {
            let after = format.with_entry(before.as_bytes(), Some(&entry())).unwrap();
            let after = String::from_utf8(after).unwrap();
            assert!(comments.iter().all(|comment| after.contains(comment)), "{after}");
        }
    }

    #[test]
    fn a_file_that_is_not_understood_is_refused() {
        let cases: [(_, &[u8]); 9] = [
            (JSON, b"{\"a\": 1"),
            (JSON, b"{\"a\": 1 \"b\": 2}"),
            (JSON, b"[]"),
            (JSON, b"{\"mcpServers\": []}"),
            (JSON, b"{\"mcpServers\": {}, \"mcpServers\": {}}"),
            (JSON, b"{\"mcpServers\": {\"saw-bridge\": {\"url\": \"x\"}}}"),
            (JSON, b"\xff\xfe{\0}\0"),
            (Format::Toml, b"mcp_servers = 1"),
            (Format::Toml, b"[unclosed"),
        ];
        for (format, file) in cases {
            assert!(format.with_entry(file, Some(&entry())).is_err(), "{}", file.escape_ascii());
        }
    }
}
