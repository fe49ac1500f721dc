//! `saw-bridge library`. All but `import` work on the folder, with or without a browser.

mod folder;
mod mirror;

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
    process::ExitCode,
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result, bail, ensure};
pub use folder::Folder;
use folder::plain;
pub use mirror::Mirror;
use saw_core::{
    Millis, Origin,
    library::{
        SavedTool, file,
        record::Record,
        wire::{IMPORT, Import},
    },
    outline::words::tidy,
    text::{clip, count},
    wire::{Content, MAX_PATIENCE},
};
use serde_json::json;

use crate::{
    call::CLIENT,
    disk,
    home::{Home, Target},
    output::{Output, exit_code, warn},
    process::now,
    relay::Relay,
};

#[derive(clap::Args)]
#[command(mut_arg("profile", |arg| arg.global(true)))]
pub struct Library {
    #[command(flatten)]
    target: Target,
    /// Only this site's tools
    #[arg(long, global = true)]
    origin: Option<Origin>,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print a line for each saved tool
    List,
    /// Print a tool, and how its earlier versions differ
    Show { name: String },
    /// Delete a tool, with its history and its grants
    Delete { name: String },
    /// Print tools as a file that `import` reads; with no name, all of them
    Export {
        names: Vec<String>,
        /// Write to this new file
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Add a file's tools, once you have reviewed them in the browser
    Import {
        /// A path, or - for standard input
        file: PathBuf,
    },
    /// Go back to an earlier version of a tool
    Rollback {
        name: String,
        /// How many versions
        #[arg(long, default_value_t = 1, value_name = "N")]
        back: usize,
    },
}

/// The tools that are not deleted.
struct Shelf {
    records: Vec<Record>,
    /// Whether every file could be read.
    is_whole: bool,
}

fn tool(record: &Record) -> &SavedTool {
    record.current().expect("a shelf holds no deleted tool")
}

fn date(time: Millis) -> String {
    // The last second of the year 9999, past which there is no RFC 3339.
    let time = Duration::from_millis(time.min(253_402_300_799_000));
    humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + time).to_string()
}

impl Shelf {
    fn read(folder: &Folder, origin: Option<&Origin>) -> Self {
        let mut shelf = Self { records: Vec::new(), is_whole: true };
        for path in folder.files() {
            match folder.record_at(&path) {
                Ok(record) => shelf.records.extend(record),
                Err(error) => {
                    warn(format_args!("{error:#}"));
                    shelf.is_whole = false;
                }
            }
        }
        shelf
            .records
            .retain(|it| it.current().is_some() && origin.is_none_or(|own| *own == it.origin));
        shelf.records.sort_by(|a, b| (&a.origin, &a.name).cmp(&(&b.origin, &b.name)));
        shelf
    }

    /// By its own name or its listed one.
    fn find(&self, name: &str) -> Result<&Record> {
        let is_it = |it: &&Record| it.name == name || tool(it).listed_name() == name;
        match &self.records.iter().filter(is_it).collect::<Vec<_>>()[..] {
            [] => bail!("no saved tool is named {name}; `saw-bridge library list` lists them"),
            [only] => Ok(only),
            several => {
                let origins: Vec<_> = several.iter().map(|it| it.origin.as_str()).collect();
                bail!("{} have a tool {name}; pick one with --origin", origins.join(" and "))
            }
        }
    }

    fn list(&self, output: Output) -> Result<()> {
        let (mut rows, mut lines) = (Vec::new(), Vec::new());
        for record in &self.records {
            let SavedTool { origin, name, description, body, .. } = tool(record);
            let said = tidy(description);
            lines.push(format!("{origin}  {name}  {}  {}", body.kind(), clip(&said, 100)));
            rows.push(json!({
                "origin": origin,
                "name": name,
                "listedName": tool(record).listed_name(),
                "kind": body.kind(),
                "description": description,
                "versions": record.definitions().count(),
            }));
        }
        output.print(
            &rows,
            if lines.is_empty() { "No saved tools.".into() } else { lines.join("\n") },
        )
    }
}

