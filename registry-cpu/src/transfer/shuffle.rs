//! The `ds_` instructions that move values between lanes, and touch no LDS.

use registry_machine_code::decode::Instruction;
use registry_machine_code::decode::encoding::{Family, Role};

use crate::code::{Hardware, Run, on_registers};
use crate::operand::vector_register;
use crate::wave::{Registers, lanes};

/// Patterns of `ds_swizzle_b32` from here on name a lane in each group of four.
const QUADS: usize = 0x8000;
/// Patterns from here on are rotations.
const ROTATIONS: usize = 0xc000;
/// Patterns from here on are the orders of an FFT.
const FFT: usize = 0xe000;

pub fn build(instruction: &Instruction, verb: &str, hardware: &Hardware) -> Option<Run> {
    let to = vector_register(instruction, Role::Dst)?;
    let addresses = vector_register(instruction, Role::Addr)?;
    let constant = instruction.field(0, 16) as usize;
    if verb == "swizzle" {
        let origins: [usize; 64] =
            std::array::from_fn(|lane| lane & 32 | swizzled(lane & 31, constant) & 31);
        return Some(on_registers(move |registers| {
            pull(registers, addresses, to, |lane| origins[lane]);
        }));
    }

    let data = vector_register(instruction, Role::Data)?;
    // In a wave of 64, gfx10 and gfx11 permute each half by itself.
    let span = match hardware.family {
        Family::Gfx10 | Family::Gfx11 => 31,
        _ => hardware.wave_size as usize - 1,
    };
    let pushes = verb == "permute";
    Some(on_registers(move |registers| {
        let addresses = registers.copy_of(addresses);
        let other = |lane: usize| lane & !span | ((addresses[lane] as usize + constant) / 4) & span;
        if pushes {
            push(registers, data, to, other);
        } else {
            pull(registers, data, to, other);
        }
    }))
}

/// The lane that `lane` reads, within a group of 32.
fn swizzled(lane: usize, pattern: usize) -> usize {
    let (mask, middle) = (pattern & 31, pattern >> 5 & 31);
    let kept = lane & mask;
    match pattern {
        ..QUADS => (kept | middle) ^ pattern >> 10,
        QUADS..ROTATIONS => lane & !3 | pattern >> (2 * (lane & 3)) & 3,
        ROTATIONS..FFT if pattern & 1 << 10 == 0 => kept | (lane + middle) & !mask,
        ROTATIONS..FFT => kept | (lane + 32 - middle) & !mask,
        FFT.. => kept | lane.reverse_bits() >> (usize::BITS - 5) >> mask.count_ones(),
    }
}

/// Each lane reads another. An idle one gives zero.
fn pull(registers: &mut Registers, from: usize, to: usize, origin_of: impl Fn(usize) -> usize) {
    let (exec, values) = (registers.exec(), registers.copy_of(from));
    let result = registers.vector_mut(to);
    for lane in lanes(exec) {
        let origin = origin_of(lane) % 64;
        result[lane] = if exec >> origin & 1 != 0 {
            values[origin]
        } else {
            0
        };
    }
}

/// Each lane writes to another. The highest wins, and one that none writes to gets zero.
fn push(
    registers: &mut Registers,
    from: usize,
    to: usize,
    destination_of: impl Fn(usize) -> usize,
) {
    let exec = registers.exec();
    let mut received = [0; 64];
    for lane in lanes(exec) {
        received[destination_of(lane)] = registers.vector(from)[lane];
    }
    for lane in lanes(exec) {
        registers.vector_mut(to)[lane] = received[lane];
    }
}
