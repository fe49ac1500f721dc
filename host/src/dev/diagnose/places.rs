//! From a place in a served script to one in the repository, by the source maps that lie in it.
//! Nothing is fetched, and a page's stack can name only files that are already there.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::{Captures, Regex};
use sourcemap::{DecodedMap, SourceMap};
use url::Url;

use crate::dev::Repo;

/// In bytes: the bundle or the map of a large app.
const MAX_FILE: u64 = 64 << 20;

/// `logs` writes the page's own scripts without their origin, and a message's place without a column.
static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)[ (](/[^ ()?\n]+\.[a-z]+)(?:\?[^ ()\n:]*)?:([0-9]+)(?::([0-9]+))?\)?$")
        .expect("it is a pattern")
});

/// A file that may be the served one.
struct Script {
    path: PathBuf,
    /// With the file that its sources are relative to.
    map: Option<(SourceMap, PathBuf)>,
}

pub struct Places<'r> {
    repo: &'r Repo,
    /// Listed on first need. Builds are among the ignored ones.
    files: Option<Vec<PathBuf>>,
    scripts: HashMap<String, Vec<Script>>,
}

/// An address beside a file, if that is a file too.
fn beside(file: &Path, address: &str) -> Option<PathBuf> {
    let url = Url::from_file_path(file).ok()?.join(address).ok()?;
    (url.scheme() == "file" && !url.has_host()).then(|| url.to_file_path().ok())?
}

fn map_of(repo: &Repo, script: &Path) -> Option<(SourceMap, PathBuf)> {
    let code = repo.read(script, MAX_FILE).ok()?;
    let reference = sourcemap::locate_sourcemap_reference_slice(code.as_bytes()).ok()?;
    let (map, path) = match reference.as_ref().map(|it| it.get_url()) {
        Some(url) if url.starts_with("data:") => {
            (sourcemap::decode_data_url(url).ok()?, script.into())
        }
        url => {
            let path =
                url.map_or(Some(script.with_added_extension("map")), |url| beside(script, url))?;
            (sourcemap::decode_slice(repo.read(&path, MAX_FILE).ok()?.as_bytes()).ok()?, path)
        }
    };
    match map {
        DecodedMap::Regular(map) => Some((map, path)),
        DecodedMap::Index(index) => Some((index.flatten().ok()?, path)),
        DecodedMap::Hermes(_) => None,
    }
}

impl Script {
    /// Each source line that the place may be. Both numbers are from 1.
    fn sources(&self, repo: &Repo, line: u32, column: Option<u32>) -> BTreeSet<String> {
        let Some((map, path)) = &self.map else { return BTreeSet::new() };
        let row = line.saturating_sub(1);
        let tokens: Vec<_> = match column {
            Some(column) => map.lookup_token(row, column.saturating_sub(1)).into_iter().collect(),
            None => map.tokens().filter(|token| token.get_dst_line() == row).collect(),
        };
        let on_row = tokens.iter().filter(|token| token.get_dst_line() == row);
        let lines: BTreeSet<_> =
            on_row.filter_map(|it| Some((it.get_source()?, it.get_src_line()))).collect();
        let place = |(source, line): (&str, u32)| {
            // As in webpack://app/./src/cart.ts, which starts at a folder above the build.
            let file = match source.strip_prefix("webpack://").and_then(|rest| rest.split_once('/'))
            {
                Some((_, rest)) => {
                    let mut tried =
                        path.ancestors().filter_map(|it| repo.resolve(&it.join(rest)).ok());
                    tried.find(|it| it.is_file())?
                }
                None => repo.resolve(&beside(path, source)?).ok().filter(|it| it.is_file())?,
            };
            Some(format!("{}:{}", repo.name(&file), u64::from(line) + 1))
        };
        if lines.len() > 1 {
            BTreeSet::new()
        } else {
            lines.into_iter().filter_map(place).collect()
        }
    }
}

impl<'r> Places<'r> {
    pub fn new(repo: &'r Repo) -> Self {
        Self { repo, files: None, scripts: HashMap::new() }
    }

    /// The files whose paths end most like the served one.
    fn scripts(&mut self, served: &str) -> &[Script] {
        let Self { repo, files, scripts } = self;
        scripts.entry(served.into()).or_insert_with(|| {
            let files = files.get_or_insert_with(|| repo.files(true).unwrap_or_default());
            let served = beside(repo.root(), served).unwrap_or_default();
            let likeness = |file: &Path| {
                file.iter().rev().zip(served.iter().rev()).take_while(|(a, b)| a == b).count()
            };
            let best = files.iter().map(|file| likeness(file)).max().unwrap_or(0).max(1);
            let alike = files.iter().filter(|file| likeness(file) == best);
            alike.map(|path| Script { map: map_of(repo, path), path: path.clone() }).collect()
        })
    }

    /// The place, or what is known where it is unresolved.
    fn find(&mut self, frame: &Captures) -> Result<String, String> {
        let number = |group| frame.get(group).and_then(|it| it.as_str().parse().ok());
        let (repo, line, column) = (self.repo, number(2).unwrap_or(0), number(3));
        match self.scripts(&frame[1]) {
            [] => Err("no such file in the repository".into()),
            // A server may have transformed it, so the line is not vouched for.
            [Script { path, map: None }] => {
                Err(format!("{} has no source map here", repo.name(path)))
            }
            all => {
                let mut found: BTreeSet<_> =
                    all.iter().flat_map(|it| it.sources(repo, line, column)).collect();
                let only = found.pop_first().filter(|_| found.is_empty());
                only.ok_or("it maps to no one line of the repository".into())
            }
        }
    }

    /// An error, with the source's place after each line of its stack.
    pub fn annotate(&mut self, error: &str) -> String {
        let note = |frame: &Captures| match self.find(frame) {
            Ok(place) => format!("{} → {place}", &frame[0]),
            Err(why) => format!("{} → unresolved: {why}", &frame[0]),
        };
        FRAME.replace_all(error, note).into()
    }

    /// The innermost place of an error that is in the repository.
    pub fn first(&mut self, error: &str) -> Option<String> {
        FRAME.captures_iter(error).find_map(|frame| self.find(&frame).ok())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn maps_lead_only_into_the_repository() {
        let outer = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| fs::write(outer.path().join(path), text).unwrap();
        let map = |source| {
            format!(r#"{{"version":3,"sources":["{source}"],"names":[],"mappings":"AAIA"}}"#)
        };
        fs::create_dir_all(outer.path().join("repo/dist")).unwrap();
        for (script, address) in
            [("a", "a.map"), ("b", "../../out.map"), ("c", "c.map"), ("d", "d.map")]
        {
            write(
                &format!("repo/dist/{script}.js"),
                &format!("x()\n//# sourceMappingURL={address}"),
            );
        }
        write("repo/cart.ts", "");
        write("private.ts", "");
        write("repo/dist/a.map", &map("../cart.ts"));
        write("out.map", &map("repo/cart.ts"));
        write("linked.map", &map("../cart.ts"));
        std::os::unix::fs::symlink(
            outer.path().join("linked.map"),
            outer.path().join("repo/dist/c.map"),
        )
        .unwrap();
        write("repo/dist/d.map", &map("../../private.ts"));

        let repo = Repo::find(Some(&outer.path().join("repo")), None).unwrap();
        let first =
            |script| Places::new(&repo).first(&format!("error\n  at x (/{script}.js?v=1:1:1)"));
        assert_eq!(["a", "b", "c", "d"].map(first), [Some("cart.ts:5".into()), None, None, None]);
    }
}
