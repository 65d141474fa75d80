//! Memory instructions. Each encoding works out its addresses in a file of its own, and all move
//! their data through a [`Transfer`].

mod access;
mod buffer;
mod flat;
mod lds;
mod scalar;
mod shuffle;

use registry_machine_code::decode::Instruction;
use registry_machine_code::decode::encoding::{Encoding, Family, Role};
use registry_machine_code::decode::operand::{FIRST_VECTOR, M0};

use crate::checks::order::AccessKind;
use crate::code::{Hardware, Run, Stop, on_registers};
use crate::operand::vector_register;
use crate::run::Context;
use crate::spaces::request::{Atomic, Column, Request, SpanBytes};
use crate::spaces::{Port, Space};
use crate::wave::{Registers, Row, Wave, merge};
use access::{Access, Action};
pub use buffer::STACK_DESCRIPTOR;

/// The first words of the instructions that only act on caches, which are not modelled.
const CACHE_CONTROLS: [&str; 12] = [
    "gl0", "gl1", "inv", "invl2", "wb", "wbinv", "wbl2", "wbinvl1", "dcache", "prefetch", "atc",
    "nop",
];

/// Room for one instruction's addresses and data.
#[repr(align(64))]
pub struct Staging {
    addresses: [u64; 64],
    columns: [Column; 4],
    bytes: SpanBytes,
}

impl Default for Staging {
    fn default() -> Self {
        Self {
            addresses: [0; 64],
            columns: [[0; 64]; 4],
            bytes: [0; _],
        }
    }
}

/// `polls` says that a load waits for a flag. `None` if anything is not modelled.
pub fn build(instruction: &Instruction, hardware: &Hardware, polls: bool) -> Option<Run> {
    let words: Vec<_> = instruction.name().split('_').skip(1).collect();
    if CACHE_CONTROLS.contains(&words[0]) && !words.contains(&"discard") {
        return Some(on_registers(|_| {}));
    }
    match (instruction.opcode.encoding, &words[..]) {
        (Encoding::Smem, _) => scalar::build(instruction, &words),
        (Encoding::Ds, ["swizzle" | "permute" | "bpermute", "b32"]) => {
            shuffle::build(instruction, words[0], hardware)
        }
        (Encoding::Ds, ["read", "b64", "tr", element]) => {
            let transfer = Transfer::new(instruction, Access::parse(&words[..2])?, hardware, polls);
            lds::transposing_read(instruction, element, transfer)
        }
        (Encoding::Ds, ["gws", "barrier"]) => lds::grid_barrier(instruction),
        (encoding, _) => {
            let transfer = Transfer::new(instruction, Access::parse(&words)?, hardware, polls);
            match encoding {
                Encoding::Ds => lds::build(instruction, &words, transfer),
                Encoding::Mubuf => buffer::build(instruction, transfer),
                _ => flat::build(instruction, transfer),
            }
        }
    }
}

