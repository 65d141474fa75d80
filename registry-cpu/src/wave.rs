//! A wave's registers and state.

use registry_machine_code::decode::operand::{EXEC, M0, NULL};

use crate::checks::order::{AccessKind, Clock, Mark};
use crate::checks::waits::Waits;
use crate::printing::Hostcall;
use crate::spaces::stack::Stack;

/// One register of 32 lanes. A wave of 64 has two rows for each, so that every loop exists once.
pub type Row = [u32; 32];

/// What registers, LDS and stacks hold at first: a NaN in every float format, and never zero.
pub const POISON: u8 = 0xff;
const POISON_WORD: u32 = u32::from_le_bytes([POISON; 4]);

/// `v0` to `v255` and `a0` to `a255`, and all that an index can add to an operand among them.
const MOST_VECTOR_REGISTERS: usize = 512 + 256;

/// The bit of each lane in a mask. Loops that look it up vectorise, and those that shift do not.
pub const LANE_BITS: Row = {
    let mut row = [0; 32];
    let mut lane = 0;
    while lane < 32 {
        row[lane] = 1 << lane;
        lane += 1;
    }
    row
};

/// The lanes of a mask, from the lowest.
#[inline(always)]
pub fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = mask.trailing_zeros() as usize;
        mask &= mask.wrapping_sub(1);
        (lane < 64).then_some(lane)
    })
}

/// Copies the lanes of `mask`.
#[inline(always)]
pub fn merge(to: &mut Row, from: &Row, mask: u32) {
    if mask == u32::MAX {
        *to = *from;
        return;
    }
    for lane in 0..32 {
        let is_chosen = u32::from(mask & LANE_BITS[lane] != 0).wrapping_neg();
        to[lane] ^= (to[lane] ^ from[lane]) & is_chosen;
    }
}

/// The register `MODE`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Mode(pub u32);

impl Mode {
    pub fn flushes_f32_sources(self) -> bool {
        self.0 & 0x10 == 0
    }

    pub fn flushes_f32_results(self) -> bool {
        self.0 & 0x20 == 0
    }

    /// Whether `clamp` turns NaN into zero.
    pub fn clamps_nan(self) -> bool {
        self.0 & 0x100 != 0
    }

    pub fn clamps_overflow(self) -> bool {
        self.0 & Self::CLAMPS_OVERFLOW != 0
    }

    pub fn is_ieee(self) -> bool {
        self.0 & 0x200 != 0
    }

    /// The bits that set it apart from IEEE arithmetic that rounds to nearest.
    #[inline(always)]
    pub fn departures(self) -> u32 {
        (self.0 ^ 0xf0) & (0xff | Self::CLAMPS_OVERFLOW)
    }

    pub const F32_ROUNDING: u32 = 0x03;
    /// These serve `f16` and `f64`.
    pub const OTHER_ROUNDING: u32 = 0x0c;
    pub const OTHER_SUBNORMALS: u32 = 0xc0;
    /// A narrow float that overflows becomes the largest finite one.
    pub const CLAMPS_OVERFLOW: u32 = 1 << 23;
}

/// All that decides what a wave does next, apart from memory.
#[derive(Clone, PartialEq)]
pub struct Registers {
    /// The next instruction's address in the code object.
    pub pc: u64,
    /// These are numbered as operands number them. Two more keep a pair's end in bounds.
    pub scalars: [u32; 130],
    pub scc: bool,
    pub mode: Mode,
    /// Whether gfx9's `s_set_gpr_idx_on` is in force.
    pub is_indexing: bool,
    /// Whether gfx9's `s_setvskip` is.
    pub skips_vectors: bool,
    /// The rows of each vector register: 1 or 2.
    pub halves: usize,
    /// The vector registers up to the last that has been used.
    vectors: Vec<Vector>,
}

/// A vector register. It starts a cache line, so that no wide load straddles two.
#[derive(Clone, PartialEq)]
#[repr(align(64))]
struct Vector([Row; 2]);

impl Registers {
    fn new(wave_size: u32) -> Self {
        Self {
            pc: 0,
            scalars: [POISON_WORD; 130],
            scc: false,
            mode: Mode(0),
            is_indexing: false,
            skips_vectors: false,
            halves: wave_size as usize / 32,
            vectors: Vec::new(),
        }
    }

    /// Poisons all registers, and keeps their memory.
    pub fn reset(&mut self) {
        let mut vectors = std::mem::take(&mut self.vectors);
        vectors.clear();
        *self = Self {
            vectors,
            ..Self::new(self.wave_size() as u32)
        };
    }

    #[inline(always)]
    pub fn wave_size(&self) -> usize {
        32 * self.halves
    }

    /// Makes the first `count` vector registers exist.
    #[inline(always)]
    pub fn reserve(&mut self, count: usize) {
        if self.vectors.len() < count {
            self.vectors.resize(count, Vector([[POISON_WORD; 32]; 2]));
        }
    }

