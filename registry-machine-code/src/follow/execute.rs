//! What one instruction does to the registers.

use super::registers::Registers;
use super::value::Value;
use crate::decode::Instruction;
use crate::decode::encoding::{Encoding, Role};
use crate::decode::operand::{EXEC, FIRST_VECTOR, Operand};
use crate::meaning::{Access, Effect};

/// The calling convention returns results in the first 32 registers of each kind. The caller reads
/// no other register that the callee may have changed.
const RESULT_REGISTERS: u16 = 32;

/// Applies instructions to registers.
pub struct Machine {
    pub registers: Registers,
    /// Results wait here until all sources are read, by both halves of a dual instruction too.
    results: Vec<(u16, Value)>,
}

impl Machine {
    pub fn new(registers: Registers) -> Self {
        Self {
            registers,
            results: Vec::new(),
        }
    }

    pub fn execute(&mut self, instruction: &Instruction) {
        let meaning = &instruction.opcode.meaning;
        let effect = effect_of(instruction);
        if effect == Effect::WriteLane {
            return self.write_lane(instruction);
        }
        let mut changes_mask = meaning.always_changes_mask;
        for &operand in &instruction.operands {
            let is_swapped = effect == Effect::Swap && operand.role == Role::Src0;
            if !(operand.is_result || is_swapped) || !operand.is_register() {
                continue;
            }
            changes_mask |= operand.first == EXEC;
            for index in 0..operand.count {
                let value = result(&self.registers, instruction, operand, index);
                self.results.push((operand.first + u16::from(index), value));
            }
        }
        if instruction.opcode.encoding != Encoding::VopdX {
            for (register, value) in self.results.drain(..) {
                self.registers.write(register, value);
            }
        }
        match effect {
            Effect::IndexedScalar => self.registers.forget_scalars(),
            Effect::IndexedVector => self.registers.forget_vectors(),
            Effect::Call => {
                for register in 0..RESULT_REGISTERS {
                    self.registers.write(register, Value::UNKNOWN);
                    self.registers
                        .write(FIRST_VECTOR + register, Value::UNKNOWN);
                }
            }
            _ => {}
        }
        if changes_mask {
            self.registers.write(EXEC, Value::UNKNOWN);
            self.registers.write(EXEC + 1, Value::UNKNOWN);
            self.registers.change_mask(meaning.mask_change);
        }
    }

    fn write_lane(&mut self, instruction: &Instruction) {
        let value = self.registers.read_role(instruction, Role::Src0, 0);
        let lane = self.registers.read_role(instruction, Role::Src1, 0);
        if let Some(register) = instruction.operand(Role::Dst) {
            self.registers.write_lane(register.first, lane, value);
        }
    }
}

/// An extension makes an instruction work on parts of registers, or on other lanes.
pub fn effect_of(instruction: &Instruction) -> Effect {
    match instruction.opcode.meaning.effect {
        effect @ (Effect::Arithmetic | Effect::Swap | Effect::IndexedVector) => effect,
        Effect::ShiftLeft { .. } | Effect::ShiftRight { .. } if instruction.extension.is_some() => {
            Effect::Arithmetic
        }
        _ if instruction.extension.is_some() => Effect::Mix,
        effect => effect,
    }
}

