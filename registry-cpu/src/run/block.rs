//! Runs one block. Its waves take turns in order, each until it ends, reaches a barrier, shows that
//! it is waiting, or has run for long.

use std::sync::Arc;

use fnv::FnvHashSet;

use super::Dispatch;
use crate::checks::barrier::Barrier;
use crate::checks::order::{AccessKind, Clock};
use crate::checks::repetition::Repetition;
use crate::checks::unset::Doubts;
use crate::code::{Idleness, Op, Stop};
use crate::fault::{Fault, FaultKind, Result};
use crate::printing::Printed;
use crate::spaces::GlobalAccess;
use crate::spaces::lds::Lds;
use crate::transfer::Staging;
use crate::vector::Workspace;
use crate::wave::{State, Wave};

/// The most instructions in one turn of a wave.
const TURN: u64 = 1 << 20;

/// The same, once whole turns have changed nothing in global memory. A block is compared with its
/// earlier self between rounds, so this finds an endless loop sooner.
const SHORT_TURN: u64 = 1 << 10;

/// All that an instruction can reach beside its wave.
pub struct Context<'a, 'm> {
    pub dispatch: &'a Dispatch<'a>,
    /// The address on the device of the code object's start.
    pub code_base: u64,
    pub block: &'a mut Shared,
    pub global: GlobalAccess<'a, 'm>,
    pub workspace: &'a mut Workspace,
    pub staging: &'a mut Staging,
}

/// What the waves of a block share.
pub struct Shared {
    pub lds: Lds,
    pub barrier: Barrier,
    /// The instructions that they have run.
    pub steps: u64,
    /// This grows whenever global memory may have changed.
    pub changes: u64,
    /// Whether they have used an atomic in global memory, and so may be waiting for another block.
    pub talks_to_grid: bool,
    pub doubts: Doubts,
    pub touches: Touches,
    pub printed: Printed,
}

/// Pairs of an instruction's address and the number of a region that it has touched.
pub type Touches = FnvHashSet<(u32, u32)>;

impl Shared {
    pub fn note_region(&mut self, instruction: u64, region: usize) {
        self.touches.insert((instruction as u32, region as u32));
    }
}

/// Why a block has stopped running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    Ended,
    /// It seems to wait for another block.
    Stalled,
    /// It will repeat itself until another block changes global memory.
    Looping,
    /// It was running ahead, and cannot go on so.
    NeedsTurn,
    /// It has run as many instructions as it was given.
    OutOfBudget,
}

pub struct Block {
    waves: Vec<Wave>,
    pub shared: Shared,
    round: Round,
    repetition: Repetition,
    workspace: Workspace,
    staging: Staging,
}

/// How far a round of turns has come. A block that pauses within one goes on just where it was.
#[derive(Default)]
struct Round {
    wave: usize,
    /// The count of instructions at which that wave's turn began.
    turn_start: u64,
    /// The counts of instructions and of changes when the round began.
    start: u64,
    changes: u64,
    is_waiting_for_grid: bool,
    has_had_long_turn: bool,
    has_short_turns: bool,
}

impl Block {
    pub fn new(dispatch: &Dispatch<'_>) -> Box<Self> {
        let wave = |_| Wave::new(dispatch.code.hardware.wave_size, dispatch.stack_size);
        Box::new(Self {
            waves: (0..dispatch.waves()).map(wave).collect(),
            shared: Shared {
                lds: Lds::new(dispatch.lds_size, dispatch.launch.allows_races),
                barrier: Barrier::default(),
                steps: 0,
                changes: 0,
                talks_to_grid: false,
                doubts: Doubts::default(),
                touches: Touches::default(),
                printed: Printed::default(),
            },
            round: Round::default(),
            repetition: Repetition::default(),
            workspace: Workspace::default(),
            staging: Staging::default(),
        })
    }

