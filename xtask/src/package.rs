//! Packs `dist/saw-bridge`, which carries the extension, into a release archive.

use std::{
    env::consts::{ARCH, EXE_SUFFIX, OS},
    fs,
};

use anyhow::{Context, Result};

use crate::shell::{run, step};

/// Prints the archive's path. Its checksum is beside it, as `sha256sum --check` reads it.
pub fn archive() -> Result<()> {
    let name = format!("saw-bridge-{}-{OS}-{ARCH}.tar.gz", saw_core::VERSION);
    let (path, binary) = (format!("dist/{name}"), format!("saw-bridge{EXE_SUFFIX}"));
    fs::metadata(format!("dist/{binary}")).context("nothing is built; run scripts/build")?;
    step("Packing", || run("tar", ["-czf", &path, "-C", "dist", &binary]))?;
    let checksum = format!("{}  {name}\n", saw_core::digest(fs::read(&path)?));
    fs::write(format!("{path}.sha256"), checksum)?;
    println!("{path}");
    Ok(())
}
