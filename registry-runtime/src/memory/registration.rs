//! The caller's own host memory, pinned and mapped for the device.
//!
//! HIP does not notice overlapping registrations, and then loses track of them. So every
//! registration goes through a cache that keeps them apart.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Mutex;

use super::DevicePtr;
use crate::error::bail;
use crate::processor::Processor;
use crate::{Device, Result, lock};

/// Host memory that kernels can reach, from [`Device::register`].
///
/// Dropping the last one that uses a range of pages releases them.
pub struct Registration<T> {
    mapped: DevicePtr<T>,
    lease: Lease,
}

impl Device {
    /// Pins the whole pages that hold `memory`, and maps them for the device.
    ///
    /// If they lie within the pages of a live registration, the two share it, whichever GPU made
    /// that one. Register whole pages of your own where you can: HIP may refuse a copy from other
    /// memory that starts in a registered page and runs past it.
    ///
    /// # Errors
    ///
    /// [`Overlap`](crate::ErrorKind::Overlap) if they only partly overlap a live registration,
    /// which HIP cannot hold. Two small allocations can do so by sharing a page.
    ///
    /// # Safety
    ///
    /// The pages must not be registered with HIP in any other way. `memory` must stay allocated
    /// until this registration, and all that share it, are dropped. By then the work that uses
    /// them must be done.
    pub unsafe fn register<T>(&self, memory: *mut [T]) -> Result<Registration<T>> {
        let host = memory.cast::<std::ffi::c_void>();
        let start = host.expose_provenance();
        let pages = pages_of(start, memory.len().saturating_mul(size_of::<T>()))?;
        // SAFETY: passed on to the caller.
        let lease = unsafe { Lease::new(self.processor, pages) }?;
        let mapped = self
            .processor
            .gpu()
            .map_or(Ok(host), |gpu| gpu.mapped_address(host))?;
        Ok(Registration {
            mapped: DevicePtr::at(mapped.addr() as u64),
            lease,
        })
    }
}

impl<T> Registration<T> {
    /// Where the device sees the first element, which need not be where the host does.
    pub fn ptr(&self) -> DevicePtr<T> {
        self.mapped
    }

    /// The host addresses of all the pages that it keeps pinned.
    pub fn pages(&self) -> Range<usize> {
        self.lease.pages.clone()
    }
}

impl<T> fmt::Debug for Registration<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pages = format_args!("{:#x?}", self.lease.pages).to_string();
        f.debug_struct("Registration")
            .field("ptr", &self.mapped)
            .field("pages", &pages)
            .finish()
    }
}

/// One use of a range of pinned pages.
struct Lease {
    cache: &'static Mutex<Cache>,
    pages: Range<usize>,
}

/// Ranges that are pinned, by their start. They never overlap.
type Cache = BTreeMap<usize, Pinned>;

struct Pinned {
    end: usize,
    /// Zero if HIP refused to release it, as it does during a capture.
    leases: usize,
    processor: &'static Processor,
}

impl Lease {
    /// # Safety
    ///
    /// As [`Device::register`].
    unsafe fn new(processor: &'static Processor, pages: Range<usize>) -> Result<Self> {
        // HIP has one table for all GPUs. The other devices pin nothing, but keep the same rules.
        static OF_HIP: Mutex<Cache> = Mutex::new(Cache::new());
        static OF_OTHERS: Mutex<Cache> = Mutex::new(Cache::new());
        let cache = if processor.gpu().is_some() {
            &OF_HIP
        } else {
            &OF_OTHERS
        };
        let mut ranges = lock(cache);
        while let Some((&start, pinned)) = ranges
            .range_mut(..pages.end)
            .next_back()
            .filter(|(_, it)| it.end > pages.start)
        {
            if pinned.leases == 0 {
                release(&mut ranges, start)?;
            } else if start <= pages.start && pages.end <= pinned.end {
                pinned.leases += 1;
                return Ok(Self {
                    cache,
                    pages: start..pinned.end,
                });
            } else {
                bail!(
                    Overlap,
                    "the pages {:#x}..{:#x} partly overlap the registered pages {start:#x}..{:#x}; \
                     register one range that covers both, or align each to whole pages",
                    pages.start,
                    pages.end,
                    pinned.end
                );
            }
        }
        if let Some(gpu) = processor.gpu() {
            // SAFETY: the caller vouches for the memory, and no range of ours overlaps it.
            unsafe {
                gpu.register(
                    std::ptr::with_exposed_provenance_mut(pages.start),
                    pages.len(),
                )
            }?;
        }
        ranges.insert(
            pages.start,
            Pinned {
                end: pages.end,
                leases: 1,
                processor,
            },
        );
        Ok(Self { cache, pages })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut ranges = lock(self.cache);
        let Some(pinned) = ranges.get_mut(&self.pages.start) else {
            return;
        };
        pinned.leases -= 1;
        if pinned.leases == 0 {
            // After a failure it stays listed, and the next range to touch it tries again.
            let _ = release(&mut ranges, self.pages.start);
        }
    }
}

fn release(ranges: &mut Cache, start: usize) -> Result<()> {
    if let Some(gpu) = ranges[&start].processor.gpu() {
        // SAFETY: it is the start of a registration that nothing uses.
        unsafe { gpu.unregister(std::ptr::with_exposed_provenance_mut(start)) }?;
    }
    ranges.remove(&start);
    Ok(())
}

fn pages_of(start: usize, size: usize) -> Result<Range<usize>> {
    let page = page_size();
    match start
        .checked_add(size)
        .and_then(|end| end.checked_next_multiple_of(page))
    {
        Some(end) if start != 0 && size != 0 => Ok(start - start % page..end),
        _ => bail!(
            InvalidArgument,
            "cannot register {size} bytes at {start:#x}"
        ),
    }
}

#[cfg(unix)]
fn page_size() -> usize {
    unsafe extern "C" {
        safe fn getpagesize() -> std::ffi::c_int;
    }
    getpagesize() as usize
}

#[cfg(not(unix))]
fn page_size() -> usize {
    4096
}
