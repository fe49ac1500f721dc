//! Runs other programs, with progress.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{Context, Result, ensure};

pub fn root() -> PathBuf {
    let xtask = std::env::var_os("CARGO_MANIFEST_DIR").expect("xtask is run by cargo");
    Path::new(&xtask).parent().expect("xtask is inside the workspace").to_owned()
}

/// Announces a step, and says how long it took.
pub fn step<T>(title: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    eprintln!("==> {title}");
    let start = Instant::now();
    let value = work().with_context(|| format!("{title} failed"))?;
    eprintln!("    {title}: {:.1} s", start.elapsed().as_secs_f32());
    Ok(value)
}

pub fn run(program: &str, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<()> {
    let status = Command::new(program).args(arguments).status();
    let status = status.with_context(|| format!("cannot start {program}"))?;
    ensure!(status.success(), "{program} ended with {status}");
    Ok(())
}

/// Runs a script of an npm package, named by its path below `node_modules`.
pub fn npm_tool(script: &str, arguments: &[&str]) -> Result<()> {
    run("node", [&[format!("node_modules/{script}").as_str()], arguments].concat())
}

/// [`npm_tool`], giving what the script prints.
pub fn npm_tool_output(script: &str, arguments: &[&str]) -> Result<Vec<u8>> {
    let mut node = Command::new("node");
    node.arg(format!("node_modules/{script}")).args(arguments).stderr(Stdio::inherit());
    let output = node.output().context("cannot start node")?;
    ensure!(output.status.success(), "{script} ended with {}", output.status);
    Ok(output.stdout)
}
