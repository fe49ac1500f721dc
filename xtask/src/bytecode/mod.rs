//! Flattens a small WebAssembly module for `polyfill/context/interpreter.js`.
//!
//! V8 parses every byte of a content script in every renderer process, and compiles each function
//! at its first call. A string costs it a small part of either, so the module that loads into every
//! page is data. It runs several times slower than wasm2js's translation, and has a fixed memory.

mod function;
mod operators;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result, bail, ensure};
use base64::{Engine as _, prelude::BASE64_STANDARD};
use wasmparser::{
    ConstExpr, DataKind, ElementItems, ElementKind, ExternalKind, Operator, Parser, Payload,
    ValidPayload, Validator,
};

/// The code is 16-bit words, and starts with the address of the function in each *slot*: those of
/// the module's table, then all of its own. An instruction is four bits of this, and twelve of `n`.
#[derive(Clone, Copy)]
enum Instruction {
    /// Pushes local `n`.
    Get,
    /// Pops into local `n`. The operands lie just above the locals, and are numbered with them.
    Set,
    Constant,
    /// Pops `n` values.
    Drop,
    /// Pops an index among the `n + 1` addresses that follow. The last is for all larger ones too.
    Branch,
    /// To the address that follows.
    Jump,
    /// The low three bits of `n` count the arguments, and the rest choose among the natives.
    Native,
    /// Likewise for a slot. For slot 0 it pops the slot first.
    Call,
    Return,
}

/// Added to `Native` or `Call` where there is no result.
const VOID: u16 = 8;

#[derive(Default)]
struct Program {
    code: Vec<u16>,
    constants: Vec<i32>,
    /// JavaScript expressions of the arguments `a` to `e`. The module's imports come first.
    natives: Vec<String>,
    imports: u32,
    table_size: u32,
}

impl Program {
    fn slot(&self, function: u32) -> Result<usize> {
        let own = function.checked_sub(self.imports).context("an import has no slot")?;
        Ok((self.table_size + own) as usize)
    }

    fn address(&self) -> Result<u16> {
        self.code.len().try_into().context("the module is too large to interpret")
    }

    fn emit(&mut self, instruction: Instruction, n: usize) -> Result<()> {
        ensure!(n < 1 << 12, "the module has too many functions, locals or constants");
        self.code.push((n << 4) as u16 | instruction as u16);
        Ok(())
    }

    fn constant(&mut self, value: i32) -> Result<()> {
        let index = intern(&mut self.constants, value);
        self.emit(Instruction::Constant, index)
    }

    fn call(&mut self, kind: Instruction, callee: usize, (takes, gives): Arity) -> Result<()> {
        let most = if matches!(kind, Instruction::Native) { 5 } else { 7 };
        ensure!(takes <= most && gives <= 1, "a function has too many parameters or results");
        self.emit(kind, callee << 3 | takes)?;
        if let Some(word) = self.code.last_mut().filter(|_| gives == 0) {
            *word |= VOID;
        }
        Ok(())
    }

    fn native(&mut self, body: &str, arity: Arity) -> Result<()> {
        let index = intern(&mut self.natives, body.into());
        self.call(Instruction::Native, index, arity)
    }
}

/// How many values something takes, and gives.
type Arity = (usize, usize);

fn intern<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|known| *known == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}

fn evaluate(expression: &ConstExpr) -> Result<usize> {
    match expression.get_operators_reader().read()? {
        Operator::I32Const { value } => Ok(value.try_into()?),
        other => bail!("{other:?} is not a plain initial value"),
    }
}

/// A script that defines `instantiate`, which takes the imports and gives the exports.
pub fn script(wasm: &[u8]) -> Result<String> {
    let (mut program, mut validator) = (Program::default(), Validator::new());
    let (mut globals, mut table, mut exports) = (Vec::new(), Vec::new(), String::new());
    let (mut data, mut memory_size) = (String::new(), None);
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload?;
        if let ValidPayload::Func(function, body) = validator.payload(&payload)? {
            let slot = program.slot(function.index)?;
            program.code[slot] = program.address()?;
            function::flatten(&mut program, function.into_validator(Default::default()), &body)?;
        }
        match payload {
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    let import = import?;
                    program.natives.push(format!(
                        "imports[{:?}][{:?}](a, b, c, d, e)",
                        import.module, import.name
                    ));
                    program.imports += 1;
                }
            }
            Payload::TableSection(section) => {
                for declared in section {
                    program.table_size = declared?.ty.initial.try_into()?;
                }
            }
            Payload::GlobalSection(section) => {
                for global in section {
                    globals.push(evaluate(&global?.init_expr)?);
                }
            }
            Payload::ExportSection(section) => {
                for export in section {
                    let export = export?;
                    if export.kind == ExternalKind::Func {
                        let slot = program.slot(export.index)?;
                        exports += &format!("{}: enter({slot}), ", export.name);
                    } else if export.name == "__heap_base" {
                        // With no allocator, nothing lies beyond it.
                        memory_size = Some(globals[export.index as usize]);
                    }
                }
            }
            Payload::ElementSection(section) => {
                for element in section {
                    let element = element?;
                    let (ElementKind::Active { offset_expr, .. }, ElementItems::Functions(items)) =
                        (element.kind, element.items)
                    else {
                        bail!("the table is not filled at the start");
                    };
                    for (place, function) in (evaluate(&offset_expr)?..).zip(items) {
                        table.push((place, program.slot(function?)?));
                    }
                }
            }
            Payload::CodeSectionStart { count, .. } => {
                ensure!(program.table_size > 0, "slot 0 must be the table's");
                program.code.resize((program.table_size + count) as usize, 0);
            }
            Payload::DataSection(section) => {
                for segment in section {
                    let segment = segment?;
                    let DataKind::Active { offset_expr, .. } = segment.kind else {
                        bail!("the memory is not filled at the start");
                    };
                    let (at, text) =
                        (evaluate(&offset_expr)?, BASE64_STANDARD.encode(segment.data));
                    data +=
                        &format!("new Uint8Array(memory.buffer, {at}).setFromBase64('{text}');\n");
                }
            }
            Payload::StartSection { .. } => bail!("a start function cannot be interpreted"),
            _ => {}
        }
    }
    for (place, slot) in table {
        program.code[place] = program.code[slot];
    }
    let memory_size = memory_size.context("the module does not export __heap_base")?;
    // One function, as V8 would compile many one by one.
    let case = |(index, body)| format!("case {index}: return {body};\n");
    let natives: String = program.natives.iter().enumerate().map(case).collect();
    let code = program.code.iter().flat_map(|word| word.to_le_bytes());
    let constants = program.constants.iter().flat_map(|value| value.to_le_bytes());
    let [code, constants] = [code.collect(), constants.collect()].map(|bytes: Vec<u8>| {
        format!("Uint8Array.fromBase64('{}')", BASE64_STANDARD.encode(bytes))
    });
    Ok(format!(
        "import {{ interpreter }} from '../../../../polyfill/context/interpreter.js';
        const memory = new DataView(new ArrayBuffer({memory_size})), globals = {globals:?};
        const code = new Uint16Array({code}.buffer), constants = new Int32Array({constants}.buffer);
        {data}
        const instantiate = imports => {{
            const enter = interpreter(code, constants, (native, a, b, c, d, e) => {{
                switch (native) {{ {natives} }}
            }});
            return {{ {exports}memory }};
        }};",
    ))
}
