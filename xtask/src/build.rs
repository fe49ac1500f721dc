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
const MODULES: &[Module] = &[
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
        glue: &[Glue::Program],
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
];

/// The polyfill, and the SDK, whose bundle holds it and so comes after it.
const POLYFILL_AND_SDK: &[Module] = &[
    Module {
        package: "saw-context",
        loader: "polyfill/context/loader.js",
        glue: &[Glue::Script("polyfill/context/values.js")],
        outputs: &[(Engine::Bytecode, "extension/context.js")],
    },
    Module {
        package: "saw-sdk",
        loader: "polyfill/sdk/loader.js",
        glue: &[Glue::Bindgen],
        outputs: &[(Engine::Translation, "saw-sdk.js")],
    },
];

/// A site's visitors download the SDK, and most of its first call goes to V8 compiling it.
const SDK_OPTIONS: &[&str] =
    &["--features", "saw-core/regex-lite", "--config", "profile.wasm.opt-level='z'"];

/// Modules in groups. Those of one group are bundled in order.
fn groups(with_sdk: bool) -> impl Iterator<Item = &'static [Module]> {
    MODULES.chunks(1).chain([if with_sdk { POLYFILL_AND_SDK } else { &POLYFILL_AND_SDK[..1] }])
}

/// Cargo's arguments for all the WASM packages.
pub fn wasm_packages() -> Vec<&'static str> {
    packages(groups(true).flatten())
}

fn packages<'m>(modules: impl IntoIterator<Item = &'m Module>) -> Vec<&'static str> {
    let packages = modules.into_iter().flat_map(|module| ["--package", module.package]);
    packages.chain(["--target", WASM_TARGET]).collect()
}

/// Cargo gives one run's packages the same features, so the SDK has a run of its own.
fn compile<'m>(modules: impl IntoIterator<Item = &'m Module>, profile: &str) -> Result<()> {
    let (sdk, others): (Vec<_>, _) = modules.into_iter().partition(|it| it.package == "saw-sdk");
    for (modules, options) in [(others, &[][..]), (sdk, SDK_OPTIONS)] {
        if !modules.is_empty() {
            run("cargo", [&["build", "--profile", profile], options, &packages(modules)].concat())?;
        }
    }
    Ok(())
}

/// A quick build leaves the SDK out.
pub fn all(mode: Mode) -> Result<()> {
    with(mode, mode == Mode::Release)
}

pub fn with(mode: Mode, with_sdk: bool) -> Result<()> {
    let (wasm_profile, host_profile) = match mode {
        Mode::Release => ("wasm", "release"),
        Mode::Quick => ("quick", "quick"),
    };
    step("Compiling the extension", || compile(groups(with_sdk).flatten(), wasm_profile))?;
    step("Bundling dist/extension", || extension(mode, wasm_profile, with_sdk))?;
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
    let needed = groups(true).find_map(|group| {
        group.iter().position(|module| module.package == package).map(|place| &group[..=place])
    });
    let needed = needed.with_context(|| format!("{package} is not one of the modules"))?;
    compile(needed, "wasm")?;
    fs::create_dir_all("dist/extension")?;
    step("Bundling", || bundle(needed, Mode::Release, "wasm"))
}

fn bundle(group: &[Module], mode: Mode, profile: &str) -> Result<()> {
    for module in group {
        module.bundle(mode, profile)?;
        if module.package == "saw-sdk" {
            place(Path::new("polyfill/sdk/saw-sdk.d.ts"), Path::new("dist/saw-sdk.d.ts"))?;
        }
    }
    Ok(())
}

fn extension(mode: Mode, profile: &str, with_sdk: bool) -> Result<()> {
    let dist = Path::new("dist/extension");
    fs::create_dir_all(dist)?;
    place(Path::new("manifest.json"), &dist.join("manifest.json"))?;
    for file in fs::read_dir("extension/static")? {
        let file = file?;
        place(&file.path(), &dist.join(file.file_name()))?;
    }
    // Binaryen runs on one core, so the modules go side by side.
    std::thread::scope(|scope| {
        let spawn = |group| scope.spawn(move || bundle(group, mode, profile));
        let threads: Vec<_> = groups(with_sdk).map(spawn).collect();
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
