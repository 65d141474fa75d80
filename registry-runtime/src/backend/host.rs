//! The driver of devices that use host memory, and finish their work before each call returns.

use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::{Driver, Handle, Marker, MemoryKind, PageTable, Shareable};
use crate::base::{Result, bail};

/// What differs between those devices: who else must know of their memory. Each is a [`Driver`].
pub(super) trait HostMemory: Shareable {
    /// Allocates, as [`alloc::alloc`] does.
    unsafe fn take(&self, layout: Layout) -> *mut u8;

    /// Frees what [`Self::take`] gave for this `layout`.
    unsafe fn give_back(&self, start: *mut u8, layout: Layout);

    /// Does `work`, which touches the memory at `addresses`, while no kernel does.
    fn access(&self, _addresses: &[u64], work: impl FnOnce()) {
        work();
    }

    /// As [`Driver::lend`].
    unsafe fn lend(&self, _bytes: Range<usize>) {}

    /// As [`Driver::end_loan`].
    fn end_loan(&self, _bytes: &Range<usize>) {}
}

/// Memory that no kernel ever touches.
pub(super) struct PlainMemory;

impl HostMemory for PlainMemory {
    unsafe fn take(&self, layout: Layout) -> *mut u8 {
        // SAFETY: passed on to the caller.
        unsafe { alloc::alloc(layout) }
    }

    unsafe fn give_back(&self, start: *mut u8, layout: Layout) {
        // SAFETY: passed on to the caller.
        unsafe { alloc::dealloc(start, layout) };
    }
}

impl<Memory: HostMemory> Driver for Memory {
    unsafe fn allocate(&self, layout: Layout, _: MemoryKind) -> Result<*mut c_void> {
        // SAFETY: the caller promised that the size is not zero.
        let start = unsafe { self.take(layout) };
        if start.is_null() {
            bail!(OutOfMemory, "the host has no room");
        }
        Ok(start.cast())
    }

    unsafe fn free(&self, start: *mut c_void, layout: Layout, _: MemoryKind) -> Result<()> {
        // SAFETY: the caller promised that it came from `allocate` with this layout.
        unsafe { self.give_back(start.cast(), layout) };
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

    unsafe fn lend(&self, bytes: Range<usize>) {
        // SAFETY: passed on to the caller.
        unsafe { HostMemory::lend(self, bytes) };
    }

    fn end_loan(&self, bytes: &Range<usize>) {
        HostMemory::end_loan(self, bytes);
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
        self.access(&[from.addr() as u64, to.addr() as u64], || {
            // SAFETY: the caller promised two ranges of that size, which are apart.
            unsafe { to.cast::<u8>().copy_from_nonoverlapping(from.cast(), size) };
        });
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
        self.access(&[memory.addr() as u64], || {
            // SAFETY: the caller promised a range of that size.
            unsafe { memory.cast::<u8>().write_bytes(0, size) };
        });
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
