//! Node runs one module both ways, on the edge values of each type.

use std::fs;

use crate::shell::{npm_tool, root, run};

/// The types taken, the type given, and operators.
const OPERATORS: &[(&str, &str, &str)] = &[
    ("i32", "i32", "i32.eqz i32.clz i32.ctz"),
    ("i32", "i64", "i64.extend_i32_s i64.extend_i32_u"),
    ("i32", "f64", "f64.convert_i32_s f64.convert_i32_u"),
    ("i64", "i32", "i64.eqz i32.wrap_i64"),
    ("i64", "f64", "f64.reinterpret_i64"),
    ("f64", "i32", "i32.trunc_f64_s i32.trunc_f64_u"),
    ("f64", "i64", "i64.reinterpret_f64"),
    ("f64", "f64", "f64.abs f64.neg"),
    ("i32 i32", "i32", "i32.eq i32.ne i32.lt_s i32.gt_s i32.le_s i32.ge_s"),
    ("i32 i32", "i32", "i32.lt_u i32.gt_u i32.le_u i32.ge_u i32.and i32.or i32.xor"),
    ("i32 i32", "i32", "i32.add i32.sub i32.mul i32.shl i32.shr_s i32.shr_u i32.rotl"),
    ("i64 i64", "i32", "i64.eq i64.ne i64.lt_s i64.gt_s i64.le_s i64.ge_s i64.lt_u i64.gt_u"),
    ("i64 i64", "i64", "i64.and i64.or i64.xor i64.add i64.sub i64.mul"),
    ("i64 i64", "i64", "i64.shl i64.shr_s i64.shr_u"),
    ("f64 f64", "i32", "f64.eq f64.ne f64.lt f64.gt f64.le f64.ge"),
    ("f64 f64", "f64", "f64.add f64.sub f64.mul f64.div"),
    ("i32 i32 i32", "i32", "select"),
];

const STORES_AND_LOADS: &[(&str, &str, &str)] = &[
    ("i32", "store", "load"),
    ("i32", "store8", "load8_s"),
    ("i32", "store8", "load8_u"),
    ("i32", "store16", "load16_u"),
    ("i64", "store", "load"),
    ("f64", "store", "load"),
];

/// Bodies of functions of two `i32`s. Most branch with operands left on the stack.
const CONTROL: &[&str] = &[
    "(i32.add (i32.const 5) (block $b (result i32)
        (i32.mul (i32.const 7) (br_if $b (local.get 0) (local.get 1)))))",
    "(i32.sub (local.get 0) (block $b (result i32) (i32.add (i32.const 3) (block $c (result i32)
        (i32.const 9) (br_table $c $b $c (i32.const 4) (local.get 1))))))",
    "(local.set 0 (i32.and (local.get 0) (i32.const 7)))
     (loop $l (local.set 1 (i32.add (local.get 1) (call $double (local.get 0))))
        (br_if $l (i32.gt_s (local.tee 0 (i32.sub (local.get 0) (i32.const 1))) (i32.const 0))))
     (local.get 1)",
    "(if (result i32) (local.get 0) (then (return (i32.load (i32.const 32))))
        (else (call_indirect (param i32) (result i32) (local.get 1) (i32.const 1))))",
    "(i32.xor (local.get 0) (call $back (local.get 1)))",
    "(call $keep (local.get 0)) (i32.sub (global.get $kept) (local.get 1))",
];

const COMPARE: &str = "
    import { deepStrictEqual } from 'node:assert';
    import { readFileSync } from 'node:fs';
    const VALUES = {
        i32: [0, 1, 2, -1, 31, 33, 0x1280, 2 ** 31 - 1, -(2 ** 31)],
        i64: [0n, 1n, -1n, 65n, 2n ** 32n, 2n ** 63n - 1n, -(2n ** 63n)],
        f64: [0, -0, 0.5, -1.5, 3e9, 1e300, Infinity],
    };
    const start = make => {
        const exports = make({ script: { back: value => exports.double(value) > 3 } });
        return exports;
    };
    const module = new WebAssembly.Module(readFileSync(new URL('test.wasm', import.meta.url)));
    const real = start(imports => new WebAssembly.Instance(module, imports).exports);
    const ours = start(instantiate);
    for (const name of Object.keys(real).filter(name => name.includes('$'))) {
        const extend = (lists, type) => lists.flatMap(list => VALUES[type].map(it => [...list, it]));
        for (const args of name.split('$').slice(1).reduce(extend, [[]])) {
            const outOfRange = name.includes('trunc') && !(args[0] >= 0 && args[0] < 2 ** 31);
            if (!outOfRange) deepStrictEqual([name, args, ours[name](...args)], [name, args, real[name](...args)]);
        }
    }";

/// Node 20 has neither.
const BASE64: &str = "
    Uint8Array.fromBase64 = text => new Uint8Array(Buffer.from(text, 'base64'));
    Uint8Array.prototype.setFromBase64 = function (text) { this.set(Uint8Array.fromBase64(text)); };";

fn function(name: &str, takes: &str, gives: &str, body: &str) -> String {
    let name = format!("{name} {takes}").replace('.', "_").replace(' ', "$");
    format!("(func (export \"{name}\") (param {takes}) (result {gives}) {body})\n")
}

#[test]
fn the_interpreter_agrees_with_webassembly() -> anyhow::Result<()> {
    let mut text = String::from(
        r#"(module (import "script" "back" (func $back (param i32) (result i32)))
        (memory 1) (data (i32.const 32) "data") (table 2 funcref) (elem (i32.const 1) $double)
        (global (export "__heap_base") i32 (i32.const 64)) (global $kept (mut i32) (i32.const 0))
        (func $double (export "double") (param i32) (result i32) (local i32)
            (i32.add (local.get 1) (i32.shl (local.get 0) (i32.const 1))))
        (func $keep (param i32) (global.set $kept (local.get 0)))"#,
    );
    for (takes, gives, operators) in OPERATORS {
        let count = takes.split(' ').count();
        let operands: String = (0..count).map(|at| format!("(local.get {at})")).collect();
        for operator in operators.split(' ') {
            text += &function(operator, takes, gives, &format!("({operator} {operands})"));
        }
    }
    for (kind, store, load) in STORES_AND_LOADS {
        let body = format!(
            "({kind}.{store} offset=2 (i32.const 1) (local.get 0)) ({kind}.{load} (i32.const 3))"
        );
        text += &function(load, kind, kind, &body);
    }
    for (index, body) in CONTROL.iter().enumerate() {
        text += &function(&format!("control{index}"), "i32 i32", "i32", body);
    }

    // The script imports the interpreter from as deep a folder as a module's.
    std::env::set_current_dir(root())?;
    let folder = "target/bundle/test/bytecode";
    let [source, wasm, script] = ["wat", "wasm", "mjs"].map(|it| format!("{folder}/test.{it}"));
    fs::create_dir_all(folder)?;
    fs::write(&source, text + ")")?;
    npm_tool("binaryen/bin/wasm-as", &[&source, "-o", &wasm])?;
    fs::write(&script, [BASE64, &super::script(&fs::read(wasm)?)?, COMPARE].concat())?;
    run("node", [script.as_str()])
}
