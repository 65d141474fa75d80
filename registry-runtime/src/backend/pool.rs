//! The device memory that a stream keeps from its dropped buffers.
//!
//! A stream's work runs in order, so its later work may use a block as soon as the buffer is gone.
//! Any thread may free such a block, as [`Driver::free`] waits for the device.
//!
//! HIP has pools too, but safe code cannot be given them. On the test device, HIP 5.2 hangs on
//! destroying a stream once a pool holds freed memory, and a pool of HIP 7.2 that has run out of
//! memory corrupts the host's heap.

use std::alloc::Layout;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr::{self, with_exposed_provenance_mut};
use std::sync::{Arc, Mutex, Weak};

use super::{Driver, MemoryKind};
use crate::base::{ErrorKind, Result, lock};

/// What a pool may hold beyond twice its peak, so that a loop over small buffers never frees one.
const SLACK: usize = 64 << 20;

/// The pool of every stream.
static POOLS: Mutex<Vec<Weak<Pool>>> = Mutex::new(Vec::new());

/// One stream's blocks of device memory.
pub(crate) struct Pool {
    driver: &'static dyn Driver,
    blocks: Mutex<Blocks>,
    /// Held while blocks are freed, so that a thread that needs their memory can wait for it.
    freeing: Mutex<()>,
}

/// An allocation of the driver's.
#[derive(Clone, Copy)]
pub(crate) struct Block {
    address: usize,
    layout: Layout,
}

#[derive(Default)]
struct Blocks {
    /// Those that only work already sent to the stream may still use.
    idle: BTreeMap<Rank, Block>,
    /// How many blocks have been given back.
    returns: u64,
    idle_bytes: usize,
    /// The bytes that buffers hold, and the most that they ever have.
    used_bytes: usize,
    peak_bytes: usize,
}

/// The order in which idle blocks are used. The newest of a size comes first, so spare ones grow old.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    align: usize,
    size: usize,
    returned: Reverse<u64>,
}

impl Pool {
    pub fn new(driver: &'static dyn Driver) -> Arc<Self> {
        let pool = Arc::new(Self {
            driver,
            blocks: Mutex::default(),
            freeing: Mutex::default(),
        });
        let mut pools = lock(&POOLS);
        pools.retain(|pool| pool.strong_count() > 0);
        pools.push(Arc::downgrade(&pool));
        pool
    }

    /// A block for `buffer`, which is an idle one if that is at most twice as large.
    ///
    /// # Safety
    ///
    /// The size must not be zero.
    pub unsafe fn take(&self, buffer: Layout) -> Result<Block> {
        if let Some(block) = lock(&self.blocks).reuse(buffer) {
            return Ok(block);
        }
        // SAFETY: passed on to the caller.
        let block = unsafe { Block::new(self.driver, rounded(buffer), MemoryKind::Device) }?;
        lock(&self.blocks).count_as_used(block);
        // The buffer has its memory either way, and a device that has failed says so in later calls.
        _ = self.free(Blocks::remove_excess);
        Ok(block)
    }

    /// # Safety
    ///
    /// `block` must come from [`Self::take`], and nothing but the stream's earlier work may use it.
    pub unsafe fn put(&self, block: Block) {
        lock(&self.blocks).keep(block);
    }

    /// Whether it has a block that no buffer holds.
    pub fn has_idle_blocks(&self) -> bool {
        !lock(&self.blocks).idle.is_empty()
    }

    /// Frees every idle block.
    pub fn release(&self) -> Result<()> {
        self.free(Blocks::remove_all)
    }

    /// Frees the blocks that `remove` takes out. After a failure, the rest of those are leaked.
    fn free(&self, remove: fn(&mut Blocks) -> Vec<Block>) -> Result<()> {
        let _freeing = lock(&self.freeing);
        let blocks = remove(&mut lock(&self.blocks));
        for block in blocks {
            // SAFETY: it was idle, so no work that is sent from now on uses it.
            unsafe { block.free(self.driver, MemoryKind::Device) }?;
        }
        Ok(())
    }
}

