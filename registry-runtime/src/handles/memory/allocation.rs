//! Untyped memory that a stream owns.

use std::alloc::Layout;
use std::ffi::c_void;
use std::sync::Arc;

use super::Pool;
use crate::backend::MemoryKind;
use crate::base::bail;
use crate::handles::stream::Queue;
use crate::{DevicePtr, ErrorKind, Result};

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
    layout: Layout,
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
        let layout = match origin {
            Origin::Pool => Pool::block_for(layout),
            Origin::Device | Origin::Pinned => layout,
        };
        let size = layout.size();
        queue.check_not_capturing()?;
        let start = match size {
            0 => Ok(std::ptr::null_mut()),
            // SAFETY: the size is not zero.
            _ => unsafe { allocate(queue, layout, origin) },
        };
        let start =
            start.map_err(|error| error.context(format_args!("cannot allocate {size} bytes")))?;
        if start.is_null() && size > 0 {
            bail!(
                OutOfMemory,
                "cannot allocate {size} bytes on {}",
                queue.device
            );
        }
        let start = DevicePtr::at(start.expose_provenance() as u64);
        let allocation = Self {
            queue: Arc::clone(queue),
            start,
            layout,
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

/// Null means that there is no memory left, even with what the stream's pool had.
///
/// # Safety
///
/// The size must not be zero.
unsafe fn allocate(queue: &Queue, layout: Layout, origin: Origin) -> Result<*mut c_void> {
    if origin == Origin::Pool
        && let Some(start) = queue.pool.take(layout)
    {
        return Ok(start.as_raw());
    }
    loop {
        // SAFETY: passed on to the caller.
        let result = unsafe { queue.driver().allocate(layout, origin.kind()) };
        let is_full = match &result {
            Ok(start) => start.is_null(),
            Err(error) => error.kind() == ErrorKind::OutOfMemory,
        };
        if !is_full || !queue.release_pool()? {
            return result;
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let queue = &*self.queue;
        if self.start.is_null() {
            return;
        }
        // Where a check fails, a failed kernel or a captured graph may still hold the memory.
        if self.origin == Origin::Pool {
            if queue.check_not_capturing().is_ok() {
                // SAFETY: it came from the driver with this layout. Safe code can only have used it
                // on this stream, and with its owner gone can send no more work that does.
                unsafe { queue.pool.put(self.start, self.layout) };
            }
        } else if queue.synchronize().is_ok() {
            let start = self.start.as_raw();
            // SAFETY: it came from the driver with these values, and its stream is done with it.
            let _ = unsafe { queue.driver().free(start, self.layout, self.origin.kind()) };
        }
    }
}