/// Word `index` of the result `operand`.
fn result(registers: &Registers, instruction: &Instruction, operand: Operand, index: u8) -> Value {
    if matches!(operand.role, Role::Sdst | Role::Vcc) {
        return Value::NUMBER;
    }
    let source = |role| registers.read_role(instruction, role, index);
    let low_word = |role| registers.read_role(instruction, role, 0);
    let short_constant = Value::Constant(instruction.short_constant() as u32);
    match effect_of(instruction) {
        Effect::Arithmetic => Value::NUMBER,
        Effect::Memory(Access::Load { size: Some(size) }) => {
            match segment_offset(registers, instruction, size) {
                Some(offset) => Value::copy_of(offset + 4 * i64::from(index), size.min(4)),
                None => Value::UNKNOWN,
            }
        }
        Effect::Move => source(Role::Src0),
        Effect::MoveShortConstant => short_constant,
        Effect::MovePair => {
            let role = if index == 0 { Role::Src0 } else { Role::Src1 };
            registers.read_role(instruction, role, instruction.selects_high(role).into())
        }
        Effect::Select => source(Role::Src0).join(source(Role::Src1)),
        Effect::ReadLane => instruction
            .operand(Role::Src0)
            .and_then(|vector| registers.read_lane(vector.first, low_word(Role::Src1)))
            .unwrap_or(source(Role::Src0)),
        Effect::Add => source(Role::Src0).plus(source(Role::Src1)),
        Effect::AddShortConstant => source(Role::Dst).plus(short_constant),
        Effect::AddThree | Effect::Or => source(Role::Src0)
            .combined_with(source(Role::Src1))
            .combined_with(source(Role::Src2)),
        Effect::Subtract => source(Role::Src0).minus(source(Role::Src1)),
        Effect::SubtractReversed => source(Role::Src1).minus(source(Role::Src0)),
        Effect::ShiftAdd if low_word(Role::Src1) == Value::Constant(0) => {
            source(Role::Src0).combined_with(source(Role::Src2))
        }
        Effect::ShiftAdd | Effect::MultiplyAdd => source(Role::Src2).combined_with(Value::NUMBER),
        Effect::And => source(Role::Src0).and(source(Role::Src1)),
        Effect::Extend(size) => source(Role::Src0).low_bytes(size),
        Effect::ShiftRight { .. } | Effect::ShiftLeft { .. } if operand.count > 1 => Value::NUMBER,
        Effect::ShiftRight { amount_first } => {
            let [value, amount] = shift_operands(amount_first).map(source);
            value.shifted_right(amount)
        }
        Effect::ShiftLeft { amount_first } => match shift_operands(amount_first).map(source) {
            // Pointers are put together from 16-bit pieces, as gfx9 does for the address of LDS.
            [value, Value::Constant(16)] if !value.is_number() => Value::UNKNOWN,
            _ => Value::NUMBER,
        },
        Effect::Mix if has_only_numbers(registers, instruction) => Value::NUMBER,
        _ => Value::UNKNOWN,
    }
}

/// The roles of a shift's value and of its amount.
fn shift_operands(amount_first: bool) -> [Role; 2] {
    if amount_first {
        [Role::Src1, Role::Src0]
    } else {
        [Role::Src0, Role::Src1]
    }
}

fn has_only_numbers(registers: &Registers, instruction: &Instruction) -> bool {
    // An instruction with one source, such as `s_cmov_b32`, may keep the old value of its result.
    let may_keep_result = instruction.operands.len() <= 2;
    for &operand in &instruction.operands {
        if operand.is_result && !may_keep_result {
            continue;
        }
        for index in 0..operand.count {
            if !registers.read(instruction, operand, index).is_number() {
                return false;
            }
        }
    }
    true
}

/// The role of the operand that holds a memory instruction's 64-bit address.
pub fn address_role(instruction: &Instruction) -> Role {
    match instruction.operand(Role::Base) {
        Some(_) => Role::Base,
        None => Role::Addr,
    }
}

/// The offset in the argument segment from which this instruction loads, if it surely does.
pub fn segment_offset(registers: &Registers, instruction: &Instruction, size: u8) -> Option<i64> {
    let role = address_role(instruction);
    let Value::Segment(start) = registers.read_role(instruction, role, 0) else {
        return None;
    };
    let added_role = match instruction.opcode.encoding {
        Encoding::Mubuf => return None,
        Encoding::Global if role == Role::Base => Role::Addr,
        _ => Role::Offset,
    };
    let Value::Constant(added) = registers.read_role(instruction, added_role, 0) else {
        return None;
    };
    let offset = i64::from(start) + i64::from(added) + i64::from(instruction.address_offset());
    // A scalar load ignores the low bits of an address that is not aligned.
    let is_scalar = instruction.opcode.encoding == Encoding::Smem;
    (!is_scalar || offset % i64::from(size.min(4)) == 0).then_some(offset)
}
