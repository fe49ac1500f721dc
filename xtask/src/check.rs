//! Every check and test, quickest first.

use std::fs;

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

pub fn all() -> Result<()> {
    // The host carries the extension, so the build comes before anything that compiles it.
    build::all(Mode::Release)?;
    lint()?;
    step("Rust tests", || run("cargo", [&["test"], &NATIVE_PACKAGES[..]].concat()))?;
    step("Tests in Chromium", || {
        let mut arguments = vec!["--test".into(), "--test-concurrency=2".into()];
        // The limit is for each file, so that one that hangs does not hold up the rest.
        arguments.extend(["--test-reporter=spec".into(), "--test-timeout=300000".into()]);
        for file in fs::read_dir("tests/e2e")? {
            arguments.push(file?.path());
        }
        run("node", arguments)
    })
}
