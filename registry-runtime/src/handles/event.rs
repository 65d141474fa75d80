//! Events: points in a stream's work.

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::stream::Queue;
use crate::Result;
use crate::backend::Marker;
use crate::base::bail;

/// A point in a stream's work, from [`Stream::record`](crate::Stream::record).
///
/// ```
/// # let device = registry_runtime::Device::dry_run("gfx1100")?;
/// # let stream = device.stream()?;
/// let start = stream.record()?;
/// let zeros = stream.zeroed::<f32>(1 << 20)?;
/// let end = stream.record()?;
/// println!("clearing took {:?}", end.duration_since(&start)?);
/// assert!(end.is_done()?);
/// # Ok::<(), registry_runtime::Error>(())
/// ```
pub struct Event {
    // The marker comes first, so that it is dropped before its stream.
    marker: Box<dyn Marker>,
    queue: Arc<Queue>,
}

impl Event {
    pub(crate) fn record(queue: &Arc<Queue>) -> Result<Self> {
        // SAFETY: the handle lives as long as `queue`.
        let marker = unsafe { queue.driver().mark(queue.handle) }?;
        Ok(Self {
            marker,
            queue: Arc::clone(queue),
        })
    }

    /// Makes the later work of `queue` wait for this event.
    pub(crate) fn delay(&self, queue: &Queue) -> Result<()> {
        // SAFETY: the handle lives as long as `queue`.
        unsafe { queue.driver().wait_for(queue.handle, &*self.marker) }
    }

    /// Whether the work before this event is done. It does not wait.
    ///
    /// # Errors
    ///
    /// [`Device`](crate::ErrorKind::Device) if HIP fails, as it does after a kernel's fault.
    pub fn is_done(&self) -> Result<bool> {
        self.marker.is_done()
    }

    /// Waits until the work before this event is done.
    ///
    /// # Errors
    ///
    /// [`Device`](crate::ErrorKind::Device) if HIP fails, as it does after a kernel's fault.
    pub fn synchronize(&self) -> Result<()> {
        self.marker.synchronize()
    }

    /// Waits for both events, and returns the time from `start` to this one, or zero if `start`
    /// came later.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the two events are of different
    /// devices.
    pub fn duration_since(&self, start: &Event) -> Result<Duration> {
        let Some(duration) = self.marker.duration_since(&*start.marker)? else {
            let theirs = &start.queue.device;
            let ours = &self.queue.device;
            bail!(
                InvalidArgument,
                "cannot time from an event of {theirs} to one of {ours}"
            );
        };
        Ok(duration)
    }

    /// The `hipEvent_t`; null if the device is not a GPU.
    pub fn as_raw(&self) -> *mut c_void {
        self.marker.handle().0
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event")
            .field("device", &self.queue.device)
            .finish_non_exhaustive()
    }
}
