//! The little of Linux's C library that the exit needs. The `libc` crate would add a twentieth to
//! every user's cold build.

use std::ffi::{c_int, c_long, c_void};

unsafe extern "C" {
    pub fn atexit(handler: extern "C" fn()) -> c_int;
    pub fn on_exit(handler: extern "C" fn(c_int, *mut c_void), data: *mut c_void) -> c_int;
    pub fn fflush(stream: *mut c_void) -> c_int;
    pub fn _exit(status: c_int) -> !;
    pub fn syscall(number: c_long, ...) -> c_long;
}

pub const SYS_GETTID: c_long = by_architecture(186, 207, 178);
pub const SYS_MEMBARRIER: c_long = by_architecture(324, 365, 283);

pub const MEMBARRIER_CMD_PRIVATE_EXPEDITED: c_int = 1 << 3;
pub const MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED: c_int = 1 << 4;

/// `generic` is the number in Linux's `asm-generic/unistd.h`. Other machines have no HIP, and get a
/// call that fails.
const fn by_architecture(x86_64: c_long, powerpc64: c_long, generic: c_long) -> c_long {
    if cfg!(target_arch = "x86_64") {
        x86_64
    } else if cfg!(target_arch = "powerpc64") {
        powerpc64
    } else if cfg!(any(
        target_arch = "aarch64",
        target_arch = "riscv64",
        target_arch = "loongarch64"
    )) {
        generic
    } else {
        -1
    }
}
