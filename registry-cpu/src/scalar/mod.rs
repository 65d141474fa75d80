//! The scalar unit.

mod arithmetic;
mod control;
mod state;

use registry_machine_code::decode::Instruction;

use crate::alu::Mnemonic;
use crate::code::{Hardware, Run};
use crate::vector;
pub use control::{branch_target, is_hint, may_lead_elsewhere};
pub use state::read_clock;

/// `None` if anything of the instruction is not modelled.
pub fn build(instruction: &Instruction, hardware: &Hardware) -> Option<Run> {
    if let Some(run) = control::build(instruction).or_else(|| state::build(instruction)) {
        return Some(run);
    }
    let mnemonic = Mnemonic::parse(instruction.name(), hardware.fp8)?;
    let has_floats = mnemonic.source.is_float() || mnemonic.result.is_float();
    if has_floats && !mnemonic.stem.starts_with("cmp") {
        // Scalar floats follow the vector unit's rules.
        return vector::build(std::slice::from_ref(instruction), hardware);
    }
    arithmetic::build(instruction, &mnemonic)
}
