//! The caller's own host memory, pinned and mapped for the device.

use std::fmt;
use std::ops::Range;

use super::DevicePtr;
use crate::backend::{Loan, PageUse};
use crate::base::bail;
use crate::{Device, Result};

/// Host memory that kernels can reach, from [`Device::register`].
///
/// Dropping the last one that uses a range of pages releases them, which waits for the GPU.
///
/// ```
/// # let device = registry_runtime::Device::dry_run("gfx1100")?;
/// # let stream = device.stream()?;
/// let mut pixels = vec![0u8; 1 << 16];
/// // SAFETY: `pixels` outlives the registration, and nothing else has registered it.
/// let registration = unsafe { device.register(&raw mut pixels[..]) }?;
/// let for_kernels = registration.ptr();
/// assert!(!for_kernels.is_null());
/// # Ok::<(), registry_runtime::Error>(())
/// ```
pub struct Registration<T> {
    mapped: DevicePtr<T>,
    _loan: Loan,
    page_use: PageUse,
}

impl Device {
    /// Pins the whole pages that hold `memory`, and maps them for the device.
    ///
    /// If they lie within the pages of a live registration, the two share it, whichever GPU made
    /// that one. Register whole pages of your own where you can: HIP may refuse a copy from other
    /// memory that starts in a registered page and runs past it. The CPU device lets kernels reach
    /// only `memory` itself.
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
    /// them must be done. On the CPU device, `memory` must be initialised, must be no buffer's, and
    /// no other thread may touch it during a launch that can reach it.
    pub unsafe fn register<T>(&self, memory: *mut [T]) -> Result<Registration<T>> {
        let host = memory.cast::<std::ffi::c_void>();
        let start = host.expose_provenance();
        let size = memory.len().saturating_mul(size_of::<T>());
        let pages = pages_of(start, size)?;
        let driver = self.processor.driver();
        // SAFETY: passed on to the caller.
        let page_use = unsafe { PageUse::new(driver, pages) }?;
        let mapped = driver.mapped_address(host)?;
        Ok(Registration {
            mapped: DevicePtr::at(mapped.addr() as u64),
            // SAFETY: passed on to the caller.
            _loan: unsafe { Loan::new(driver, start..start + size) },
            page_use,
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
        self.page_use.pages()
    }
}

impl<T> fmt::Debug for Registration<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pages = format!("{:#x?}", self.pages());
        f.debug_struct("Registration")
            .field("ptr", &self.mapped)
            .field("pages", &pages)
            .finish()
    }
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
