//! The repository. Every file that the developer's commands read or write is reached through it.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use ignore::gitignore::Gitignore;
use sha2::{Digest, Sha256};

use crate::{disk, home};

/// Holds receipts, inventories and observations.
const STATE: &str = ".saw-test";
/// In the first lines of a report or an export, which are no part of what is tested.
pub const MARK: &str = "Written by saw-bridge test";
const MARK_WITHIN: u64 = 128;
/// More than the Linux kernel has.
const MAX_FILES: usize = 100_000;
/// A few seconds of hashing.
const MAX_CONTENT: u64 = 2 << 30;

#[derive(Clone)]
pub struct Repo {
    root: PathBuf,
}

fn canonical(path: &Path) -> Result<PathBuf> {
    dunce::canonicalize(path).with_context(|| format!("cannot find {}", path.display()))
}

fn is_marked(bytes: &[u8]) -> bool {
    String::from_utf8_lossy(&bytes[..bytes.len().min(MARK_WITHIN as usize)]).contains(MARK)
}

/// Whether a folder holds far more than one project.
fn is_too_wide(folder: &Path) -> bool {
    folder.parent().is_none()
        || home::user_folder()
            .and_then(|own| canonical(&own))
            .is_ok_and(|own| own.starts_with(folder))
}

/// The relative path between two resolved folders.
pub fn way(from: &Path, to: &Path) -> PathBuf {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let up = from.iter().skip(shared).map(|_| "..".as_ref());
    up.chain(to.iter().skip(shared)).collect()
}

impl Repo {
    /// The folder that was `named`; or else the Git repository around `file` or the working folder;
    /// or else the working folder; or else the folder of `file`.
    pub fn find(named: Option<&Path>, file: Option<&Path>) -> Result<Self> {
        if let Some(named) = named {
            let root = canonical(named)?;
            ensure!(root.is_dir(), "--repo: {} is not a folder", named.display());
            return Ok(Self { root });
        }
        let working = canonical(Path::new("."))?;
        let start = match file.map(std::path::absolute).transpose()? {
            Some(file) => canonical(file.parent().unwrap_or(&file))?,
            None => working.clone(),
        };
        let git = start.ancestors().find(|folder| folder.join(".git").exists());
        let around = Some(working.as_path()).filter(|working| start.starts_with(working));
        let root = [git, around, Some(&start)].into_iter().flatten().find(|it| !is_too_wide(it));
        let root = root.with_context(|| {
            format!("{} is not a project's folder; name one with --repo", start.display())
        })?;
        Ok(Self { root: root.into() })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where `path` really is, after links. It need not exist. A relative one starts at the root.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf> {
        let joined = self.root.join(path);
        let outside = || format!("{} is outside the repository", path.display());
        let there = joined.ancestors().find(|it| it.symlink_metadata().is_ok());
        let there = there.with_context(outside)?;
        let mut real = dunce::canonicalize(there).ok().with_context(outside)?;
        for part in joined.strip_prefix(there)?.components() {
            let Component::Normal(name) = part else { bail!(outside()) };
            real.push(name);
        }
        ensure!(real.starts_with(&self.root), outside());
        Ok(real)
    }

    /// A resolved path as it is shown: from the root, with forward slashes.
    pub fn name(&self, path: &Path) -> String {
        let parts = path.strip_prefix(&self.root).unwrap_or(path).iter();
        parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
    }

    /// Refuses a file of over `most` bytes without reading it.
    pub fn read(&self, path: &Path, most: u64) -> Result<String> {
        let real = self.resolve(path)?;
        let read = || -> Result<String> {
            let about = fs::metadata(&real)?;
            ensure!(about.is_file(), "it is not a file");
            ensure!(about.len() <= most, "it is over the limit of {} KiB", most >> 10);
            Ok(disk::text(&fs::read(&real)?)?.into())
        };
        read().with_context(|| format!("cannot read {}", self.name(&real)))
    }

    /// Writes a JSON file that is new and not hidden, so that no caller can plant a setting or a hook.
    pub fn create_json(&self, path: &Path, text: &str) -> Result<String> {
        let real = self.resolve(path)?;
        let name = self.name(&real);
        ensure!(
            name.ends_with(".json") && !name.split('/').any(|part| part.starts_with('.')),
            "{name} must end in .json, and not be hidden"
        );
        fs::create_dir_all(real.parent().unwrap_or(&self.root))?;
        let written = File::create_new(&real).and_then(|mut file| file.write_all(text.as_bytes()));
        written.with_context(|| format!("cannot write {name}; choose a new name"))?;
        Ok(name)
    }

    /// Writes a file that is new, or that has our [`MARK`].
    pub fn replace_own(&self, path: &Path, text: &str) -> Result<String> {
        let real = self.resolve(path)?;
        let name = self.name(&real);
        let is_free = disk::read(&real)?.is_none_or(|old| is_marked(&old));
        ensure!(is_free, "{name} is there, and saw-bridge did not write it; choose a new name");
        fs::create_dir_all(real.parent().unwrap_or(&self.root))?;
        fs::write(&real, text).with_context(|| format!("cannot write {name}"))?;
        Ok(name)
    }

    /// A private folder of our own, which Git ignores.
    pub fn state(&self, kind: &str) -> Result<PathBuf> {
        let folder = self.resolve(&Path::new(STATE).join(kind))?;
        disk::private_folder(&folder)?;
        let ignore = self.resolve(&Path::new(STATE).join(".gitignore"))?;
        if !ignore.exists() {
            disk::write(&ignore, b"*\n")?;
        }
        Ok(folder)
    }

    /// The file of that `kind` which a user has named.
    pub fn state_file(&self, kind: &str, name: &str) -> Result<PathBuf> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
        ensure!(
            (1..=64).contains(&name.len()) && name.chars().all(is_plain),
            "a name has 1 to 64 letters, digits, - and _"
        );
        self.resolve(&self.state(kind)?.join(format!("{name}.json")))
    }

