//! The barrier of a block. gfx12 signals it and waits for it in two instructions.

use std::sync::Arc;

use super::order::{Clock, Knowledge};
use crate::fault::{Fault, FaultKind, Result};

/// Each mask has a bit for each wave.
#[derive(Default)]
pub struct Barrier {
    /// The waves that have not ended. Only they are waited for.
    live: u32,
    signalled: u32,
    /// The waves that have yet to pass the last barrier that opened.
    released: u32,
    /// What the waves that have signalled or ended know, and have done.
    gathered: Knowledge,
    /// The same, of the last barrier that opened.
    pub opened: Arc<Knowledge>,
    /// What was last joined into `gathered`. Nearly always, every wave knows just that.
    last_joined: Option<Arc<Knowledge>>,
    /// The same, for `opened`.
    within_opened: Option<Arc<Knowledge>>,
}

impl Barrier {
    pub fn new(waves: usize) -> Self {
        Self {
            live: u32::MAX >> (32 - waves),
            ..Self::default()
        }
    }

    pub fn signal(&mut self, clock: &mut Clock) -> Result<()> {
        if (self.signalled | self.released) >> clock.wave & 1 != 0 {
            let cause = "a wave signals the barrier again before it has waited for it";
            return Err(Fault::new(FaultKind::Unsupported, cause));
        }
        self.signalled |= 1 << clock.wave;
        self.gather(clock);
        Ok(())
    }

    pub fn leave(&mut self, clock: &mut Clock) {
        self.live &= !(1 << clock.wave);
        self.gather(clock);
    }

    fn gather(&mut self, clock: &mut Clock) {
        if !is_same(&self.last_joined, clock) {
            self.gathered.join(&clock.knowledge);
            self.last_joined = Some(Arc::clone(&clock.knowledge));
        }
        self.gathered.add(clock.wave, clock.tick());
    }

    /// Opens if every live wave has signalled, and returns whether it did.
    pub fn try_to_open(&mut self) -> bool {
        if self.live & !self.signalled != 0 {
            return false;
        }
        self.opened = Arc::new(std::mem::take(&mut self.gathered));
        self.within_opened = self.last_joined.take();
        self.released = std::mem::take(&mut self.signalled);
        true
    }

    pub fn has_released(&self, clock: &Clock) -> bool {
        self.released >> clock.wave & 1 != 0
    }

    /// Lets a wave through that it has released.
    pub fn pass(&mut self, clock: &mut Clock) {
        self.released &= !(1 << clock.wave);
        if is_same(&self.within_opened, clock) || self.opened.includes(&clock.knowledge) {
            clock.knowledge = Arc::clone(&self.opened);
        } else {
            clock.learn(&self.opened);
        }
    }
}

fn is_same(knowledge: &Option<Arc<Knowledge>>, clock: &Clock) -> bool {
    knowledge
        .as_ref()
        .is_some_and(|knowledge| Arc::ptr_eq(knowledge, &clock.knowledge))
}
