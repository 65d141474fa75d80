//! Keeps the memory that decoded bundles take from growing with the number of cores.

use std::mem;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// The bytes of decoded bundles that all threads together may hold. A larger one is decoded alone.
const LIMIT: u64 = 256 << 20;

/// The memory that the threads share.
#[derive(Default)]
pub struct Budget {
    state: Mutex<State>,
    released: Condvar,
}

#[derive(Default)]
struct State {
    reserved: u64,
    /// The buffer that was last given back, which saves the next thread an allocation.
    buffer: Vec<u8>,
}

/// A share of the budget, which goes back when this is dropped.
pub struct Reservation<'a> {
    budget: &'a Budget,
    bytes: u64,
    /// A buffer to decode into. Whatever is left here passes to the next reservation.
    pub buffer: Vec<u8>,
}

impl Budget {
    /// Waits until so many bytes are free, and reserves them.
    pub fn reserve(&self, bytes: u64) -> Reservation<'_> {
        let bytes = bytes.min(LIMIT);
        let mut state = self.lock();
        while state.reserved + bytes > LIMIT {
            state = self
                .released
                .wait(state)
                .unwrap_or_else(PoisonError::into_inner);
        }
        state.reserved += bytes;
        Reservation {
            budget: self,
            bytes,
            buffer: mem::take(&mut state.buffer),
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut state = self.budget.lock();
        state.reserved -= self.bytes;
        mem::swap(&mut state.buffer, &mut self.buffer);
        self.budget.released.notify_all();
    }
}
