//! Untyped memory that a stream owns.

use std::alloc::Layout;
use std::ffi::c_void;
use std::sync::Arc;

use crate::backend::MemoryKind;
use crate::base::bail;
use crate::handles::stream::Queue;
use crate::{DevicePtr, Result};

/// What `hipMalloc` guarantees, and so what kernels may rely on.
const ALIGNMENT: usize = 256;

pub(super) struct Allocation {
    pub queue: Arc<Queue>,
    /// The address that the driver returned, or null for an empty allocation.
    pub start: DevicePtr<c_void>,
    layout: Layout,
    kind: MemoryKind,
}

impl Allocation {
    /// Room for `len` elements, with any contents.
    pub fn new<T>(queue: &Arc<Queue>, len: usize, kind: MemoryKind) -> Result<Self> {
        let Ok(layout) = Layout::array::<T>(len).and_then(|it| it.align_to(ALIGNMENT)) else {
            bail!(
                OutOfMemory,
                "{len} elements of {} bytes overflow the address space",
                size_of::<T>()
            );
        };
        let size = layout.size();
        queue.check_not_capturing()?;
        let start = match size {
            0 => Ok(std::ptr::null_mut()),
            // SAFETY: the size is not zero.
            _ => unsafe { queue.driver().allocate(layout, kind) },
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
            kind,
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
        let start = self.start.as_raw();
        // If we cannot wait, a failed kernel or a captured graph may still hold the memory.
        if start.is_null() || self.queue.synchronize().is_err() {
            return;
        }
        // SAFETY: it came from `allocate` with these values, and its stream is done with it.
        let _ = unsafe { self.queue.driver().free(start, self.layout, self.kind) };
    }
}
