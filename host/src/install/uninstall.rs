//! `saw-bridge uninstall`: undoes what the receipt lists, and keeps tools and the audit trail.

use std::{fs, path::Path, process::ExitCode};

use anyhow::{Context, Result};

use super::{
    Consent, Report,
    browsers::Registration,
    clients::Client,
    receipt::{EditedConfig, Receipt},
    registry,
};
use crate::{disk, extension, home::Home, output::Output};

#[derive(clap::Args)]
pub struct Uninstall {
    #[command(flatten)]
    consent: Consent,
}

type Step<'a> = (String, Box<dyn FnOnce() -> Result<()> + 'a>);

impl Uninstall {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let home = Home::own()?;
        let mut report = Report::default();
        if !home.receipt().exists() {
            return report.print(output);
        }
        let receipt = Receipt::load(&home)?;
        let mut steps: Vec<Step> = Vec::new();
        for config in &receipt.configs {
            let what = format!("Take the server out of {}", config.path.display());
            steps.push((what, Box::new(|| restore(config))));
        }
        for registration in &receipt.registrations {
            steps.push((format!("Remove {registration}"), Box::new(|| unregister(registration))));
        }
        let last = format!("Remove the program and the extension from {}", home.path().display());
        let planned: Vec<_> = steps.iter().map(|(what, _)| what).chain([&last]).cloned().collect();
        if !self.consent.given(&planned)? {
            return Report { planned, ..report }.print(output);
        }
        for (what, step) in steps {
            report.record(what, step());
        }
        // After an error the program and the receipt stay, for another try.
        if report.errors.is_empty() {
            // Only an empty folder can be removed this way.
            receipt.folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
            let removed = remove_own_files(&home, &mut report.warnings);
            report.record(last, removed);
            report.next.push("Remove SAW Bridge on chrome://extensions.".into());
            if fs::remove_dir(home.path()).is_err() {
                let kept = home.path().display();
                report.next.push(format!("Your saved tools and audit trail are kept in {kept}"));
            }
        }
        report.print(output)
    }
}

/// A file that has not changed since goes back byte for byte. Otherwise only our entry does.
fn restore(config: &EditedConfig) -> Result<()> {
    let path = &config.path;
    let Some(current) = disk::read(path)? else { return Ok(()) };
    let client = Client::named(&config.client).context("a newer saw-bridge must uninstall this")?;
    let backup = config.original.as_deref().map(disk::read).transpose()?;
    let original = backup.clone().flatten().unwrap_or_default();
    let undo = || {
        let format = client.format;
        let untouched = format.with_entry(&original, format.entry(&current)?.as_ref())? == current;
        match backup {
            None if untouched && !path.is_symlink() => remove_file(path),
            Some(Some(_)) if untouched => disk::write(path, &original),
            _ => {
                disk::write(path, &format.with_entry(&current, format.entry(&original)?.as_ref())?)
            }
        }
    };
    undo().with_context(|| {
        format!("{} was left alone; correct it and run this again", path.display())
    })
}

fn unregister(registration: &Registration) -> Result<()> {
    match registration {
        Registration::Manifest(path) => remove_file(path),
        Registration::Registry(vendor) => registry::set(vendor, None),
    }
}

fn remove_file(path: &Path) -> Result<()> {
    let removed = disk::if_present(fs::remove_file(path));
    removed.map(drop).with_context(|| format!("cannot remove {}", path.display()))
}

fn remove_own_files(home: &Home, warnings: &mut Vec<String>) -> Result<()> {
    // By name, since SAW_BRIDGE_HOME may be a folder that holds other things.
    let mut backups = disk::children(&home.backups());
    backups.retain(|path| super::change::is_backup(path));
    extension::files(&home.extension()).chain(backups).try_for_each(|path| remove_file(&path))?;
    [home.extension(), home.backups()].iter().for_each(|folder| drop(fs::remove_dir(folder)));
    let binary = home.binary();
    remove_file(&super::change::shared_manifest(home))?;
    if remove_file(&binary).is_err() {
        warnings.push(format!("{} is in use. Delete it later.", binary.display()));
    }
    binary.parent().map(fs::remove_dir);
    remove_file(&home.receipt())
}
