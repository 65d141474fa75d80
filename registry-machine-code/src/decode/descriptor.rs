//! How the hardware starts a kernel, as its descriptor says. The names in comments are those of
//! LLVM's AMDGPU guide.

use std::ops::Range;

use super::encoding::Family;

/// Hardware that preloads arguments skips this many bytes, which load them for other hardware.
const PRELOAD_PROLOGUE: u32 = 256;

/// What a kernel can ask to find in its first scalar registers, in the order in which they lie.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UserValue {
    StackDescriptor,
    PacketAddress,
    QueueAddress,
    ArgumentsAddress,
    DispatchId,
    FlatScratch,
    StackSize,
}

impl UserValue {
    const ALL: [Self; 7] = [
        Self::StackDescriptor,
        Self::PacketAddress,
        Self::QueueAddress,
        Self::ArgumentsAddress,
        Self::DispatchId,
        Self::FlatScratch,
        Self::StackSize,
    ];

    /// How many registers it takes.
    pub fn registers(self) -> usize {
        match self {
            Self::StackDescriptor => 4,
            Self::StackSize => 1,
            _ => 2,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Descriptor {
    /// `compute_pgm_rsrc1`
    resources1: u32,
    /// `compute_pgm_rsrc2`
    resources2: u32,
    /// `kernel_code_properties`
    properties: u16,
    /// `kernarg_preload`
    preload: u16,
}

impl Descriptor {
    pub fn read(bytes: &[u8; 64]) -> Self {
        let half = |at: usize| u16::from_le_bytes([bytes[at], bytes[at + 1]]);
        let word = |at: usize| u32::from(half(at)) | u32::from(half(at + 2)) << 16;
        Self {
            resources1: word(48),
            resources2: word(52),
            properties: half(56),
            preload: half(58),
        }
    }

    pub fn wave_size(&self, family: Family) -> u32 {
        let asks_for_32 = self.properties & 1 << 10 != 0;
        if asks_for_32 && family >= Family::Gfx10 {
            32
        } else {
            64
        }
    }

    /// The offset of the first instruction that runs.
    pub fn entry(&self) -> u32 {
        if self.preloaded_words().is_empty() {
            0
        } else {
            PRELOAD_PROLOGUE
        }
    }

    pub fn user_values(&self) -> impl Iterator<Item = UserValue> {
        let asked_for = |value: &UserValue| self.properties >> *value as u16 & 1 != 0;
        UserValue::ALL.into_iter().filter(asked_for)
    }

    /// The words of the argument segment that follow the user values.
    pub fn preloaded_words(&self) -> Range<u16> {
        let first = self.preload >> 7;
        // No processor has more than 32 user registers.
        first..first + (self.preload & 0x7f).min(32)
    }

    /// The system's scalar registers come after this many.
    pub fn user_registers(&self) -> u16 {
        (self.resources2 >> 1 & 31) as u16
    }

    /// Whether a system register holds the block's index along `axis`.
    pub fn wants_block_index(&self, axis: usize) -> bool {
        self.resources2 >> (7 + axis) & 1 != 0
    }

    /// Whether the next one says which wave of the block this is.
    pub fn wants_block_info(&self) -> bool {
        self.resources2 >> 10 & 1 != 0
    }

    /// Whether the waves have a stack.
    pub fn wants_stack(&self) -> bool {
        self.resources2 & 1 != 0
    }

    /// Along how many axes the vector registers give the thread's index.
    pub fn thread_axes(&self) -> usize {
        (self.resources2 as usize >> 11 & 3).min(2) + 1
    }

    /// The first value of the register `MODE`.
    pub fn mode(&self, family: Family) -> u32 {
        let bit = |from: u32, to: u32| (self.resources1 >> from & 1) << to;
        let rounding_and_subnormals = self.resources1 >> 12 & 0xff;
        let clamps_overflow = bit(26, 23);
        let dx10_clamp_and_ieee = match family {
            // It has neither bit, and always turns NaN into zero in a clamp.
            Family::Gfx12 => 1 << 8,
            _ => bit(21, 8) | bit(23, 9),
        };
        rounding_and_subnormals | clamps_overflow | dx10_clamp_and_ieee
    }
}
