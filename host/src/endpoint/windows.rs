//! A named pipe whose random name is kept in a private file.
//!
//! A pipe's default security lets only its creator and administrators write to it, and a listener
//! says nothing before it is greeted. The random name keeps another user from taking it first.

use std::{
    fs,
    hash::{BuildHasher, RandomState},
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeServer, ServerOptions};
use windows_sys::Win32::Foundation::ERROR_PIPE_BUSY;

use crate::process::{Reader, Writer};

/// A pipe is busy from one client's arrival until the listener has made the next instance.
const BUSY_PAUSE: Duration = Duration::from_millis(10);
const BUSY_TRIES: usize = 100;

pub struct Listener {
    waiting: NamedPipeServer,
    name: String,
    path: PathBuf,
}

impl Listener {
    pub fn bind(path: &Path) -> io::Result<Self> {
        let name = format!(r"\\.\pipe\saw-bridge-{:016x}", RandomState::new().hash_one(path));
        let waiting = ServerOptions::new().first_pipe_instance(true).create(&name)?;
        fs::write(path, &name)?;
        Ok(Self { waiting, name, path: path.into() })
    }

    pub async fn accept(&mut self) -> (Reader, Writer) {
        loop {
            let connected = self.waiting.connect().await;
            let Ok(next) = ServerOptions::new().create(&self.name) else {
                tokio::time::sleep(BUSY_PAUSE).await;
                continue;
            };
            let (reader, writer) = tokio::io::split(std::mem::replace(&mut self.waiting, next));
            if connected.is_ok() {
                return (Box::new(reader), Box::new(writer));
            }
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        remove(&self.path);
    }
}

pub async fn connect(path: &Path) -> io::Result<(Reader, Writer)> {
    let name = fs::read_to_string(path)?;
    for _ in 0..BUSY_TRIES {
        match ClientOptions::new().open(&name) {
            Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY as i32) => {
                tokio::time::sleep(BUSY_PAUSE).await;
            }
            pipe => {
                let (reader, writer) = tokio::io::split(pipe?);
                return Ok((Box::new(reader), Box::new(writer)));
            }
        }
    }
    Err(io::ErrorKind::TimedOut.into())
}

/// Clears away a listener that has ended.
pub fn remove(path: &Path) {
    fs::remove_file(path).ok();
}
