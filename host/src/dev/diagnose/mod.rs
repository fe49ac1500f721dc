//! What one action did to a page, and what can be kept of that.

pub mod logs;
mod places;
mod snapshot;

use std::{path::Path, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use places::Places;
use saw_core::{
    FailureKind,
    library::route::page_of,
    redact::{handles_credentials, has_key},
    steps::Step,
    text::{count, untrusted},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use similar::{ChangeTag, TextDiff};
use snapshot::Snapshot;

use super::{
    Answer, Repo,
    author::inventory,
    page::{Page, Said},
    repo,
    scenario::{
        FORMAT, Item, Scenario, Site,
        run::{self, Stop, Verdict},
    },
};
use crate::{disk, relay::Relay};

/// Each that does not hold is waited for.
const MAX_ASSERTIONS: usize = 20;
/// Of each section of a report, in its text.
const MOST_LINES: usize = 40;
/// After this, a diff settles for a longer answer.
const DIFF_TIME: Duration = Duration::from_secs(1);
const KIND: &str = "observations";

#[derive(Serialize, Deserialize)]
struct Observation {
    tab: Option<String>,
    assertions: Vec<Value>,
    before: Snapshot,
    /// None until `compare` has run some. Empty where they could not be kept.
    steps: Option<Vec<Value>>,
}

fn load(repo: &Repo, name: &str) -> Result<Observation> {
    let observation = disk::load(&repo.state_file(KIND, name)?)?;
    observation.with_context(|| format!("there is no baseline named {name}; take one first"))
}

fn assertions_in(values: &[Value]) -> Result<Vec<Step>> {
    ensure!(values.len() <= MAX_ASSERTIONS, "a baseline has {MAX_ASSERTIONS} assertions at most");
    let assertion = |item: &Item| item.step().filter(|_| item.only_checks()).cloned();
    let steps: Option<_> = Item::given(values)?.iter().map(assertion).collect();
    steps.context("`assertions` takes only assert steps")
}

/// Whether steps may hold a credential, and so are not for a file.
fn is_private(steps: &[Value]) -> bool {
    let text = json!(steps).to_string();
    handles_credentials(&text) || has_key(&text)
}

pub async fn baseline(
    repo: &Repo,
    page: &mut Page<'_>,
    name: &str,
    assertions: Vec<Value>,
) -> Result<Answer> {
    let file = repo.state_file(KIND, name)?;
    ensure!(
        !has_key(&json!(assertions).to_string()),
        "an assertion holds something shaped like a key"
    );
    let before = Snapshot::take(page, &assertions_in(&assertions)?, false).await?;
    let text = format!(
        "Baseline {name}: {}, {}, {}. Act once, then compare.",
        count(before.outline.len(), "outline line"),
        count(before.tools.len(), "tool"),
        count(assertions.len(), "assertion")
    );
    let json = json!({ "name": name, "url": before.url(), "assertions": before.assertions });
    disk::save(&file, &Observation { tab: page.tab.clone(), assertions, before, steps: None })?;
    Ok(Answer::new(text, json))
}

pub async fn compare(repo: &Repo, relay: &Relay, name: &str, steps: Vec<Value>) -> Result<Answer> {
    let (mut observation, items) = (load(repo, name)?, Item::given(&steps)?);
    let page = &mut Page::new(relay, observation.tab.clone());
    let mut stop = None;
    if !steps.is_empty() {
        ensure!(
            observation.steps.is_none(),
            "this baseline has had its action. Compare without steps, or take a new baseline"
        );
        for path in super::scenario::files_of(&items, repo.root()) {
            repo.resolve(&path)?;
        }
        // Noted first, so that a call which is cut short is not repeated either.
        observation.steps = Some(if is_private(&steps) { Vec::new() } else { steps });
        disk::save(&repo.state_file(KIND, name)?, &observation)?;
        stop = run::items(page, &items, repo.root()).await.err().map(|stop| stop.text(&items));
    }
    let assertions = assertions_in(&observation.assertions)?;
    let (before, after) = (observation.before, Snapshot::take(page, &assertions, true).await?);

    let states = before.assertions.iter().zip(&after.assertions);
    let assertions = assertions.iter().zip(states).enumerate().map(|(index, (step, (was, is)))| {
        let target = step.target().map(ToString::to_string).unwrap_or_default();
        format!("{}. {target}: was {was}; is {is}", index + 1)
    });
    let (mut errors, mut places) = (logs::added(&before.errors, &after.errors), Places::new(repo));
    errors.iter_mut().for_each(|error| *error = places.annotate(error));
    let moved = (before.url() != after.url()).then(|| after.url());
    let sections = [
        ("address", "Now at", Vec::from_iter(moved)),
        ("assertions", "Assertions", assertions.collect()),
        ("outline", "Outline", outline_changes(&before.outline, &after.outline)),
        ("tools", "Tools", inventory::differences(&before.tools, &after.tools)),
        ("errors", "Console errors", errors),
        ("requests", "Requests", logs::added(&before.requests, &after.requests)),
    ];
    let (mut lines, mut json) =
        (Vec::new(), json!({ "stopped": stop, "partial": before.is_cut || after.is_cut }));
    for (key, heading, all) in sections {
        lines.extend(all.first().map(|_| format!("{heading}:")));
        lines.extend(
            all.iter().take(MOST_LINES).map(|it| format!("  {}", it.replace('\n', "\n  "))),
        );
        lines.extend(all.get(MOST_LINES).map(|_| format!("  and {} more", all.len() - MOST_LINES)));
        json[key] = all.into();
    }
    let source = if before.is_mixed || after.is_mixed || before.origin != after.origin {
        "several sites"
    } else {
        &after.origin
    };
    let mut parts = Vec::from_iter(stop);
    parts.push(if lines.is_empty() {
        "Nothing changed.".into()
    } else {
        untrusted(source, &lines.join("\n"))
    });
    parts.extend(
        (json["partial"] == true)
            .then(|| "The page or its logs are too long to compare in full.".into()),
    );
    Ok(Answer::new(parts.join("\n"), json))
}

fn outline_changes(before: &[String], after: &[String]) -> Vec<String> {
    let [before, after] = [before, after].map(|all| Vec::from_iter(all.iter().map(String::as_str)));
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_slices(&before, &after);
    let changes = diff.iter_all_changes().filter(|change| change.tag() != ChangeTag::Equal);
    changes.map(|change| format!("{} {}", change.tag(), change.value())).collect()
}

pub enum Keep {
    /// With these steps in place of the observed ones.
    Scenario(Option<Vec<Value>>),
    Recipe,
}

pub fn keep(repo: &Repo, name: &str, file: &Path, keep: Keep) -> Result<Answer> {
    let Observation { assertions, before, steps, .. } = load(repo, name)?;
    let mut steps = match keep {
        Keep::Recipe => Vec::new(),
        Keep::Scenario(given) => given.or(steps.filter(|steps| !steps.is_empty())).context(
            "the action is not known: a person did it, or its steps may hold a credential and \
             were not kept. Give its `steps`",
        )?,
    };
    // An observed step's path starts at the repository's root, and a scenario's at its own folder.
    let place = repo.resolve(file)?;
    let to_root = repo::way(place.parent().unwrap_or(repo.root()), repo.root());
    let of_files = steps.iter_mut().filter(|step| step["action"] != "contract");
    for paths in of_files.filter_map(|step| step.get_mut("path")) {
        let paths = match paths {
            Value::Array(all) => all.as_mut_slice(),
            one => std::slice::from_mut(one),
        };
        for path in paths {
            if let Value::String(own) = path {
                *own = to_root.join(&own).to_string_lossy().into();
            }
        }
    }
    steps.extend(assertions);
    let url = before.url();
    ensure!(
        !url.contains(['…', '•']),
        "the page's address was cut or masked; write the scenario by hand"
    );
    let title = file.file_stem().unwrap_or_default().to_string_lossy();
    let steps: Vec<_> = steps.iter().map(|step| format!("    {step}")).collect();
    let text = format!(
        "{{\n  \"version\": {FORMAT},\n  \"name\": {},\n  \"url\": {},\n  \"steps\": [\n{}\n  ]\n}}\n",
        json!(title),
        json!(url),
        steps.join(",\n")
    );
    let scenario =
        Scenario::parse(&text, repo.root()).context("that would be no usable scenario")?;
    let written = repo.create_json(file, &text)?;
    Ok(Answer::new(
        format!("Wrote {written}."),
        json!({ "file": written, "scenario": scenario.hash }),
    ))
}

pub async fn recheck(page: &mut Page<'_>, recipe: &Scenario) -> Result<Answer> {
    let Site::Url(url) = &recipe.site else { bail!("a recipe has a `url`, and no commands") };
    if let Some(index) = recipe.items.iter().position(|item| !item.only_checks()) {
        bail!("step {} acts on the page, so this is no recipe; run it as a scenario", index + 1);
    }
    let checking = async {
        if page_of(&snapshot::address(page).await?) != page_of(url) {
            let words = "The tab is not on the recipe's page, and a recipe does not navigate.";
            return Err(Stop::from(Said::ours(FailureKind::NotFound, words)));
        }
        run::items(page, &recipe.items, &recipe.folder).await
    };
    let stop = run::within(recipe.timeout, checking).await.err();
    let verdict = stop.as_ref().map_or(Verdict::Pass, |stop| stop.verdict);
    let message = stop.map(|stop| stop.text(&recipe.items)).unwrap_or_default();
    let text = format!("{}\n{message}", verdict.word()).trim_end().into();
    Ok(Answer::new(text, json!({ "verdict": verdict, "message": message }))
        .with_code(verdict.code()))
}
