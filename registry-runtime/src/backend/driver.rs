//! The interface to a device's memory, streams and events.

use std::alloc::Layout;
use std::any::Any;
use std::ffi::c_void;
use std::ops::Range;
use std::time::Duration;

use super::{PageTable, Shareable};
use crate::base::Result;

/// Carries out a device's work, other than launches.
///
/// The `unsafe` methods need streams that are live and of this driver, and addresses that are
/// valid for the size given until the work is done. No size may be zero.
pub(crate) trait Driver: Shareable {
    /// Allocates memory with any contents.
    unsafe fn allocate(&self, layout: Layout, kind: MemoryKind) -> Result<*mut c_void>;

    /// Waits for every stream of the device, and then frees the memory. `start` must come from
    /// [`Self::allocate`] with the same values.
    unsafe fn free(&self, start: *mut c_void, layout: Layout, kind: MemoryKind) -> Result<()>;

    /// The host pages that are registered, which all devices of this driver share.
    fn page_table(&self) -> &'static PageTable;

    /// Pins host pages and maps them for the device. None of them may be registered already.
    unsafe fn register(&self, host: *mut c_void, size: usize) -> Result<()>;

    /// `host` must be the very start of a registration that nothing uses.
    unsafe fn unregister(&self, host: *mut c_void) -> Result<()>;

    /// Tells a driver that checks accesses which bytes of registered pages are meant for kernels.
    /// They must be as `Device::register` asks until [`Self::end_loan`], and may overlap others.
    unsafe fn lend(&self, _bytes: Range<usize>) {}

    /// Undoes one call of [`Self::lend`].
    fn end_loan(&self, _bytes: &Range<usize>) {}

    /// Where the device sees pinned or registered memory.
    fn mapped_address(&self, host: *mut c_void) -> Result<*mut c_void>;

    /// Sends a copy between two ranges, which must be apart.
    unsafe fn copy(
        &self,
        stream: Handle,
        from: *const c_void,
        to: *mut c_void,
        size: usize,
    ) -> Result<()>;

    /// As [`Self::copy`], but the copy is over when this returns.
    unsafe fn copy_and_wait(
        &self,
        stream: Handle,
        from: *const c_void,
        to: *mut c_void,
        size: usize,
    ) -> Result<()>;

    /// Sends a fill with zeros.
    unsafe fn zero(&self, stream: Handle, memory: *mut c_void, size: usize) -> Result<()>;

    /// Makes a stream that is not ordered with any other.
    fn create_stream(&self) -> Result<Handle>;

    /// The handle for a stream that the user made.
    fn borrow_stream(&self, raw: *mut c_void) -> Handle;

    /// Destroys a stream once its work is done. Nothing may use the handle afterwards.
    unsafe fn destroy_stream(&self, stream: Handle) -> Result<()>;

    /// Waits for all the work of `stream`.
    unsafe fn synchronize(&self, stream: Handle) -> Result<()>;

    /// Whether a graph is capturing `stream`.
    unsafe fn is_capturing(&self, stream: Handle) -> Result<bool>;

    /// Marks the work that `stream` has been sent so far.
    unsafe fn mark(&self, stream: Handle) -> Result<Box<dyn Marker>>;

    /// Makes the later work of `stream` wait for a marker of any driver.
    unsafe fn wait_for(&self, stream: Handle, marker: &dyn Marker) -> Result<()>;
}

/// A point in a stream's work: the driver's side of an event.
pub(crate) trait Marker: Any + Shareable {
    /// Whether the work before the marker is done.
    fn is_done(&self) -> Result<bool>;

    /// Waits until the work before the marker is done.
    fn synchronize(&self) -> Result<()>;

    /// Waits for both markers, and gives the time between them; `None` if they share no clock.
    fn duration_since(&self, start: &dyn Marker) -> Result<Option<Duration>>;

    /// The `hipEvent_t`, or null.
    fn handle(&self) -> Handle;
}

impl dyn Marker {
    /// The marker as one driver's own type, if it is that driver's.
    pub(super) fn downcast<T: Marker>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }
}

/// Where an allocation lies.
#[derive(Clone, Copy)]
pub(crate) enum MemoryKind {
    /// In the device's own memory, if it has any.
    Device,
    /// In host memory that the device can reach.
    Pinned,
}

/// A driver's name for a stream, event, module or function, such as a `hipStream_t`.
#[derive(Debug, Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Handle(pub *mut c_void);

// SAFETY: a driver's handles are not tied to a thread, and the driver locks what lies behind them.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    pub const NULL: Self = Self(std::ptr::null_mut());
}
