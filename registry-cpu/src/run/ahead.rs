//! Runs a batch of blocks ahead of their turn, on all cores.

use std::num::NonZero;
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::thread;

use super::Dispatch;
use super::block::{Block, Pause, Touches};
use crate::checks::unset::Doubts;
use crate::printing::Printed;
use crate::spaces::GlobalAccess;
use crate::spaces::log::{Log, Outlook};

pub static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// Starting a thread takes about as long as this many instructions, so less work is done alone.
const WORTH_A_THREAD: u64 = 1 << 13;

/// A block that has read what is out of date may never end, so none runs further ahead than this.
const MOST_STEPS_AHEAD: u64 = 1 << 26;

/// A batch ends when its logs and its paused blocks take about this many bytes for each core.
const BYTES_FOR_A_CORE: usize = 4 << 20;

/// What a batch counts for each block that has ended.
const BYTES_OF_A_BLOCK: usize = 512;

/// What came of running a block ahead.
pub struct Attempt {
    pub number: u32,
    pub log: Log,
    pub end: End,
}

pub enum End {
    Ended {
        doubts: Doubts,
        steps: u64,
        touches: Touches,
        printed: Printed,
    },
    Paused(Box<Block>, Pause),
    /// It is run again in its turn, which shows whether the fault is real.
    Faulted,
}

struct Batch<'a, 'm> {
    dispatch: &'a Dispatch<'a>,
    outlook: Outlook<'a, 'm>,
    next: AtomicU64,
    end: u32,
    is_known_to_be_long: bool,
    bytes: AtomicUsize,
}

/// Attempts the first blocks of `numbers`, and returns them in order. Blocks are taken from
/// `spare`, and those that are free again are put there. `steps_of_a_block` is a guess, or zero.
pub fn run(
    dispatch: &Dispatch<'_>,
    outlook: Outlook<'_, '_>,
    numbers: Range<u32>,
    steps_of_a_block: u64,
    spare: &mut Vec<Box<Block>>,
) -> Vec<Attempt> {
    let batch = &Batch {
        dispatch,
        outlook,
        next: AtomicU64::new(numbers.start.into()),
        end: numbers.end,
        is_known_to_be_long: steps_of_a_block.saturating_mul(numbers.len() as u64)
            >= 2 * WORTH_A_THREAD,
        bytes: AtomicUsize::new(0),
    };
    let share = spare.len().div_ceil(*CORES);
    let mut own = spare.split_off(spare.len() - share);
    let mut attempts = thread::scope(|scope| {
        let mut helpers = Vec::new();
        let mut attempts = batch.work(
            &mut own,
            Some(&mut || {
                for _ in 1..numbers.len().min(*CORES) {
                    let mut blocks = spare.split_off(spare.len().saturating_sub(share));
                    let work = move || (batch.work(&mut blocks, None), blocks);
                    // With no thread to be had, the others do its share.
                    helpers.extend(thread::Builder::new().spawn_scoped(scope, work));
                }
            }),
        );
        for helper in helpers {
            let (more, blocks) = helper
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            attempts.extend(more);
            own.extend(blocks);
        }
        attempts
    });
    spare.extend(own);
    attempts.sort_unstable_by_key(|attempt| attempt.number);
    attempts
}

impl Batch<'_, '_> {
    fn take_number(&self) -> Option<u32> {
        if self.bytes.load(Relaxed) >= *CORES * BYTES_FOR_A_CORE {
            return None;
        }
        let number = self.next.fetch_add(1, Relaxed);
        (number < self.end.into()).then_some(number as u32)
    }

    /// Attempts blocks until the batch is over. It calls for help once that is worth while.
    fn work(
        &self,
        spare: &mut Vec<Box<Block>>,
        mut call_for_help: Option<&mut dyn FnMut()>,
    ) -> Vec<Attempt> {
        let mut attempts = Vec::new();
        let mut steps = if self.is_known_to_be_long {
            WORTH_A_THREAD
        } else {
            0
        };
        while let Some(number) = self.take_number() {
            let mut block = spare.pop().unwrap_or_else(|| Block::new(self.dispatch));
            block.start(self.dispatch, number);
            let mut log = Log::default();
            let mut run = |budget| {
                block.run(
                    self.dispatch,
                    GlobalAccess::Ahead(self.outlook, &mut log),
                    budget,
                )
            };
            let mut result = run(match call_for_help {
                Some(_) => WORTH_A_THREAD.saturating_sub(steps),
                None => MOST_STEPS_AHEAD,
            });
            if result == Ok(Pause::OutOfBudget)
                && let Some(call_for_help) = call_for_help.take()
            {
                call_for_help();
                result = run(MOST_STEPS_AHEAD);
            }
            steps += block.shared.steps;

            let mut bytes = BYTES_OF_A_BLOCK + log.size();
            let end = match result {
                Ok(Pause::Ended) => {
                    let (doubts, steps) =
                        (std::mem::take(&mut block.shared.doubts), block.shared.steps);
                    let touches = block.shared.touches.clone();
                    bytes += size_of::<(u32, u32)>() * touches.capacity();
                    let printed = std::mem::take(&mut block.shared.printed);
                    bytes += printed.size();
                    spare.push(block);
                    End::Ended {
                        doubts,
                        steps,
                        touches,
                        printed,
                    }
                }
                Ok(pause) => {
                    bytes += block.size();
                    End::Paused(block, pause)
                }
                // The launch will probably end here, so the batch does.
                Err(_) => {
                    bytes += *CORES * BYTES_FOR_A_CORE;
                    End::Faulted
                }
            };
            self.bytes.fetch_add(bytes, Relaxed);
            attempts.push(Attempt { number, log, end });
        }
        attempts
    }
}
