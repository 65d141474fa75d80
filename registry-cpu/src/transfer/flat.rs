//! Flat, global and scratch instructions.

use registry_machine_code::decode::Instruction;
use registry_machine_code::decode::encoding::{Encoding, Role};

use super::{Transfer, with_port};
use crate::alu::number::WORD;
use crate::code::Run;
use crate::operand::{Uniform, vector_register};
use crate::spaces::{LDS_APERTURE, STACK_APERTURE, Space};
use crate::wave::lanes;

pub fn build(instruction: &Instruction, transfer: Transfer) -> Option<Run> {
    let encoding = instruction.opcode.encoding;
    let base = match encoding {
        Encoding::Flat => Uniform::ZERO,
        _ => Uniform::of(instruction, Role::Base, WORD)?,
    };
    let vector = vector_register(instruction, Role::Addr);
    let is_wide = instruction
        .operand(Role::Addr)
        .is_some_and(|operand| operand.count == 2);
    let constant = instruction.address_offset();

    Some(with_port(move |port, addresses, columns| {
        let registers = &port.wave.registers;
        let mut in_global = registers.exec();
        let start = base.read(registers).wrapping_add_signed(constant.into());
        match vector {
            None => addresses.fill(start),
            Some(low) if is_wide => {
                let words = registers.vector(low).iter().zip(registers.vector(low + 1));
                for (address, (&low, &high)) in addresses.iter_mut().zip(words) {
                    *address = start.wrapping_add(u64::from(low) | u64::from(high) << 32);
                }
            }
            Some(offsets) => {
                for (address, &offset) in addresses.iter_mut().zip(registers.vector(offsets)) {
                    *address = start.wrapping_add(offset.into());
                }
            }
        }

        let (in_lds, in_stack) = match encoding {
            Encoding::Scratch => (0, in_global),
            Encoding::Flat => (
                lanes_in(LDS_APERTURE, addresses, in_global, constant),
                lanes_in(STACK_APERTURE, addresses, in_global, constant),
            ),
            _ => (0, 0),
        };
        in_global &= !(in_lds | in_stack);
        for lane in lanes(in_lds | in_stack) {
            addresses[lane] &= 0xffff_ffff;
        }

        transfer.fetch(registers, columns);
        for (space, lanes) in [
            (Space::Global, in_global),
            (Space::Lds, in_lds),
            (Space::Stack, in_stack),
        ] {
            transfer.perform(port, space, transfer.request(addresses, lanes), columns)?;
        }
        if transfer.goes_to_lds() {
            return transfer.deliver_to_lds(port, constant as u32, addresses, columns);
        }
        transfer.deliver(&mut port.wave.registers, columns);
        Ok(())
    }))
}

/// The lanes of `mask` whose address lies in an aperture. The instruction's constant has no say.
fn lanes_in(aperture: u64, addresses: &[u64; 64], mask: u64, constant: i32) -> u64 {
    let is_inside =
        |&lane: &usize| addresses[lane].wrapping_sub(constant as u64) >> 32 == aperture >> 32;
    lanes(mask)
        .filter(is_inside)
        .fold(0, |inside, lane| inside | 1 << lane)
}