fn show(record: &Record, output: Output) -> Result<()> {
    let (current, mut history) = (tool(record), Vec::new());
    let mut text = file::write(&[current]);
    for (back, (time, earlier)) in record.definitions().enumerate().skip(1) {
        text += &format!("\n--back {back}, saved {}:\n{}", date(time), earlier.diff(current));
        history.push(json!({ "back": back, "saved": date(time), "tool": earlier }));
    }
    output.print(&json!({ "tool": current, "history": history }), text.trim_end())
}

fn export(tools: &[&SavedTool], path: Option<&Path>, output: Output) -> Result<()> {
    ensure!(!tools.is_empty(), "there is no saved tool to export");
    let text = file::write(tools);
    let Some(path) = path else {
        return output.print(&serde_json::from_str::<serde_json::Value>(&text)?, text.trim_end());
    };
    let path = std::path::absolute(path)?;
    let staged = disk::stage(&path, text.as_bytes());
    staged
        .and_then(|staged| Ok(staged.persist_noclobber(&path)?))
        .with_context(|| format!("cannot write {}", path.display()))?;
    let said = format!("Exported {} to {}.", count(tools.len(), "tool"), path.display());
    output.print(&json!({ "exported": tools.len(), "path": path }), said)
}

async fn import(home: Home, path: &Path, output: Output) -> Result<()> {
    let read = || {
        let text = match path.to_str() {
            Some("-") => folder::read_text(io::stdin())?,
            _ => folder::read_text(File::open(path)?)?,
        };
        file::read(&text).map(|_| text).map_err(plain)
    };
    let text = read().with_context(|| format!("cannot import {}", path.display()))?;
    let relay = Relay::new(home, CLIENT, MAX_PATIENCE);
    loop {
        let reply = relay.call(IMPORT, Import { text: text.clone() }.arguments()).await;
        let Some(Content::Text(text)) = reply.content.first() else { bail!("the reply is empty") };
        let said = text.lines().next().unwrap_or_default();
        ensure!(!reply.is_error, "cannot import {}: {said}", path.display());
        if !saw_core::wire::is_pending(said) {
            return output.print(&json!({ "result": said }), said);
        }
        warn("waiting for your answer in the browser");
    }
}

impl Library {
    pub async fn run(self, output: Output) -> Result<ExitCode> {
        let home = self.target.home()?;
        let folder = Folder::of(&home);
        if let Action::Import { file } = &self.action {
            ensure!(self.origin.is_none(), "an import takes the whole file; leave --origin out");
            import(home, file, output).await?;
            return Ok(ExitCode::SUCCESS);
        }
        let shelf = Shelf::read(&folder, self.origin.as_ref());
        let (name, back) = match &self.action {
            Action::Delete { name } => (name, None),
            Action::Rollback { name, back } => (name, Some(*back)),
            Action::Show { name } => {
                return show(shelf.find(name)?, output).map(|()| ExitCode::SUCCESS);
            }
            Action::Export { names, output: path } => {
                let named =
                    names.iter().map(|name| shelf.find(name)).collect::<Result<Vec<_>>>()?;
                let wanted = |it: &&Record| names.is_empty() || named.contains(it);
                let tools: Vec<_> = shelf.records.iter().filter(wanted).map(tool).collect();
                export(&tools, path.as_deref(), output)?;
                return Ok(exit_code(shelf.is_whole || !names.is_empty()));
            }
            _ => return shelf.list(output).map(|()| exit_code(shelf.is_whole)),
        };
        let found = tool(shelf.find(name)?);
        folder.update(&found.origin, &found.name, |mut record| {
            match back {
                Some(back) => record.roll_back(back, now()).map_err(plain)?,
                None => record.set(None, now()),
            }
            Ok(record)
        })?;
        if back.is_none() {
            unlist(&home, &found.listed_name())?;
        }
        folder.announce().await;
        let verb = if back.is_some() { "Rolled back" } else { "Deleted" };
        let said = format!("{verb} {} of {}.", found.name, found.origin);
        output.print(&json!({ "result": said }), &said).map(|()| ExitCode::SUCCESS)
    }
}

/// Takes a tool out of the list that clients get while no browser runs.
fn unlist(home: &Home, listed_name: &str) -> Result<()> {
    let Some(profile) = home.profiles().pop() else { return Ok(()) };
    let mut tools = profile.saved_tools();
    tools.retain(|tool| tool.name != listed_name);
    profile.keep_saved_tools(tools)
}
