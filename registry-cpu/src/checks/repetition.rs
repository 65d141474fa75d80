//! Finds a block that can never go on: its whole state comes round again while global memory stays
//! as it is. The state is copied at ever longer intervals, so any period is found in the end.

use crate::spaces::stack::Stack;
use crate::wave::{Registers, State, Wave};

/// The instructions that a block runs without changing global memory before it is first copied.
const FIRST_INTERVAL: u64 = 1 << 14;

#[derive(Default)]
pub struct Repetition {
    /// The count of changes to global memory that the rest is about.
    changes: u64,
    /// The block's count of instructions when that last changed.
    since: u64,
    interval: u64,
    snapshot: Option<Snapshot>,
}

struct Snapshot {
    waves: Vec<(State, Registers, Stack)>,
    lds: Vec<u8>,
}

impl Repetition {
    /// Whether the block is as it was before. It has run `steps` instructions, and has seen
    /// `changes` changes to global memory.
    pub fn is_repeating(&mut self, waves: &[Wave], lds: &[u8], steps: u64, changes: u64) -> bool {
        if changes != self.changes {
            *self = Self {
                changes,
                since: steps,
                ..Self::default()
            };
        }
        if self
            .snapshot
            .as_ref()
            .is_some_and(|snapshot| snapshot.equals(waves, lds))
        {
            return true;
        }
        if steps - self.since >= self.interval.max(FIRST_INTERVAL) {
            self.interval = 2 * (steps - self.since);
            let waves = waves
                .iter()
                .map(|wave| (wave.state, wave.registers.clone(), wave.stack.clone()));
            self.snapshot = Some(Snapshot {
                waves: waves.collect(),
                lds: lds.to_vec(),
            });
        }
        false
    }
}

impl Snapshot {
    fn equals(&self, waves: &[Wave], lds: &[u8]) -> bool {
        let mut pairs = self.waves.iter().zip(waves);
        pairs.all(|((state, registers, stack), wave)| {
            *state == wave.state && *registers == wave.registers && *stack == wave.stack
        }) && self.lds == lds
    }
}
