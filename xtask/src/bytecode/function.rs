//! Turns a function's blocks into jumps.

use anyhow::{Context, Result};
use wasmparser::{
    BlockType, FrameKind, FuncValidator, FunctionBody, Operator, ValType, ValidatorResources,
    WasmModuleResources,
};

use super::{Arity, Instruction, Program, operators};

struct Block {
    /// Where a loop's branches go.
    start: u16,
    /// The words that are to hold the address of its end.
    exits: Vec<usize>,
    /// Likewise for an `if`'s other arm.
    otherwise: Option<usize>,
}

struct Function<'p> {
    program: &'p mut Program,
    /// Knows the height of the operand stack.
    validator: FuncValidator<ValidatorResources>,
    /// The function's own is not among them.
    blocks: Vec<Block>,
}

pub fn flatten(
    program: &mut Program,
    mut validator: FuncValidator<ValidatorResources>,
    body: &FunctionBody,
) -> Result<()> {
    let parameters = validator.len_locals();
    validator.read_locals(&mut body.get_binary_reader())?;
    for local in parameters..validator.len_locals() {
        match validator.get_local_type(local) {
            Some(ValType::I64) => operators::emit(program, &Operator::I64Const { value: 0 })?,
            _ => program.constant(0)?,
        }
    }
    let mut function = Function { program, validator, blocks: Vec::new() };
    for operator in body.get_operators_reader()?.into_iter_with_offsets() {
        let (operator, offset) = operator?;
        function.emit(&operator)?;
        function.validator.op(offset, &operator)?;
    }
    Ok(())
}

impl Function<'_> {
    fn emit(&mut self, operator: &Operator) -> Result<()> {
        let height = self.validator.operand_stack_height() as usize;
        match *operator {
            Operator::Nop => {}
            Operator::Block { .. } | Operator::Loop { .. } => self.open(None)?,
            Operator::If { .. } => {
                let otherwise = self.condition()?;
                self.open(Some(otherwise))?;
            }
            Operator::Else => {
                let exit = self.jump(0)?;
                let block = self.blocks.last_mut().context("an else has no if")?;
                block.exits.push(exit);
                let otherwise = block.otherwise.take();
                self.arrive(otherwise)?;
            }
            Operator::End => match self.blocks.pop() {
                Some(block) => self.arrive(block.exits.into_iter().chain(block.otherwise))?,
                None => self.program.emit(Instruction::Return, 0)?,
            },
            Operator::Return => self.program.emit(Instruction::Return, 0)?,
            Operator::Br { relative_depth } => self.leave(relative_depth, height)?,
            Operator::BrIf { relative_depth } => {
                let otherwise = self.condition()?;
                self.leave(relative_depth, height.saturating_sub(1))?;
                self.arrive([otherwise])?;
            }
            Operator::BrTable { ref targets } => {
                let first = self.branch(targets.len() as usize)?;
                for (word, depth) in (first..).zip(targets.targets().chain([Ok(targets.default())]))
                {
                    self.arrive([word])?;
                    self.leave(depth?, height.saturating_sub(1))?;
                }
            }
            Operator::Call { function_index: index } => {
                let kind = self.validator.resources().type_index_of_function(index);
                let arity = self.arity(kind.context("a function has no type")?)?;
                match self.program.slot(index) {
                    Ok(slot) => self.program.call(Instruction::Call, slot, arity)?,
                    Err(_) => self.program.call(Instruction::Native, index as usize, arity)?,
                }
            }
            Operator::CallIndirect { type_index, .. } => {
                self.program.call(Instruction::Call, 0, self.arity(type_index)?)?;
            }
            _ => operators::emit(self.program, operator)?,
        }
        Ok(())
    }

    fn arity(&self, type_index: u32) -> Result<Arity> {
        let kind = self.validator.resources().sub_type_at(type_index).context("no such type")?;
        Ok((kind.unwrap_func().params().len(), kind.unwrap_func().results().len()))
    }

    fn open(&mut self, otherwise: Option<usize>) -> Result<()> {
        self.blocks.push(Block { start: self.program.address()?, exits: Vec::new(), otherwise });
        Ok(())
    }

    /// Makes these words hold the address of what comes next.
    fn arrive(&mut self, words: impl IntoIterator<Item = usize>) -> Result<()> {
        let address = self.program.address()?;
        words.into_iter().for_each(|word| self.program.code[word] = address);
        Ok(())
    }

    /// Gives the first of the words for its addresses.
    fn branch(&mut self, last: usize) -> Result<usize> {
        self.program.emit(Instruction::Branch, last)?;
        let first = self.program.code.len();
        self.program.code.resize(first + last + 1, 0);
        Ok(first)
    }

    /// Goes on unless it pops zero. Gives the word for the address of that case.
    fn condition(&mut self) -> Result<usize> {
        let first = self.branch(1)?;
        self.arrive([first + 1])?;
        Ok(first)
    }

    /// Gives the word that holds the address.
    fn jump(&mut self, address: u16) -> Result<usize> {
        self.program.emit(Instruction::Jump, 0)?;
        self.program.code.push(address);
        Ok(self.program.code.len() - 1)
    }

    /// Branches out of `depth` blocks, with `height` operands on the stack.
    fn leave(&mut self, depth: u32, height: usize) -> Result<()> {
        let Some(index) = self.blocks.len().checked_sub(depth as usize + 1) else {
            return self.program.emit(Instruction::Return, 0);
        };
        let frame = *self.validator.get_control_frame(depth as usize).context("no such block")?;
        let is_loop = frame.kind == FrameKind::Loop;
        let has_result = !is_loop && frame.block_type != BlockType::Empty;
        let mut excess = height.saturating_sub(frame.height + usize::from(has_result));
        if has_result && excess > 0 {
            let place = self.validator.len_locals() as usize + frame.height;
            self.program.emit(Instruction::Set, place)?;
            excess -= 1;
        }
        if excess > 0 {
            self.program.emit(Instruction::Drop, excess)?;
        }
        let word = self.jump(self.blocks[index].start)?;
        if !is_loop {
            self.blocks[index].exits.push(word);
        }
        Ok(())
    }
}
