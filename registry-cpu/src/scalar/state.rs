//! Instructions that read and write the hardware's own registers, or index the wave's.

use registry_machine_code::decode::Instruction;
use registry_machine_code::decode::encoding::{Family, Role};
use registry_machine_code::decode::operand::M0;

use crate::alu::number::{Type, WORD};
use crate::code::{Run, on_registers};
use crate::operand::Uniform;
use crate::spaces::{LDS_APERTURE, STACK_APERTURE};

// The hardware's registers, by their numbers.
const MODE: u32 = 1;
const MEMORY_BASES: u32 = 15;
const FLAT_SCRATCH_LOW: u32 = 20;
const FLAT_SCRATCH_HIGH: u32 = 21;
const CYCLES: u32 = 29;
const CYCLES_HIGH: u32 = 30;

// The messages that have an answer.
const GET_DOORBELL: u32 = 0x80;
const GET_REAL_TIME: u32 = 0x83;

pub fn build(instruction: &Instruction) -> Option<Run> {
    let name = &instruction.name()[2..];
    let uniform = |role| Uniform::of(instruction, role, WORD);
    let short = Uniform::Constant(instruction.field(0, 4).into());
    Some(match name {
        "round_mode" => set_mode(0, 15, short),
        "denorm_mode" => set_mode(4, 15, short),
        "getreg_b32" | "setreg_b32" | "setreg_imm32_b32" => hardware_register(instruction, name)?,
        "sendmsg_rtn_b32" | "sendmsg_rtn_b64" => match instruction.field(0, 8) {
            GET_REAL_TIME => read_clock(instruction, Role::Dst)?,
            GET_DOORBELL => Box::new(|_, _| Err(crate::spaces::call_of_the_host().into())),
            _ => return None,
        },
        "set_gpr_idx_on" => {
            let (index, operands) = (uniform(Role::Src0)?, instruction.field(8, 4));
            on_registers(move |registers| {
                let kept = registers.scalar(M0) & !0xf0ff;
                let m0 = kept | operands << 12 | index.read(registers) as u32 & 0xff;
                registers.set(M0, 1, m0.into());
                registers.is_indexing = true;
                registers.reserve_all();
            })
        }
        "set_gpr_idx_idx" => {
            let index = uniform(Role::Src0)?;
            on_registers(move |registers| {
                let m0 = u64::from(registers.scalar(M0)) & !0xff | index.read(registers) & 0xff;
                registers.set(M0, 1, m0);
            })
        }
        "set_gpr_idx_off" => on_registers(|registers| registers.is_indexing = false),
        "setvskip" => {
            let (bits, number) = (uniform(Role::Src0)?, uniform(Role::Src1)?);
            on_registers(move |registers| {
                registers.skips_vectors =
                    bits.read(registers) >> (number.read(registers) & 31) & 1 != 0;
            })
        }
        "movrels_b32" | "movrels_b64" | "movreld_b32" | "movreld_b64" => {
            relative_move(instruction, name)?
        }
        _ => return None,
    })
}

/// Clocks count the instructions that the block has run, so that every run reads the same.
pub fn read_clock(instruction: &Instruction, role: Role) -> Option<Run> {
    let result = instruction.operand(role)?;
    Some(Box::new(move |wave, context| {
        wave.registers
            .set(result.first, result.count.into(), context.block.steps);
        Ok(())
    }))
}

fn set_mode(start: u32, mask: u32, value: Uniform) -> Run {
    on_registers(move |registers| {
        let value = value.read(registers) as u32 & mask;
        registers.mode.0 = registers.mode.0 & !(mask << start) | value << start;
    })
}

fn hardware_register(instruction: &Instruction, name: &str) -> Option<Run> {
    let (register, start) = (instruction.field(0, 6), instruction.field(6, 5));
    let mask = u32::MAX >> (31 - instruction.field(11, 5));
    let family = instruction.family;
    if name != "getreg_b32" {
        let value = match name {
            "setreg_b32" => Uniform::of(instruction, Role::Dst, WORD)?,
            _ => Uniform::Constant(instruction.literal.into()),
        };
        // The bits from 27 on turn on indexing and skipping, which have their own instructions.
        return match register {
            MODE if (mask << start) >> 27 == 0 => Some(set_mode(start, mask, value)),
            // Each wave's stack starts at zero here.
            FLAT_SCRATCH_LOW | FLAT_SCRATCH_HIGH if family == Family::Gfx10 => {
                Some(on_registers(|_| {}))
            }
            _ => None,
        };
    }
    let read: fn(u32, u64) -> u32 = match register {
        MODE => |mode, _| mode,
        MEMORY_BASES => |_, _| (LDS_APERTURE >> 32 | STACK_APERTURE >> 48) as u32,
        CYCLES if family == Family::Gfx12 => |_, steps| steps as u32,
        CYCLES if family >= Family::Gfx10 => |_, steps| steps as u32 & 0xf_ffff,
        CYCLES_HIGH if family == Family::Gfx12 => |_, steps| (steps >> 32) as u32,
        _ => return None,
    };
    let result = instruction.operand(Role::Dst)?.first;
    Some(Box::new(move |wave, context| {
        let value = read(wave.registers.mode.0, context.block.steps);
        wave.registers
            .set(result, 1, (value >> start & mask).into());
        Ok(())
    }))
}

/// A move whose source or result lies `m0` registers further on.
fn relative_move(instruction: &Instruction, name: &str) -> Option<Run> {
    let result = instruction.operand(Role::Dst)?;
    let count = usize::from(result.count);
    let indexed = |first: u16, m0: u32| first.wrapping_add(m0 as u16);
    if name.starts_with("movrels") {
        let from = instruction
            .operand(Role::Src0)
            .filter(|it| it.is_register())?
            .first;
        return Some(on_registers(move |registers| {
            let value = registers.pair(indexed(from, registers.scalar(M0)));
            registers.set(result.first, count, value);
        }));
    }
    let value = Uniform::of(instruction, Role::Src0, Type::Unsigned(64))?;
    Some(on_registers(move |registers| {
        registers.set(
            indexed(result.first, registers.scalar(M0)),
            count,
            value.read(registers),
        );
    }))
}
