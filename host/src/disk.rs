//! Files that are private, written whole or not at all, and named in every error.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tempfile::NamedTempFile;

/// Of every JSON file that [`save`] writes.
const FORMAT: u32 = 1;

/// Makes a folder, and any above it, that only this user can enter. On Windows the user's home
/// folder passes that on.
pub fn private_folder(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).with_context(|| format!("cannot make {}", path.display()))
}

/// Opens a file to read and append, making it readable by this user only.
pub fn private_file(path: &Path) -> Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.read(true).append(true).create(true).open(path);
    file.with_context(|| format!("cannot open {}", path.display()))
}

/// Takes a lock that lasts as long as the file is open, or gives None if another process has it.
pub fn try_lock(path: &Path) -> Result<Option<File>> {
    let file = private_file(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(fs::TryLockError::WouldBlock) => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot lock {}", path.display())),
    }
}

/// None where the file or folder does not exist.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    if_present(fs::read(path)).with_context(|| format!("cannot read {}", path.display()))
}

/// What a folder holds, in order. A missing folder holds nothing.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// `content` in a private file beside `path`, ready to take its place.
pub fn stage(path: &Path, content: &[u8]) -> io::Result<NamedTempFile> {
    let mut staged = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    staged.write_all(content)?;
    Ok(staged)
}

/// Replaces a file in one step. It keeps its permissions, and a link to it stays a link.
pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    let replace = || -> io::Result<()> {
        let target = if path.is_symlink() { &fs::canonicalize(path)? } else { path };
        let staged = stage(target, content)?;
        if let Some(old) = if_present(fs::metadata(target))? {
            staged.as_file().set_permissions(old.permissions())?;
            // Otherwise a power cut could leave neither the old content nor the new.
            staged.as_file().sync_all()?;
        }
        staged.persist(target)?;
        Ok(())
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u32,
    #[serde(flatten)]
    value: T,
}

/// Stores a struct as JSON, with the format's version.
pub fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, &serde_json::to_vec_pretty(&Stored { version: FORMAT, value })?)
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let Some(bytes) = read(path)? else { return Ok(None) };
    let damaged = || format!("{} is damaged; move it away and try again", path.display());
    let Stored { version, value } = serde_json::from_slice(&bytes).with_context(damaged)?;
    ensure!(version <= FORMAT, "{} is from a newer release; update saw-bridge", path.display());
    serde_json::from_value(value).with_context(damaged)
}

/// The text of a file that a person saved, without its byte order mark.
pub fn text(bytes: &[u8]) -> Result<&str> {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    Ok(text.context("it is not UTF-8 text; save it as UTF-8")?.trim_start_matches('\u{feff}'))
}

/// JSON with comments and trailing commas, as editors' settings are, and nothing looser.
pub const JSONC: jsonc_parser::ParseOptions = jsonc_parser::ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Reads a JSON file that a person wrote. An empty one is an empty object.
pub fn load_typed_by_hand<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let parse = || -> Result<T> {
        let bytes = fs::read(path)?;
        let root = jsonc_parser::cst::CstRootNode::parse(text(&bytes)?, &JSONC)?;
        let value = root.to_serde_value().unwrap_or_else(|| serde_json::json!({}));
        ensure!(value.is_object(), "it does not hold a JSON object");
        Ok(serde_path_to_error::deserialize(value)?)
    };
    parse().with_context(|| format!("cannot use {}", path.display()))
}
