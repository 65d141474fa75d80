//! Buffer instructions, whose descriptor in four scalar registers has their base and their size.

use registry_machine_code::decode::Instruction;
use registry_machine_code::decode::encoding::{Family, Role};

use super::access::Action;
use super::{Transfer, with_port};
use crate::alu::number::WORD;
use crate::code::{Run, Stop};
use crate::fault::{Fault, FaultKind};
use crate::operand::{Uniform, vector_register};
use crate::spaces::request::{Column, Request};
use crate::spaces::{Port, Space};
use crate::wave::{Registers, lanes};

/// The descriptor through which gfx9 and gfx10 reach their stack. Its last word tells it apart.
pub const STACK_DESCRIPTOR: [u32; 4] = [0, 0, u32::MAX, 0x00e0_005c];

/// What a descriptor says.
pub struct Descriptor {
    pub base: u64,
    stride: u64,
    /// The records, which are bytes if nothing has an index.
    pub records: u64,
    last_word: u32,
    is_swizzled: bool,
}

impl Descriptor {
    pub fn read(registers: &Registers, first: u16, family: Family) -> Self {
        let [_, second, records, last_word] =
            [0, 1, 2, 3].map(|word| registers.scalar(first + word));
        let swizzle_bits = if family >= Family::Gfx11 { 30 } else { 31 };
        let adds_lane = last_word >> 23 & 1 != 0;
        Self {
            base: registers.pair(first) & 0xffff_ffff_ffff,
            stride: (second >> 16 & 0x3fff).into(),
            records: records.into(),
            last_word,
            is_swizzled: second >> swizzle_bits != 0 || adds_lane,
        }
    }

    /// How many bytes from `offset` on a lane may touch. Past them it reads zeros and writes
    /// nothing, which is no fault. Where the records are bytes, `scalar_offset` counts too, whatever
    /// LLVM's manual says: hand-written kernels prefetch past their ends with it.
    fn room(&self, index: Option<u64>, offset: u64, scalar_offset: u64, family: Family) -> u64 {
        let all_if = |is_inside: bool| if is_inside { u64::MAX } else { 0 };
        let has_record = index.unwrap_or(0) < self.records;
        let as_bytes = self.records.saturating_sub(offset + scalar_offset);
        match self.last_word >> 28 & 3 {
            _ if family < Family::Gfx10 && index.is_some() && self.stride > 0 => all_if(has_record),
            _ if family < Family::Gfx10 => as_bytes,
            0 => all_if(has_record).min(self.stride.saturating_sub(offset)),
            1 => all_if(has_record),
            2 => all_if(self.records > 0),
            _ => as_bytes,
        }
    }
}

pub fn build(instruction: &Instruction, transfer: Transfer) -> Option<Run> {
    let family = instruction.family;
    let first = instruction.operand(Role::Base)?.first;
    let added = Uniform::of(instruction, Role::Offset, WORD)?;
    let constant = match family {
        Family::Gfx12 => instruction.field(72, 24),
        _ => instruction.field(0, 12),
    };
    let bits = family.buffer_address_bits();
    let (has_offset, has_index) = (instruction.bit(bits.start), instruction.bit(bits.start + 1));
    let vector = vector_register(instruction, Role::Addr);
    let indexes = vector.filter(|_| has_index);
    let offsets = vector
        .filter(|_| has_offset)
        .map(|first| first + usize::from(has_index));
    // One more register would get the status of the access.
    let is_atomic = matches!(transfer.access.action, Action::Atomic { .. });
    let data_words = transfer.access.size.div_ceil(4)
        * if is_atomic && transfer.data[1].is_some() {
            2
        } else {
            1
        };
    if instruction
        .operand(Role::Data)
        .is_some_and(|data| usize::from(data.count) != data_words)
    {
        return None;
    }

    Some(with_port(move |port, addresses, columns| {
        let registers = &port.wave.registers;
        let descriptor = Descriptor::read(registers, first, family);
        let is_stack = descriptor.last_word == STACK_DESCRIPTOR[3];
        if descriptor.is_swizzled && !is_stack {
            return Err(Fault::new(FaultKind::Unsupported, "a buffer that is swizzled").into());
        }
        let scalar_offset = u64::from(added.read(registers) as u32);
        let start = descriptor.base + scalar_offset;
        let mut rooms = [0; 64];
        for lane in lanes(registers.exec()) {
            let index = indexes.map(|register| u64::from(registers.vector(register)[lane]));
            let offset = constant
                .wrapping_add(offsets.map_or(0, |register| registers.vector(register)[lane]));
            (addresses[lane], rooms[lane]) = if is_stack {
                // The scalar offset counts the bytes of the whole wave.
                (
                    offset
                        .wrapping_add(start as u32 / registers.wave_size() as u32)
                        .into(),
                    u64::MAX,
                )
            } else {
                let place = index.unwrap_or(0) * descriptor.stride + u64::from(offset);
                let room = descriptor.room(index, offset.into(), scalar_offset, family);
                (start + place, room)
            };
        }

        transfer.fetch(registers, columns);
        let space = if is_stack {
            Space::Stack
        } else {
            Space::Global
        };
        perform_within(&transfer, port, space, addresses, &rooms, columns)?;
        if transfer.goes_to_lds() {
            return transfer.deliver_to_lds(port, constant, addresses, columns);
        }
        transfer.deliver(&mut port.wave.registers, columns);
        Ok(())
    }))
}

/// Does what fits in each lane's room. Each word of a load or a store counts by itself.
fn perform_within(
    transfer: &Transfer,
    port: &mut Port<'_, '_, '_>,
    space: Space,
    addresses: &[u64; 64],
    rooms: &[u64; 64],
    columns: &mut [Column; 4],
) -> Result<(), Stop> {
    let (exec, size) = (port.wave.registers.exec(), transfer.access.size);
    let with_room = |mask: u64, bytes: usize| {
        lanes(mask)
            .filter(|&lane| rooms[lane] >= bytes as u64)
            .fold(0, |fitting, lane| fitting | 1 << lane)
    };
    let whole = with_room(exec, size);
    if !matches!(transfer.access.action, Action::Store { .. }) {
        for lane in lanes(exec & !whole) {
            columns.iter_mut().for_each(|column| column[lane] = 0);
        }
    }
    transfer.perform(port, space, transfer.request(addresses, whole), columns)?;
    if whole == exec || matches!(transfer.access.action, Action::Atomic { .. }) {
        return Ok(());
    }
    for word in 0..size / 4 {
        let addresses = &addresses.map(|address| address.wrapping_add(4 * word as u64));
        let lanes = with_room(exec & !whole, 4 * word + 4);
        let request = Request {
            size: 4,
            ..transfer.request(addresses, lanes)
        };
        transfer.perform(port, space, request, &mut columns[word..])?;
    }
    Ok(())
}
