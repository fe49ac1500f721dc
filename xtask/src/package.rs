//! Packs `dist/saw-bridge`, which carries the extension, and the SDK into a release archive.

use std::{
    env::consts::{ARCH, EXE_SUFFIX, OS},
    fs,
};

use anyhow::{Context, Result};

use crate::shell::{run, step};

const SDK: &[&str] = &["saw-sdk.js", "saw-sdk.d.ts"];

/// Prints the archive's path. Its checksum is beside it, as `sha256sum --check` reads it.
pub fn archive() -> Result<()> {
    let name = format!("saw-bridge-{}-{OS}-{ARCH}.tar.gz", saw_core::VERSION);
    let (path, binary) = (format!("dist/{name}"), format!("saw-bridge{EXE_SUFFIX}"));
    for file in [&[binary.as_str()], SDK].concat() {
        fs::metadata(format!("dist/{file}"))
            .with_context(|| format!("dist/{file} is not built; run scripts/build"))?;
    }
    step("Packing", || run("tar", [&["-czf", &path, "-C", "dist", &binary], SDK].concat()))?;
    let checksum = format!("{}  {name}\n", saw_core::digest(fs::read(&path)?));
    fs::write(format!("{path}.sha256"), checksum)?;
    println!("{path}");
    Ok(())
}
