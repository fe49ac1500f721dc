//! `saw-bridge install`.

pub mod browsers;

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Result, ensure};

use crate::{disk, extension, home::Home, output::Output};

#[derive(clap::Args)]
pub struct Install {
    /// Register with the browser that uses this --user-data-dir
    #[arg(long, value_name = "DIR", required = true)]
    browser_profile: Vec<PathBuf>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

impl Install {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        ensure!(self.yes, "add --yes to register the host");
        let home = Home::own()?;
        if !extension::is_unpacked(&home.extension()) {
            extension::unpack(&home.extension())?;
        }
        let manifest = extension::host_manifest(&std::env::current_exe()?);
        for profile in self.browser_profile {
            let hosts = profile.join("NativeMessagingHosts");
            disk::private_folder(&hosts)?;
            disk::write(&hosts.join(extension::host_manifest_name()), manifest.as_bytes())?;
        }
        output.print(&true, "Registered.")?;
        Ok(ExitCode::SUCCESS)
    }
}
