//! Temporary memory that a launch can use without allocating.

use std::mem::MaybeUninit;

/// Calls `work` with room for `len` elements: on the stack, unless that is more than `N`.
#[inline(always)]
pub(crate) fn with_scratch<T, const N: usize, R>(
    len: usize,
    work: impl FnOnce(&mut [MaybeUninit<T>]) -> R,
) -> R {
    let mut stack = [const { MaybeUninit::uninit() }; N];
    let mut heap;
    work(match stack.get_mut(..len) {
        Some(room) => room,
        None => {
            heap = Box::new_uninit_slice(len);
            &mut heap
        }
    })
}

/// Calls `work` with `len` zero bytes.
pub(crate) fn with_zeros<R>(len: usize, work: impl FnOnce(&mut [u8]) -> R) -> R {
    with_scratch::<u8, 4096, _>(len, |room| {
        room.fill(MaybeUninit::new(0));
        // SAFETY: it has just been filled.
        work(unsafe { &mut *(std::ptr::from_mut(room) as *mut [u8]) })
    })
}
