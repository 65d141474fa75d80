//! How the hardware starts a kernel, as its descriptor says.

use super::registers::Registers;
use super::value::Value;
use crate::decode::encoding::Family;
use crate::decode::operand::{EXEC, FIRST_TRAP_REGISTER, FIRST_VECTOR, M0};

/// How many scalar registers each of the first bits of `kernel_code_properties` asks for.
const USER_REGISTER_COUNTS: [u16; 7] = [4, 2, 2, 2, 2, 2, 1];
/// The bit among them that asks for the address of the argument segment.
const SEGMENT_BIT: usize = 3;
/// Three block indexes, the block's information and the wave's scratch offset.
const MOST_SYSTEM_REGISTERS: u16 = 5;
/// Hardware that preloads arguments skips this many bytes, which load them for other hardware.
const PRELOAD_PROLOGUE: u32 = 256;

pub struct Descriptor {
    properties: u16,
    /// The system's scalar registers come after this many.
    user_registers: u16,
    preloaded_words: u16,
    first_preloaded_word: u16,
}

impl Descriptor {
    pub fn read(bytes: &[u8; 64]) -> Self {
        let preload = u16::from_le_bytes([bytes[58], bytes[59]]);
        Self {
            properties: u16::from_le_bytes([bytes[56], bytes[57]]),
            user_registers: u16::from(bytes[52] >> 1 & 31),
            preloaded_words: preload & 0x7f,
            first_preloaded_word: preload >> 7,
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
        if self.preloaded_words > 0 {
            PRELOAD_PROLOGUE
        } else {
            0
        }
    }

    pub fn set_up(&self, registers: &mut Registers) {
        let mut user_values = Vec::new();
        for (bit, count) in USER_REGISTER_COUNTS.into_iter().enumerate() {
            if self.properties >> bit & 1 == 0 {
                continue;
            }
            let first = user_values.len();
            user_values.resize(first + usize::from(count), Value::UNKNOWN);
            if bit == SEGMENT_BIT {
                user_values[first] = Value::Segment(0);
            }
        }
        // No processor has more than 32 user registers.
        for word in 0..self.preloaded_words.min(32) {
            let offset = 4 * i64::from(self.first_preloaded_word + word);
            user_values.push(Value::copy_of(offset, 4));
        }

        let system_end = self.user_registers.max(user_values.len() as u16) + MOST_SYSTEM_REGISTERS;
        // gfx12 has the block's indexes in trap registers. The thread's are in `v0` to `v2`.
        let indexes = [
            0..system_end,
            FIRST_TRAP_REGISTER..M0,
            FIRST_VECTOR..FIRST_VECTOR + 3,
        ];
        for register in indexes.into_iter().flatten() {
            registers.write(register, Value::NUMBER);
        }
        for (register, value) in (0..).zip(user_values) {
            registers.write(register, value);
        }
        registers.write(EXEC, Value::UNKNOWN);
        registers.write(EXEC + 1, Value::UNKNOWN);
    }
}
