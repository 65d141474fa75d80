//! Where an operand's value comes from.

use registry_machine_code::decode::Instruction;
use registry_machine_code::decode::encoding::Role;
use registry_machine_code::decode::operand::{
    EXEC, FIRST_CONSTANT, FIRST_VECTOR, LITERAL, NULL, Operand, VCC,
};

use crate::alu::number::{Type, WORD};
use crate::spaces::{LDS_APERTURE, STACK_APERTURE};
use crate::wave::Registers;

/// A vector register, or a value that is the same in all lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Vector(usize),
    Uniform(Uniform),
}

/// A value that is the same in all lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Uniform {
    Register(u16),
    Pair(u16),
    Constant(u64),
    Scc,
    /// Whether the mask that starts at this register has no lane.
    IsEmpty(u16),
}

/// The inline constants that are floats. The last is 1 / 2π.
const FLOATS: [f64; 9] = [
    0.5,
    -0.5,
    1.0,
    -1.0,
    2.0,
    -2.0,
    4.0,
    -4.0,
    f64::from_bits(0x3fc4_5f30_6dc9_c882),
];

impl Place {
    /// What a constant means depends on the operand's type.
    pub fn of(instruction: &Instruction, operand: Operand, ty: Type) -> Option<Self> {
        let number = operand.first;
        let is_pair = operand.count > 1;
        let aperture = |address: u64| if is_pair { address } else { address >> 32 };
        let constant = match number {
            FIRST_VECTOR.. => return Some(Self::Vector((number - FIRST_VECTOR).into())),
            NULL => 0,
            ..FIRST_CONSTANT if is_pair => return Some(Self::Uniform(Uniform::Pair(number))),
            ..FIRST_CONSTANT => return Some(Self::Uniform(Uniform::Register(number))),
            128..=192 => u64::from(number) - 128,
            193..=208 => 192u64.wrapping_sub(number.into()),
            235 => aperture(LDS_APERTURE),
            236 => aperture(LDS_APERTURE | 0xffff_ffff),
            237 => aperture(STACK_APERTURE),
            238 => aperture(STACK_APERTURE | 0xffff_ffff),
            240..=248 => {
                let format = match ty {
                    Type::F16 | Type::Bf16 => ty,
                    _ if ty.bits() == 64 => Type::F64,
                    _ => Type::F32,
                };
                format.encode(FLOATS[usize::from(number) - 240])
            }
            251 => return Some(Self::Uniform(Uniform::IsEmpty(VCC))),
            252 => return Some(Self::Uniform(Uniform::IsEmpty(EXEC))),
            253 => return Some(Self::Uniform(Uniform::Scc)),
            LITERAL => match ty {
                Type::F64 => u64::from(instruction.literal) << 32,
                Type::Signed(64) => instruction.literal as i32 as u64,
                _ => instruction.literal.into(),
            },
            _ => return None,
        };
        Some(Self::Uniform(Uniform::Constant(constant)))
    }
}

impl Uniform {
    pub const ZERO: Self = Self::Constant(0);

    /// The operand with this role, or zero if the instruction has none.
    pub fn of(instruction: &Instruction, role: Role, ty: Type) -> Option<Self> {
        let Some(operand) = instruction.operand(role) else {
            return Some(Self::ZERO);
        };
        let ty = if ty.bits() == 64 && operand.count == 1 {
            WORD
        } else {
            ty
        };
        match Place::of(instruction, operand, ty)? {
            Place::Uniform(uniform) => Some(uniform),
            Place::Vector(_) => None,
        }
    }

    #[inline(always)]
    pub fn read(self, registers: &Registers) -> u64 {
        match self {
            Self::Register(number) => registers.scalar(number).into(),
            Self::Pair(first) => registers.pair(first),
            Self::Constant(value) => value,
            Self::Scc => registers.scc.into(),
            Self::IsEmpty(first) => (registers.mask(first) == 0).into(),
        }
    }
}

/// The first vector register of the operand with this role, if it is one.
pub fn vector_register(instruction: &Instruction, role: Role) -> Option<usize> {
    let number = instruction.operand(role)?.first.checked_sub(FIRST_VECTOR)?;
    Some(number.into())
}