    /// Makes it the block with this number, before its first instruction.
    pub fn start(&mut self, dispatch: &Dispatch<'_>, number: u32) {
        let nothing = Arc::default();
        for (index, wave) in (0..).zip(&mut self.waves) {
            dispatch.start(wave, Clock::new(number, index, Arc::clone(&nothing)));
        }
        let shared = &mut self.shared;
        shared.lds.reset();
        shared.barrier = Barrier::new(self.waves.len());
        (shared.steps, shared.changes, shared.talks_to_grid) = (0, 0, false);
        shared.doubts = Doubts::default();
        shared.touches.clear();
        shared.printed = Printed::default();
        self.round = Round::default();
        self.repetition = Repetition::default();
    }

    /// Runs it, but not past `budget` instructions in all.
    pub fn run<'a>(
        &'a mut self,
        dispatch: &'a Dispatch<'a>,
        global: GlobalAccess<'a, '_>,
        budget: u64,
    ) -> Result<Pause> {
        let Self {
            waves,
            shared,
            round,
            repetition,
            workspace,
            staging,
        } = self;
        let code_base = dispatch.kernel.module.image.addresses.start;
        let context = &mut Context {
            dispatch,
            code_base,
            block: shared,
            global,
            workspace,
            staging,
        };
        loop {
            while let Some(wave) = waves.get_mut(round.wave) {
                match round.take_turn(wave, context, budget) {
                    Ok(None) => {}
                    Ok(Some(pause)) => return Ok(pause),
                    Err(fault) => return Err(dispatch.locate(fault, wave)),
                }
                round.wave += 1;
                round.turn_start = context.block.steps;
            }
            let shared = &mut *context.block;
            let next = Round {
                turn_start: shared.steps,
                start: shared.steps,
                changes: shared.changes,
                has_short_turns: round.has_had_long_turn && round.changes == shared.changes,
                ..Round::default()
            };
            if let Some(pause) = std::mem::replace(round, next).end(waves, shared, repetition) {
                return Ok(pause);
            }
        }
    }

    /// About the bytes of memory that it takes.
    pub fn size(&self) -> usize {
        let of_wave = |wave: &Wave| size_of::<Wave>() + wave.registers.size() + wave.stack.size();
        size_of::<Self>()
            + self.waves.iter().map(of_wave).sum::<usize>()
            + 4 * self.shared.lds.bytes().len()
            + self.shared.printed.size()
    }

    pub fn number(&self) -> u32 {
        self.waves[0].clock.block
    }

    /// `fault` at the wave that keeps the block from ending.
    pub fn blame(&self, dispatch: &Dispatch<'_>, fault: Box<Fault>) -> Box<Fault> {
        let in_state = |state| self.waves.iter().find(|wave| wave.state == state);
        let wave = in_state(State::Running).or(in_state(State::AtBarrier));
        dispatch.locate(fault, wave.unwrap_or(&self.waves[0]))
    }
}

impl Round {
    fn take_turn(
        &mut self,
        wave: &mut Wave,
        context: &mut Context<'_, '_>,
        budget: u64,
    ) -> Result<Option<Pause>> {
        let barrier = &mut context.block.barrier;
        if wave.state == State::AtBarrier && barrier.has_released(&wave.clock) {
            barrier.pass(&mut wave.clock);
            wave.state = State::Running;
        }
        if wave.state != State::Running {
            return Ok(None);
        }
        let turn = if self.has_short_turns {
            SHORT_TURN
        } else {
            TURN
        };
        let (turn_end, limit) = (self.turn_start + turn, context.dispatch.launch.step_limit);
        match run_wave(wave, context, turn_end.min(budget).min(limit)) {
            Some(Stop::Ended) => {
                wave.state = State::Ended;
                wave.waits.reset();
                context.block.lds.forget_finished_loads(wave);
                context.block.barrier.leave(&mut wave.clock);
            }
            Some(Stop::AtBarrier) => wave.state = State::AtBarrier,
            Some(Stop::Idle(idleness)) => self.is_waiting_for_grid |= idleness == Idleness::OnGrid,
            Some(Stop::NeedsTurn) => return Ok(Some(Pause::NeedsTurn)),
            Some(Stop::Fault(fault)) => return Err(fault),
            None if context.block.steps >= limit => {
                let cause = format!(
                    "the block has run {limit} instructions and has not ended, so it probably never will"
                );
                return Err(Fault::new(FaultKind::OutOfSteps, cause));
            }
            None if context.block.steps < turn_end => return Ok(Some(Pause::OutOfBudget)),
            None => self.has_had_long_turn = true,
        }
        Ok(None)
    }

