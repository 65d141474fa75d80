//! Finds the loads that wait for a flag.
//!
//! In LDS, and within a block on some GPUs, an atomic or volatile load is a plain instruction. But
//! a compiler moves a plain load out of a loop that changes neither memory nor its address. One
//! that is still there is meant to see another wave's write.

use registry_machine_code::decode::Instruction;
use registry_machine_code::decode::encoding::{Encoding, Role};
use registry_machine_code::decode::operand::Operand;

use crate::code::Code;
use crate::scalar::branch_target;

/// How many instructions such a loop may have, or may lie between it and a copy of its first load.
const REACH: usize = 24;

/// Whether `load` stands in a loop that polls, or just ahead of one as its first round.
pub fn polls(code: &Code, load: &Instruction) -> bool {
    if !is_load(load) {
        return false;
    }
    for instruction in code.instructions_from(load.offset.into()).take(2 * REACH) {
        if ends_search(&instruction) {
            return false;
        }
        let name = instruction.name();
        let is_branch = name == "s_branch" || name.starts_with("s_cbranch");
        if is_branch && instruction.short_constant() < 0 {
            let whole = code
                .instructions_from(branch_target(&instruction))
                .take(REACH);
            let body: Vec<_> = whole
                .take_while(|it| it.offset <= instruction.offset)
                .collect();
            let is_whole = body
                .last()
                .is_some_and(|last| last.offset == instruction.offset);
            return is_whole && !body.iter().any(ends_search) && has_steady_copy(&body, load);
        }
    }
    false
}

fn is_load(instruction: &Instruction) -> bool {
    let name = instruction.name();
    matches!(
        instruction.opcode.encoding,
        Encoding::Ds | Encoding::Flat | Encoding::Global
    ) && (name.contains("_load") || name.contains("_read"))
}

/// Whether memory may change here, or the code goes on elsewhere.
fn ends_search(instruction: &Instruction) -> bool {
    let name = instruction.name();
    let words = ["store", "atomic", "barrier", "endpgm", "pc_b64", "s_call"];
    let changes_lds = instruction.opcode.encoding == Encoding::Ds && !is_load(instruction);
    changes_lds || !name.starts_with("s_wait") && words.iter().any(|word| name.contains(word))
}

/// Whether `body` has a load like `load` whose address is the same in every round.
fn has_steady_copy(body: &[Instruction], load: &Instruction) -> bool {
    let is_inside = body[0].offset <= load.offset;
    body.iter().enumerate().any(|(index, copy)| {
        let is_alike = copy.name() == load.name() && copy.address_offset() == load.address_offset();
        let mut address = copy
            .operands
            .iter()
            .filter(|it| matches!(it.role, Role::Addr | Role::Base));
        is_alike
            && (!is_inside || copy.offset == load.offset)
            && address.all(|&operand| is_steady(body, index, operand))
    })
}

/// Whether nothing in the loop writes `operand`, or it is copied afresh before the instruction at
/// `index` from what nothing writes.
fn is_steady(body: &[Instruction], index: usize, operand: Operand) -> bool {
    let writes = |instruction: &Instruction, register: u16| {
        let mut results = instruction.operands.iter().filter(|it| it.is_result);
        results.any(|result| (result.first..result.end()).contains(&register))
    };
    let is_untouched = |register| !body.iter().any(|instruction| writes(instruction, register));
    (operand.first..operand.end()).all(|register| {
        let setter = body[..index]
            .iter()
            .rfind(|instruction| writes(instruction, register));
        match setter
            .filter(|it| it.name().contains("mov_b"))
            .and_then(|it| it.operand(Role::Src0))
        {
            Some(source) => (source.first..source.end()).all(is_untouched),
            None => is_untouched(register),
        }
    })
}
