//! This process's standard streams, signals and clock.

use std::{io, time::SystemTime};

use saw_core::Millis;
use tokio::io::{AsyncRead, AsyncWrite};

pub type Reader = Box<dyn AsyncRead + Send + Unpin>;
pub type Writer = Box<dyn AsyncWrite + Send + Unpin>;

/// Tokio's own standard streams hand each read and write to another thread. A pipe or a socket,
/// which is what browsers and clients give, can be polled on this one.
#[cfg(unix)]
pub fn stdio() -> io::Result<(Reader, Writer)> {
    use std::{
        fs::File,
        os::{
            fd::{AsFd, BorrowedFd, OwnedFd},
            unix::fs::FileTypeExt,
        },
    };

    use tokio::net::{UnixStream, unix::pipe};

    let inspect = |stream: BorrowedFd| -> io::Result<_> {
        let file = File::from(stream.try_clone_to_owned()?);
        Ok((file.metadata()?.file_type(), file))
    };
    let socket = |file: File| {
        let socket = std::os::unix::net::UnixStream::from(OwnedFd::from(file));
        socket.set_nonblocking(true)?;
        UnixStream::from_std(socket)
    };
    let reader: Reader = match inspect(io::stdin().as_fd())? {
        (kind, file) if kind.is_fifo() => Box::new(pipe::Receiver::from_file(file)?),
        (kind, file) if kind.is_socket() => Box::new(socket(file)?),
        _ => Box::new(tokio::io::stdin()),
    };
    let writer: Writer = match inspect(io::stdout().as_fd())? {
        (kind, file) if kind.is_fifo() => Box::new(pipe::Sender::from_file(file)?),
        (kind, file) if kind.is_socket() => Box::new(socket(file)?),
        _ => Box::new(tokio::io::stdout()),
    };
    Ok((reader, writer))
}

#[cfg(windows)]
pub fn stdio() -> io::Result<(Reader, Writer)> {
    Ok((Box::new(tokio::io::stdin()), Box::new(tokio::io::stdout())))
}

/// Completes when the process is asked to end. Signals are caught from this call on.
#[cfg(unix)]
pub fn asked_to_end() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! { _ = terminate.recv() => (), _ = interrupt.recv() => () }
    })
}

/// [`asked_to_end`], or the terminal has closed. It overrides `nohup`, so it is not for servers.
#[cfg(unix)]
pub fn interrupted() -> io::Result<impl Future<Output = ()>> {
    let mut hangup = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup())?;
    let asked = asked_to_end()?;
    Ok(async move {
        tokio::select! { _ = hangup.recv() => (), () = asked => () }
    })
}

#[cfg(windows)]
pub use asked_to_end as interrupted;

#[cfg(windows)]
pub fn asked_to_end() -> io::Result<impl Future<Output = ()>> {
    let mut close = tokio::signal::windows::ctrl_close()?;
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        tokio::select! { _ = close.recv() => (), _ = interrupt.recv() => () }
    })
}

pub fn now() -> Millis {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as Millis)
}