    /// Makes every register exist that an indexed operand can be.
    pub fn reserve_all(&mut self) {
        self.reserve(MOST_VECTOR_REGISTERS);
    }

    /// The bytes that the vector registers take.
    pub fn size(&self) -> usize {
        size_of_val(&*self.vectors)
    }

    #[inline(always)]
    pub fn row(&self, register: usize, half: usize) -> &Row {
        &self.vectors[register].0[half]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, register: usize, half: usize) -> &mut Row {
        &mut self.vectors[register].0[half]
    }

    /// All lanes of a vector register.
    #[inline(always)]
    pub fn vector(&self, register: usize) -> &[u32] {
        self.vectors[register].0[..self.halves].as_flattened()
    }

    #[inline(always)]
    pub fn vector_mut(&mut self, register: usize) -> &mut [u32] {
        self.vectors[register].0[..self.halves].as_flattened_mut()
    }

    /// A copy of a vector register, padded with zeros to 64 lanes.
    pub fn copy_of(&self, register: usize) -> [u32; 64] {
        let mut copy = [0; 64];
        copy[..self.wave_size()].copy_from_slice(self.vector(register));
        copy
    }

    #[inline(always)]
    pub fn scalar(&self, number: u16) -> u32 {
        self.scalars[usize::from(number % 128)]
    }

    #[inline(always)]
    pub fn pair(&self, first: u16) -> u64 {
        let first = usize::from(first % 128);
        u64::from(self.scalars[first]) | u64::from(self.scalars[first + 1]) << 32
    }

    /// The one or two registers from `first` on that hold a bit for each lane.
    #[inline(always)]
    pub fn mask(&self, first: u16) -> u64 {
        match self.halves {
            1 => self.scalar(first).into(),
            _ => self.pair(first),
        }
    }

    #[inline(always)]
    pub fn exec(&self) -> u64 {
        self.mask(EXEC)
    }

    /// Writes `count` scalar registers: one or two.
    #[inline(always)]
    pub fn set(&mut self, first: u16, count: usize, value: u64) {
        if first != NULL {
            let first = usize::from(first % 128);
            self.scalars[first] = value as u32;
            if count > 1 {
                self.scalars[first + 1] = (value >> 32) as u32;
            }
        }
    }

    /// What indexing adds to the source with this number, or for 3 to the result.
    #[inline(always)]
    pub fn index(&self, operand: usize) -> usize {
        let m0 = self.scalar(M0) as usize;
        if self.is_indexing && m0 >> (12 + operand) & 1 != 0 {
            m0 & 0xff
        } else {
            0
        }
    }
}

/// Whether a wave can run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Running,
    AtBarrier,
    Ended,
}

const NOTHING_POLLED: [u64; 4] = [u64::MAX; 4];

pub struct Wave {
    pub registers: Registers,
    pub stack: Stack,
    pub state: State,
    /// The address of the instruction that is running, or ran last.
    pub at: u64,
    /// Where each call that has not returned will return to.
    pub returns: Vec<u64>,
    pub clock: Clock,
    pub waits: Waits,
    /// The addresses that it last polled. To poll one of them again is to wait.
    polled: [u64; 4],
    /// The count of arrivals that it waits for at the hardware's barrier of the whole grid.
    pub awaited_arrivals: Option<u32>,
    /// Most waves never print, so this is made at its first use.
    hostcall: Option<Box<Hostcall>>,
}

impl Wave {
    pub fn new(wave_size: u32, stack_size: usize) -> Self {
        Self {
            registers: Registers::new(wave_size),
            stack: Stack::new(wave_size as usize, stack_size),
            state: State::Ended,
            at: 0,
            returns: Vec::new(),
            clock: Clock::new(0, 0, Default::default()),
            waits: Waits::default(),
            polled: NOTHING_POLLED,
            awaited_arrivals: None,
            hostcall: None,
        }
    }

    /// Makes it the new wave that `clock` names, with nothing set.
    pub fn reset(&mut self, clock: Clock) {
        self.registers.reset();
        self.stack.reset();
        self.state = State::Running;
        self.returns.clear();
        self.clock = clock;
        self.waits.reset();
        self.polled = NOTHING_POLLED;
        self.awaited_arrivals = None;
        self.hostcall = None;
    }

    pub fn hostcall(&mut self) -> &mut Hostcall {
        self.hostcall.get_or_insert_with(Hostcall::new)
    }

    /// The mark of the access that the running instruction makes.
    #[inline]
    pub fn mark(&mut self, kind: AccessKind) -> Mark {
        let oldest_store = if kind.writes() {
            self.waits.oldest_store()
        } else {
            None
        };
        self.clock.mark(kind, self.at, oldest_store)
    }

    /// Notes that it has polled `address`, and returns whether it has just done so before.
    pub fn polls_again(&mut self, address: u64) -> bool {
        let is_repeated = self.polled.contains(&address);
        if !is_repeated {
            self.polled.rotate_right(1);
            self.polled[0] = address;
        }
        is_repeated
    }
}
