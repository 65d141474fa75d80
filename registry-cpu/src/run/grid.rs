//! Runs a grid. Its blocks start in order, and each runs until it ends or waits for another.
//!
//! Blocks that ran ahead on other cores only have less left to do when their turn comes. So the
//! results are the same with any number of cores.

use std::collections::{BTreeSet, VecDeque};

use fnv::FnvHashSet;

use super::Dispatch;
use super::ahead::{self, Attempt, CORES, End};
use super::block::{Block, Pause, Touches};
use crate::checks::unset::Doubts;
use crate::fault::{Fault, FaultKind, Result};
use crate::printing::Printed;
use crate::spaces::GlobalAccess;
use crate::spaces::global::GlobalMemory;
use crate::spaces::log::Outlook;

/// How many blocks of a launch that is not cooperative can wait at once. Most GPUs hold as many,
/// and none promises any.
const MOST_WAITING: usize = 64;

/// A block that runs without the others may never end.
const MOST_STEPS_OF_A_SAMPLE: u64 = 1 << 24;

/// A waiting block that runs more instructions in one go is working, and not only polling.
const LONGEST_POLL: u64 = 1 << 12;

/// The blocks that each core gets of the first batch.
const FIRST_BATCH_FOR_A_CORE: u32 = 16;

/// What came of one run.
pub struct Outcome {
    /// A race that was found in a block that had run ahead has no site.
    pub result: Result<()>,
    pub doubts: Doubts,
    /// The most instructions that one block ran.
    pub most_steps: u64,
    pub touches: Touches,
    pub printed: Printed,
    /// Whether the history of atomics was too long to keep, so that a race may be none.
    pub has_forgotten: bool,
}

struct Grid<'a, 'm> {
    dispatch: &'a Dispatch<'a>,
    memory: &'a mut GlobalMemory<'m>,
    started: u32,
    waiting: VecDeque<Waiting>,
    spare: Vec<Box<Block>>,
    contended: FnvHashSet<u32>,
    doubts: Doubts,
    most_steps: u64,
    touches: Touches,
    printed: Printed,
}

struct Waiting {
    block: Box<Block>,
    is_looping: bool,
    /// Global memory's count of changes when it paused.
    changes: u64,
}

pub fn run(
    dispatch: &Dispatch<'_>,
    memory: &mut GlobalMemory<'_>,
    uses_all_cores: bool,
) -> Outcome {
    let mut grid = Grid {
        dispatch,
        memory,
        started: 0,
        waiting: VecDeque::new(),
        spare: Vec::new(),
        contended: FnvHashSet::default(),
        doubts: Doubts::default(),
        most_steps: 0,
        touches: Touches::default(),
        printed: Printed::default(),
    };
    let result = grid.run(uses_all_cores && *CORES > 1);
    Outcome {
        result,
        doubts: grid.doubts,
        most_steps: grid.most_steps,
        touches: grid.touches,
        printed: grid.printed,
        has_forgotten: grid.memory.history.is_full(),
    }
}

/// What the first and the last block touch, each until it ends, waits, fails or has run for long.
pub fn sample(dispatch: &Dispatch<'_>, memory: &mut GlobalMemory<'_>) -> Touches {
    let mut touches = Touches::default();
    let mut block = Block::new(dispatch);
    for number in BTreeSet::from([0, dispatch.blocks - 1]) {
        block.start(dispatch, number);
        // Without the other blocks, a fault may be none.
        let _ = block.run(
            dispatch,
            GlobalAccess::InTurn(memory),
            MOST_STEPS_OF_A_SAMPLE,
        );
        touches.extend(&block.shared.touches);
    }
    touches
}

impl Grid<'_, '_> {
    fn run(&mut self, runs_ahead: bool) -> Result<()> {
        let blocks = self.dispatch.blocks;
        let mut stopwatch = super::slowness::Stopwatch::start();
        while self.started < blocks {
            if runs_ahead && self.waiting.is_empty() && blocks - self.started > 1 {
                self.run_batch()?;
            } else {
                self.make_room()?;
                self.start_next()?;
            }
            stopwatch.lap();
        }
        self.wait_until_fewer_than(1)
    }

    fn run_batch(&mut self) -> Result<()> {
        // Batches grow, so that little is lost before the contended loads are known.
        let first = self.started;
        let size = first
            .saturating_mul(7)
            .max(FIRST_BATCH_FOR_A_CORE * *CORES as u32);
        let numbers = first..self.dispatch.blocks.min(first.saturating_add(size));
        let outlook = Outlook {
            regions: &self.memory.regions,
            contended: &self.contended,
        };
        for attempt in ahead::run(
            self.dispatch,
            outlook,
            numbers,
            self.most_steps,
            &mut self.spare,
        ) {
            self.make_room()?;
            self.take_over(attempt, first)?;
        }
        Ok(())
    }

