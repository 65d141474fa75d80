//! The clock and address space of Linux.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;
use std::sync::LazyLock;

pub const PAGE: usize = 4096;
pub const TICKS_PER_SECOND: u64 = 1_000_000_000;

unsafe extern "C" {
    safe fn clock_gettime(clock: c_int, time: &mut [u64; 2]) -> c_int;
    fn mmap(at: *mut c_void, len: usize, prot: c_int, flags: c_int, fd: c_int, off: i64) -> isize;
    fn dlsym(library: isize, name: *const c_char) -> Option<extern "C" fn() -> c_int>;
    fn munmap(at: usize, len: usize) -> c_int;
}

/// Nanoseconds on `CLOCK_MONOTONIC`, which HIP mixes with the GPU's timestamps.
pub fn now() -> u64 {
    let mut time = [0; 2];
    clock_gettime(1, &mut time);
    time[0] * TICKS_PER_SECOND + time[1]
}

/// The C library's `sched_yield`, which this library hides.
pub fn yield_now() -> c_int {
    const NEXT_LIBRARY: isize = -1;
    static REAL: LazyLock<extern "C" fn() -> c_int> = LazyLock::new(|| {
        // SAFETY: the name is a C string, and the function has this type.
        unsafe { dlsym(NEXT_LIBRARY, c"sched_yield".as_ptr()) }.expect("the C library has it")
    });
    REAL()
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
