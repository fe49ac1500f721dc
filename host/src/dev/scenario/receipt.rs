//! Receipts, and what they prove. A receipt holds nothing that a page or a command said.

use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use saw_core::{Millis, VERSION, outline::By, text::visible};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    FORMAT, Item, Scenario, Site,
    run::{Stop, Verdict},
};
use crate::{
    dev::{Answer, diagnose::logs::Evidence, page::Page, repo::Repo},
    disk, process,
};

/// Passing runs that qualify a fix. One could be luck.
const PASSES: usize = 2;
/// A page that hangs must not hold up its verdict.
const EVIDENCE_TIME: Duration = Duration::from_secs(10);

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    pub scenario: String,
    /// None where the repository could not be hashed, or changed during the run.
    pub content: Option<String>,
    /// The repository's hash at the start, whatever came of it.
    pub began_on: Option<String>,
    pub verdict: Verdict,
    pub step: Option<usize>,
    /// The kind of failure, such as `timeout`.
    pub kind: Option<String>,
    pub fresh_profile: bool,
    pub time: Millis,
    pub ms: Millis,
    pub release: String,
    pub evidence: Evidence,
}

#[derive(Serialize)]
pub struct Report {
    pub name: String,
    #[serde(flatten)]
    pub receipt: Receipt,
    pub message: String,
    /// Where the receipt is.
    pub file: Option<String>,
    pub warning: Option<String>,
}

impl Report {
    pub fn text(&self) -> String {
        let Receipt { verdict, evidence, ms, .. } = &self.receipt;
        let name = visible(&self.name).replace('\n', " ");
        let mut lines = vec![format!("{}: {name} ({ms} ms)", verdict.word()), self.message.clone()];
        lines.extend(evidence.places.iter().map(|place| format!("Console error at {place}")));
        lines.extend(self.warning.iter().map(|it| format!("This run cannot qualify a fix: {it}")));
        lines.retain(|line| !line.is_empty());
        lines.join("\n")
    }
}

/// A run on its way to a receipt.
pub struct Attempt {
    content: Result<String, String>,
    began_on: Option<String>,
    fresh_profile: bool,
    began: Millis,
    ended: Millis,
    stop: Option<Stop>,
    evidence: Evidence,
}

impl Attempt {
    fn on(content: Result<String, String>, fresh_profile: bool) -> Self {
        let now = process::now();
        Self {
            began_on: content.clone().ok(),
            content,
            fresh_profile,
            began: now,
            ended: now,
            stop: None,
            evidence: Evidence::default(),
        }
    }

    pub async fn begin(repo: &Repo, fresh_profile: bool) -> Self {
        Self::on(repo.content().await.map_err(|error| format!("{error:#}")), fresh_profile)
    }

    /// Another run of the same content, from now.
    pub fn again(&self) -> Self {
        Self::on(self.content.clone(), self.fresh_profile)
    }

    pub fn ended(self, outcome: Result<(), Stop>) -> Self {
        Self { ended: process::now(), stop: outcome.err(), ..self }
    }

    pub fn passed(&self) -> bool {
        self.stop.is_none()
    }

    pub async fn with_evidence(mut self, page: &mut Page<'_>, repo: &Repo) -> Self {
        if self.stop.as_ref().is_some_and(|stop| stop.step.is_some()) {
            let evidence = tokio::time::timeout(EVIDENCE_TIME, Evidence::of(page, repo)).await;
            self.evidence = evidence.ok().and_then(Result::ok).unwrap_or_default();
        }
        self
    }

    /// Unbinds the runs from content that did not last through them.
    pub async fn seal(attempts: &mut [Self], repo: &Repo) {
        let now = repo.content().await.ok();
        for attempt in attempts {
            if attempt.content.as_ref().is_ok_and(|before| Some(before) != now.as_ref()) {
                let words = "the repository changed during it; list what it writes in .gitignore";
                attempt.content = Err(words.into());
            }
        }
    }

    /// Stores the receipt. A repository that takes none still gets its verdict.
    pub fn file(self, repo: &Repo, scenario: &Scenario) -> Report {
        let stop = self.stop.as_ref();
        let receipt = Receipt {
            scenario: scenario.hash.clone(),
            content: self.content.clone().ok(),
            began_on: self.began_on,
            verdict: stop.map_or(Verdict::Pass, |stop| stop.verdict),
            step: stop.and_then(|stop| stop.step),
            kind: stop.map(|stop| stop.said.kind().into()),
            fresh_profile: self.fresh_profile,
            time: self.began,
            ms: self.ended.saturating_sub(self.began),
            release: VERSION.into(),
            evidence: self.evidence,
        };
        let save = || -> Result<String> {
            let order = SystemTime::UNIX_EPOCH.elapsed()?.as_nanos();
            let path = folder(repo, scenario)?.join(format!("{order}-{}.json", std::process::id()));
            disk::save(&path, &receipt).map(|()| repo.name(&path))
        };
        let saved = save().map_err(|error| format!("{error:#}"));
        let message = stop.map(|stop| stop.text(&scenario.items)).unwrap_or_default();
        let (file, warning) = (saved.clone().ok(), saved.and(self.content).err());
        Report { name: scenario.name.clone(), receipt, message, file, warning }
    }
}

