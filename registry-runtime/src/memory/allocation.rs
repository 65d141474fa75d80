//! Untyped memory that a stream owns.

use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::sync::Arc;

use crate::error::bail;
use crate::stream::Queue;
use crate::{DevicePtr, Result};

/// What `hipMalloc` guarantees, and so what kernels may rely on.
const ALIGNMENT: usize = 256;

/// Where a GPU's allocation lies. Other devices only have host memory.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Device,
    Pinned,
}

pub(super) struct Allocation {
    pub queue: Arc<Queue>,
    /// As the allocator returned it; null if it is empty.
    pub start: DevicePtr<c_void>,
    layout: Layout,
    place: Place,
}

impl Allocation {
    /// Room for `len` elements, with any contents.
    pub fn new<T>(queue: &Arc<Queue>, len: usize, place: Place) -> Result<Self> {
        let Ok(layout) = Layout::array::<T>(len).and_then(|it| it.align_to(ALIGNMENT)) else {
            bail!(
                OutOfMemory,
                "{len} elements of {} bytes overflow the address space",
                size_of::<T>()
            );
        };
        let size = layout.size();
        queue.check_not_capturing()?;
        let start = match (queue.gpu(), place) {
            _ if size == 0 => Ok(std::ptr::null_mut()),
            (Some(gpu), Place::Device) => gpu.allocate(size),
            (Some(gpu), Place::Pinned) => gpu.allocate_pinned(size),
            // SAFETY: the size is not zero.
            (None, _) => Ok(unsafe { alloc::alloc(layout) }.cast()),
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
            place,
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
        match self.queue.gpu() {
            _ if start.is_null() => {}
            // If we cannot wait, a failed kernel or a captured graph may still hold the memory.
            Some(_) if self.queue.synchronize().is_err() => {}
            Some(gpu) => {
                // SAFETY: it came from the matching call, and its stream is done with it.
                let _ = unsafe {
                    match self.place {
                        Place::Device => gpu.free(start),
                        Place::Pinned => gpu.free_pinned(start),
                    }
                };
            }
            // SAFETY: it came from `alloc` with this layout, and host devices leave no work pending.
            None => unsafe { alloc::dealloc(start.cast(), self.layout) },
        }
    }
}
