//! The driver of devices that use host memory, and finish their work before each call returns.

use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::time::{Duration, Instant};

use super::{Driver, Handle, Marker, MemoryKind, PageTable};
use crate::base::Result;

pub(super) struct Host;

impl Driver for Host {
    unsafe fn allocate(&self, layout: Layout, _: MemoryKind) -> Result<*mut c_void> {
        // SAFETY: the caller promised that the size is not zero.
        Ok(unsafe { alloc::alloc(layout) }.cast())
    }

    unsafe fn free(&self, start: *mut c_void, layout: Layout, _: MemoryKind) -> Result<()> {
        // SAFETY: the caller promised that it came from `allocate` with this layout.
        unsafe { alloc::dealloc(start.cast(), layout) };
        Ok(())
    }

    // The host pins nothing, but keeps the rules of a GPU so that mistakes show without one.
    fn page_table(&self) -> &'static PageTable {
        static PAGES: PageTable = PageTable::new();
        &PAGES
    }

    unsafe fn register(&self, _: *mut c_void, _: usize) -> Result<()> {
        Ok(())
    }

    unsafe fn unregister(&self, _: *mut c_void) -> Result<()> {
        Ok(())
    }

    fn mapped_address(&self, host: *mut c_void) -> Result<*mut c_void> {
        Ok(host)
    }

    unsafe fn copy(
        &self,
        _: Handle,
        from: *const c_void,
        to: *mut c_void,
        size: usize,
    ) -> Result<()> {
        // SAFETY: the caller promised two ranges of that size, which are apart.
        unsafe { to.cast::<u8>().copy_from_nonoverlapping(from.cast(), size) };
        Ok(())
    }

    unsafe fn copy_and_wait(
        &self,
        stream: Handle,
        from: *const c_void,
        to: *mut c_void,
        size: usize,
    ) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { self.copy(stream, from, to, size) }
    }

    unsafe fn zero(&self, _: Handle, memory: *mut c_void, size: usize) -> Result<()> {
        // SAFETY: the caller promised a range of that size.
        unsafe { memory.cast::<u8>().write_bytes(0, size) };
        Ok(())
    }

    fn create_stream(&self) -> Result<Handle> {
        Ok(Handle::NULL)
    }

    fn borrow_stream(&self, _: *mut c_void) -> Handle {
        Handle::NULL
    }

    unsafe fn destroy_stream(&self, _: Handle) -> Result<()> {
        Ok(())
    }

    unsafe fn synchronize(&self, _: Handle) -> Result<()> {
        Ok(())
    }

    unsafe fn is_capturing(&self, _: Handle) -> Result<bool> {
        Ok(false)
    }

    unsafe fn mark(&self, _: Handle) -> Result<Box<dyn Marker>> {
        Ok(Box::new(Instant::now()))
    }

    unsafe fn wait_for(&self, _: Handle, marker: &dyn Marker) -> Result<()> {
        marker.synchronize()
    }
}

/// The host's work is done by the time that it is marked, so the time is all there is to keep.
impl Marker for Instant {
    fn is_done(&self) -> Result<bool> {
        Ok(true)
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    fn duration_since(&self, start: &dyn Marker) -> Result<Option<Duration>> {
        let start = start.downcast::<Self>();
        Ok(start.map(|start| self.saturating_duration_since(*start)))
    }

    fn handle(&self) -> Handle {
        Handle::NULL
    }
}
