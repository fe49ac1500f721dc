//! Turns one compiled package into self-contained scripts.
//!
//! A package's loader calls `require("saw:module")`, which starts the module at once and gives its
//! exports. Nothing is fetched, so a service worker can add its listeners in its first turn, and
//! no file needs to be web-accessible.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use base64::{Engine as _, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::{
    build::{Mode, WASM_TARGET, place},
    bytecode, names,
    shell::{npm_tool, run},
    translation,
};

#[derive(Clone, Copy, Debug)]
pub enum Engine {
    Wasm,
    /// The same module through wasm2js, for pages whose CSP forbids WebAssembly.
    Translation,
    /// The same module as data for an interpreter, which is slow but starts at once.
    Bytecode,
}

/// What stands between a module and JavaScript.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Glue {
    Bindgen,
    /// Bindgen's, for a module that exports nothing and is injected often. Its loader imports `run`
    /// from `saw:module`, since the wrapper that `require` brings makes it slower to parse.
    Program,
    /// A file that exports `imports`, which the module imports as `script`, and `connect`, which
    /// gets the module's exports. Its other exports are those of `saw:module`.
    Script(&'static str),
}

pub struct Module {
    pub package: &'static str,
    pub loader: &'static str,
    pub glue: &'static [Glue],
    /// Paths below `dist/`.
    pub outputs: &'static [(Engine, &'static str)],
}

/// A change to these files prepares every module again, even if its WASM is the same.
const RECIPE: &str = concat!(
    include_str!("module.rs"),
    include_str!("names.rs"),
    include_str!("translation.rs"),
    include_str!("bytecode/mod.rs"),
    include_str!("bytecode/function.rs"),
    include_str!("bytecode/operators.rs"),
);

impl Module {
    pub fn bundle(&self, mode: Mode, profile: &str) -> Result<()> {
        let dir = format!("target/bundle/{profile}/{}", self.package);
        let wasm =
            format!("target/{WASM_TARGET}/{profile}/{}.wasm", self.package.replace('-', "_"));
        let stamp = saw_core::digest([fs::read(&wasm)?, RECIPE.into()].concat());
        let stamp_file = format!("{dir}/stamp");
        if fs::read_to_string(&stamp_file).ok().as_ref() != Some(&stamp) {
            self.prepare(mode, &wasm, &dir).with_context(|| self.package)?;
            fs::write(stamp_file, stamp)?;
        }
        fs::write(format!("{dir}/meta-tools.json"), meta_tools().to_string())?;
        for (engine, output) in self.outputs {
            let bundled = format!("{dir}/bundle.js");
            let module = format!("./{dir}/{engine:?}.js");
            let meta_tools = format!("./{dir}/meta-tools.json");
            run("node", ["xtask/bundle.js", self.loader, &module, &meta_tools, &bundled])?;
            place(Path::new(&bundled), &Path::new("dist").join(output))?;
        }
        Ok(())
    }

    /// Writes wasm-bindgen's glue, and for each engine the script that `saw:module` stands for.
    fn prepare(&self, mode: Mode, wasm: &str, dir: &str) -> Result<()> {
        let input = wasm;
        let wasm = format!("{dir}/glue_bg.wasm");
        if self.glue.iter().any(|glue| !matches!(glue, Glue::Script(_))) {
            wasm_bindgen_cli_support::Bindgen::new()
                .input_path(input)
                .out_name("glue")
                .bundler(true)?
                .typescript(false)
                .remove_producers_section(true)
                .generate(dir)?;
        } else {
            fs::create_dir_all(dir)?;
            fs::copy(input, &wasm)?;
        }
        if self.outputs.iter().any(|(engine, _)| !matches!(engine, Engine::Wasm)) {
            lower(&wasm, self.optimisation(mode))?;
        }
        let is_program = self.glue.contains(&Glue::Program);
        let starter = if is_program { names::shorten(&wasm)? } else { self.starter() };
        for (engine, _) in self.outputs {
            let instantiate = match engine {
                Engine::Wasm => embed(&wasm)?,
                Engine::Translation if is_program => {
                    translation::hasten(&translate(&wasm, dir, self.optimisation(mode))?)?
                }
                Engine::Translation => translate(&wasm, dir, self.optimisation(mode))?,
                Engine::Bytecode => bytecode::script(&fs::read(&wasm)?)?,
            };
            fs::write(format!("{dir}/{engine:?}.js"), format!("{instantiate}\n{starter}"))?;
        }
        Ok(())
    }