/// An instruction that gets a port, and room for its addresses and its data.
fn with_port(
    work: impl Fn(&mut Port<'_, '_, '_>, &mut [u64; 64], &mut [Column; 4]) -> Result<(), Stop>
    + Send
    + Sync
    + 'static,
) -> Run {
    Box::new(move |wave: &mut Wave, context: &mut Context<'_, '_>| {
        let Staging {
            addresses,
            columns,
            bytes,
        } = context.staging;
        let mut port = Port {
            wave,
            block: context.block,
            global: &mut context.global,
            dispatch: context.dispatch,
            room: bytes,
            idleness: None,
        };
        work(&mut port, addresses, columns)?;
        port.finish()
    })
}

/// One access by each lane, and the registers of its data.
#[derive(Clone, Copy)]
struct Transfer {
    access: Access,
    kind: AccessKind,
    /// What an atomic operation is that changes nothing.
    as_read: AccessKind,
    /// Whether it is a load in a loop that waits for a flag.
    polls: bool,
    /// The first registers of what is stored, or of an atomic's two operands.
    data: [Option<usize>; 2],
    result: Option<usize>,
    clears_other_half: bool,
}

impl Transfer {
    fn new(instruction: &Instruction, access: Access, hardware: &Hardware, polls: bool) -> Self {
        // These families give an atomic store cache bits that a plain one lacks.
        let marks_stores = matches!(instruction.family, Family::Gfx94 | Family::Gfx12)
            && instruction.opcode.encoding != Encoding::Ds;
        let as_read = if marks_stores {
            AccessKind::AtomicRead
        } else {
            AccessKind::Poll
        };
        let kind = match access.action {
            Action::Load { .. } if is_coherent(instruction) => as_read,
            Action::Load { .. } if polls => AccessKind::Poll,
            Action::Load { .. } => AccessKind::Read,
            Action::Store { .. } if !marks_stores => AccessKind::MaybeAtomicWrite,
            Action::Store { .. } if is_coherent(instruction) => AccessKind::AtomicWrite,
            Action::Store { .. } => AccessKind::Write,
            Action::Atomic { kind, .. } => kind,
        };
        let first = vector_register(instruction, Role::Data);
        let has_pair = instruction
            .operand(Role::Data)
            .is_some_and(|data| usize::from(data.count) * 4 >= 2 * access.size.max(4));
        let second = vector_register(instruction, Role::Data1).or(first
            .filter(|_| has_pair)
            .map(|first| first + access.size / 4));
        let result = instruction
            .operands
            .iter()
            .find(|operand| operand.is_result);
        Self {
            access,
            kind,
            as_read,
            polls,
            data: [first, second],
            result: result
                .and_then(|operand| operand.first.checked_sub(FIRST_VECTOR))
                .map(usize::from),
            clears_other_half: hardware.clears_other_half,
        }
    }

    /// Whether it is a load whose data goes to LDS, and to no register.
    fn goes_to_lds(&self) -> bool {
        matches!(self.access.action, Action::Load { .. }) && self.result.is_none()
    }

    fn request<'a>(&self, addresses: &'a [u64; 64], lanes: u64) -> Request<'a> {
        Request {
            addresses,
            lanes,
            size: self.access.size,
            kind: self.kind,
        }
    }

    /// Copies what is stored, or an atomic's operands, from their registers.
    #[inline]
    fn fetch(&self, registers: &Registers, columns: &mut [Column; 4]) {
        let (operands, shift) = match self.access.action {
            Action::Load { .. } => return,
            Action::Store { shift } => (&self.data[..1], shift),
            Action::Atomic { .. } => (&self.data[..], 0),
        };
        for (number, first) in operands.iter().flatten().enumerate() {
            for word in 0..self.access.size.div_ceil(4) {
                for (to, from) in columns[2 * number + word]
                    .iter_mut()
                    .zip(registers.vector(first + word))
                {
                    *to = from >> shift;
                }
            }
        }
    }

    /// Does the lanes of `request`, which all lie in `space`.
    #[inline]
    fn perform(
        &self,
        port: &mut Port<'_, '_, '_>,
        space: Space,
        request: Request<'_>,
        columns: &mut [Column],
    ) -> Result<(), Stop> {
        match self.access.action {
            _ if request.lanes == 0 => Ok(()),
            Action::Load { .. } if space == Space::Lds => {
                let kind = self.kind_of_lds_load(request);
                port.load(space, Request { kind, ..request }, columns)
            }
            Action::Load { .. } => port.load(space, request, columns),
            Action::Store { .. } => port.store(space, request, columns),
            Action::Atomic { rule, ty, .. } => {
                let rule = &|old, a, b| rule(old, a, b, ty);
                let (returns, as_read) = (self.result.is_some(), self.as_read);
                port.update(
                    space,
                    request,
                    Atomic {
                        rule,
                        columns,
                        returns,
                        as_read,
                    },
                )
            }
        }
    }

    /// A volatile load may be of a flag or of data. It is taken for data if its lanes read different
    /// places, and no loop waits for them.
    fn kind_of_lds_load(&self, request: Request<'_>) -> AccessKind {
        match request.kind {
            AccessKind::Read => AccessKind::Read,
            _ if self.polls || request.has_one_address() => AccessKind::Poll,
            _ => AccessKind::VolatileRead,
        }
    }

    /// Puts what was read into the result's registers.
    #[inline]
    fn deliver(&self, registers: &mut Registers, columns: &mut [Column; 4]) {
        let Some(result) = self.result else { return };
        if self.access.size < 4 {
            self.widen(&mut columns[0], registers.vector(result));
        }
        let exec = registers.exec();
        for (word, column) in columns[..self.access.size.div_ceil(4)].iter().enumerate() {
            let rows: &[Row] = column.as_chunks().0;
            for (half, row) in rows[..registers.halves].iter().enumerate() {
                merge(
                    registers.row_mut(result + word, half),
                    row,
                    (exec >> (32 * half)) as u32,
                );
            }
        }
    }

    /// Makes bytes or halves that were loaded whole registers, which held `old`.
    fn widen(&self, column: &mut Column, old: &[u32]) {
        let Action::Load { is_signed, half } = self.access.action else {
            return;
        };
        if is_signed {
            let unused = 32 - 8 * self.access.size;
            for word in column.iter_mut() {
                *word = ((*word << unused) as i32 >> unused) as u32;
            }
        }
        if let Some(shift) = half {
            let kept = if self.clears_other_half {
                0
            } else {
                !(0xffff << shift)
            };
            for (word, old) in column.iter_mut().zip(old) {
                *word = (*word & 0xffff) << shift | old & kept;
            }
        }
    }

    /// Puts what was read into LDS, lane after lane from `m0` and `offset` on.
    fn deliver_to_lds(
        &self,
        port: &mut Port<'_, '_, '_>,
        offset: u32,
        addresses: &mut [u64; 64],
        columns: &mut [Column; 4],
    ) -> Result<(), Stop> {
        if self.access.size < 4 {
            self.widen(&mut columns[0], &[]);
        }
        let registers = &port.wave.registers;
        let start = (registers.scalar(M0) & 0x3_ffff).wrapping_add(offset);
        let stride = if self.access.size > 4 { 16 } else { 4 };
        for (lane, address) in (0..).zip(addresses.iter_mut()) {
            *address = start.wrapping_add(lane * stride).into();
        }
        let request = Request {
            size: self.access.size.max(4),
            ..self.request(addresses, registers.exec())
        };
        port.store_lds(request, columns, true)
    }
}

/// Whether a load or a store has the cache bits that compilers give atomic and volatile ones.
fn is_coherent(instruction: &Instruction) -> bool {
    let encoding = instruction.opcode.encoding;
    let is_buffer = encoding == Encoding::Mubuf;
    let glc = || instruction.bit(instruction.family.returns_bit(encoding));
    match instruction.family {
        _ if matches!(encoding, Encoding::Ds | Encoding::Scratch) => false,
        Family::Gfx12 => instruction.field(50, 2) != 0,
        Family::Gfx94 => glc() || instruction.bit(if is_buffer { 15 } else { 25 }),
        // With `slc` too, it is only a load that is not worth caching.
        Family::Gfx9 => glc() && !instruction.bit(17),
        Family::Gfx10 | Family::Gfx11 => glc(),
    }
}
