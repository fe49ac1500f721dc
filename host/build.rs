//! Lists the built extension's files, so that the binary carries them, and orders its code.

use std::{env, fmt::Write, fs, io, path::Path};

fn main() -> io::Result<()> {
    let variable = |name| env::var(name).expect("cargo sets it");
    let built = Path::new(&variable("CARGO_MANIFEST_DIR")).join("../dist/extension");
    println!("cargo::rerun-if-changed=../dist/extension");
    // Rust's default linkers on Linux read this script. Some that a user may have chosen do not.
    let is_default =
        variable("CARGO_ENCODED_RUSTFLAGS").is_empty() && env::var("RUSTC_LINKER").is_err();
    if variable("CARGO_CFG_TARGET_OS") == "linux" && is_default {
        println!("cargo::rerun-if-changed=cold.ld");
        println!("cargo::rustc-link-arg-bins=-T{}/cold.ld", variable("CARGO_MANIFEST_DIR"));
    }
    let mut list = String::new();
    // Clippy and unit tests may run before the extension is built.
    if built.is_dir() {
        add(&mut list, &built, "")?;
    }
    fs::write(Path::new(&variable("OUT_DIR")).join("extension.rs"), format!("&[{list}]"))
}

fn add(list: &mut String, folder: &Path, prefix: &str) -> io::Result<()> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            add(list, &entry.path(), &format!("{name}/"))?;
        } else {
            let path = format!("/../dist/extension/{name}");
            let content =
                format!("include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))");
            writeln!(list, "({name:?}, {content}),").expect("a string takes any text");
        }
    }
    Ok(())
}
