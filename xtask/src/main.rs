//! The logic behind `scripts/`. Run it through them: they put the toolchain on `PATH`.

mod build;
mod bytecode;
mod check;
mod module;
mod names;
mod package;
mod shell;
mod translation;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    std::env::set_current_dir(shell::root())?;
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["build"] => build::all(build::Mode::Release),
        ["build", "--quick"] => build::all(build::Mode::Quick),
        ["build", "--quick", "--sdk"] => build::with(build::Mode::Quick, true),
        ["build", "--only", package] => build::only(package),
        ["package"] => build::all(build::Mode::Release).and_then(|()| package::archive()),
        ["package", "--no-build"] => package::archive(),
        ["lint"] => check::lint(),
        ["check"] => check::build_and_check(),
        ["test"] => check::in_chromium(),
        _ => bail!(
            "usage: cargo xtask build [--quick [--sdk] | --only PACKAGE] | package [--no-build] | lint | check | test"
        ),
    }
}
