//! Decides which threads of a block go on.
//!
//! A kernel that never waits runs all its threads on one fiber. Otherwise the block moves in
//! rounds: when every thread has ended or waits, some are released, and run until they wait again.

use super::Fault;
use super::abi::{Block, Reason, Table, Wait};
use super::fiber::{Fiber, Fibers};

/// How many turns a block may take with nothing else happening. Each stands for 1,024 atomic
/// accesses that changed nothing, so this is about a second.
const MAX_IDLE_TURNS: u32 = 1 << 17;

struct Thread<'a> {
    fiber: Fiber<'a>,
    wait: Wait,
    ended: bool,
}

pub(super) struct Scheduler<'a> {
    fibers: Fibers<'a>,
    block: &'a Block,
    wave_size: u32,
    warp_size: u32,
    /// In the order of their numbers.
    waiting: Vec<Thread<'a>>,
}

impl<'a> Scheduler<'a> {
    pub(super) fn new(fibers: Fibers<'a>, block: &'a Block, table: &Table) -> Self {
        Self {
            fibers,
            block,
            wave_size: table.wave_size,
            warp_size: table.warp_size,
            waiting: Vec::new(),
        }
    }

    pub(super) fn run_block(&mut self, index: [u32; 3]) -> Result<(), Fault> {
        self.block.index.set(index);
        self.block.started.set(0);
        while self.block.started.get() < self.block.threads {
            let mut fiber = self.fibers.start()?;
            match fiber.resume() {
                Some(wait) => self.waiting.push(Thread {
                    fiber,
                    wait: unless_trapped(wait, self.block)?,
                    ended: false,
                }),
                None => self.fibers.recycle(&mut fiber),
            }
        }

        let mut idle_turns = 0;
        while !self.waiting.is_empty() {
            let round = self.run_round()?;
            if round.some_ended {
                self.waiting.retain(|thread| !thread.ended);
            }
            idle_turns = if round.some_ended || round.some_met {
                0
            } else {
                idle_turns + round.turns
            };
            if idle_turns > MAX_IDLE_TURNS {
                let spinning = self
                    .waiting
                    .iter()
                    .find(|thread| thread.wait.reason == Reason::Turn);
                let thread = spinning.map_or(0, |thread| thread.wait.thread);
                return Err(Fault::Spinning {
                    block: index,
                    thread,
                });
            }
        }
        Ok(())
    }

    fn run_round(&mut self) -> Result<Round, Fault> {
        let Self {
            fibers,
            block,
            wave_size,
            warp_size,
            waiting,
        } = self;
        // As on the hardware, a barrier does not wait for threads that have ended.
        let all_at_barrier = waiting
            .iter()
            .all(|thread| thread.wait.reason == Reason::Barrier);
        // Both warps of a wave pass a barrier as one, but each shuffles and votes by itself.
        let group_size = if all_at_barrier {
            *wave_size
        } else {
            *warp_size
        };
        let mut round = Round::default();
        let mut rest = waiting.as_mut_slice();
        while let Some(first) = rest.first() {
            let start = first.wait.thread - first.wait.thread % group_size;
            let lanes = rest.partition_point(|thread| thread.wait.thread < start + group_size);
            let wave;
            (wave, rest) = rest.split_at_mut(lanes);

            let waits_for = |reason| wave.iter().any(|thread| thread.wait.reason == reason);
            let reason = match all_at_barrier {
                true => Reason::Barrier,
                // A lane that took a turn may yet join the exchange.
                false if waits_for(Reason::Turn) => Reason::Turn,
                false if waits_for(Reason::Exchange) => Reason::Exchange,
                false => continue,
            };
            if reason != Reason::Turn {
                check_convergence(wave, reason, block)?;
                round.some_met = true;
            }
            if reason == Reason::Exchange {
                publish(wave, block, start..start + group_size);
            }
            for thread in wave {
                if thread.wait.reason != reason {
                    continue;
                }
                round.turns += 1;
                match thread.fiber.resume() {
                    Some(wait) => thread.wait = unless_trapped(wait, block)?,
                    None => {
                        fibers.recycle(&mut thread.fiber);
                        (thread.ended, round.some_ended) = (true, true);
                    }
                }
            }
        }
        Ok(round)
    }
}

/// Ends the launch if the thread has stopped for good.
#[inline(always)]
fn unless_trapped(wait: Wait, block: &Block) -> Result<Wait, Fault> {
    let is_assertion = wait.reason == Reason::FailedAssertion;
    if !is_assertion && wait.reason != Reason::Trap {
        return Ok(wait);
    }
    Err(Fault::Trap {
        block: block.index.get(),
        thread: wait.thread,
        is_assertion,
        line: wait.site.to_string(),
    })
}

/// What happened in a round.
#[derive(Default)]
struct Round {
    /// How many threads ran.
    turns: u32,
    some_met: bool,
    some_ended: bool,
}

/// On a GPU, lanes in different branches take turns in an order that only its compiler knows.
/// Any guess at it could give wrong numbers in silence.
fn check_convergence(wave: &[Thread], reason: Reason, block: &Block) -> Result<(), Fault> {
    let mut first: Option<&Wait> = None;
    for Thread { wait, .. } in wave {
        match first {
            _ if wait.reason != reason => {}
            None => first = Some(wait),
            Some(first) if first.site == wait.site => {}
            Some(first) => {
                return Err(Fault::Divergence {
                    block: block.index.get(),
                    at_barriers: reason == Reason::Barrier,
                    threads: [first, wait].map(|wait| (wait.thread, wait.site.to_string())),
                });
            }
        }
    }
    Ok(())
}

/// Shows the lanes of a wave what each has offered.
fn publish(wave: &[Thread], block: &Block, threads: std::ops::Range<u32>) {
    threads.for_each(|thread| block.exchanged[thread as usize].set(0));
    for Thread { wait, .. } in wave
        .iter()
        .filter(|thread| thread.wait.reason == Reason::Exchange)
    {
        block.exchanged[wait.thread as usize].set(wait.word);
    }
}
