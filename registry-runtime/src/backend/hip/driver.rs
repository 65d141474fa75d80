//! One GPU's memory, streams and events, as HIP gives them.
//!
//! The `unsafe` methods need handles that are live and belong to this GPU, and addresses that are
//! valid for the length given until the work is done.

use std::alloc::Layout;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::time::Duration;

use super::api::{NOT_READY, Version, call};
use super::gpu::on_gpu;
use super::{Gpu, gate};
use crate::backend::{Driver, Handle, Marker, MemoryKind, PageTable};
use crate::base::{Result, bail};

/// The `hipMemcpyKind` that tells the direction from the addresses.
const BY_ADDRESS: c_int = 4;

impl Driver for Gpu {
    unsafe fn allocate(&self, layout: Layout, kind: MemoryKind) -> Result<*mut c_void> {
        let size = layout.size();
        // SAFETY: both only write the output. The default flags give mapped host memory.
        let start = unsafe {
            match kind {
                MemoryKind::Device => on_gpu!(self, hipMalloc(_, size) => null_mut()),
                MemoryKind::Pinned => on_gpu!(self, hipHostMalloc(_, size, 0) => null_mut()),
            }
        }?;
        if start.is_null() {
            bail!(OutOfMemory, "HIP returned no memory");
        }
        Ok(start)
    }

    unsafe fn free(&self, start: *mut c_void, _: Layout, kind: MemoryKind) -> Result<()> {
        // SAFETY: the caller promised that it came from the matching call.
        unsafe {
            match kind {
                MemoryKind::Device => on_gpu!(self, hipFree(start)),
                MemoryKind::Pinned => on_gpu!(self, hipHostFree(start)),
            }
        }
    }

