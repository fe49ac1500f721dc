//! Reads and writes files for the worker, which has asked the user about the resolved path.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use saw_core::{
    Failure, FailureKind, Result,
    text::quoted,
    wire::{
        chunk::MAX_FILE,
        native::{File, FileRequest},
    },
};

use crate::{disk, home::user_folder};

/// `allowed` is the resolved folder of `--allow-files`.
pub fn answer(request: FileRequest, allowed: Option<&Path>) -> Result<File> {
    let describe = |path: &Path, size, base64| File {
        path: path.to_string_lossy().into(),
        size,
        in_allowed_folder: allowed.is_some_and(|folder| path.starts_with(folder)),
        base64,
    };
    match request {
        FileRequest::Resolve { path, folder } => {
            let (path, size) = resolve(&absolute(&path, folder)?)?;
            Ok(describe(&path, size, None))
        }
        FileRequest::Read { path, size } => {
            let path = Path::new(&path);
            if resolve(path)? != (path.into(), Some(size)) {
                return Err(changed(path));
            }
            check_size(path, size)?;
            let mut content = Vec::new();
            let read =
                fs::File::open(path).and_then(|f| f.take(size + 1).read_to_end(&mut content));
            if read.map_err(|error| failed(path, &error))? as u64 != size {
                return Err(changed(path));
            }
            Ok(describe(path, Some(size), Some(BASE64_STANDARD.encode(content))))
        }
        FileRequest::Write { path, base64, replace } => {
            let path = Path::new(&path);
            let (resolved, present) = resolve(path)?;
            if resolved != path || (present.is_some() && !replace) {
                return Err(changed(path));
            }
            let content = BASE64_STANDARD.decode(base64).map_err(|error| failed(path, &error))?;
            check_size(path, content.len() as u64)?;
            if replace {
                disk::write(path, &content).map_err(|error| failed(path, error.root_cause()))?;
            } else {
                let staged = disk::stage(path, &content).map_err(|error| failed(path, &error))?;
                staged.persist_noclobber(path).map_err(|error| failed(path, &error.error))?;
            }
            Ok(describe(path, Some(content.len() as u64), None))
        }
    }
}

fn absolute(path: &str, folder: Option<String>) -> Result<PathBuf> {
    let whole = match (Path::new(path).strip_prefix("~"), user_folder()) {
        (Ok(rest), Ok(home)) => home.join(rest),
        _ => Path::new(&folder.unwrap_or_default()).join(path),
    };
    if !whole.is_absolute() {
        return Err(invalid(&whole, "is relative to no known folder", "Give an absolute path."));
    }
    Ok(whole)
}

/// The path with links followed, and the size of the file if one is there.
fn resolve(path: &Path) -> Result<(PathBuf, Option<u64>)> {
    let fail = |error: io::Error| failed(path, &error);
    if let Some(real) = disk::if_present(dunce::canonicalize(path)).map_err(fail)? {
        let metadata = fs::metadata(&real).map_err(fail)?;
        if !metadata.is_file() {
            return Err(invalid(path, "is not an ordinary file", "Name a file."));
        }
        return Ok((real, Some(metadata.len())));
    }
    if path.is_symlink() {
        return Err(invalid(path, "is a link to nothing", "Name another file."));
    }
    let folder = path.parent().and_then(|folder| dunce::canonicalize(folder).ok());
    match folder.zip(path.file_name()) {
        Some((folder, name)) => Ok((folder.join(name), None)),
        None => Err(FailureKind::NotFound.because(
            format!("The folder of {} does not exist.", name(path)),
            "Name a file in a folder that does.",
        )),
    }
}

fn check_size(path: &Path, size: u64) -> Result<()> {
    if size > MAX_FILE {
        let problem = format!("is over the limit of {} MiB", MAX_FILE >> 20);
        return Err(invalid(path, &problem, "Ask the user to move it by hand."));
    }
    Ok(())
}

fn name(path: &Path) -> String {
    quoted(&path.to_string_lossy())
}

fn invalid(path: &Path, problem: &str, next: &str) -> Failure {
    FailureKind::Invalid.because(format!("{} {problem}.", name(path)), next)
}

fn changed(path: &Path) -> Failure {
    let cause = format!("{} has changed since it was approved.", name(path));
    FailureKind::Gone.because(cause, "Call again, so that the user sees it as it is now.")
}

fn failed(path: &Path, error: &dyn std::error::Error) -> Failure {
    let cause = format!("Cannot use {}: {error}.", name(path));
    FailureKind::Failed.because(cause, "Check the path and its permissions.")
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn only_the_file_that_was_approved_is_touched() {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        let allowed = root.join("allowed");
        fs::create_dir(&allowed).unwrap();
        fs::write(root.join("outside"), "abc").unwrap();
        symlink(root.join("outside"), allowed.join("link")).unwrap();
        symlink(root.join("missing"), allowed.join("dangling")).unwrap();
        let ask = |request| answer(request, Some(&allowed)).map_err(|failure| failure.kind);
        let text = |path: PathBuf| path.to_str().unwrap().to_owned();
        let resolve = |path: &str| {
            ask(FileRequest::Resolve { path: path.into(), folder: Some(text(allowed.clone())) })
        };
        let read = |path: &str, size| ask(FileRequest::Read { path: text(root.join(path)), size });
        let write = |path: &str, replace| {
            ask(FileRequest::Write { path: text(root.join(path)), base64: "eA==".into(), replace })
        };

        assert!(resolve("new").unwrap().in_allowed_folder);
        for way_out in ["link", "../outside"] {
            let file = resolve(way_out).unwrap();
            assert_eq!((file.path, file.size), (text(root.join("outside")), Some(3)));
            assert!(!file.in_allowed_folder);
        }
        assert_eq!(resolve("dangling"), Err(FailureKind::Invalid));
        assert_eq!(resolve("."), Err(FailureKind::Invalid));
        assert_eq!(resolve("no/such"), Err(FailureKind::NotFound));

        assert_eq!(read("outside", 3).unwrap().base64.unwrap(), "YWJj");
        assert_eq!(read("outside", 2), Err(FailureKind::Gone));
        assert_eq!(read("allowed/link", 3), Err(FailureKind::Gone));
        assert_eq!(write("allowed/link", true), Err(FailureKind::Gone));
        assert_eq!(write("outside", false), Err(FailureKind::Gone));
        assert_eq!(fs::read(root.join("outside")).unwrap(), b"abc");
        write("outside", true).unwrap();
        assert_eq!(fs::read(root.join("outside")).unwrap(), b"x");
    }
}
