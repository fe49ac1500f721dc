//! `saw-bridge audit`: works from the copy on disk, with or without a browser.

mod trail;

use std::{
    collections::{HashMap, VecDeque},
    io::{self, BufWriter, Write},
    path::PathBuf,
    process::ExitCode,
    time::{Duration, SystemTime},
};

use anyhow::Result;
use saw_core::{
    audit::{Entry, Head},
    text::{count, visible},
};
use serde::Serialize;
pub use trail::Trail;
use trail::{KEPT_SEGMENTS, Segment};

use crate::{
    home::{Home, Profile, Target},
    output::{Output, exit_code},
};

const FOLLOW_EVERY: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
#[command(mut_arg("profile", |arg| arg.global(true)))]
pub struct Audit {
    #[command(flatten)]
    target: Target,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print the newest entries
    Tail {
        /// How many
        #[arg(short = 'n', long, default_value_t = 20)]
        lines: usize,
        /// Keep printing entries as they come
        #[arg(short, long)]
        follow: bool,
    },
    /// Print every entry as JSON Lines, one browser profile after another
    Export,
    /// Check each entry's hash and its place in the chain
    Verify,
}

impl Audit {
    pub async fn run(self, output: Output) -> Result<ExitCode> {
        let home = self.target.home()?;
        match self.action {
            Action::Tail { lines, follow } => tail(&home, lines, follow, output).await?,
            Action::Export => export(&home)?,
            Action::Verify => {
                let verdicts: Vec<_> = home.profiles().iter().map(verify).collect::<Result<_>>()?;
                let lines: Vec<_> = verdicts.iter().map(Verdict::to_string).collect();
                let text = if lines.is_empty() { "No trail yet.".into() } else { lines.join("\n") };
                output.print(&verdicts, text)?;
                return Ok(exit_code(verdicts.iter().all(|verdict| verdict.breaks.is_empty())));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn export(home: &Home) -> Result<()> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    for segment in home.profiles().iter().flat_map(|profile| Segment::all(&profile.audit())) {
        segment.read(0, |line| Ok(writeln!(stdout, "{line}")?))?;
    }
    Ok(stdout.flush()?)
}

async fn tail(home: &Home, mut wanted: usize, follow: bool, output: Output) -> Result<()> {
    let mut read_up_to: HashMap<PathBuf, u64> = HashMap::new();
    loop {
        let mut rows = Vec::new();
        for profile in home.profiles() {
            let lines = newest(&profile, wanted, &mut read_up_to)?;
            rows.extend(lines.into_iter().map(|line| (describe(&profile, &line), line)));
        }
        rows.sort_by_key(|((time, _), _)| *time);
        for ((_, text), line) in &rows[rows.len().saturating_sub(wanted)..] {
            writeln!(io::stdout(), "{}", if output.json { line } else { text })?;
        }
        if !follow {
            return Ok(());
        }
        wanted = usize::MAX;
        tokio::time::sleep(FOLLOW_EVERY).await;
    }
}

/// The last `wanted` lines that have not been read yet. Older ones count as read afterwards.
fn newest(
    profile: &Profile,
    wanted: usize,
    read_up_to: &mut HashMap<PathBuf, u64>,
) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for segment in Segment::all(&profile.audit()).into_iter().rev() {
        let room = wanted - lines.len();
        let offset = read_up_to.entry(segment.path.clone()).or_default();
        if room == 0 {
            *offset = segment.path.metadata()?.len();
            continue;
        }
        let mut last = VecDeque::new();
        *offset = segment.read(*offset, |line| {
            if last.len() == room {
                last.pop_front();
            }
            last.push_back(line.to_owned());
            Ok(())
        })?;
        lines.splice(..0, last);
    }
    Ok(lines)
}

/// An entry's time, and one line about it.
fn describe(profile: &Profile, line: &str) -> (u64, String) {
    // The last moment that RFC 3339 can write.
    const YEAR_9999: u64 = 253_402_300_799_000;
    let Ok(Entry { time, record, .. }) = serde_json::from_str(line) else {
        return (u64::MAX, format!("{}  a damaged entry; run `audit verify`", profile.letters));
    };
    let moment = SystemTime::UNIX_EPOCH + Duration::from_millis(time.min(YEAR_9999));
    let columns = [
        Some(humantime::format_rfc3339_seconds(moment).to_string()),
        Some(profile.letters.clone()),
        Some(format!("{:10}", format!("{:?}", record.event).to_lowercase())),
        record.caller.map(|caller| caller.to_string()),
        record.origin.map(|origin| origin.to_string()),
        record.tool,
        Some(record.summary),
        record.by.map(|by| format!("by {by}")),
        record.outcome,
        record.ms.map(|ms| format!("{ms:.0} ms")),
    ];
    let text = columns.into_iter().flatten().collect::<Vec<_>>().join("  ");
    (time, visible(&text).replace('\n', "\\n"))
}

#[derive(Serialize)]
struct Verdict {
    profile: String,
    entries: usize,
    /// To note down elsewhere: a chain cannot show that its own end was cut off.
    head: Head,
    breaks: Vec<String>,
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { profile, entries, head, breaks } = self;
        write!(f, "Profile {profile}: {}, ", count(*entries, "line"))?;
        if breaks.is_empty() {
            return write!(f, "intact up to entry {} {}", head.seq, head.hash);
        }
        write!(f, "BROKEN\n  {}", breaks.join("\n  "))
    }
}

fn verify(profile: &Profile) -> Result<Verdict> {
    // Enough to see a pattern.
    const MAX_REPORTED: usize = 20;
    let segments = Segment::all(&profile.audit());
    // A trail starts at entry 1, unless retention has dropped its start.
    let mut head = (segments.len() as u64 <= KEPT_SEGMENTS).then(Head::default);
    let (mut entries, mut breaks) = (0, Vec::new());
    for segment in segments {
        let mut number = 0;
        segment.read(0, |line| {
            (entries, number) = (entries + 1, number + 1);
            let followed = head.as_mut().map(|head| head.follow(line).map(drop));
            if followed == Some(Ok(())) {
                return Ok(());
            }
            // The check goes on from here, so that one break is reported once.
            let alone = Head::at(line);
            let fault = followed.and_then(Result::err).or(alone.as_ref().err().cloned());
            head = alone.ok().map(|(head, _)| head);
            if let Some(fault) = fault.filter(|_| breaks.len() < MAX_REPORTED) {
                breaks.push(format!("{}:{number}: {fault}", segment.path.display()));
            }
            Ok(())
        })?;
    }
    Ok(Verdict {
        profile: profile.letters.clone(),
        entries,
        head: head.unwrap_or_default(),
        breaks,
    })
}