    // HIP has one table for all GPUs.
    fn page_table(&self) -> &'static PageTable {
        static PAGES: PageTable = PageTable::new();
        &PAGES
    }

    unsafe fn register(&self, host: *mut c_void, size: usize) -> Result<()> {
        // SAFETY: see the module's comment. The default flags map it for every GPU.
        unsafe { on_gpu!(self, hipHostRegister(host, size, 0)) }
    }

    /// `host` must be the very start of a registration: HIP aborts on an address inside one.
    unsafe fn unregister(&self, host: *mut c_void) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { on_gpu!(self, hipHostUnregister(host)) }
    }

    fn mapped_address(&self, host: *mut c_void) -> Result<*mut c_void> {
        // SAFETY: it only looks the address up.
        unsafe { on_gpu!(self, hipHostGetDevicePointer(_, host, 0) => null_mut()) }
    }

    unsafe fn copy(
        &self,
        stream: Handle,
        from: *const c_void,
        to: *mut c_void,
        size: usize,
    ) -> Result<()> {
        // SAFETY: see the module's comment.
        unsafe { on_gpu!(self, hipMemcpyAsync(to, from, size, BY_ADDRESS, stream)) }
    }

    /// This is one call, because a separate wait can fail and leave the copy running: HIP refuses to wait
    /// once any thread starts a global capture.
    unsafe fn copy_and_wait(
        &self,
        stream: Handle,
        from: *const c_void,
        to: *mut c_void,
        size: usize,
    ) -> Result<()> {
        // SAFETY: see the module's comment.
        unsafe {
            on_gpu!(
                self,
                hipMemcpyWithStream(to, from, size, BY_ADDRESS, stream)
            )
        }
    }

    unsafe fn zero(&self, stream: Handle, memory: *mut c_void, size: usize) -> Result<()> {
        // HIP 5.2 fills without end if a range starts and ends inside one aligned word. A copy from
        // the host has no such fault, but waits for the stream.
        static ZEROS: [u8; 8] = [0; 8];
        let offset = memory.addr() % ZEROS.len();
        let is_inside_word = offset > 0 && offset + size < ZEROS.len();
        if is_inside_word && self.hip.version < Version(6, 3) {
            // SAFETY: see the module's comment; the source is static.
            return unsafe { self.copy(stream, ZEROS.as_ptr().cast(), memory, size) };
        }
        // SAFETY: see the module's comment.
        unsafe { on_gpu!(self, hipMemsetAsync(memory, 0, size, stream)) }
    }

    fn create_stream(&self) -> Result<Handle> {
        const NOT_ORDERED_WITH_NULL_STREAM: u32 = 1;
        // SAFETY: it only writes the output.
        let stream = unsafe {
            on_gpu!(self, hipStreamCreateWithFlags(_, NOT_ORDERED_WITH_NULL_STREAM) => Handle::NULL)
        }?;
        gate::note_in_use(*self);
        Ok(stream)
    }

    fn borrow_stream(&self, raw: *mut c_void) -> Handle {
        Handle(raw)
    }

    unsafe fn destroy_stream(&self, stream: Handle) -> Result<()> {
        // SAFETY: see the module's comment.
        unsafe { on_gpu!(self, hipStreamDestroy(stream)) }
    }

    unsafe fn synchronize(&self, stream: Handle) -> Result<()> {
        // SAFETY: see the module's comment.
        unsafe { on_gpu!(self, hipStreamSynchronize(stream)) }
    }

    unsafe fn is_capturing(&self, stream: Handle) -> Result<bool> {
        let mut status = 0;
        // SAFETY: see the module's comment.
        unsafe { on_gpu!(self, hipStreamIsCapturing(stream, &mut status)) }?;
        Ok(status != 0)
    }

    unsafe fn mark(&self, stream: Handle) -> Result<Box<dyn Marker>> {
        // SAFETY: it only writes the output.
        let handle = unsafe { on_gpu!(self, hipEventCreate(_) => Handle::NULL) }?;
        let event = GpuEvent { gpu: *self, handle };
        // SAFETY: `event` keeps its handle alive, and the caller the stream.
        unsafe { on_gpu!(self, hipEventRecord(handle, stream)) }?;
        Ok(Box::new(event))
    }

    unsafe fn wait_for(&self, stream: Handle, marker: &dyn Marker) -> Result<()> {
        let Some(event) = marker.downcast::<GpuEvent>() else {
            return marker.synchronize();
        };
        // SAFETY: see the module's comment; the event may be another GPU's.
        unsafe { on_gpu!(self, hipStreamWaitEvent(stream, event.handle, 0)) }
    }
}

/// Owns a `hipEvent_t`.
struct GpuEvent {
    gpu: Gpu,
    handle: Handle,
}

impl Marker for GpuEvent {
    fn is_done(&self) -> Result<bool> {
        // SAFETY: the handle lives as long as `self`.
        self.gpu.enter(
            |hip| match unsafe { (hip.api.hipEventQuery)(self.handle) } {
                NOT_READY => Ok(false),
                status => hip.check("hipEventQuery", status).map(|()| true),
            },
        )
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: the handle lives as long as `self`.
        unsafe { on_gpu!(self.gpu, hipEventSynchronize(self.handle)) }
    }

    fn duration_since(&self, start: &dyn Marker) -> Result<Option<Duration>> {
        let start = match start.downcast::<Self>() {
            Some(start) if start.gpu.ordinal == self.gpu.ordinal => start,
            _ => return Ok(None),
        };
        start.synchronize()?;
        self.synchronize()?;
        // SAFETY: both handles are alive, and this GPU's.
        let milliseconds =
            unsafe { on_gpu!(self.gpu, hipEventElapsedTime(_, start.handle, self.handle) => 0.0) }?;
        let duration = Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3);
        Ok(Some(duration.unwrap_or_default()))
    }

    fn handle(&self) -> Handle {
        self.handle
    }
}

impl Drop for GpuEvent {
    fn drop(&mut self) {
        // SAFETY: nothing else holds the handle; HIP keeps what pending work still needs.
        let _ = unsafe { on_gpu!(self.gpu, hipEventDestroy(self.handle)) };
    }
}