    /// Opens the barrier if all waves have come, and says whether the block must pause.
    fn end(
        self,
        waves: &[Wave],
        shared: &mut Shared,
        repetition: &mut Repetition,
    ) -> Option<Pause> {
        if waves.iter().all(|wave| wave.state == State::Ended) {
            return Some(Pause::Ended);
        }
        let is_any_running = waves.iter().any(|wave| wave.state == State::Running);
        if shared.barrier.try_to_open() && !is_any_running {
            shared.lds.pass_barrier(&shared.barrier.opened);
        }
        let is_released = |wave: &Wave| {
            wave.state == State::AtBarrier && shared.barrier.has_released(&wave.clock)
        };
        if !is_any_running && !waves.iter().any(is_released)
            || repetition.is_repeating(waves, shared.lds.bytes(), shared.steps, shared.changes)
        {
            return Some(Pause::Looping);
        }
        // A loop that waits may also change memory, or end its turns at a barrier.
        let has_run_long = self.has_had_long_turn || self.start / TURN != shared.steps / TURN;
        let is_stalled = self.is_waiting_for_grid && self.changes == shared.changes
            || has_run_long && shared.talks_to_grid;
        is_stalled.then_some(Pause::Stalled)
    }
}

/// Runs a wave until it stops, or the block has run `until` instructions.
fn run_wave(wave: &mut Wave, context: &mut Context<'_, '_>, until: u64) -> Option<Stop> {
    let code = context.dispatch.code;
    loop {
        let Some(stretch) = code.stretch_at(wave.registers.pc) else {
            return Some(Fault::new(FaultKind::OutOfBounds, "it jumps out of the code").into());
        };
        wave.registers.reserve(stretch.vector_registers.into());
        for op in &stretch.ops {
            if context.block.steps >= until {
                return None;
            }
            if let Err(stop) = run_op(op, wave, context) {
                return Some(stop);
            }
        }
        if let Some(sequel) = stretch.sequel {
            wave.registers.pc = sequel;
        }
    }
}

#[inline(always)]
fn run_op(
    op: &Op,
    wave: &mut Wave,
    context: &mut Context<'_, '_>,
) -> std::result::Result<(), Stop> {
    (wave.at, wave.registers.pc) = (op.addresses.start, op.addresses.end);
    context.block.steps += 1;
    if wave.registers.skips_vectors && op.is_vector {
        return Ok(());
    }
    if let Some(load) = wave.waits.unfinished_load(&op.uses)
        && !context.dispatch.trusts_timing
    {
        return Err(missing_wait(wave, load).into());
    }
    let Some(issue) = &op.issue else {
        return (op.run)(wave, context);
    };
    let time = wave.clock.time;
    let result = (op.run)(wave, context);
    if let Err(Stop::NeedsTurn) = result {
        wave.registers.pc = wave.at;
        context.block.steps -= 1;
    } else {
        wave.waits.issue(issue, wave.at, time);
    }
    result
}

#[cold]
fn missing_wait(wave: &mut Wave, load: u64) -> Box<Fault> {
    let cause =
        "it uses a register that a load may still be filling, with no `s_waitcnt` between the two";
    Fault::new(FaultKind::MissingWait, cause).after(wave.clock.mark(AccessKind::Read, load, None))
}
