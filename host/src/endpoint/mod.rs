//! A place on disk at which processes of this user, and of no other, can reach a listener.
//!
//! Whoever binds a path must hold a lock that makes it the only one to do so.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::{Listener, connect, remove};
#[cfg(windows)]
pub use windows::{Listener, connect, remove};
