//! Every operator but those of control flow. Most become a JavaScript expression, which the script
//! holds only if the module uses it. An `i32` is a signed number, and an `i64` a signed `BigInt`.

use anyhow::{Result, bail};
use wasmparser::{MemArg, Operator, Operator::*};

use super::{Instruction, Program};

pub fn emit(program: &mut Program, operator: &Operator) -> Result<()> {
    if let Some(body) = unary(operator) {
        return program.native(body, (1, 1));
    }
    if let Some(body) = binary(operator) {
        return program.native(body, (2, 1));
    }
    if let Some((MemArg { offset, .. }, method)) = access(operator) {
        program.constant(offset.try_into()?)?;
        return match method.starts_with("get") {
            true => program.native(&format!("memory.{method}(a + b, true)"), (2, 1)),
            false => program.native(&format!("memory.{method}(a + c, b, true)"), (3, 0)),
        };
    }
    match *operator {
        LocalGet { local_index } => program.emit(Instruction::Get, local_index as usize),
        LocalSet { local_index } => program.emit(Instruction::Set, local_index as usize),
        LocalTee { local_index } => {
            emit(program, &LocalSet { local_index })?;
            emit(program, &LocalGet { local_index })
        }
        GlobalGet { global_index } => program.native(&format!("globals[{global_index}]"), (0, 1)),
        GlobalSet { global_index } => {
            program.native(&format!("globals[{global_index}] = a"), (1, 0))
        }
        Drop => program.emit(Instruction::Drop, 1),
        Select => program.native("c ? a : b", (3, 1)),
        Unreachable => program.native("(() => { throw new Error('unreachable') })()", (0, 0)),
        I32Const { value } => program.constant(value),
        I64Const { value } => program.native(&format!("{value}n"), (0, 1)),
        F64Const { value } => {
            let number = format!("{:?}", f64::from(value)).replace("inf", "Infinity");
            program.native(&number, (0, 1))
        }
        _ => bail!("add {operator:?} to xtask/src/bytecode/operators.rs"),
    }
}

fn unary(operator: &Operator) -> Option<&'static str> {
    Some(match operator {
        I32Eqz | I64Eqz => "!a",
        I32WrapI64 => "Number(BigInt.asIntN(32, a))",
        I32Clz => "Math.clz32(a)",
        I32Ctz => "a ? 31 - Math.clz32(a & -a) : 32",
        I32TruncF64S | I32TruncF64U => "a | 0",
        I64ExtendI32S => "BigInt(a)",
        I64ExtendI32U => "BigInt(a >>> 0)",
        I64ReinterpretF64 => "new BigInt64Array(Float64Array.of(a).buffer)[0]",
        F64ConvertI32S => "a",
        F64ConvertI32U => "a >>> 0",
        F64ReinterpretI64 => "new Float64Array(BigInt64Array.of(a).buffer)[0]",
        F64Abs => "Math.abs(a)",
        F64Neg => "-a",
        _ => return None,
    })
}

fn binary(operator: &Operator) -> Option<&'static str> {
    Some(match operator {
        I32Eq | I64Eq | F64Eq => "a === b",
        I32Ne | I64Ne | F64Ne => "a !== b",
        I32LtS | I64LtS | F64Lt => "a < b",
        I32GtS | I64GtS | F64Gt => "a > b",
        I32LeS | I64LeS | F64Le => "a <= b",
        I32GeS | I64GeS | F64Ge => "a >= b",
        I32LtU => "a >>> 0 < b >>> 0",
        I32GtU => "a >>> 0 > b >>> 0",
        I32LeU => "a >>> 0 <= b >>> 0",
        I32GeU => "a >>> 0 >= b >>> 0",
        I32And | I64And => "a & b",
        I32Or | I64Or => "a | b",
        I32Xor | I64Xor => "a ^ b",
        I32Add => "a + b | 0",
        I32Sub => "a - b | 0",
        I32Mul => "Math.imul(a, b)",
        I32Shl => "a << b",
        I32ShrS => "a >> b",
        I32ShrU => "a >>> b | 0",
        I32Rotl => "a << b | a >>> -b",
        I64LtU => "BigInt.asUintN(64, a) < BigInt.asUintN(64, b)",
        I64GtU => "BigInt.asUintN(64, a) > BigInt.asUintN(64, b)",
        I64Add => "BigInt.asIntN(64, a + b)",
        I64Sub => "BigInt.asIntN(64, a - b)",
        I64Mul => "BigInt.asIntN(64, a * b)",
        I64ShrS => "a >> (b & 63n)",
        I64Shl => "BigInt.asIntN(64, a << (b & 63n))",
        I64ShrU => "BigInt.asIntN(64, BigInt.asUintN(64, a) >> (b & 63n))",
        F64Add => "a + b",
        F64Sub => "a - b",
        F64Mul => "a * b",
        F64Div => "a / b",
        _ => return None,
    })
}

/// With the method of `DataView` that does it.
fn access(operator: &Operator) -> Option<(MemArg, &'static str)> {
    Some(match *operator {
        I32Load { memarg } => (memarg, "getInt32"),
        I32Load8U { memarg } => (memarg, "getUint8"),
        I32Load8S { memarg } => (memarg, "getInt8"),
        I32Load16U { memarg } => (memarg, "getUint16"),
        F64Load { memarg } => (memarg, "getFloat64"),
        I64Load { memarg } => (memarg, "getBigInt64"),
        I32Store { memarg } => (memarg, "setInt32"),
        I32Store8 { memarg } => (memarg, "setInt8"),
        I32Store16 { memarg } => (memarg, "setInt16"),
        F64Store { memarg } => (memarg, "setFloat64"),
        I64Store { memarg } => (memarg, "setBigInt64"),
        _ => return None,
    })
}
