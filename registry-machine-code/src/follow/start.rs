//! What the registers hold when a kernel starts.

use super::registers::Registers;
use super::value::Value;
use crate::decode::descriptor::{Descriptor, UserValue};
use crate::decode::operand::{EXEC, FIRST_TRAP_REGISTER, FIRST_VECTOR, M0};

/// Three block indexes, the block's information and the wave's scratch offset.
const MOST_SYSTEM_REGISTERS: u16 = 5;

pub fn set_up(descriptor: &Descriptor, registers: &mut Registers) {
    let mut user_values = Vec::new();
    for value in descriptor.user_values() {
        let first = user_values.len();
        user_values.resize(first + value.registers(), Value::UNKNOWN);
        if value == UserValue::ArgumentsAddress {
            user_values[first] = Value::Segment(0);
        }
    }
    for word in descriptor.preloaded_words() {
        user_values.push(Value::copy_of(4 * i64::from(word), 4));
    }

    let user_end = descriptor.user_registers().max(user_values.len() as u16);
    // gfx12 has the block's indexes in trap registers. The thread's are in `v0` to `v2`.
    let indexes = [
        0..user_end + MOST_SYSTEM_REGISTERS,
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
