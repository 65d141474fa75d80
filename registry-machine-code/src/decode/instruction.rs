//! A decoded instruction, and the parts of it that are not operands.

use std::fmt;
use std::ops::Range;

use arrayvec::ArrayVec;

use super::encoding::{Bits, Encoding, Family, Role, bits};
use super::operand::{Half, Operand};
use super::table::Opcode;

/// An instruction, or one half of a dual instruction. It shows as its mnemonic and its registers.
#[derive(Clone)]
pub struct Instruction {
    /// Where it starts in the code.
    pub offset: u32,
    /// Its length in bytes. The halves of a dual instruction have the same offset and length.
    pub length: u8,
    pub opcode: &'static Opcode,
    pub operands: ArrayVec<Operand, 6>,
    pub literal: u32,
    pub extension: Option<Extension>,
    pub family: Family,
    /// Its words. Those of a scaled matrix product are swapped, so that the product comes first.
    pub(super) bits: u128,
}

/// What a further word adds to a vector instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extension {
    /// Operands are bytes or halves of registers.
    Sdwa,
    /// The first source comes from another lane.
    Dpp,
    /// A matrix product has two scale operands.
    Scale,
}

impl Instruction {
    pub fn operand(&self, role: Role) -> Option<Operand> {
        self.operands.iter().find(|o| o.role == role).copied()
    }

    pub fn end(&self) -> u32 {
        self.offset + u32::from(self.length)
    }

    pub fn bit(&self, index: u32) -> bool {
        self.bits >> index & 1 != 0
    }

    /// The `count` bits from `start` on; fewer than 32.
    pub fn field(&self, start: u32, count: u32) -> u32 {
        bits(start, count).read(self.bits)
    }

    /// The mnemonic without the ending that only names an encoding.
    pub fn name(&self) -> &'static str {
        let mnemonic = self.opcode.mnemonic;
        mnemonic.trim_end_matches("_e32").trim_end_matches("_e64")
    }

    fn signed(&self, field: Bits) -> i32 {
        let unused = 32 - field.count;
        (field.read(self.bits) << unused) as i32 >> unused
    }

    /// The 16-bit constant of a branch, or of an instruction such as `s_movk_i32`.
    pub fn short_constant(&self) -> i32 {
        self.signed(bits(0, 16))
    }

    /// The constant that a scalar, flat or global memory instruction adds to its address.
    pub fn address_offset(&self) -> i32 {
        match (self.opcode.encoding, self.family) {
            (Encoding::Smem, Family::Gfx9 | Family::Gfx94) if !self.bit(17) => 0,
            (Encoding::Smem, Family::Gfx12) => self.signed(bits(32, 24)),
            (Encoding::Smem, _) => self.signed(bits(32, 21)),
            (_, Family::Gfx12) => self.signed(bits(72, 24)),
            (_, Family::Gfx10) => self.signed(bits(0, 12)),
            _ => self.signed(bits(0, 13)),
        }
    }

    /// The bytes of its register that an operand of `size` bytes reads, unless it is packed.
    pub fn bytes_read(&self, operand: Operand, size: u8) -> Range<u8> {
        let source = source_number(operand.role);
        if let (Some(Extension::Sdwa), Some(source)) = (self.extension, source) {
            return match bits(48 + 8 * source, 3).read(self.bits) as u8 {
                byte @ 0..4 => byte..byte + 1,
                4 => 0..2,
                5 => 2..4,
                _ => 0..size,
            };
        }
        let is_long = matches!(self.opcode.encoding, Encoding::Vop3 | Encoding::Vop3p);
        let selected = is_long && source.is_some() && self.selects_high(operand.role);
        if size == 2 && (selected || operand.half == Some(Half::High)) {
            2..4
        } else {
            0..size
        }
    }

    /// The operand's `op_sel` bit: whether it is the high half, or the low lane reads that half.
    pub fn selects_high(&self, role: Role) -> bool {
        self.bit(11 + source_number(role).unwrap_or(3))
    }

    /// The operand's `op_sel_hi` bit: whether the high lane of a packed instruction reads its high
    /// half.
    pub fn high_lane_selects_high(&self, role: Role) -> bool {
        match role {
            Role::Src0 => self.bit(59),
            Role::Src1 => self.bit(60),
            _ => self.bit(14),
        }
    }

    fn write_mnemonic(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stem = self.name();
        match (self.extension, self.opcode.encoding) {
            (None, _) => f.write_str(self.opcode.mnemonic),
            (Some(Extension::Scale), _) => f.write_str(&stem.replace("v_mfma", "v_mfma_scale")),
            (Some(Extension::Sdwa), _) => write!(f, "{stem}_sdwa"),
            (Some(Extension::Dpp), Encoding::Vop3 | Encoding::Vop3p) => write!(f, "{stem}_e64_dpp"),
            (Some(Extension::Dpp), Encoding::Vopc) => f.write_str(stem),
            (Some(Extension::Dpp), _) => write!(f, "{stem}_dpp"),
        }
    }
}

pub fn source_number(role: Role) -> Option<u32> {
    match role {
        Role::Src0 => Some(0),
        Role::Src1 => Some(1),
        Role::Src2 => Some(2),
        _ => None,
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_mnemonic(f)?;
        let mut separator = " ";
        for operand in self.operands.iter().filter(|o| o.is_register()) {
            f.write_str(separator)?;
            separator = ", ";
            match gfx9_name(*operand).filter(|_| self.family < Family::Gfx10) {
                Some(name) => f.write_str(name)?,
                None => write!(f, "{operand}")?,
            }
        }
        Ok(())
    }
}

/// gfx9 has special registers where later families have `s102` to `s105`.
fn gfx9_name(operand: Operand) -> Option<&'static str> {
    match (operand.first, operand.count) {
        (102, 1) => Some("flat_scratch_lo"),
        (102, 2) => Some("flat_scratch"),
        (103, 1) => Some("flat_scratch_hi"),
        (104, 1) => Some("xnack_mask_lo"),
        (104, 2) => Some("xnack_mask"),
        (105, 1) => Some("xnack_mask_hi"),
        _ => None,
    }
}