/// There are four sizes to each power of two, so that a buffer that grows needs few new blocks.
fn rounded(buffer: Layout) -> Layout {
    let step = (buffer.size().next_power_of_two() / 8).max(buffer.align());
    let size = buffer.size().next_multiple_of(step);
    Layout::from_size_align(size, buffer.align()).unwrap_or(buffer)
}

/// Does `work`, which needs memory. While it fails with an error of the kind `when_full`, the pools
/// are released: first those of its own device, and then the others, as devices can share memory.
pub(crate) fn with_room<T>(
    driver: &dyn Driver,
    when_full: &[ErrorKind],
    mut work: impl FnMut() -> Result<T>,
) -> Result<T> {
    let mut result = work();
    for own_device_only in [true, false] {
        if !matches!(&result, Err(error) if when_full.contains(&error.kind())) {
            break;
        }
        let pools: Vec<_> = lock(&POOLS).iter().filter_map(Weak::upgrade).collect();
        for pool in pools {
            if !own_device_only || ptr::addr_eq(pool.driver, driver) {
                // If this fails, the error of `work` is the one to report.
                _ = pool.release();
            }
        }
        result = work();
    }
    result
}

impl Block {
    /// Allocates memory with any contents, for which the pools give way.
    ///
    /// # Safety
    ///
    /// The size must not be zero.
    pub unsafe fn new(driver: &dyn Driver, layout: Layout, kind: MemoryKind) -> Result<Self> {
        // SAFETY: passed on to the caller.
        let allocate = || unsafe { driver.allocate(layout, kind) };
        let start = with_room(driver, &[ErrorKind::OutOfMemory], allocate)?;
        Ok(Self {
            address: start.expose_provenance(),
            layout,
        })
    }

    pub fn start(self) -> *mut c_void {
        with_exposed_provenance_mut(self.address)
    }

    /// # Safety
    ///
    /// It must have been made with this `driver` and `kind`, and no later work may use it.
    pub unsafe fn free(self, driver: &dyn Driver, kind: MemoryKind) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { driver.free(self.start(), self.layout, kind) }
    }
}

impl Blocks {
    fn reuse(&mut self, buffer: Layout) -> Option<Block> {
        let rank = |size, returned| Rank {
            align: buffer.align(),
            size,
            returned: Reverse(returned),
        };
        let largest = rounded(buffer).size().max(2 * buffer.size());
        let suitable = rank(buffer.size(), u64::MAX)..=rank(largest, 0);
        let (&best, _) = self.idle.range(suitable).next()?;
        let block = self.remove(best);
        self.count_as_used(block);
        Some(block)
    }

    fn count_as_used(&mut self, block: Block) {
        self.used_bytes += block.layout.size();
        self.peak_bytes = self.peak_bytes.max(self.used_bytes);
    }

    fn keep(&mut self, block: Block) {
        let size = block.layout.size();
        self.used_bytes -= size;
        self.idle_bytes += size;
        self.returns += 1;
        let rank = Rank {
            align: block.layout.align(),
            size,
            returned: Reverse(self.returns),
        };
        self.idle.insert(rank, block);
    }

    fn remove(&mut self, rank: Rank) -> Block {
        self.idle_bytes -= rank.size;
        self.idle.remove(&rank).expect("it is an idle block's rank")
    }

    fn remove_all(&mut self) -> Vec<Block> {
        self.idle_bytes = 0;
        std::mem::take(&mut self.idle).into_values().collect()
    }

    fn is_over_limit(&self) -> bool {
        self.used_bytes + self.idle_bytes > 2 * self.peak_bytes + SLACK
    }

    /// Takes out the blocks that have been idle for longest, until the pool is within its limit.
    fn remove_excess(&mut self) -> Vec<Block> {
        if !self.is_over_limit() {
            return Vec::new();
        }
        let mut oldest_last: Vec<Rank> = self.idle.keys().copied().collect();
        oldest_last.sort_by_key(|rank| rank.returned);
        let mut excess = Vec::new();
        while self.is_over_limit()
            && let Some(oldest) = oldest_last.pop()
        {
            excess.push(self.remove(oldest));
        }
        excess
    }
}
