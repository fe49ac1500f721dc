//! Shortens the names between a module and wasm-bindgen's glue. Chrome copies and scans an injected
//! script for each document, and these names would be a twentieth of it.

use anyhow::{Context, Result};

use crate::shell::npm_tool_output;

/// What Binaryen calls the one module that everything is then imported from.
const MODULE: &str = "a";

/// Rewrites `wasm`, and gives a script whose `run` joins it to its glue and starts it.
pub fn shorten(wasm: &str) -> Result<String> {
    let pass = "--minify-imports-and-exports-and-modules";
    let printed = npm_tool_output(
        "binaryen/bin/wasm-opt",
        &[wasm, "-o", wasm, "--enable-bulk-memory", pass],
    )?;
    let changed = "Binaryen has changed how it lists new names";
    let mut names: serde_json::Value = serde_json::from_slice(&printed).context(changed)?;
    let imports: Vec<[String; 3]> =
        serde_json::from_value(names["imports"].take()).context(changed)?;
    let exports: Vec<[String; 2]> =
        serde_json::from_value(names["exports"].take()).context(changed)?;

    let imports: String =
        imports.iter().map(|[_, long, short]| format!("{short:?}: glue.{long}, ")).collect();
    let exports: String =
        exports.iter().map(|[long, short]| format!("{long:?}: short[{short:?}], ")).collect();
    Ok(format!(
        "import * as glue from './glue_bg.js';
        export function run() {{
            const short = instantiate({{ {MODULE}: {{ {imports}}} }});
            const wasm = {{ {exports}}};
            glue.__wbg_set_wasm(wasm);
            wasm.__wbindgen_start();
        }}"
    ))
}
