//! The clock and address space of Linux.

use std::ffi::{c_int, c_void};
use std::ptr;

pub const PAGE: usize = 4096;
pub const TICKS_PER_SECOND: u64 = 1_000_000_000;

unsafe extern "C" {
    safe fn clock_gettime(clock: c_int, time: &mut [u64; 2]) -> c_int;
    fn mmap(at: *mut c_void, len: usize, prot: c_int, flags: c_int, fd: c_int, off: i64) -> isize;
    fn munmap(at: usize, len: usize) -> c_int;
}

/// Nanoseconds on `CLOCK_MONOTONIC`, which HIP mixes with the GPU's timestamps.
pub fn now() -> u64 {
    let mut time = [0; 2];
    clock_gettime(1, &mut time);
    time[0] * TICKS_PER_SECOND + time[1]
}

/// Fresh pages, unmapped on drop.
pub struct Pages {
    pub start: usize,
    len: usize,
}

impl Pages {
    /// Readable, writable and zeroed.
    pub fn new(len: usize) -> Option<Self> {
        Self::map(len, 3)
    }

    /// Only addresses: touching them crashes.
    pub fn inaccessible(len: usize) -> Option<Self> {
        Self::map(len, 0)
    }

    fn map(len: usize, protection: c_int) -> Option<Self> {
        const PRIVATE_ANONYMOUS_NORESERVE: c_int = 0x4022;
        // SAFETY: a new anonymous mapping, at an address of the kernel's choice, affects nothing.
        let start = unsafe {
            mmap(
                ptr::null_mut(),
                len,
                protection,
                PRIVATE_ANONYMOUS_NORESERVE,
                -1,
                0,
            )
        };
        usize::try_from(start).ok().map(|start| Self { start, len })
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: these pages are ours.
        unsafe { munmap(self.start, self.len) };
    }
}
