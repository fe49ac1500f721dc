//! A Unix socket in a private folder, with the peer's user checked at both ends.

use std::{
    fs, io,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    time::Duration,
};

use tokio::net::{UnixListener, UnixStream};

use crate::process::{Reader, Writer};

/// `sun_path` holds 104 bytes on macOS and 108 on Linux, with a zero at the end.
const MAX_PATH: usize = 103;

pub struct Listener {
    listener: UnixListener,
    path: PathBuf,
}

impl Listener {
    /// Where `path` is too long for a socket, it becomes a link to one in a short private folder.
    pub fn bind(path: &Path) -> io::Result<Self> {
        remove(path);
        let private = |mode| fs::Permissions::from_mode(mode);
        let mut socket = path.to_owned();
        if path.as_os_str().len() > MAX_PATH {
            let mut folder = tempfile::Builder::new();
            let folder =
                folder.prefix("saw-bridge-").permissions(private(0o700)).tempdir_in("/tmp")?;
            symlink(folder.path().join("socket"), path)?;
            socket = folder.keep().join("socket");
        }
        let listener = Self { listener: UnixListener::bind(&socket)?, path: path.into() };
        fs::set_permissions(socket, private(0o600))?;
        Ok(listener)
    }

    pub async fn accept(&mut self) -> (Reader, Writer) {
        loop {
            match self.listener.accept().await.and_then(|(stream, _)| same_user(stream)) {
                Ok(halves) => return halves,
                // Out of descriptors, say, which would fail again at once.
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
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
    same_user(UnixStream::connect(fs::read_link(path).as_deref().unwrap_or(path)).await?)
}

/// Clears away a listener that has ended.
pub fn remove(path: &Path) {
    if let Ok(socket) = fs::read_link(path) {
        fs::remove_file(&socket).ok();
        socket.parent().map(fs::remove_dir);
    }
    fs::remove_file(path).ok();
}

fn same_user(stream: UnixStream) -> io::Result<(Reader, Writer)> {
    if stream.peer_cred()?.uid() != rustix::process::geteuid().as_raw() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let (reader, writer) = stream.into_split();
    Ok((Box::new(reader), Box::new(writer)))
}
