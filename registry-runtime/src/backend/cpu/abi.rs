//! The structs that host builds share with us. Their twins are in `cpu.h` and `table.h` of
//! `registry-build`, whose version the generated code holds against ours.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::{fmt, slice};

use super::{MAX_BLOCK_SIZE, MAX_LDS};

/// The kernels and variables of one source.
#[repr(C)]
pub(super) struct Table {
    pub object_paths: List<Text>,
    pub kernels: List<Kernel>,
    pub variables: List<Variable>,
    pub wave_size: u32,
    /// How many lanes shuffle and vote together: a wave, or for CUDA always 32.
    pub warp_size: u32,
    /// That of the package's next source.
    pub next: Option<&'static Table>,
    /// Finds the calling thread's array that every `extern __shared__` one stands for.
    pub dynamic_lds: extern "C" fn() -> *mut [u8; MAX_LDS as usize],
}

// SAFETY: a table and its lists are constants, and it gives out only the variables' addresses.
unsafe impl Sync for Table {}

#[repr(C)]
pub(super) struct Kernel {
    pub symbol: Text,
    /// Runs those threads of the block that have not started, one after another.
    pub run: unsafe extern "C" fn(block: *const Block, fiber: *const c_void, args: *const u8),
    pub arguments_size: usize,
}

#[repr(C)]
pub(super) struct Variable {
    pub symbol: Text,
    /// Null if the host build lacks it, or cannot let it be written.
    pub address: *mut u8,
    pub size: usize,
}

/// What the threads of the running block share with the scheduler.
#[repr(C)]
pub(super) struct Block {
    pub index: Cell<[u32; 3]>,
    size: [u32; 3],
    grid: [u32; 3],
    pub threads: u32,
    pub started: Cell<u32>,
    wait: unsafe extern "C" fn(fiber: *const c_void, wait: &Wait),
    /// What each thread offered in its wave's last exchange.
    pub exchanged: [Cell<u32>; MAX_BLOCK_SIZE as usize],
}

impl Block {
    pub(super) fn new(grid: [u32; 3], size: [u32; 3], threads: u32) -> Self {
        Self {
            index: Cell::default(),
            size,
            grid,
            threads,
            started: Cell::default(),
            wait: super::fiber::suspend,
            exchanged: [const { Cell::new(0) }; MAX_BLOCK_SIZE as usize],
        }
    }
}

/// Why a thread cannot go on.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Wait {
    pub site: Site,
    pub reason: Reason,
    /// Its number in the block.
    pub thread: u32,
    /// What it offers in an exchange.
    pub word: u32,
}

#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reason {
    /// It waits for the whole block.
    Barrier,
    /// It shuffles or votes with its warp.
    Exchange,
    /// It seems to spin, so others get a turn.
    Turn,
    /// An `assert` has failed, which ends the launch.
    FailedAssertion,
    /// It has called `__trap`, which ends the launch.
    Trap,
}

/// A line of a source.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Site {
    file: Text,
    line: u32,
}

impl PartialEq for Site {
    fn eq(&self, other: &Self) -> bool {
        self.line == other.line
            && (self.file.0 == other.file.0 || self.file.as_c_str() == other.file.as_c_str())
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = self.file.as_c_str().to_string_lossy();
        write!(f, "{}:{}", file.trim_start_matches("./"), self.line)
    }
}

/// A string literal.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub(super) struct Text(*const c_char);

// SAFETY: a literal is never written.
unsafe impl Sync for Text {}

impl Text {
    pub(super) fn as_c_str(self) -> &'static CStr {
        // SAFETY: only host builds make a `Text`, and always of a literal.
        unsafe { CStr::from_ptr(self.0) }
    }
}

/// A constant array.
#[repr(C)]
pub(super) struct List<T> {
    items: *const T,
    length: usize,
}

impl<T> List<T> {
    pub(super) fn as_slice(&self) -> &[T] {
        if self.length == 0 {
            return &[];
        }
        // SAFETY: only host builds make a `List`, and of a static array of this length.
        unsafe { slice::from_raw_parts(self.items, self.length) }
    }
}
