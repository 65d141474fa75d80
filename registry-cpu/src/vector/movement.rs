//! Instructions that move values between lanes or registers, and compute nothing.

use registry_machine_code::decode::Instruction;
use registry_machine_code::decode::encoding::{Encoding, Role};
use registry_machine_code::decode::operand::{Half, M0};

use super::without_index;
use crate::alu::number::WORD;
use crate::code::{Run, on_registers};
use crate::fault::{Fault, FaultKind};
use crate::operand::{Place, Uniform, vector_register};
use crate::wave::{Registers, lanes};

pub fn build(instruction: &Instruction) -> Option<Run> {
    let vector = |role| vector_register(instruction, role);
    let uniform = |role| Uniform::of(instruction, role, WORD);
    let name = &instruction.name()[2..];
    let negates = instruction.opcode.encoding == Encoding::Vop3
        && instruction.field(8, 3) | instruction.field(61, 3) != 0;
    if instruction.extension.is_some() || negates {
        return None;
    }
    Some(match name {
        "readlane_b32" => {
            let (to, from) = (instruction.operand(Role::Dst)?.first, vector(Role::Src0)?);
            let lane = uniform(Role::Src1)?;
            on_registers(move |registers| {
                let lane = lane.read(registers) as usize % registers.wave_size();
                let value = registers.vector(from + registers.index(0))[lane];
                registers.set(to, 1, value.into());
            })
        }
        "readfirstlane_b32" => {
            let (to, from) = (instruction.operand(Role::Dst)?.first, vector(Role::Src0)?);
            on_registers(move |registers| {
                let lane = lanes(registers.exec()).next().unwrap_or(0);
                let value = registers.vector(from + registers.index(0))[lane];
                registers.set(to, 1, value.into());
            })
        }
        "writelane_b32" => {
            let (to, value, lane) = (
                vector(Role::Dst)?,
                uniform(Role::Src0)?,
                uniform(Role::Src1)?,
            );
            on_registers(move |registers| {
                let lane = lane.read(registers) as usize % registers.wave_size();
                let (to, value) = (to + registers.index(3), value.read(registers));
                registers.vector_mut(to)[lane] = value as u32;
            })
        }
        "swap_b32" | "swap_b16" => without_index(swap(instruction)?),
        "permlane16_swap_b32" => without_index(swap_rows(instruction, 16)?),
        "permlane32_swap_b32" => without_index(swap_rows(instruction, 32)?),
        "movrels_b32" | "movreld_b32" | "movrelsd_b32" => relative_move(instruction, name)?,
        "permlane64_b32" => {
            let (to, from) = (vector(Role::Dst)?, vector(Role::Src0)?);
            on_registers(move |registers| {
                let old = registers.copy_of(from);
                // A wave of 32 has no other half, and does nothing.
                let mask = if registers.halves == 2 {
                    registers.exec()
                } else {
                    0
                };
                for lane in lanes(mask) {
                    registers.vector_mut(to)[lane] = old[lane ^ 32];
                }
            })
        }
        "permlane16_b32" | "permlane16_var_b32" => permute_in_rows(instruction, 0)?,
        "permlanex16_b32" | "permlanex16_var_b32" => permute_in_rows(instruction, 16)?,
        _ => return None,
    })
}

fn swap(instruction: &Instruction) -> Option<Run> {
    let part = |role| {
        let (shift, mask) = match instruction.operand(role)?.half {
            None => (0, u32::MAX),
            Some(Half::Low) => (0, 0xffff),
            Some(Half::High) => (16, 0xffff),
        };
        Some((vector_register(instruction, role)?, shift, mask))
    };
    let parts = [part(Role::Dst)?, part(Role::Src0)?];
    Some(on_registers(move |registers| {
        for lane in lanes(registers.exec()) {
            let [a, b] = parts
                .map(|(register, shift, mask)| registers.vector(register)[lane] >> shift & mask);
            for (register, shift, _) in parts {
                registers.vector_mut(register)[lane] ^= (a ^ b) << shift;
            }
        }
    }))
}

/// Swaps the odd rows of the result with the even rows of the source.
fn swap_rows(instruction: &Instruction, row_size: usize) -> Option<Run> {
    let first = vector_register(instruction, Role::Dst)?;
    let second = vector_register(instruction, Role::Src0)?;
    Some(Box::new(move |wave, _| {
        let registers = &mut wave.registers;
        let exec = registers.exec();
        if lanes(exec).any(|lane| exec >> (lane ^ row_size) & 1 == 0) {
            let cause = "a swap between an active lane and an idle one";
            return Err(Fault::new(FaultKind::Unsupported, cause).into());
        }
        let (old_first, old_second) = (registers.copy_of(first), registers.copy_of(second));
        for lane in lanes(exec) {
            if lane & row_size == 0 {
                registers.vector_mut(second)[lane] = old_first[lane ^ row_size];
            } else {
                registers.vector_mut(first)[lane] = old_second[lane ^ row_size];
            }
        }
        Ok(())
    }))
}

/// A move whose source, result or both lie `m0` registers further on.
fn relative_move(instruction: &Instruction, name: &str) -> Option<Run> {
    let to = vector_register(instruction, Role::Dst)?;
    let from = Place::of(instruction, instruction.operand(Role::Src0)?, WORD)?;
    let (moves_source, moves_result) = (name != "movreld_b32", name != "movrels_b32");
    Some(on_registers(move |registers| {
        let index = registers.scalar(M0) as usize;
        let (from_index, to_index) = (
            usize::from(moves_source) * index,
            usize::from(moves_result) * index,
        );
        registers.reserve(256);
        // Past the last register, a GPU reads `v0` and writes nothing.
        let values = match from {
            Place::Vector(from) if from + from_index < 256 => registers.copy_of(from + from_index),
            Place::Vector(_) => registers.copy_of(0),
            Place::Uniform(value) => [value.read(registers) as u32; 64],
        };
        if to + to_index < 256 {
            for lane in lanes(registers.exec()) {
                registers.vector_mut(to + to_index)[lane] = values[lane];
            }
        }
    }))
}

/// Each lane reads a chosen lane of its own row of 16, or of the row that `other_row` flips to.
fn permute_in_rows(instruction: &Instruction, other_row: usize) -> Option<Run> {
    let to = vector_register(instruction, Role::Dst)?;
    let from = vector_register(instruction, Role::Src0)?;
    let low = Place::of(instruction, instruction.operand(Role::Src1)?, WORD)?;
    let high = Uniform::of(instruction, Role::Src2, WORD)?;
    let (reads_idle_lanes, takes_zero) = (instruction.bit(11), instruction.bit(12));
    let column_for = move |registers: &Registers, lane: usize| match low {
        Place::Vector(choices) => registers.vector(choices)[lane] as usize & 15,
        Place::Uniform(low) => {
            let choices = low.read(registers) & 0xffff_ffff | high.read(registers) << 32;
            (choices >> (4 * (lane % 16))) as usize & 15
        }
    };
    Some(on_registers(move |registers| {
        let (old, exec) = (registers.copy_of(from), registers.exec());
        for lane in lanes(exec) {
            let origin = lane & !15 ^ other_row | column_for(registers, lane);
            if reads_idle_lanes || exec >> origin & 1 != 0 {
                registers.vector_mut(to)[lane] = old[origin];
            } else if takes_zero {
                registers.vector_mut(to)[lane] = 0;
            }
        }
    }))
}
