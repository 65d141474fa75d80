//! Runs AMD GPU code objects on the CPU, and checks every access.
//!
//! This crate is internal to kernel-registry, and its API may change in any release.

#![allow(unused)]

mod fault;
mod launch;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use fault::{Fault, FaultKind, Result, Site};
pub use launch::{Argument, Extent, Launch};
use registry_model::target::TargetId;

fn pending<T>() -> Result<T> {
    Err(Fault::new(
        FaultKind::Unsupported,
        "no instruction can be run yet",
    ))
}

/// The allocations that kernels can reach, by their address on the device.
#[derive(Default)]
pub struct Memory(());

impl Memory {
    /// A memory with no allocation.
    pub const fn new() -> Self {
        Self(())
    }

    /// Lets kernels reach the caller's `bytes` at `address`, which is usually their own.
    ///
    /// # Safety
    ///
    /// `bytes` must be initialised before a launch gets a pointer into them, must overlap no other
    /// allocation, and must stay allocated until [`Self::remove`] returns. While a launch that can
    /// reach them runs, other threads may touch them only inside [`Self::between_launches`].
    pub unsafe fn insert(&self, address: u64, bytes: *mut [u8]) {}

    /// A new allocation with these contents. Its address is the host's, and a multiple of 256.
    pub fn allocate(&self, contents: &[u8]) -> u64 {
        0
    }

    /// Forgets the allocation that starts at `address`, once no launch uses it.
    pub fn remove(&self, address: u64) {}

    /// Does `work` while no launch uses an allocation that holds one of `addresses`.
    pub fn between_launches<T>(&self, addresses: &[u64], work: impl FnOnce() -> T) -> T {
        work()
    }

    /// A copy of `size` bytes at `address`, if one allocation holds them.
    pub fn read(&self, address: u64, size: usize) -> Option<Vec<u8>> {
        None
    }
}

/// A loaded code object, with its own copy of its globals. Clones share it.
#[derive(Clone)]
pub struct Module(());

/// A variable of a [`Module`]. Its address is the host's.
#[derive(Clone, Copy, Debug)]
pub struct Global {
    /// Where it lies.
    pub address: u64,
    /// Its size in bytes.
    pub size: u64,
}

impl Module {
    /// Loads a bare code object, which may be damaged, into `memory`.
    pub fn load(memory: &Arc<Memory>, object: &[u8]) -> Result<Self> {
        pending()
    }

    /// The kernel that the metadata calls `name`.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        pending()
    }

    /// The exported variable with this symbol.
    pub fn global(&self, name: &str) -> Option<Global> {
        None
    }

    /// The mnemonics of the instructions that waves have reached, as [`judge`] spells them.
    pub fn reached(&self) -> BTreeSet<&'static str> {
        BTreeSet::new()
    }
}

/// A kernel of a [`Module`], which it keeps loaded.
#[derive(Clone)]
pub struct Kernel(());

impl Kernel {
    /// Runs the launch to its end, on all cores. After a fault, memory is as it was before.
    pub fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        pending()
    }
}

/// Whether code for `target` can be run at all.
pub fn can_run(target: TargetId) -> bool {
    true
}

/// What [`judge`] finds of an instruction.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// Its length in bytes.
    pub length: usize,
    /// Its mnemonic without `_e32` or `_e64`; a dual instruction has two.
    pub mnemonics: Vec<&'static str>,
    /// Whether it can be run, with all its modifiers.
    pub is_accepted: bool,
}

/// Judges the instruction that starts `code`, unless those bytes are no known instruction.
pub fn judge(target: TargetId, wave_size: u32, code: &[u8]) -> Option<Verdict> {
    None
}
