//! Follows the arguments through a kernel: a forward dataflow analysis over its basic blocks.
//!
//! First the registers at the start of each block are weakened until they hold on every path.
//! Only then is each instruction asked what it shows, so no claim rests on one path alone.

mod blocks;
mod conclude;
mod declared;
mod evidence;
mod execute;
mod liveness;
mod registers;
mod start;
mod unused;
mod value;

use std::collections::BTreeSet;

use registry_model::layout::{Place, Slot};
use registry_model::target::TargetId;

use crate::decode::InstructionSet;
use crate::decode::descriptor::Descriptor;
use crate::{Reason, Uses};
use blocks::Program;
use declared::Declared;
use evidence::{Evidence, Step};
use execute::Machine;
use registers::Registers;
use value::Value;

/// A step is to execute one instruction, or to join this many registers.
const REGISTERS_PER_STEP: usize = 16;
/// The limit on steps grows with the code, so that a hostile kernel costs linear time.
const STEPS_PER_INSTRUCTION: usize = 100;
const SPARE_STEPS: usize = 20_000;
/// The values that are kept for all blocks together take at most 128 MiB.
const MOST_VALUES: usize = 16 << 20;

/// For each block that can be reached, the registers at its start.
type Starts = Vec<Option<Vec<Value>>>;

/// A kernel's code, and what its registers hold at the start of each block on every path.
pub struct Settled {
    descriptor: Descriptor,
    program: Program,
    machine: Machine,
    starts: Starts,
}

impl Settled {
    pub fn of(target: TargetId, code: &[u8], descriptor: &[u8; 64]) -> Result<Self, Reason> {
        let processor = target.processor().to_string();
        let set = InstructionSet::of(&processor).ok_or(Reason::UnknownProcessor)?;
        let descriptor = Descriptor::read(descriptor);
        if code.len() <= descriptor.entry() as usize {
            return Err(Reason::NoCode);
        }
        let wave_size = descriptor.wave_size(set.family);
        let program = Program::decode(set, code, descriptor.entry(), wave_size)?;
        let mut machine = Machine::new(Registers::for_code(&program.instructions));
        start::set_up(&descriptor, &mut machine.registers);
        let starts = settle(&program, &mut machine)?;
        Ok(Self {
            descriptor,
            program,
            machine,
            starts,
        })
    }

    pub fn uses(self, arguments: &[Slot<&str>]) -> Uses {
        let (program, mut machine) = (self.program, self.machine);
        let mut evidence = Evidence::new(Declared::new(arguments));
        for (block, start) in program.blocks.iter().zip(self.starts) {
            let Some(start) = start else {
                continue;
            };
            machine.registers.values = start;
            for instruction in &program.instructions[block.instructions.clone()] {
                let registers = &machine.registers;
                evidence.observe(Step {
                    instruction,
                    registers,
                });
                machine.execute(instruction);
            }
            machine.registers.end_block();
        }
        conclude::conclude(&evidence)
    }

    pub fn unused(mut self, arguments: &[Slot<&str>]) -> Vec<Place> {
        let machine = &mut self.machine;
        unused::find(
            &self.program,
            &self.starts,
            machine,
            &self.descriptor,
            arguments,
        )
    }
}

/// Runs blocks until the registers at the start of each one stay the same.
fn settle(program: &Program, machine: &mut Machine) -> Result<Starts, Reason> {
    let register_count = machine.registers.values.len();
    if program.blocks.len() > MOST_VALUES / register_count {
        return Err(Reason::StepLimit);
    }
    let mut steps_left = SPARE_STEPS + STEPS_PER_INSTRUCTION * program.instructions.len();
    let mut starts: Starts = vec![None; program.blocks.len()];
    starts[0] = Some(machine.registers.values.clone());
    let ranks = program.ranks();
    // A block that a loop leads back to waits for the next round, so that many changes share one.
    let mut waiting = BTreeSet::from([(0, ranks[0], 0)]);
    while let Some((round, rank, number)) = waiting.pop_first() {
        let block = &program.blocks[number];
        let successors = block.successors?;
        if successors == [None; 2] {
            continue;
        }
        let steps = block.instructions.len() + register_count / REGISTERS_PER_STEP;
        steps_left = steps_left.checked_sub(steps).ok_or(Reason::StepLimit)?;

        let start = starts[number]
            .as_ref()
            .expect("a waiting block was reached");
        machine.registers.values.copy_from_slice(start);
        for instruction in &program.instructions[block.instructions.clone()] {
            machine.execute(instruction);
        }
        machine.registers.end_block();
        for successor in successors.into_iter().flatten() {
            if join_into(&mut starts[successor], &machine.registers.values) {
                let goes_back = ranks[successor] <= rank;
                waiting.insert((round + u32::from(goes_back), ranks[successor], successor));
            }
        }
    }
    Ok(starts)
}

/// Adds one path to a block's start, and says whether that changed it.
fn join_into(start: &mut Option<Vec<Value>>, arriving: &[Value]) -> bool {
    let Some(start) = start else {
        *start = Some(arriving.to_vec());
        return true;
    };
    let mut changed = false;
    for (known, &new) in start.iter_mut().zip(arriving) {
        if *known != new {
            let joined = known.join(new);
            changed |= joined != *known;
            *known = joined;
        }
    }
    changed
}
