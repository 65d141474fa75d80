//! The values of a kernel's registers at one point in its code.

use super::value::Value;
use crate::decode::Instruction;
use crate::decode::encoding::Role;
use crate::decode::operand::{FIRST_CONSTANT, FIRST_VECTOR, LITERAL, NULL, Operand};
use crate::meaning::{Effect, MaskChange};

const LANES: usize = 64;
/// Scalars are followed into the lanes of this many vector registers, which bounds a step's cost.
const MOST_SPILL_REGISTERS: usize = 16;
/// After this many writes in one block, lanes that are off are treated as if they were on.
const MOST_OVERWRITTEN: usize = 1 << 16;
/// The floats that operands 240 to 248 stand for.
const FLOAT_CONSTANTS: [f32; 9] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.159_154_94];

pub struct Registers {
    /// The scalar registers, the vector registers that the kernel names, and then the lanes.
    pub values: Vec<Value>,
    first_lane: usize,
    /// The vector registers in whose lanes the kernel keeps scalars.
    spill_registers: Vec<u16>,
    /// What lanes that are switched off still hold: the old values of the vector registers that
    /// have been written since.
    overwritten: Vec<(usize, Value)>,
    /// The length that `overwritten` had each time that more lanes were switched off.
    masks: Vec<usize>,
}

/// The index of a register in [`Registers::values`], which leaves out the numbers of constants.
fn index_of(register: u16) -> usize {
    match register {
        ..FIRST_VECTOR => usize::from(register),
        _ => usize::from(register - FIRST_VECTOR + FIRST_CONSTANT),
    }
}

impl Registers {
    /// Room for all that these instructions name, with nothing written yet.
    pub fn for_code(instructions: &[Instruction]) -> Self {
        // A call's arguments take the first 32 vector registers.
        let mut end = FIRST_VECTOR + 32;
        let mut spill_registers = Vec::new();
        for instruction in instructions {
            for operand in instruction.operands.iter().filter(|o| o.is_register()) {
                end = end.max(operand.end());
            }
            if instruction.opcode.meaning.effect == Effect::WriteLane
                && let Some(register) = instruction.operand(Role::Dst)
                && spill_registers.len() < MOST_SPILL_REGISTERS
                && !spill_registers.contains(&register.first)
            {
                spill_registers.push(register.first);
            }
        }
        let first_lane = index_of(end);
        Self {
            values: vec![Value::Undefined; first_lane + LANES * spill_registers.len()],
            first_lane,
            spill_registers,
            overwritten: Vec::new(),
            masks: Vec::new(),
        }
    }

    /// Word `index` of an operand.
    pub fn read(&self, instruction: &Instruction, operand: Operand, index: u8) -> Value {
        if operand.is_register() {
            if index >= operand.count {
                return Value::UNKNOWN;
            }
            return self.values[index_of(operand.first + u16::from(index))];
        }
        let number = u32::from(operand.first);
        match (operand.first, index) {
            (NULL, _) | (128..=192, 1..) => Value::Constant(0),
            (128..=192, 0) => Value::Constant(number - 128),
            (193..=208, 0) => Value::Constant(192u32.wrapping_sub(number)),
            (193..=208, 1..) => Value::Constant(u32::MAX),
            (240..=248, 0) => Value::Constant(FLOAT_CONSTANTS[number as usize - 240].to_bits()),
            (LITERAL, 0) => Value::Constant(instruction.literal),
            (240..=248 | LITERAL, _) => Value::NUMBER,
            // Among these are the addresses of LDS and of scratch memory.
            _ => Value::UNKNOWN,
        }
    }

    /// Word `index` of the operand in `role`; zero if there is no such operand.
    pub fn read_role(&self, instruction: &Instruction, role: Role, index: u8) -> Value {
        match instruction.operand(role) {
            Some(operand) => self.read(instruction, operand, index),
            None => Value::Constant(0),
        }
    }

    pub fn write(&mut self, register: u16, mut value: Value) {
        let index = index_of(register);
        if register >= FIRST_VECTOR {
            if self.overwritten.len() == MOST_OVERWRITTEN {
                value = value.join(self.values[index]);
            } else if !self.masks.is_empty() {
                self.overwritten.push((index, self.values[index]));
            }
            if let Some(first) = self.lane_index(register, Value::Constant(0)) {
                self.values[first..first + LANES].fill(Value::UNKNOWN);
            }
        }
        self.values[index] = value;
    }

    fn lane_index(&self, register: u16, lane: Value) -> Option<usize> {
        let number = self.spill_registers.iter().position(|&r| r == register)?;
        match lane {
            Value::Constant(lane @ 0..64) => Some(self.first_lane + LANES * number + lane as usize),
            _ => None,
        }
    }

    /// The scalar that is kept in a lane, if that lane is followed.
    pub fn read_lane(&self, register: u16, lane: Value) -> Option<Value> {
        Some(self.values[self.lane_index(register, lane)?])
    }

    pub fn write_lane(&mut self, register: u16, lane: Value, value: Value) {
        match self.lane_index(register, lane) {
            Some(lane_index) => {
                self.values[lane_index] = value;
                self.values[index_of(register)] = Value::UNKNOWN;
            }
            None => self.write(register, Value::UNKNOWN),
        }
    }

    pub fn forget_scalars(&mut self) {
        self.values[..index_of(FIRST_VECTOR)].fill(Value::UNKNOWN);
    }

    pub fn forget_vectors(&mut self) {
        self.values[index_of(FIRST_VECTOR)..].fill(Value::UNKNOWN);
    }

    /// A short `if` has no branch: it only switches lanes off. When they go on again, a vector
    /// register holds the new value in some lanes and the old one in others.
    pub fn change_mask(&mut self, change: MaskChange) {
        if change != MaskChange::Narrow
            && let Some(length) = self.masks.pop()
        {
            self.join_overwritten(length);
        }
        if change != MaskChange::Widen {
            self.masks.push(self.overwritten.len());
        }
    }

    /// Assumes that any lane may be switched on after this block.
    pub fn end_block(&mut self) {
        self.masks.clear();
        self.join_overwritten(0);
    }

    fn join_overwritten(&mut self, start: usize) {
        for (index, old) in self.overwritten.drain(start..) {
            self.values[index] = self.values[index].join(old);
        }
    }
}
