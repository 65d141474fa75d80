//! The bytes of the arguments that a kernel provably never uses.
//!
//! Where the rest of the analysis notes what is sure to be used, this notes all that may be. A load
//! often takes in its neighbours, so a word counts only if the register that gets it is live.

use std::ops::Range;

use registry_model::layout::{Place, Slot};

use super::Starts;
use super::blocks::Program;
use super::execute::{Machine, address_role, effect_of, segment_offset};
use super::liveness::{Liveness, Scalars, may_read, reads_any_register};
use super::registers::Registers;
use super::value::Value;
use crate::decode::Instruction;
use crate::decode::descriptor::Descriptor;
use crate::decode::encoding::{Encoding, Role};
use crate::decode::operand::FIRST_CONSTANT;
use crate::meaning::{Access, Effect};

/// The address of the arguments has gone where it is not followed, so any byte may be read.
struct Escaped;

/// The ranges of the argument segment that may be used, in no order.
#[derive(Default)]
struct MayUse(Vec<Range<i64>>);

pub fn find(
    program: &Program,
    starts: &Starts,
    machine: &mut Machine,
    descriptor: &Descriptor,
    arguments: &[Slot<&str>],
) -> Vec<Place> {
    let mut may_use = MayUse::default();
    for word in descriptor.preloaded_words() {
        let offset = 4 * i64::from(word);
        may_use.0.push(offset..offset + 4);
    }
    if may_use.scan(program, starts, machine).is_err() {
        return Vec::new();
    }
    let explicit = arguments.iter().filter(|slot| !slot.is_hidden());
    may_use.gaps_up_to(explicit.map(Slot::end).max().unwrap_or(0))
}

impl MayUse {
    fn scan(
        &mut self,
        program: &Program,
        starts: &Starts,
        machine: &mut Machine,
    ) -> Result<(), Escaped> {
        let liveness = Liveness::of(program);
        // A loop that leads back to the entry may have blurred the address there.
        if has_way_to_entry(program) {
            return Err(Escaped);
        }
        for (block, start) in program.blocks.iter().zip(starts) {
            let Some(start) = start else {
                continue;
            };
            let instructions = &program.instructions[block.instructions.clone()];
            let live_after_each = live_after_each(instructions, liveness.after(block));
            machine.registers.values.copy_from_slice(start);
            let scanned = self.scan_block(instructions, &live_after_each, machine);
            machine.registers.end_block();
            scanned?;
            for successor in block.successors.unwrap_or_default().into_iter().flatten() {
                let next = starts[successor].as_deref().unwrap_or_default();
                check_join(&machine.registers, next, liveness.at_start(successor))?;
            }
        }
        Ok(())
    }

    fn scan_block(
        &mut self,
        instructions: &[Instruction],
        live_after_each: &[Scalars],
        machine: &mut Machine,
    ) -> Result<(), Escaped> {
        for (instruction, &live) in instructions.iter().zip(live_after_each) {
            let registers = &machine.registers;
            if reads_any_register(instruction) {
                return Err(Escaped);
            }
            let holders = holders_of_the_address(instruction, registers);
            let is_a_load = matches!(effect_of(instruction), Effect::Memory(Access::Load { .. }));
            match holders[..] {
                [] => machine.execute(instruction),
                [only] if is_a_load && only == address_role(instruction) => {
                    self.note_load(instruction, registers, live)?;
                    machine.execute(instruction);
                }
                _ => {
                    machine.execute(instruction);
                    check_result_is_the_address(instruction, &machine.registers)?;
                }
            }
        }
        Ok(())
    }

    fn note_load(
        &mut self,
        instruction: &Instruction,
        registers: &Registers,
        live: Scalars,
    ) -> Result<(), Escaped> {
        let Effect::Memory(Access::Load { size: Some(size) }) = effect_of(instruction) else {
            return Err(Escaped);
        };
        let Some(offset) = segment_offset(registers, instruction, size) else {
            return self.note_indexed_load(instruction, registers);
        };
        let result = instruction.operands.iter().find(|it| it.is_result);
        let first = result.ok_or(Escaped)?.first;
        for index in 0..size.div_ceil(4) {
            let register = first + u16::from(index);
            if register >= FIRST_CONSTANT || live.has(register) {
                let word = offset + 4 * i64::from(index);
                self.0.push(word..word + i64::from(size.min(4)));
            }
        }
        Ok(())
    }

    /// What is added to the base of a load has no sign, so nothing before the base is read.
    fn note_indexed_load(
        &mut self,
        instruction: &Instruction,
        registers: &Registers,
    ) -> Result<(), Escaped> {
        let base = registers.read_role(instruction, Role::Base, 0);
        match (instruction.opcode.encoding, base) {
            (Encoding::Smem | Encoding::Global, Value::Segment(start)) => {
                let first = i64::from(start) + i64::from(instruction.address_offset());
                // A scalar load ignores the low bits of its address.
                self.0.push(first & !3..i64::MAX);
                Ok(())
            }
            _ => Err(Escaped),
        }
    }

    fn gaps_up_to(mut self, end: u32) -> Vec<Place> {
        self.0.push(i64::from(end)..i64::MAX);
        self.0.sort_unstable_by_key(|range| range.start);
        let mut gaps = Vec::new();
        let mut covered = 0;
        for range in self.0 {
            if covered < range.start {
                // Both lie below `end`, whose range covers all the rest.
                gaps.push(Place {
                    offset: covered as u32,
                    size: (range.start - covered) as u32,
                });
            }
            covered = covered.max(range.end);
        }
        gaps
    }
}

fn has_way_to_entry(program: &Program) -> bool {
    let mut successors = program.blocks.iter().flat_map(|block| block.successors);
    successors.any(|successors| successors.contains(&Some(0)))
}

fn live_after_each(instructions: &[Instruction], at_the_end: Scalars) -> Vec<Scalars> {
    let mut all = Vec::with_capacity(instructions.len());
    let mut live = at_the_end;
    for instruction in instructions.iter().rev() {
        all.push(live);
        live = live.before(instruction);
    }
    all.reverse();
    all
}

/// The roles in which the instruction may read an address in the argument segment.
fn holders_of_the_address(instruction: &Instruction, registers: &Registers) -> Vec<Role> {
    let mut roles = Vec::new();
    for &operand in &instruction.operands {
        let mut words = (0..operand.count).map(|index| registers.read(instruction, operand, index));
        if may_read(instruction, operand) && words.any(|word| matches!(word, Value::Segment(_))) {
            roles.push(operand.role);
        }
    }
    roles
}

/// The address is followed through copies and additions of constants, in scalar registers.
fn check_result_is_the_address(
    instruction: &Instruction,
    after: &Registers,
) -> Result<(), Escaped> {
    let result = instruction.operand(Role::Dst).ok_or(Escaped)?;
    match after.read(instruction, result, 0) {
        Value::Segment(_) if result.is_result && result.first < FIRST_CONSTANT => Ok(()),
        _ => Err(Escaped),
    }
}

/// Where paths meet, a register that holds the address on only some of them is followed no further.
fn check_join(arriving: &Registers, joined: &[Value], live: Scalars) -> Result<(), Escaped> {
    let pairs = arriving.values.iter().zip(joined);
    for (register, (value, joined)) in (0..FIRST_CONSTANT).zip(pairs) {
        if matches!(value, Value::Segment(_)) && value != joined && live.has(register) {
            return Err(Escaped);
        }
    }
    Ok(())
}
