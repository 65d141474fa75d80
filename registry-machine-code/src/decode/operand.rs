//! Operands, numbered as the 9-bit source fields number them.

use std::fmt;

use super::encoding::Role;

pub const VCC: u16 = 106;
pub const FIRST_TRAP_REGISTER: u16 = 108;
/// gfx11 swaps the numbers of `m0` and `null`; the decoder swaps them back.
pub const M0: u16 = 124;
pub const NULL: u16 = 125;
pub const EXEC: u16 = 126;
/// The numbers from here to [`FIRST_VECTOR`] are constants and hardware state, not registers.
pub const FIRST_CONSTANT: u16 = 128;
pub const LITERAL: u16 = 255;
pub const FIRST_VECTOR: u16 = 256;
pub const FIRST_ACCUMULATOR: u16 = 512;

/// A run of registers, or a constant.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub role: Role,
    pub first: u16,
    pub count: u8,
    /// Set where the operand is 16 bits of a vector register.
    pub half: Option<Half>,
    /// Whether the instruction writes it.
    pub is_result: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Half {
    Low,
    High,
}

impl Operand {
    pub fn is_register(self) -> bool {
        self.first != NULL && !(FIRST_CONSTANT..FIRST_VECTOR).contains(&self.first)
    }

    /// The number after its last register.
    pub fn end(self) -> u16 {
        self.first + u16::from(self.count)
    }

    /// Whether all its registers lie in the bank of the first.
    pub(super) fn fits_its_bank(self) -> bool {
        let bank_end = match self.first {
            ..FIRST_CONSTANT => FIRST_CONSTANT,
            first => (first + 1).next_multiple_of(256),
        };
        !self.is_register() || self.end() <= bank_end
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (bank, number) = match (self.first, self.count) {
            (VCC, 2) => return f.write_str("vcc"),
            (VCC, _) => return f.write_str("vcc_lo"),
            (107, _) => return f.write_str("vcc_hi"),
            (M0, _) => return f.write_str("m0"),
            (EXEC, 2) => return f.write_str("exec"),
            (EXEC, _) => return f.write_str("exec_lo"),
            (127, _) => return f.write_str("exec_hi"),
            (first @ FIRST_ACCUMULATOR.., _) => ("a", first - FIRST_ACCUMULATOR),
            (first @ FIRST_VECTOR.., _) => ("v", first - FIRST_VECTOR),
            (first @ FIRST_TRAP_REGISTER.., _) => ("ttmp", first - FIRST_TRAP_REGISTER),
            (first, _) => ("s", first),
        };
        match (self.count, self.half) {
            (_, Some(Half::Low)) => write!(f, "{bank}{number}.l"),
            (_, Some(Half::High)) => write!(f, "{bank}{number}.h"),
            (1, None) => write!(f, "{bank}{number}"),
            (count, None) => write!(f, "{bank}[{number}:{}]", number + u16::from(count) - 1),
        }
    }
}
