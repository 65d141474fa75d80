//! DPP: an instruction's first source comes from another lane.

use registry_machine_code::decode::Instruction;
use registry_machine_code::decode::encoding::{Encoding, Family, Role};
use registry_machine_code::decode::instruction::Extension;

use super::step::Workspace;
use crate::operand::vector_register;
use crate::wave::{Registers, lanes};

/// What stands in the first source's field: DPP in rows of 16, or in groups of 8 that may read
/// idle lanes. The remaining value is for groups of 8 that may not.
const IN_ROWS: u32 = 0xfa;
const IN_GROUPS_WITH_IDLE: u32 = 0xea;

pub struct Shuffle {
    register: usize,
    is_wide: bool,
    /// For each lane, the lane that it reads, unless that would lie outside its row.
    origins: [Option<u8>; 64],
    /// The lanes that the masks of rows and banks let write.
    enabled: u64,
    reads_idle_lanes: bool,
    /// Whether a lane with nothing to read takes zero. Otherwise it writes nothing.
    takes_zero: bool,
}

/// Whether the DPP word has the `neg` and `abs` of the instruction.
pub fn has_modifiers(instruction: &Instruction) -> bool {
    instruction.extension == Some(Extension::Dpp) && marker(instruction) == IN_ROWS
}

fn marker(instruction: &Instruction) -> u32 {
    match instruction.opcode.encoding {
        Encoding::Vop3 | Encoding::Vop3p => instruction.field(32, 9),
        _ => instruction.field(0, 9),
    }
}

impl Shuffle {
    pub fn of(instruction: &Instruction) -> Option<Self> {
        let word = instruction.literal as usize;
        let mut shuffle = Self {
            register: vector_register(instruction, Role::Src0)?,
            is_wide: instruction.operand(Role::Src0)?.count > 1,
            origins: [None; 64],
            enabled: 0,
            reads_idle_lanes: marker(instruction) == IN_GROUPS_WITH_IDLE,
            takes_zero: true,
        };
        if marker(instruction) != IN_ROWS {
            shuffle.enabled = u64::MAX;
            for (lane, origin) in shuffle.origins.iter_mut().enumerate() {
                *origin = Some((lane & !7 | word >> (8 + 3 * (lane % 8)) & 7) as u8);
            }
            return Some(shuffle);
        }
        shuffle.reads_idle_lanes = instruction.family >= Family::Gfx10 && word >> 18 & 1 != 0;
        shuffle.takes_zero = word >> 19 & 1 != 0;
        for lane in 0..64 {
            let origin = origin_of(lane, word >> 8 & 0x1ff, instruction.family)?;
            shuffle.origins[lane] = origin.map(|origin| origin as u8);
            let (row, bank) = (lane / 16, lane / 4 % 4);
            shuffle.enabled |= ((word >> (28 + row) & word >> (24 + bank) & 1) as u64) << lane;
        }
        Some(shuffle)
    }

    /// Fills [`Workspace::shuffled`], and returns the lanes that write a result.
    pub fn apply(&self, registers: &Registers, workspace: &mut Workspace) -> u64 {
        let exec = registers.exec();
        let mut writing = exec & self.enabled;
        for word in 0..=usize::from(self.is_wide) {
            let values = registers.vector(self.register + word);
            for lane in lanes(writing) {
                let value = match self.origins[lane] {
                    Some(origin) if self.reads_idle_lanes || exec >> origin & 1 != 0 => {
                        values.get(usize::from(origin)).copied()
                    }
                    _ => None,
                };
                workspace.shuffled[lane / 32][word][lane % 32] = value.unwrap_or(0);
                if value.is_none() && !self.takes_zero {
                    writing &= !(1 << lane);
                }
            }
        }
        writing
    }
}

/// The lane that `lane` reads, if any. `None` if the family has no such `control`.
fn origin_of(lane: usize, control: usize, family: Family) -> Option<Option<usize>> {
    let (row, column) = (lane & !15, lane & 15);
    let count = control & 15;
    let crosses_rows = family < Family::Gfx10;
    Some(match control {
        // quad_perm
        ..=0xff => Some(lane & !3 | control >> (2 * (lane & 3)) & 3),
        // row_shl, row_shr, row_ror
        0x101..=0x10f => (column + count < 16).then_some(lane + count),
        0x111..=0x11f => column.checked_sub(count).map(|column| row | column),
        0x121..=0x12f => Some(row | (column + 16 - count) & 15),
        // wave_shl, wave_rol, wave_shr, wave_ror
        0x130 if crosses_rows => (lane < 63).then_some(lane + 1),
        0x134 if crosses_rows => Some((lane + 1) % 64),
        0x138 if crosses_rows => lane.checked_sub(1),
        0x13c if crosses_rows => Some((lane + 63) % 64),
        // row_mirror, row_half_mirror
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        // row_bcast:15, row_bcast:31
        0x142 if crosses_rows => row.checked_sub(1),
        0x143 if crosses_rows => (lane >= 32).then_some(31),
        // row_share, which CDNA calls row_newbcast; row_xmask
        0x150..0x160 => Some(row | count),
        0x160..0x170 if !crosses_rows => Some(lane ^ count),
        _ => return None,
    })
}
