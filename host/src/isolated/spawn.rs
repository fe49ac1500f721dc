//! Starts the browser's process, with its debugging pipe.

use std::{
    ffi::OsString,
    io::{self, PipeReader, PipeWriter},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result};
use tokio::process::Child;

use super::{Settings, cdp::Cdp};
use crate::{
    home::{HOME_VARIABLE, Home},
    install::browsers,
};

const FLAGS: &[&str] = &[
    "--remote-debugging-pipe",
    // For `Extensions.loadUnpacked`: branded Chrome ignores `--load-extension`.
    "--enable-unsafe-extension-debugging",
    "--no-first-run",
    "--no-default-browser-check",
    "--hide-crash-restore-bubble",
    "--disable-background-networking",
    "--disable-sync",
    // The user's keychain is no part of an isolated profile, and would prompt.
    "--password-store=basic",
    "--use-mock-keychain",
];

/// Where the browser's own messages go.
pub fn log(home: &Home) -> PathBuf {
    home.path().join("browser.log")
}

pub fn browser(settings: &Settings, folder: &Path) -> Result<(Child, Cdp)> {
    let executable = settings.executable.clone().or_else(browsers::first_executable).context(
        "no Chrome, Chromium, Edge, Brave or Vivaldi was found. Install one, or name it with \
         --executable",
    )?;
    let home = Home::inside(folder);
    let mut command = Command::new(&executable);
    let mut profile = OsString::from("--user-data-dir=");
    profile.push(folder);
    command.args(FLAGS).arg(profile).args(flags(settings)).env(HOME_VARIABLE, home.path());
    // These reach workers and frames too, on the systems that heed them.
    command.envs(settings.time_zone.iter().map(|zone| ("TZ", zone)));
    command.envs(settings.locale.iter().map(|tag| ("LANGUAGE", tag.replace('-', "_"))));
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(std::fs::File::create(log(&home))?);

    let ((its_input, our_output), (our_input, its_output)) = (io::pipe()?, io::pipe()?);
    let _until_spawned = connect(&mut command, its_input, its_output)?;
    command.arg("about:blank");
    let child = tokio::process::Command::from(command).kill_on_drop(true).spawn();
    let child = child.with_context(|| format!("cannot start {}", executable.display()))?;
    Ok((child, Cdp::new(our_input, our_output)))
}

fn flags(settings: &Settings) -> Vec<String> {
    let valued =
        |flag, value: &Option<String>| value.as_ref().map(|value| format!("{flag}={value}"));
    let switch = |flag: &str, on: Option<bool>| (on == Some(true)).then(|| flag.into());
    // The debugger's banner takes its height from a viewport. With no window, nobody reads it, yet
    // Chrome still animates it.
    let is_banner_unwanted = settings.viewport.is_some() || settings.headless == Some(true);
    let flags = [
        switch("--headless", settings.headless),
        switch("--ignore-certificate-errors", settings.ignore_certificate_errors),
        switch("--silent-debugger-extension-api", Some(is_banner_unwanted)),
        Some("--window-size=1280,900".into()),
        valued("--proxy-server", &settings.proxy),
        valued("--lang", &settings.locale),
        valued("--accept-lang", &settings.locale),
        valued("--user-agent", &settings.user_agent),
    ];
    flags.into_iter().flatten().collect()
}

/// Chrome reads commands from descriptor 3, and answers on 4.
#[cfg(unix)]
fn connect(
    command: &mut Command,
    input: PipeReader,
    output: PipeWriter,
) -> Result<impl Sized + use<>> {
    use std::os::unix::process::CommandExt;

    use command_fds::{CommandFdExt, FdMapping};

    // Chrome's sandbox refuses to run as root.
    if rustix::process::geteuid().is_root() {
        command.arg("--no-sandbox");
    }
    // Ctrl-C reaches only this process, which then closes the browser in good order.
    command.process_group(0).fd_mappings(vec![
        FdMapping { parent_fd: input.into(), child_fd: 3 },
        FdMapping { parent_fd: output.into(), child_fd: 4 },
    ])?;
    Ok(())
}

/// Chrome inherits the two handles, and is told their numbers.
#[cfg(windows)]
fn connect(
    command: &mut Command,
    input: PipeReader,
    output: PipeWriter,
) -> Result<impl Sized + use<>> {
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

    let handles = [input.as_raw_handle(), output.as_raw_handle()];
    for handle in handles {
        // SAFETY: `input` and `output` own the handles, and are open.
        #[allow(unsafe_code)]
        if unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) } == 0 {
            return Err(io::Error::last_os_error().into());
        }
    }
    let [reads, writes] = handles.map(|handle| handle as usize);
    command.arg(format!("--remote-debugging-io-pipes={reads},{writes}"));
    Ok((input, output))
}

/// Ends the browser and its helpers without asking.
pub async fn kill(child: &mut Child) {
    #[cfg(unix)]
    if let Some(group) = child.id().and_then(|id| rustix::process::Pid::from_raw(id as i32)) {
        rustix::process::kill_process_group(group, rustix::process::Signal::KILL).ok();
    }
    child.kill().await.ok();
}
