//! The `ds_` instructions that reach LDS, and the one that is a barrier of the whole grid.

use registry_machine_code::decode::Instruction;
use registry_machine_code::decode::encoding::{Family, Role};

use super::{Transfer, with_port};
use crate::checks::order::AccessKind;
use crate::code::{Idleness, Run};
use crate::fault::{Fault, FaultKind};
use crate::operand::vector_register;
use crate::run::GRID_ARRIVALS_ADDRESS;
use crate::spaces::Space;
use crate::spaces::request::{Atomic, Request};
use crate::wave::lanes;

/// Tensile aims a lane at this address, which no LDS has, so that it reads zeros or writes nothing.
/// A GPU does that for every address past its LDS, but no other is likely to be meant.
const NOWHERE: u32 = 0xf0_0000;

pub fn build(instruction: &Instruction, words: &[&str], transfer: Transfer) -> Option<Run> {
    if is_gds(instruction) {
        return None;
    }
    let vector = vector_register(instruction, Role::Addr)?;
    let size = transfer.access.size;
    let parts = if words[0].contains('2') || words.contains(&"2addr") {
        let is_strided = words[0].ends_with("st64") || words.contains(&"stride64");
        let step = size as u32 * if is_strided { 64 } else { 1 };
        let second = Transfer {
            data: [transfer.data[1], None],
            result: transfer.result.map(|first| first + size / 4),
            ..transfer
        };
        vec![
            (instruction.field(0, 8) * step, transfer),
            (instruction.field(8, 8) * step, second),
        ]
    } else {
        vec![(instruction.field(0, 16), transfer)]
    };

    Some(with_port(move |port, addresses, columns| {
        let exec = port.wave.registers.exec();
        let mut nowhere = 0;
        let bases = port.wave.registers.vector(vector);
        if bases.contains(&NOWHERE) {
            for lane in lanes(exec) {
                nowhere |= u64::from(bases[lane] == NOWHERE) << lane;
            }
        }
        let mut added = None;
        for (constant, transfer) in &parts {
            // The first part's result may have replaced the address, so the second starts from the first.
            let registers = &port.wave.registers;
            let own = &mut addresses[..registers.wave_size()];
            match added.replace(*constant) {
                None => {
                    for (address, offset) in own.iter_mut().zip(registers.vector(vector)) {
                        *address = offset.wrapping_add(*constant).into();
                    }
                }
                Some(first) => {
                    for address in own {
                        *address = (*address as u32)
                            .wrapping_add(constant.wrapping_sub(first))
                            .into();
                    }
                }
            }
            transfer.fetch(registers, columns);
            let request = transfer.request(addresses, exec & !nowhere);
            transfer.perform(port, Space::Lds, request, columns)?;
            for lane in lanes(nowhere) {
                columns.iter_mut().for_each(|column| column[lane] = 0);
            }
            transfer.deliver(&mut port.wave.registers, columns);
        }
        Ok(())
    }))
}

fn is_gds(instruction: &Instruction) -> bool {
    instruction.bit(if instruction.family < Family::Gfx10 {
        16
    } else {
        17
    })
}

/// Each 16 lanes read a tile of 16 columns, row after row, and each of them gets one column.
pub fn transposing_read(
    instruction: &Instruction,
    element: &str,
    transfer: Transfer,
) -> Option<Run> {
    let bits = match element {
        _ if is_gds(instruction) => return None,
        "b16" => 16,
        "b8" => 8,
        _ => return None,
    };
    let (vector, constant) = (
        vector_register(instruction, Role::Addr)?,
        instruction.field(0, 16),
    );
    Some(with_port(move |port, addresses, columns| {
        let registers = &port.wave.registers;
        if registers.exec() != u64::MAX {
            let cause = "a transposing read while some lanes are idle";
            return Err(Fault::new(FaultKind::Unsupported, cause).into());
        }
        for (address, offset) in addresses.iter_mut().zip(registers.vector(vector)) {
            *address = offset.wrapping_add(constant).into();
        }
        transfer.perform(
            port,
            Space::Lds,
            transfer.request(addresses, u64::MAX),
            columns,
        )?;

        let read = [columns[0], columns[1]];
        for lane in 0..64 {
            let mut column = 0;
            for row in 0..64 / bits {
                let start = (16 * row + lane % 16) * bits;
                let word = read[start / 32 % 2][lane / 16 * 16 + start / 64];
                column |= u64::from(word >> (start % 32) & ((1 << bits) - 1)) << (row * bits);
            }
            (columns[0][lane], columns[1][lane]) = (column as u32, (column >> 32) as u32);
        }
        transfer.deliver(&mut port.wave.registers, columns);
        Ok(())
    }))
}

/// `ds_gws_barrier` waits until one more wave than its operand says has come to it. Here each adds
/// to a counter in global memory, and the instruction repeats until that has its count.
pub fn grid_barrier(instruction: &Instruction) -> Option<Run> {
    let operand = vector_register(instruction, Role::Addr)?;
    Some(with_port(move |port, addresses, columns| {
        let Some(lane) = lanes(port.wave.registers.exec()).next() else {
            return Ok(());
        };
        if !port.dispatch.launch.cooperative {
            let cause = "it waits for the whole grid, which needs a cooperative launch";
            return Err(Fault::new(FaultKind::Stuck, cause).into());
        }
        let waves = port.wave.registers.vector(operand)[lane].saturating_add(1);
        let awaited = port.wave.awaited_arrivals;
        let rule = &|count: u64, _, _| count + u64::from(awaited.is_none());
        addresses[0] = GRID_ARRIVALS_ADDRESS;
        let request = Request {
            addresses,
            lanes: 1,
            size: 4,
            kind: AccessKind::Update,
        };
        let atomic = Atomic {
            rule,
            columns,
            returns: true,
            as_read: AccessKind::Poll,
        };
        port.update(Space::Global, request, atomic)?;

        let before = columns[0][0];
        let awaited = awaited.unwrap_or((before - before % waves).saturating_add(waves));
        let has_opened = port.wave.awaited_arrivals.is_some() && before >= awaited;
        port.wave.awaited_arrivals = (!has_opened).then_some(awaited);
        if !has_opened {
            port.wave.registers.pc = port.wave.at;
            port.idleness = Some(Idleness::OnGrid);
        }
        Ok(())
    }))
}
