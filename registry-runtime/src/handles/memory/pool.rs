//! The device memory that a stream keeps from its dropped buffers.
//!
//! A stream's work runs in order, so its later work may use a block as soon as the buffer is gone.
//!
//! HIP has pools too, but safe code cannot be given them. On the test device, HIP 5.2 hangs on
//! destroying a stream once a pool holds freed memory, and a pool of HIP 7.2 that has run out of
//! memory corrupts the host's heap.

use std::alloc::Layout;
use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::Mutex;

use crate::backend::{Driver, MemoryKind};
use crate::base::lock;
use crate::{DevicePtr, Result};

/// Blocks that only work already sent to the stream may still use.
#[derive(Default)]
pub(crate) struct Pool {
    blocks: Mutex<HashMap<Layout, Vec<DevicePtr<c_void>>>>,
}

impl Pool {
    /// The block for a buffer. There are four sizes to each power of two, so that buffers of nearly
    /// equal size share blocks, and one that keeps growing leaves few behind.
    pub(super) fn block_for(buffer: Layout) -> Layout {
        let step = (buffer.size().next_power_of_two() / 8).max(buffer.align());
        let size = buffer.size().next_multiple_of(step);
        Layout::from_size_align(size, buffer.align()).unwrap_or(buffer)
    }

    pub(super) fn take(&self, layout: Layout) -> Option<DevicePtr<c_void>> {
        lock(&self.blocks).get_mut(&layout)?.pop()
    }

    /// # Safety
    ///
    /// `start` must be device memory of this `layout` from the stream's driver, which nothing but
    /// the stream's earlier work will use.
    pub(super) unsafe fn put(&self, start: DevicePtr<c_void>, layout: Layout) {
        lock(&self.blocks).entry(layout).or_default().push(start);
    }

    /// Frees every block, and returns whether there was one. If `wait` fails, they are leaked.
    ///
    /// # Safety
    ///
    /// `driver` must be the stream's, and `wait` must wait for the stream's work.
    pub unsafe fn release(
        &self,
        driver: &dyn Driver,
        wait: impl FnOnce() -> Result<()>,
    ) -> Result<bool> {
        // They are taken first, as the wait would not cover a block that another thread adds later.
        let blocks = std::mem::take(&mut *lock(&self.blocks));
        if blocks.values().all(Vec::is_empty) {
            return Ok(false);
        }
        wait()?;
        for (layout, starts) in blocks {
            for start in starts {
                // SAFETY: `put` was promised such memory, and the work that used it is done.
                unsafe { driver.free(start.as_raw(), layout, MemoryKind::Device) }?;
            }
        }
        Ok(true)
    }
}
