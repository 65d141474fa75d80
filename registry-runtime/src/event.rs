//! Events: points in a stream's work.

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::Result;
use crate::error::bail;
use crate::hip::{Gpu, Handle};
use crate::stream::Queue;

/// A point in a stream's work, from [`Stream::record`](crate::Stream::record).
pub struct Event {
    queue: Arc<Queue>,
    mark: Mark,
}

#[derive(Clone, Copy)]
enum Mark {
    Hip(&'static Gpu, Handle),
    /// The other devices have finished their work by the time it is recorded.
    Host(Instant),
}

impl Event {
    pub(crate) fn record(queue: &Arc<Queue>) -> Result<Self> {
        let queue = Arc::clone(queue);
        let Some(gpu) = queue.gpu() else {
            return Ok(Self {
                queue,
                mark: Mark::Host(Instant::now()),
            });
        };
        let handle = gpu.create_event()?;
        let event = Self {
            queue,
            mark: Mark::Hip(gpu, handle),
        };
        // SAFETY: `event` keeps both handles alive.
        unsafe { gpu.record_event(event.queue.handle, handle) }?;
        Ok(event)
    }

    /// Makes the later work of `queue` wait for this event.
    pub(crate) fn delay(&self, queue: &Queue) -> Result<()> {
        match (queue.gpu(), self.mark) {
            // SAFETY: both handles are alive.
            (Some(gpu), Mark::Hip(_, event)) => unsafe { gpu.wait_for_event(queue.handle, event) },
            _ => self.synchronize(),
        }
    }

    /// Whether the work before it is done.
    pub fn is_done(&self) -> Result<bool> {
        match self.mark {
            // SAFETY: the handle lives as long as `self`.
            Mark::Hip(gpu, event) => unsafe { gpu.is_event_done(event) },
            Mark::Host(_) => Ok(true),
        }
    }

    /// Waits until the work before it is done.
    pub fn synchronize(&self) -> Result<()> {
        match self.mark {
            // SAFETY: the handle lives as long as `self`.
            Mark::Hip(gpu, event) => unsafe { gpu.synchronize_event(event) },
            Mark::Host(_) => Ok(()),
        }
    }

    /// Waits for both events, and returns the time from `start` to this one, or zero if `start`
    /// came later. They must be of one device.
    pub fn duration_since(&self, start: &Event) -> Result<Duration> {
        let (ours, theirs) = (&self.queue.device, &start.queue.device);
        match (start.mark, self.mark) {
            (Mark::Host(start), Mark::Host(end)) => Ok(end.duration_since(start)),
            (Mark::Hip(_, first), Mark::Hip(gpu, last)) if ours.ordinal() == theirs.ordinal() => {
                start.synchronize()?;
                self.synchronize()?;
                // SAFETY: both handles are alive, and this GPU's.
                let milliseconds = unsafe { gpu.milliseconds_between(first, last) }?;
                Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
            }
            _ => bail!(
                InvalidArgument,
                "cannot time from an event of {theirs} to one of {ours}"
            ),
        }
    }

    /// The `hipEvent_t`; null if the device is not a GPU.
    pub fn as_raw(&self) -> *mut c_void {
        match self.mark {
            Mark::Hip(_, event) => event.0,
            Mark::Host(_) => std::ptr::null_mut(),
        }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if let Mark::Hip(gpu, event) = self.mark {
            // SAFETY: nothing else holds the handle; HIP keeps what pending work still needs.
            let _ = unsafe { gpu.destroy_event(event) };
        }
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event")
            .field("device", &self.queue.device)
            .finish_non_exhaustive()
    }
}
