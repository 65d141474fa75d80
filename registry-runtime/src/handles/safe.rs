//! The checks that make a safe launch function safe.

use crate::backend::Extent;
use crate::base::bail;
use crate::handles::launch_function::launch_within;
use crate::handles::memory::{Promised, Region};
use crate::{Args, DevicePtr, Kernel, Launch, Result, Slice, SliceMut, Stream};

/// One call of a safe launch function. A product is given as its factors, each cast to `i128`.
#[doc(hidden)]
pub struct SafeCall<'a, K: 'static> {
    kernel: &'static Kernel<K>,
    stream: &'a Stream,
}

impl<'a, K> SafeCall<'a, K> {
    #[inline]
    pub fn new(kernel: &'static Kernel<K>, stream: &'a Stream) -> Self {
        Self { kernel, stream }
    }

    /// The first `length` elements of the argument `name`, if it is long enough and belongs to the stream.
    #[inline]
    pub fn slice<T>(
        &self,
        name: &str,
        slice: &impl Slice<T>,
        length: &[i128],
    ) -> Result<Promised<T>> {
        let region = slice.region();
        match self.check(region, length) {
            Ok(len) => Ok(Promised {
                start: DevicePtr::at(region.address),
                len,
            }),
            Err(error) => Err(error.context(format_args!(
                "argument `{name}` of `{}`",
                self.kernel.name()
            ))),
        }
    }

    /// As [`Self::slice`], for an argument that the kernel writes.
    #[inline]
    pub fn slice_mut<T>(
        &self,
        name: &str,
        slice: &impl SliceMut<T>,
        length: &[i128],
    ) -> Result<Promised<T>> {
        self.slice(name, slice, length)
    }

    /// Returns the number of elements that the kernel needs.
    #[inline]
    fn check(&self, region: Region<'_>, length: &[i128]) -> Result<u64> {
        self.stream.check_owns(region)?;
        let needed = product(length)?;
        if (region.len as u64) < needed {
            bail!(
                InvalidArgument,
                "it has {} elements, but the kernel needs {needed}",
                region.len
            );
        }
        Ok(needed)
    }

    /// Launches `threads`, in up to three dimensions, rounded up to whole blocks.
    ///
    /// # Safety
    ///
    /// The kernel must be `unsafe-assume-safe`, every pointer in `args` must come from
    /// [`Self::slice`] or [`Self::slice_mut`], and the slices must still be borrowed.
    #[inline]
    pub unsafe fn launch<const N: usize>(
        &self,
        threads: &[&[i128]],
        block: [u32; 3],
        dynamic_lds: u32,
        args: Args<'_, K, N>,
    ) -> Result<()> {
        let threads = thread_counts(threads).map_err(|error| {
            error.context(format_args!(
                "the number of threads of `{}`",
                self.kernel.name()
            ))
        })?;
        let launch = Launch::covering(threads, block).dynamic_lds(dynamic_lds);
        // SAFETY: the kernel's author promised that it stays within the slices. They belong to
        // this stream, so all other use of them, and their release, is ordered with this launch.
        unsafe { launch_within(self.kernel, self.stream, launch, args, Extent::Nothing) }
    }
}

#[inline]
fn thread_counts(products: &[&[i128]]) -> Result<[u32; 3]> {
    let mut counts = [1; 3];
    for (count, factors) in counts.iter_mut().zip(products) {
        let threads = product(factors)?;
        let Ok(threads) = threads.try_into() else {
            bail!(
                InvalidLaunch,
                "{threads} in one dimension is over the limit of {}",
                u32::MAX
            );
        };
        *count = threads;
    }
    Ok(counts)
}

#[inline]
fn product(factors: &[i128]) -> Result<u64> {
    let mut product = 1u64;
    for &factor in factors {
        let Ok(factor) = u64::try_from(factor) else {
            bail!(InvalidArgument, "it depends on a negative number, {factor}");
        };
        let Some(next) = product.checked_mul(factor) else {
            bail!(InvalidArgument, "{product} * {factor} overflows 64 bits");
        };
        product = next;
    }
    Ok(product)
}