    /// Binaryen's options.
    fn optimisation(&self, mode: Mode) -> &'static [&'static str] {
        match mode {
            // The interpreter has limits that unoptimised code could pass.
            _ if matches!(self.outputs, [(Engine::Bytecode, _)]) => &["-Os"],
            Mode::Quick => &["-O0"],
            Mode::Release if self.glue.contains(&Glue::Bindgen) => &["-Os"],
            // V8 compiles a function when it is first called, so a module that must start quickly
            // keeps its cold code apart.
            Mode::Release => &["-Os", "--one-caller-inline-max-function-size", "0"],
        }
    }

    /// The script that joins the module to its glue and starts it.
    fn starter(&self) -> String {
        let [mut head, mut imports, mut tail] = [const { String::new() }; 3];
        for glue in self.glue {
            match glue {
                Glue::Bindgen | Glue::Program => {
                    head +=
                        "import * as glue from './glue_bg.js';\nexport * from './glue_bg.js';\n";
                    imports += "'./glue_bg.js': glue, ";
                    tail += "glue.__wbg_set_wasm(wasm);\nwasm.__wbindgen_start?.();\n";
                }
                Glue::Script(path) => {
                    let path = format!("'../../../../{path}'");
                    head += &format!("import * as script from {path};\nexport * from {path};\n");
                    imports += "script: script.imports, ";
                    tail += "script.connect(wasm);\n";
                }
            }
        }
        format!("{head}const wasm = instantiate({{ {imports}}});\n{tail}")
    }
}

/// The meta-tools as a page registers them: in a page there is no other tab to name.
fn meta_tools() -> Value {
    let tools = saw_core::tools::meta_tools().into_iter().map(|mut tool| {
        tool.input_schema["properties"].as_object_mut().map(|names| names.shift_remove("tab"));
        json!({
            "name": tool.name,
            "description": tool.description,
            "inputSchema": tool.input_schema,
            "annotations": { "readOnlyHint": tool.read_only, "untrustedContentHint": true },
        })
    });
    tools.collect()
}

/// The precompiled standard library uses instructions that wasm2js lacks.
fn lower(wasm: &str, optimisation: &[&str]) -> Result<()> {
    let mut arguments = vec![wasm, "-o", wasm];
    arguments.extend(["--enable-bulk-memory", "--enable-nontrapping-float-to-int"]);
    arguments.extend(["--llvm-nontrapping-fptoint-lowering", "--signext-lowering"]);
    arguments.extend(optimisation);
    npm_tool("binaryen/bin/wasm-opt", &arguments)
}

fn embed(wasm: &str) -> Result<String> {
    let bytes = BASE64_STANDARD.encode(fs::read(wasm)?);
    Ok(format!(
        "const instantiate = imports => new WebAssembly.Instance(\
         new WebAssembly.Module(Uint8Array.fromBase64('{bytes}')), imports).exports;"
    ))
}

fn translate(wasm: &str, dir: &str, optimisation: &[&str]) -> Result<String> {
    let output = format!("{dir}/wasm2js.js");
    let arguments = [wasm, "--emscripten", "--enable-bulk-memory", "-o", &output];
    npm_tool("binaryen/bin/wasm2js", &[&arguments, optimisation].concat())?;
    translation::mend(&fs::read_to_string(output)?)
}
