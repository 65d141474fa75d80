//! The body of the generated launch functions.

use super::args::Padded;
use crate::backend::{Extent, Extents};
use crate::{Args, Kernel, Launch, Result, Stream};

/// The body of an unsafe launch function, which has held `args` to the kernel's `requires` itself.
///
/// # Safety
///
/// As [`Function::launch`](crate::Function::launch), and `N` must be the kernel's `args_size`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub unsafe fn launch<K, const N: usize>(
    kernel: &'static Kernel<K>,
    stream: &Stream,
    launch: Launch,
    args: Args<'_, K, N>,
) -> Result<()> {
    // SAFETY: passed on to the caller.
    unsafe { launch_within(kernel, stream, launch, args, Extent::Allocation) }
}

/// Loads `kernel` unless that has been done, and launches it. `others` is the extent of each
/// argument that is no slice.
///
/// Each path lends out only its own copies. So on the path to a GPU the optimiser still knows a
/// constant block, and never works out the extents.
///
/// # Safety
///
/// As [`launch`].
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) unsafe fn launch_within<K, const N: usize>(
    kernel: &'static Kernel<K>,
    stream: &Stream,
    launch: Launch,
    args: Args<'_, K, N>,
    others: Extent,
) -> Result<()> {
    let processor = stream.device().processor;
    match kernel.loaded.find(|it| it.is_on(processor)) {
        Some(loaded) if loaded.callee.is_inlined() => {
            let (launch, packed) = (launch, Padded::new(*args.as_bytes()));
            let unused = Extents::with_raw_pointers(&[]);
            // SAFETY: it is on the stream's device, and the rest is passed on to the caller.
            unsafe { loaded.send(stream, &launch, packed.as_slice(), unused) }
        }
        _ => {
            let (launch, bytes, slices) = (launch, *args.as_bytes(), args.extents);
            let extents = Extents {
                slices: &slices,
                others,
            };
            // SAFETY: passed on to the caller.
            unsafe { load_and_launch(kernel.untyped(), stream, &launch, &bytes, extents) }
        }
    }
}

/// A kernel's first launch on a GPU, and each launch that is not inlined.
///
/// # Safety
///
/// As [`launch`].
#[cold]
unsafe fn load_and_launch(
    kernel: &'static Kernel,
    stream: &Stream,
    launch: &Launch,
    args: &[u8],
    extents: Extents<'_>,
) -> Result<()> {
    let loaded = kernel.load(stream.device())?.loaded;
    // SAFETY: passed on to the caller.
    unsafe { loaded.launch(stream, launch, args, args.len(), extents) }
}
