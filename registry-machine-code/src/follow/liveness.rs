//! Which scalar registers are *live*: may be read before they are next written.

use super::blocks::{Block, Program};
use crate::decode::Instruction;
use crate::decode::operand::{FIRST_CONSTANT, Operand, VCC};
use crate::meaning::{Access, Effect};

/// A set of scalar registers, with a bit for each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scalars(u128);

impl Scalars {
    const NONE: Self = Self(0);
    const ALL: Self = Self(u128::MAX);
    /// `vcc`, `m0` and `exec` are also read by instructions that do not name them.
    const SPECIAL: Self = Self(u128::MAX << VCC);

    fn of(operand: Operand) -> Self {
        let registers = operand.first..operand.end().min(FIRST_CONSTANT);
        Self(registers.map(|register| 1 << register).sum())
    }

    pub fn has(self, register: u16) -> bool {
        register < FIRST_CONSTANT && self.0 >> register & 1 == 1
    }

    /// Those that are live before `instruction`, if these are after it.
    pub fn before(self, instruction: &Instruction) -> Self {
        if reads_any_register(instruction) {
            return Self::ALL;
        }
        let (mut read, mut overwritten) = (Self::SPECIAL.0, 0);
        for &operand in &instruction.operands {
            if may_read(instruction, operand) {
                read |= Self::of(operand).0;
            } else {
                overwritten |= Self::of(operand).0;
            }
        }
        Self(self.0 & !overwritten | read)
    }
}

/// Whether the instruction may read scalar registers that it does not name.
pub fn reads_any_register(instruction: &Instruction) -> bool {
    let opcode = instruction.opcode;
    matches!(opcode.meaning.effect, Effect::Call | Effect::IndexedScalar)
        || opcode.mnemonic.starts_with("s_movrels")
}

/// Whether what the operand holds before the instruction may still matter.
pub fn may_read(instruction: &Instruction, operand: Operand) -> bool {
    !operand.is_result || !overwrites_its_results(instruction)
}

fn overwrites_its_results(instruction: &Instruction) -> bool {
    let meaning = &instruction.opcode.meaning;
    match meaning.effect {
        Effect::Move | Effect::MoveShortConstant | Effect::Memory(Access::Load { .. }) => true,
        Effect::Memory(_) | Effect::Unknown => false,
        // An instruction with one source, such as `s_cmov_b32`, may keep the old value.
        _ => instruction.operands.len() > 2 && meaning.accumulator.is_none(),
    }
}

/// The live registers at the start of each block.
pub struct Liveness(Vec<Scalars>);

impl Liveness {
    /// Code whose loops nest deeper than this is taken to read every register.
    const MOST_ROUNDS: usize = 32;

    pub fn of(program: &Program) -> Self {
        let mut liveness = Self(vec![Scalars::NONE; program.blocks.len()]);
        for _ in 0..Self::MOST_ROUNDS {
            let mut has_changed = false;
            for (number, block) in program.blocks.iter().enumerate().rev() {
                let mut live = liveness.after(block);
                for instruction in program.instructions[block.instructions.clone()]
                    .iter()
                    .rev()
                {
                    live = live.before(instruction);
                }
                has_changed |= live != liveness.0[number];
                liveness.0[number] = live;
            }
            if !has_changed {
                return liveness;
            }
        }
        Self(vec![Scalars::ALL; program.blocks.len()])
    }

    pub fn at_start(&self, block: usize) -> Scalars {
        self.0[block]
    }

    pub fn after(&self, block: &Block) -> Scalars {
        let Ok(successors) = block.successors else {
            return Scalars::ALL;
        };
        let mut live = Scalars::SPECIAL;
        for successor in successors.into_iter().flatten() {
            live.0 |= self.0[successor].0;
        }
        live
    }
}
