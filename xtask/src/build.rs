//! Writes `dist/`.

use std::{env::consts::EXE_SUFFIX, fs, path::Path};

use anyhow::{Context, Result};

use crate::{
    module::{Engine, Glue, Module},
    shell::{run, step},
};

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Release,
    Quick,
}

/// What runs where is explained in `docs/architecture.md`.
pub const MODULES: &[Module] = &[
    Module {
        package: "saw-worker",
        loader: "extension/worker/loader.js",
        glue: &[Glue::Bindgen],
        outputs: &[(Engine::Wasm, "extension/worker.js")],
    },
    Module {
        package: "saw-ui",
        loader: "extension/ui/loader.js",
        glue: &[Glue::Bindgen],
        outputs: &[(Engine::Wasm, "extension/ui.js")],
    },
    Module {
        package: "saw-content",
        loader: "extension/content/loader.js",
        glue: &[Glue::Bindgen],
        outputs: &[
            (Engine::Wasm, "extension/content.js"),
            (Engine::Translation, "extension/content.translated.js"),
        ],
    },
    Module {
        package: "saw-page",
        loader: "polyfill/page/loader.js",
        glue: &[Glue::Bindgen],
        outputs: &[
            (Engine::Wasm, "extension/page.js"),
            (Engine::Translation, "extension/page.translated.js"),
        ],
    },
    Module {
        package: "saw-context",
        loader: "polyfill/context/loader.js",
        glue: &[Glue::Script("polyfill/context/values.js")],
        outputs: &[(Engine::Translation, "extension/context.js")],
    },
];

/// Cargo's arguments for all the WASM packages.
pub fn wasm_packages() -> Vec<&'static str> {
    let packages = MODULES.iter().flat_map(|module| ["--package", module.package]);
    packages.chain(["--target", WASM_TARGET]).collect()
}

pub fn all(mode: Mode) -> Result<()> {
    let (wasm_profile, host_profile) = match mode {
        Mode::Release => ("wasm", "release"),
        Mode::Quick => ("quick", "quick"),
    };
    step("Compiling the extension", || {
        run("cargo", [vec!["build", "--profile", wasm_profile], wasm_packages()].concat())
    })?;
    step("Bundling dist/extension", || extension(mode, wasm_profile))?;
    step("Compiling the host", || {
        run("cargo", ["build", "--profile", host_profile, "--package", "saw-bridge"])?;
        let (built, placed) = (format!("target/{host_profile}"), "dist");
        let [built, placed] = [&built, placed].map(|dir| format!("{dir}/saw-bridge{EXE_SUFFIX}"));
        // A running binary can be replaced, but not written to.
        fs::copy(built, "dist/saw-bridge.new")?;
        Ok(fs::rename("dist/saw-bridge.new", placed)?)
    })
}

/// The release build of one module, into a `dist/` that is already there.
pub fn only(package: &str) -> Result<()> {
    let module = MODULES.iter().find(|module| module.package == package);
    let module =
        module.with_context(|| format!("{package} is not one of the extension's modules"))?;
    run("cargo", ["build", "--profile", "wasm", "--package", package, "--target", WASM_TARGET])?;
    step("Bundling", || module.bundle(Mode::Release, "wasm"))
}

fn extension(mode: Mode, profile: &str) -> Result<()> {
    let dist = Path::new("dist/extension");
    fs::create_dir_all(dist)?;
    place(Path::new("manifest.json"), &dist.join("manifest.json"))?;
    for file in fs::read_dir("extension/static")? {
        let file = file?;
        place(&file.path(), &dist.join(file.file_name()))?;
    }
    // Binaryen runs on one core, so the modules go side by side.
    std::thread::scope(|scope| {
        let bundle = |module: &'static Module| scope.spawn(move || module.bundle(mode, profile));
        let threads: Vec<_> = MODULES.iter().map(bundle).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("bundling does not panic"))
    })
}

/// Copies a file unless it is there already, since the host is rebuilt when `dist/` changes.
pub fn place(from: &Path, to: &Path) -> Result<()> {
    let content = fs::read(from)?;
    if fs::read(to).ok().as_ref() != Some(&content) {
        fs::write(to, content)?;
    }
    Ok(())
}
