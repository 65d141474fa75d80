//! Notices a kernel that writes more dynamic LDS than its launch gave it.
//!
//! A host build always has room for the most that a block may use, so such a kernel would give
//! right numbers here, and wrong ones on a GPU.

use super::abi::Table;
use super::{Fault, MAX_LDS};

const SIZE: usize = MAX_LDS as usize;

/// What fills the bytes that were not given. It is a NaN in every floating-point type, so that a
/// read, which leaves no trace, at least spoils the result.
static FILLER: [[u8; 2]; SIZE / 2] = [0x7ff5_u16.to_le_bytes(); SIZE / 2];

/// The bytes of this thread's dynamic LDS that a launch must leave alone.
pub(super) struct LdsGuard {
    memory: *mut [u8; SIZE],
    given: usize,
}

impl LdsGuard {
    /// Fills all but the first `given` bytes, which must be at most [`MAX_LDS`].
    pub(super) fn new(table: &Table, given: u32) -> Self {
        let memory = (table.dynamic_lds)();
        let given = given as usize;
        // SAFETY: the array is this thread's own, and no kernel is running on this thread.
        let bytes = unsafe { &mut *memory };
        bytes[given..].copy_from_slice(&FILLER.as_flattened()[given..]);
        Self { memory, given }
    }

    /// Fails if the kernel, which has ended, changed any of those bytes.
    pub(super) fn check(self) -> Result<(), Fault> {
        let Self { memory, given } = self;
        // SAFETY: as in `new`. The pointer keeps the guard from moving to another thread.
        let bytes = unsafe { &*memory };
        let filler = FILLER.as_flattened();
        if bytes[given..] == filler[given..] {
            return Ok(());
        }
        let mut used = SIZE;
        while bytes[used - 1] == filler[used - 1] {
            used -= 1;
        }
        Err(Fault::LdsOverrun { given, used })
    }
}