    fn make_room(&mut self) -> Result<()> {
        match self.dispatch.launch.cooperative {
            true => Ok(()),
            false => self.wait_until_fewer_than(MOST_WAITING),
        }
    }

    fn start_next(&mut self) -> Result<()> {
        let mut block = self
            .spare
            .pop()
            .unwrap_or_else(|| Block::new(self.dispatch));
        block.start(self.dispatch, self.started);
        self.started += 1;
        self.resume(block).map(drop)
    }

    /// Starts the next block from where its attempt left it, if all that it read is still so.
    fn take_over(&mut self, Attempt { log, end, .. }: Attempt, first_of_batch: u32) -> Result<()> {
        let stale_read = log.stale_read(self.memory, first_of_batch);
        if matches!(end, End::Faulted) || stale_read.is_some() {
            self.contended.extend(stale_read);
            if let End::Paused(block, _) = end {
                self.spare.push(block);
            }
            return self.start_next();
        }
        self.started += 1;
        log.replay(self.memory)?;
        match end {
            End::Paused(block, Pause::NeedsTurn | Pause::OutOfBudget) => {
                return self.resume(block).map(drop);
            }
            End::Paused(block, pause) => self.set_aside(block, pause),
            End::Ended {
                doubts,
                steps,
                touches,
                printed,
            } => {
                self.printed.append(printed);
                self.touches.extend(touches);
                self.doubts.append(doubts);
                self.most_steps = self.most_steps.max(steps);
            }
            End::Faulted => {}
        }
        Ok(())
    }

    /// Runs a block until it pauses or ends, and returns how many instructions that took.
    fn resume(&mut self, mut block: Box<Block>) -> Result<u64> {
        let before = block.shared.steps;
        let result = block.run(self.dispatch, GlobalAccess::InTurn(self.memory), u64::MAX);
        let steps = block.shared.steps - before;
        self.set_aside(block, *result.as_ref().unwrap_or(&Pause::Ended));
        result.map(|_| steps)
    }

    fn set_aside(&mut self, mut block: Box<Block>, pause: Pause) {
        self.doubts.append(std::mem::take(&mut block.shared.doubts));
        self.most_steps = self.most_steps.max(block.shared.steps);
        self.touches.extend(block.shared.touches.drain());
        self.printed
            .append(std::mem::take(&mut block.shared.printed));
        if pause == Pause::Ended {
            self.spare.push(block);
        } else {
            let (is_looping, changes) = (pause == Pause::Looping, self.memory.changes);
            self.waiting.push_back(Waiting {
                block,
                is_looping,
                changes,
            });
        }
    }

    /// Lets the waiting blocks take turns until fewer than `count` are left.
    fn wait_until_fewer_than(&mut self, count: usize) -> Result<()> {
        let mut passed_over = 0;
        // Blocks that count their tries never repeat themselves, so their polls share one limit.
        let mut steps_in_vain = 0;
        while self.waiting.len() >= count {
            if steps_in_vain >= self.dispatch.launch.step_limit {
                let cause = "the blocks have waited for long with no change to memory, so they probably always will";
                return Err(self.blame_first(Fault::new(FaultKind::OutOfSteps, cause)));
            }
            if passed_over == self.waiting.len() {
                return Err(self.stuck());
            }
            let Some(mut waiting) = self.waiting.pop_front() else {
                break;
            };
            let has_news = waiting.changes != self.memory.changes;
            if waiting.is_looping && !has_news {
                passed_over += 1;
                self.waiting.push_back(waiting);
            } else {
                passed_over = 0;
                waiting.block.shared.changes += u64::from(has_news);
                let changes = self.memory.changes;
                let steps = self.resume(waiting.block)?;
                let is_in_vain = changes == self.memory.changes && steps < LONGEST_POLL;
                steps_in_vain = if is_in_vain { steps_in_vain + steps } else { 0 };
            }
        }
        Ok(())
    }

    fn stuck(&self) -> Box<Fault> {
        let advice = if self.started < self.dispatch.blocks {
            "later blocks cannot start before these end, unless the launch is cooperative"
        } else {
            "the lanes of a wave move together, so one cannot wait for another of the same wave"
        };
        let cause = format!("it is in a loop that nothing can end any more; {advice}");
        self.blame_first(Fault::new(FaultKind::Stuck, cause))
    }

    /// `fault` at the first of the waiting blocks.
    fn blame_first(&self, fault: Box<Fault>) -> Box<Fault> {
        let first = self
            .waiting
            .iter()
            .map(|waiting| &waiting.block)
            .min_by_key(|block| block.number());
        first.expect("a block waits").blame(self.dispatch, fault)
    }
}