impl Stop {
    pub fn text(&self, items: &[Item]) -> String {
        let item = self.step.and_then(|step| Some((step, items.get(step - 1)?)));
        let place = item.map(|(step, item)| format!("Step {step} ({}), ", item.action()));
        format!("{}{}", place.unwrap_or_default(), self.said)
    }
}

fn folder(repo: &Repo, scenario: &Scenario) -> Result<std::path::PathBuf> {
    repo.state(&format!("receipts/{}", scenario.hash))
}

/// Oldest first.
fn receipts(repo: &Repo, scenario: &Scenario) -> Result<Vec<Receipt>> {
    let mut all = Vec::new();
    for path in disk::children(&folder(repo, scenario)?) {
        if path.extension().is_some_and(|ending| ending == "json") {
            all.extend(disk::load::<Receipt>(&repo.resolve(&path)?)?);
        }
    }
    all.retain(|receipt| receipt.scenario == scenario.hash);
    Ok(all)
}

/// The failing run and the passing ones that qualify `content`, or what is missing.
pub fn proof<'r>(receipts: &'r [Receipt], content: &str) -> Result<Vec<&'r Receipt>, String> {
    let is_current = |it: &Receipt| it.content.as_deref() == Some(content);
    let is_failure = |it: &Receipt| it.verdict == Verdict::Fail && it.content.is_some();
    let began_here = |it: &Receipt| is_current(it) || it.began_on.as_deref() == Some(content);
    if receipts.iter().any(|it| it.verdict == Verdict::Fail && began_here(it)) {
        return Err("The scenario has failed on the repository as it is now.".into());
    }
    let at = receipts.iter().position(is_failure);
    let at = at.ok_or("This scenario has no failing run. Run it without the fix first.")?;
    let latest = receipts[at..].iter().rev().filter(|it| is_current(it));
    let passes: Vec<_> = latest.take_while(|it| it.verdict == Verdict::Pass).take(PASSES).collect();
    match passes.len() {
        PASSES => Ok([&receipts[at]].into_iter().chain(passes.into_iter().rev()).collect()),
        n => Err(format!("The repository as it is now has {n} of {PASSES} passing runs in a row.")),
    }
}

pub async fn qualify(repo: &Repo, scenario: &Scenario) -> Result<Answer> {
    let (receipts, content) = (receipts(repo, scenario)?, repo.content().await?);
    let proof = proof(&receipts, &content);
    let line = |it: &&Receipt| {
        let time = humantime::format_rfc3339_seconds(
            SystemTime::UNIX_EPOCH + Duration::from_millis(it.time),
        );
        format!(
            "\n{} at {time} on content {}",
            it.verdict.word(),
            it.content.as_deref().unwrap_or_default()
        )
    };
    let text = match &proof {
        Ok(runs) => format!(
            "qualified: scenario {}{}",
            scenario.hash,
            runs.iter().map(line).collect::<String>()
        ),
        Err(missing) => format!("not qualified: {missing}"),
    };
    let json = json!({
        "qualified": proof.is_ok(),
        "scenario": scenario.hash,
        "content": content,
        "runs": proof.as_ref().ok(),
        "reason": proof.as_ref().err(),
    });
    Ok(Answer::new(text, json).with_code(proof.is_err().into()))
}

/// The latest run that did not pass. Of the scenario it has only the shape, since names, values,
/// addresses and commands may all be private.
pub fn bundle(repo: &Repo, scenario: &Scenario) -> Result<Answer> {
    let run = receipts(repo, scenario)?.into_iter().rfind(|it| it.verdict != Verdict::Pass);
    let run = run.context("this scenario has no run that did not pass; run it first")?;
    let shape = |item: &Item| {
        let by = item.step().and_then(|step| step.target()?.by().ok()).map(|by| match by {
            By::Ref(_) => "ref",
            By::Role { .. } => "role",
            By::Text(_) => "text",
            By::TestId { .. } => "testid",
            By::Css(_) => "css",
        });
        by.map_or(item.action().into(), |by| format!("{} by {by}", item.action()))
    };
    let json = json!({
        "version": FORMAT,
        "system": format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        "site": if matches!(scenario.site, Site::Url(_)) { "url" } else { "server" },
        "steps": scenario.items.iter().map(shape).collect::<Vec<_>>(),
        "run": run,
    });
    Ok(Answer::new(format!("{json:#}"), json))
}
