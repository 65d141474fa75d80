//! The stacks of fibers, which all the launches of a process share.
//!
//! A stack takes two memory mappings, and Linux allows a process 65,530 by default. So a launch whose
//! threads wait for each other first reserves a stack for each, and waits its turn if too many are
//! reserved.

use std::cell::Cell;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use corosensei::stack::{DefaultStack, Stack, StackPointer};

use super::{Fault, MAX_BLOCK_SIZE};

/// More than a GPU gives a thread, but for the very largest. Only touched pages take memory.
const STACK_SIZE: usize = 512 * 1024;

/// These take half of the mappings, and leave the rest to the program.
const MAX_RESERVED: usize = 16 * MAX_BLOCK_SIZE as usize;

struct Pool {
    /// Kept between launches, because mapping a stack costs more than most threads' work.
    spare: Vec<FiberStack>,
    reserved: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool {
    spare: Vec::new(),
    reserved: 0,
});
static RESERVATION_ENDED: Condvar = Condvar::new();

thread_local! {
    /// A kernel that never waits needs only this one, and so never waits for the pool.
    static OWN_STACK: Cell<Option<FiberStack>> = const { Cell::new(None) };
}

fn pool() -> MutexGuard<'static, Pool> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The stacks of one launch.
pub(super) struct Stacks {
    spare: Vec<FiberStack>,
    /// How many the launch has, in use or spare.
    count: usize,
    threads: usize,
    has_reserved: bool,
}

impl Stacks {
    /// `threads` is the size of a block.
    pub(super) fn new(threads: usize) -> Self {
        let spare = Vec::from_iter(OWN_STACK.try_with(Cell::take).unwrap_or_default());
        Self {
            count: spare.len(),
            spare,
            threads,
            has_reserved: false,
        }
    }

    pub(super) fn take(&mut self) -> Result<FiberStack, Fault> {
        if self.spare.is_empty() && self.count > 0 && !self.has_reserved {
            self.reserve();
        }
        if let Some(stack) = self.spare.pop() {
            return Ok(stack);
        }
        self.count += 1;
        FiberStack::new(self.count)
    }

    pub(super) fn put_back(&mut self, stack: FiberStack) {
        self.spare.push(stack);
    }

    fn reserve(&mut self) {
        let is_full = |pool: &mut Pool| pool.reserved + self.threads > MAX_RESERVED;
        let mut pool = RESERVATION_ENDED
            .wait_while(pool(), is_full)
            .unwrap_or_else(PoisonError::into_inner);
        pool.reserved += self.threads;
        self.has_reserved = true;
        let left = pool.spare.len().saturating_sub(self.threads - self.count);
        self.spare.extend(pool.spare.drain(left..));
        self.count += self.spare.len();
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        // A thread that is exiting keeps nothing.
        let _ = OWN_STACK.try_with(|own| own.set(self.spare.pop()));
        if self.has_reserved {
            let mut pool = pool();
            pool.spare.append(&mut self.spare);
            pool.reserved -= self.threads;
            RESERVATION_ENDED.notify_all();
        }
    }
}

/// A stack that starts a little below its top. If all started at the same place in a page, the
/// busy ends of a block's hundreds of stacks would compete for the same few cache lines.
pub(super) struct FiberStack {
    memory: DefaultStack,
    base: StackPointer,
}

impl FiberStack {
    fn new(number: usize) -> Result<Self, Fault> {
        let memory = DefaultStack::new(STACK_SIZE).map_err(Fault::NoStack)?;
        let stagger = if cfg!(unix) { number * 320 % 16384 } else { 0 };
        let base = StackPointer::new(memory.base().get() - stagger).unwrap_or(memory.base());
        Ok(Self { memory, base })
    }
}

// SAFETY: this is a `DefaultStack`, guard page and all, less an aligned sliver of its top.
unsafe impl Stack for FiberStack {
    fn base(&self) -> StackPointer {
        self.base
    }

    fn limit(&self) -> StackPointer {
        self.memory.limit()
    }

    #[cfg(windows)]
    fn teb_fields(&self) -> corosensei::stack::StackTebFields {
        self.memory.teb_fields()
    }

    #[cfg(windows)]
    fn update_teb_fields(&mut self, stack_limit: usize, guaranteed_stack_bytes: usize) {
        self.memory
            .update_teb_fields(stack_limit, guaranteed_stack_bytes);
    }
}
