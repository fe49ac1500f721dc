//! Every check and test.

use std::{fs, path::PathBuf, thread};

use anyhow::Result;

use crate::{
    build::{self, Mode, wasm_packages},
    shell::{npm_tool, run, step},
};

const NATIVE_PACKAGES: [&str; 6] = [
    "--package=saw-core",
    "--package=saw-bridge",
    "--package=xtask",
    "--features",
    "saw-core/validate",
    "--locked",
];

/// Each has a `tsconfig.json`.
const TYPED_FOLDERS: [&str; 5] =
    [".", "xtask", "packages/vite-plugin", "examples/react", "host/src/dev/scenario/playwright"];

pub fn lint() -> Result<()> {
    let clippy = |packages: &[&str]| {
        run("cargo", [&["clippy", "--all-targets"], packages, &["--", "-D", "warnings"]].concat())
    };
    step("rustfmt", || run("cargo", ["fmt", "--all", "--check"]))?;
    step("ESLint", || npm_tool("eslint/bin/eslint.js", &["--max-warnings=0", "."]))?;
    let tsc = |project| npm_tool("typescript/bin/tsc", &["--project", project]);
    step("tsc", || TYPED_FOLDERS.into_iter().try_for_each(tsc))?;
    step("clippy, native", || clippy(&NATIVE_PACKAGES))?;
    step("clippy, wasm32", || clippy(&[wasm_packages(), vec!["--package=saw-chrome"]].concat()))
}

/// The release build, and every check that needs no browser.
pub fn build_and_check() -> Result<()> {
    let tests = || run("cargo", [&["test"], &NATIVE_PACKAGES[..]].concat());
    // Much of the build is one optimiser on one core, so the checks go beside it.
    thread::scope(|scope| {
        let checks = scope.spawn(|| lint().and_then(|()| step("Rust tests", tests)));
        build::all(Mode::Release).and(checks.join().expect("checking does not panic"))
    })
}

/// The tests of what is in `dist/`.
pub fn in_chromium() -> Result<()> {
    let files = fs::read_dir("tests/e2e")?.map(|file| Ok(file?.path()));
    let files = files.collect::<Result<Vec<_>>>()?;
    // Installing from a clone compiles the host, which would starve a browser beside it.
    let (alone, paired) = files.into_iter().partition(|file| file.ends_with("install.test.js"));
    step("Tests in Chromium", || node_tests(paired))?;
    step("Tests of installing", || node_tests(alone))
}

fn node_tests(files: Vec<PathBuf>) -> Result<()> {
    // The time limit is for each file, so that one that hangs does not hold up the rest.
    let options =
        ["--test", "--test-concurrency=2", "--test-reporter=spec", "--test-timeout=600000"];
    run("node", options.into_iter().map(PathBuf::from).chain(files))
}
