//! Untyped memory that a stream owns.

use std::alloc::Layout;
use std::ffi::c_void;
use std::sync::Arc;

use crate::backend::{Block, MemoryKind};
use crate::base::bail;
use crate::handles::stream::Queue;
use crate::{DevicePtr, Result};

/// What `hipMalloc` guarantees, and so what kernels may rely on.
const ALIGNMENT: usize = 256;

/// Where an allocation's memory comes from, and goes back to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    Device,
    Pinned,
    /// The stream's pool, which takes from the device what it lacks.
    Pool,
}

impl Origin {
    fn kind(self) -> MemoryKind {
        match self {
            Self::Device | Self::Pool => MemoryKind::Device,
            Self::Pinned => MemoryKind::Pinned,
        }
    }
}

pub(super) struct Allocation {
    pub queue: Arc<Queue>,
    /// The address that the driver returned, or null for an empty allocation.
    pub start: DevicePtr<c_void>,
    block: Option<Block>,
    origin: Origin,
}

impl Allocation {
    /// Room for `len` elements, with any contents.
    pub fn new<T>(queue: &Arc<Queue>, len: usize, origin: Origin) -> Result<Self> {
        let Ok(layout) = Layout::array::<T>(len).and_then(|it| it.align_to(ALIGNMENT)) else {
            bail!(
                OutOfMemory,
                "{len} elements of {} bytes overflow the address space",
                size_of::<T>()
            );
        };
        let size = layout.size();
        queue.check_not_capturing()?;
        let block = match origin {
            _ if size == 0 => None,
            // SAFETY: the size is not zero.
            Origin::Pool => Some(unsafe { queue.pool.take(layout) }),
            // SAFETY: likewise.
            _ => Some(unsafe { Block::new(queue.driver(), layout, origin.kind()) }),
        };
        let block = block.transpose().map_err(|error| {
            let device = &queue.device;
            error.context(format_args!("cannot allocate {size} bytes on {device}"))
        })?;
        let address = block.map_or(0, |block| block.start().expose_provenance());
        let start = DevicePtr::at(address as u64);
        let allocation = Self {
            queue: Arc::clone(queue),
            start,
            block,
            origin,
        };
        if !start.as_raw().cast::<T>().is_aligned() {
            bail!(
                Unsupported,
                "HIP's memory is not aligned to {} bytes",
                align_of::<T>()
            );
        }
        Ok(allocation)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let queue = &*self.queue;
        let Some(block) = self.block else {
            return;
        };
        // Where a check fails, a failed kernel or a captured graph may still hold the memory.
        if self.origin == Origin::Pool {
            if queue.check_not_capturing().is_ok() {
                // SAFETY: it came from this pool. Safe code can only have used it on this stream,
                // and with its owner gone can send no more work that does.
                unsafe { queue.pool.put(block) };
            }
        } else if queue.synchronize().is_ok() {
            // SAFETY: it came from the driver with these values, and its stream is done with it.
            let _ = unsafe { block.free(queue.driver(), self.origin.kind()) };
        }
    }
}
