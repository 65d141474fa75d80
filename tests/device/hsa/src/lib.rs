//! A stand-in for `libhsa-runtime64.so.1`, the layer between HIP and the GPU driver.
//!
//! Numbers and layouts are those of `hsa.h` and `hsa_ext_amd.h`. The safety contract of every
//! exported function is the one that those headers give it, and HIP is the only caller.

#![cfg(target_os = "linux")]

mod agent;
mod executable;
mod hostcall;
mod journal;
mod kernel;
mod late;
mod memory;
mod os;
mod queue;
mod report;
mod settings;
mod signal;
mod unsupported;
mod worker;

use std::ffi::{c_char, c_void};

/// `hsa_status_t`.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
struct Status(u32);

impl Status {
    const SUCCESS: Self = Self(0);
    const ERROR: Self = Self(0x1000);
    const INVALID_ARGUMENT: Self = Self(0x1001);
    const OUT_OF_RESOURCES: Self = Self(0x1008);
    const INVALID_CODE_OBJECT: Self = Self(0x1010);
    const INVALID_SYMBOL_NAME: Self = Self(0x1013);
    const EXCEPTION: Self = Self(0x1016);
}

/// Where the caller wants a result, whose type depends on what it asked for.
#[repr(transparent)]
struct Answer(*mut c_void);

impl Answer {
    /// `T` must be the type that the headers give for the question. Only HIP makes an `Answer`.
    fn give<T>(self, value: T) -> Status {
        // SAFETY: the caller of the exported function provides room for that type.
        unsafe { self.0.cast::<T>().write_unaligned(value) };
        Status::SUCCESS
    }

    /// Writes `text` and a NUL.
    fn give_text(self, text: &str) -> Status {
        let bytes = [text.as_bytes(), b"\0"].concat();
        // SAFETY: names have room for 64 bytes, or for the length that was asked for before.
        unsafe { self.0.cast::<u8>().copy_from(bytes.as_ptr(), bytes.len()) };
        Status::SUCCESS
    }
}

/// Calls `visit` on each item until one call does not succeed, as all `iterate` functions do.
fn iterate<T>(items: impl IntoIterator<Item = T>, visit: impl FnMut(T) -> Status) -> Status {
    let mut statuses = items.into_iter().map(visit);
    statuses
        .find(|&status| status != Status::SUCCESS)
        .unwrap_or(Status::SUCCESS)
}

/// Ends the process, for what the stand-in cannot do or a driver would not survive.
fn fault(message: std::fmt::Arguments) -> ! {
    eprintln!("test device: {message}");
    std::process::abort()
}

#[unsafe(no_mangle)]
extern "C" fn hsa_init() -> Status {
    worker::start();
    Status::SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn hsa_status_string(_status: Status, answer: Answer) -> Status {
    answer.give::<*const c_char>(c"refused by the test device".as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn hsa_system_get_info(attribute: u32, answer: Answer) -> Status {
    const TIMESTAMP: u32 = 2;
    const TIMESTAMP_FREQUENCY: u32 = 3;
    match attribute {
        TIMESTAMP => answer.give(os::now()),
        TIMESTAMP_FREQUENCY => answer.give(os::TICKS_PER_SECOND),
        // Shared virtual memory, dma-buf and the other optional abilities.
        0x201..=0x206 => answer.give(false),
        _ => Status::INVALID_ARGUMENT,
    }
}
