//! The scalar unit's loads, stores and atomics.

use std::sync::OnceLock;

use registry_machine_code::decode::Instruction;
use registry_machine_code::decode::encoding::{Family, Role};
use registry_machine_code::decode::operand::Operand;

use super::access::{Access, Action};
use super::buffer::Descriptor;
use super::with_port;
use crate::alu::number::{Type, WORD};
use crate::checks::order::AccessKind;
use crate::checks::widening::meant_size;
use crate::code::Run;
use crate::operand::Uniform;
use crate::scalar::read_clock;
use crate::spaces::Space;
use crate::spaces::request::{Atomic, Request};
use crate::wave::Registers;

/// Where an instruction's data lies.
#[derive(Clone, Copy)]
struct Address {
    /// The first register of a pointer, or of a buffer's descriptor.
    base: u16,
    is_buffer: bool,
    added: Uniform,
    constant: i32,
    size: usize,
    family: Family,
}

impl Address {
    /// The address, and how many of the bytes there lie within the buffer.
    fn read(&self, registers: &Registers) -> (u64, usize) {
        let offset = self
            .added
            .read(registers)
            .wrapping_add_signed(self.constant.into());
        let (base, room) = if self.is_buffer {
            let descriptor = Descriptor::read(registers, self.base, self.family);
            (descriptor.base, descriptor.records.saturating_sub(offset))
        } else {
            (registers.pair(self.base), u64::MAX)
        };
        let alignment = self.size.min(4);
        let size = room.min(self.size as u64) as usize;
        (
            base.wrapping_add(offset) & !(alignment as u64 - 1),
            size - size % alignment,
        )
    }
}

pub fn build(instruction: &Instruction, words: &[&str]) -> Option<Run> {
    if words[0].starts_with("mem") {
        return read_clock(instruction, Role::Data);
    }
    let is_buffer = words[0] == "buffer";
    let access = Access::parse(&words[usize::from(is_buffer)..])?;
    let data = instruction.operand(Role::Data)?;
    let address = Address {
        base: instruction.operand(Role::Base)?.first,
        is_buffer,
        added: Uniform::of(instruction, Role::Offset, WORD)?,
        constant: instruction.address_offset(),
        size: access.size,
        family: instruction.family,
    };
    match access.action {
        Action::Load { is_signed, .. } => {
            let passes_cache = match instruction.family {
                Family::Gfx12 => instruction.field(21, 2) != 0,
                Family::Gfx11 => instruction.bit(14),
                _ => instruction.bit(16),
            };
            let kind = if passes_cache {
                AccessKind::Poll
            } else {
                AccessKind::Read
            };
            Some(load(address, data, is_signed, kind))
        }
        _ if is_buffer => None,
        action => Some(store_or_update(address, data, action)),
    }
}

fn load(address: Address, data: Operand, is_signed: bool, kind: AccessKind) -> Run {
    let ty = if is_signed {
        Type::Signed(8 * address.size as u8)
    } else {
        WORD
    };
    let meant = OnceLock::new();
    with_port(move |port, _, _| {
        let (code, sequel) = (port.dispatch.code, port.wave.registers.pc);
        let meant_size = || *meant.get_or_init(|| meant_size(code, data, sequel));
        let (start, size) = address.read(&port.wave.registers);
        let mut bytes = [0; 64];
        if size > 0 {
            port.load_scalar(start, &mut bytes[..size], kind, meant_size)?;
        }
        if data.is_register() {
            for (register, word) in (data.first..data.end()).zip(bytes.as_chunks().0) {
                port.wave
                    .registers
                    .set(register, 1, ty.extend(u32::from_le_bytes(*word).into()));
            }
        }
        Ok(())
    })
}

fn store_or_update(address: Address, data: Operand, action: Action) -> Run {
    let words = address.size / 4;
    with_port(move |port, addresses, columns| {
        let registers = &port.wave.registers;
        addresses[0] = address.read(registers).0;
        let mut request = Request {
            addresses,
            lanes: 1,
            size: address.size,
            kind: AccessKind::MaybeAtomicWrite,
        };
        for (word, register) in (data.first..data.end()).enumerate() {
            // An atomic's second operand starts at the third column.
            columns[word % words + word / words * 2][0] = registers.scalar(register);
        }
        let Action::Atomic { rule, ty, kind } = action else {
            return port.store(Space::Global, request, columns);
        };
        request.kind = kind;
        let rule = &|old, a, b| rule(old, a, b, ty);
        let atomic = Atomic {
            rule,
            columns,
            returns: data.is_result,
            as_read: AccessKind::Poll,
        };
        port.update(Space::Global, request, atomic)?;
        if data.is_result {
            let old = u64::from(columns[0][0]) | u64::from(columns[1][0]) << 32;
            port.wave.registers.set(data.first, words, old);
        }
        Ok(())
    })
}
