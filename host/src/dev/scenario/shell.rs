//! A scenario's commands. Only the command line gets here.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    net::{Ipv4Addr, TcpListener},
    path::PathBuf,
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail};
use saw_core::redact::Secrets;
use tempfile::TempDir;
use tokio::{
    net::TcpStream,
    process::{Child, Command},
    time::{sleep, timeout},
};

use super::Scenario;

/// For a server to end by itself before it is killed.
const GRACE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(25);
/// Of a failed command's output, in bytes.
const TAIL: u64 = 2000;

/// Turns `{port}` and `{data}` into variables, quoted to suit where they stand, so that no shell
/// reads their values as anything but text.
pub fn script(command: &str, is_windows: bool) -> String {
    let (mut script, mut rest, mut quote) = (String::new(), command, None);
    while let Some(first) = rest.chars().next() {
        let known = [("{port}", "SAW_PORT"), ("{data}", "SAW_DATA")];
        let found = known.into_iter().find(|(mark, _)| rest.starts_with(mark));
        if let Some((mark, name)) = found.filter(|_| !script.ends_with('$')) {
            script.push_str(&match (is_windows, quote) {
                (true, None) => format!("\"%{name}%\""),
                (true, Some(_)) => format!("%{name}%"),
                (false, None) => format!("\"${{{name}}}\""),
                (false, Some('"')) => format!("${{{name}}}"),
                (false, Some(_)) => format!("'\"${{{name}}}\"'"),
            });
            rest = &rest[mark.len()..];
            continue;
        }
        if quote == Some(first) {
            quote = None;
        } else if quote.is_none() && (first == '"' || (first == '\'' && !is_windows)) {
            quote = Some(first);
        }
        let escapes = first == '\\' && !is_windows && quote != Some('\'');
        let length = rest.chars().take(1 + usize::from(escapes)).map(char::len_utf8).sum();
        script.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    script
}

/// A command, with all that it starts.
struct Job {
    child: Child,
    id: Option<u32>,
    log: File,
}

impl Job {
    /// Whether there was a process to signal.
    #[cfg(unix)]
    fn signal(&self, kill: Option<bool>) -> bool {
        use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

        self.id.and_then(|id| Pid::from_raw(id as i32)).is_some_and(|group| match kill {
            None => test_kill_process_group(group).is_ok(),
            Some(true) => kill_process_group(group, Signal::KILL).is_ok(),
            Some(false) => kill_process_group(group, Signal::TERM).is_ok(),
        })
    }

    #[cfg(windows)]
    fn signal(&self, kill: Option<bool>) -> bool {
        let id = self.id.and(self.child.id());
        if let Some(id) = id.filter(|_| kill.is_some()) {
            let arguments = ["/T", "/F", "/PID", &id.to_string()];
            std::process::Command::new("taskkill").args(arguments).output().ok();
        }
        id.is_some()
    }

    /// The id of an empty group may become another's.
    fn forget_if_ended(&mut self) {
        self.id = self.id.filter(|_| self.signal(None));
    }

    async fn stop(mut self) {
        self.signal(Some(false));
        let ending = async {
            self.child.wait().await.ok();
            while self.signal(None) {
                sleep(POLL).await;
            }
        };
        if timeout(GRACE, ending).await.is_err() {
            self.signal(Some(true));
        }
    }

    fn failure(&self, what: String) -> anyhow::Error {
        let (mut log, mut tail) = (&self.log, Vec::new());
        let length = log.metadata().map_or(0, |about| about.len());
        log.seek(SeekFrom::Start(length.saturating_sub(TAIL))).ok();
        log.take(TAIL).read_to_end(&mut tail).ok();
        let tail = String::from_utf8_lossy(&tail);
        anyhow!("{what}. Its output ended with:\n{}", Secrets::default().mask(tail.trim_end()))
    }
}

pub struct Shell {
    pub port: u16,
    data: TempDir,
    folder: PathBuf,
    limit: Duration,
    jobs: Vec<Job>,
    /// Which of `jobs` is the server.
    server: Option<usize>,
}

impl Shell {
    pub fn new(scenario: &Scenario) -> Result<Self> {
        Ok(Self {
            port: TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port(),
            data: tempfile::Builder::new().prefix("saw-test-").tempdir()?,
            folder: scenario.folder.clone(),
            limit: Duration::from_millis(scenario.timeout),
            jobs: Vec::new(),
            server: None,
        })
    }

    fn start(&mut self, text: &str) -> Result<&mut Job> {
        let mut command = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
        #[cfg(unix)]
        command.arg("-c").arg(script(text, false)).process_group(0);
        #[cfg(windows)]
        command.raw_arg(format!("/d /s /c \"{}\"", script(text, true)));
        command.env("SAW_PORT", self.port.to_string()).env("SAW_DATA", self.data.path());
        let log = tempfile::tempfile()?;
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
        let child = command.current_dir(&self.folder).kill_on_drop(true).spawn();
        let child = child.context("cannot start a shell")?;
        Ok(self.jobs.push_mut(Job { id: child.id(), child, log }))
    }

    /// Runs the command under `key` to its end, if there is one.
    pub async fn run(&mut self, key: &str, command: Option<&str>) -> Result<()> {
        let Some(command) = command else { return Ok(()) };
        let limit = self.limit;
        let job = self.start(command)?;
        let Ok(status) = timeout(limit, job.child.wait()).await else {
            job.signal(Some(true));
            return Err(job.failure(format!("`{key}` took over {} ms", limit.as_millis())));
        };
        job.forget_if_ended();
        match status? {
            status if status.success() => Ok(()),
            status => Err(job.failure(format!("`{key}` ended with {status}"))),
        }
    }

    /// Completes when the port takes connections.
    pub async fn serve(&mut self, command: &str) -> Result<()> {
        let (port, limit, index) = (self.port, self.limit, self.jobs.len());
        self.start(command)?;
        self.server = Some(index);
        let job = &mut self.jobs[index];
        let listening = async {
            while TcpStream::connect(("localhost", port)).await.is_err() {
                // A command may end well, and leave its server in the background.
                match job.child.try_wait()? {
                    Some(status) if !status.success() || !job.signal(None) => {
                        bail!("`server` ended with {status}")
                    }
                    _ => sleep(POLL).await,
                }
            }
            Ok(())
        };
        let late =
            |_| Err(anyhow!("`server` did not listen on {{port}} in {} ms", limit.as_millis()));
        let result = timeout(limit, listening).await.unwrap_or_else(late);
        job.forget_if_ended();
        result.map_err(|error| job.failure(error.to_string()))
    }

    /// Ends the server and any command that was cut short, runs `cleanup`, and ends what is left,
    /// such as a database that `setup` started.
    pub async fn close(mut self, cleanup: Option<&str>) -> Result<()> {
        for index in (0..self.jobs.len()).rev() {
            if self.server == Some(index) || self.jobs[index].child.id().is_some() {
                self.jobs.remove(index).stop().await;
            }
        }
        let cleaned = self.run("cleanup", cleanup).await;
        futures::future::join_all(self.jobs.drain(..).map(Job::stop)).await;
        cleaned
    }
}