    /// Files and links, in order. No link is followed, and no setting outside is consulted.
    pub fn files(&self, with_ignored: bool) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        self.walk(&self.root, &mut (!with_ignored).then(Vec::new), &mut files)?;
        Ok(files)
    }

    /// The `ignore` crate's own walker would read rules through links and above the root.
    fn walk(
        &self,
        folder: &Path,
        rules: &mut Option<Vec<Gitignore>>,
        files: &mut Vec<PathBuf>,
    ) -> Result<()> {
        if let Some(rules) = rules {
            let own = folder.join(".gitignore");
            let is_usable = own.is_file() && !own.is_symlink();
            rules.push(if is_usable { Gitignore::new(own).0 } else { Gitignore::empty() });
        }
        for path in disk::children(folder) {
            let Ok(kind) = path.symlink_metadata() else { continue };
            let mut nearest_first = rules.iter().flatten().rev();
            let rule = nearest_first.find_map(|it| {
                Some(it.matched(&path, kind.is_dir())).filter(|rule| !rule.is_none())
            });
            if rule.is_some_and(|rule| rule.is_ignore())
                || [".git", STATE, "node_modules"].iter().any(|name| path.ends_with(name))
            {
                continue;
            }
            if kind.is_dir() && !path.join("CACHEDIR.TAG").exists() {
                self.walk(&path, rules, files)?;
            } else if kind.is_file() || kind.is_symlink() {
                files.push(path);
                ensure!(files.len() <= MAX_FILES, "the repository has over {MAX_FILES} files");
            }
        }
        rules.as_mut().and_then(Vec::pop);
        Ok(())
    }

    /// A hash of the names and bytes of all files that `.gitignore` leaves in, committed or not.
    pub async fn content(&self) -> Result<String> {
        let repo = self.clone();
        tokio::task::spawn_blocking(move || repo.hash()).await?
    }

    fn hash(&self) -> Result<String> {
        let (mut all, mut size) = (Sha256::new(), 0);
        for path in self.files(false)? {
            let (name, mut own) = (self.name(&path), Sha256::new());
            if path.is_symlink() {
                own.update(fs::read_link(&path)?.as_os_str().as_encoded_bytes());
            } else {
                let mut file = File::open(&path).with_context(|| format!("cannot read {name}"))?;
                size += file.metadata()?.len();
                ensure!(size <= MAX_CONTENT, "the repository has over {} GiB", MAX_CONTENT >> 30);
                let mut start = Vec::new();
                (&mut file).take(MARK_WITHIN).read_to_end(&mut start)?;
                if is_marked(&start) {
                    continue;
                }
                io::copy(&mut start.as_slice().chain(file), &mut own)?;
            }
            all.update(format!("{name}\0{:x}", own.finalize()));
        }
        Ok(format!("{:x}", all.finalize()))
    }
}
