//! Packed arguments.

use std::fmt;
use std::marker::PhantomData;

use crate::KernelArg;
use crate::handles::memory::sealed::Address;

/// Room for a compiler's 256 bytes of hidden arguments and their alignment, so that HIP can be
/// given a whole kernarg segment with no copy.
const PADDING: usize = 256 + 16;

/// The `N` bytes of explicit arguments for a kernel with the signature `K`.
///
/// Each kernel's generated `args` function makes them, with no device and no HIP. Every argument
/// lies at the offset that the code object gives, and all other bytes are zero. The buffers that
/// they point to stay borrowed for `'a`.
///
/// ```
/// # use runtime_tests as kernels;
/// use registry_runtime::DevicePtr;
///
/// let args = kernels::saxpy::args(3, 2.0, DevicePtr::null(), DevicePtr::null());
/// assert_eq!(args.as_bytes()[4..8], 2.0f32.to_le_bytes());
/// # Ok::<(), registry_runtime::Error>(())
/// ```
#[repr(C)]
pub struct Args<'a, K, const N: usize> {
    bytes: [u8; N],
    zeros: [u8; PADDING],
    signature: PhantomData<fn() -> K>,
    buffers: PhantomData<&'a ()>,
}

impl<K, const N: usize> Args<'_, K, N> {
    /// The bytes, for a launcher of your own.
    ///
    /// HIP may read as far as [`Code::segment_size`](crate::Code::segment_size), whatever length
    /// it is told, so pad them with zeros to that size before passing them as `extra`.
    #[inline]
    pub fn as_bytes(&self) -> &[u8; N] {
        &self.bytes
    }

    #[inline(always)]
    pub(crate) fn padded(&self) -> &[u8] {
        // SAFETY: `repr(C)` puts the two arrays first, with no gap.
        unsafe { std::slice::from_raw_parts(std::ptr::from_ref(self).cast(), N + PADDING) }
    }
}

impl<K, const N: usize> fmt::Debug for Args<'_, K, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Args({:02x?})", self.bytes)
    }
}

/// Builds [`Args`], for generated code.
#[doc(hidden)]
pub struct Packer<const N: usize>([u8; N]);

impl<const N: usize> Packer<N> {
    #[inline(always)]
    #[allow(clippy::new_without_default)]
    pub fn new() -> Self {
        Self([0; N])
    }

    #[inline(always)]
    pub fn value<T: KernelArg>(&mut self, offset: usize, value: &T) -> &mut Self {
        value.write(&mut self.0[offset..offset + size_of::<T>()]);
        self
    }

    #[inline(always)]
    pub fn pointer(&mut self, offset: usize, pointer: &impl Address) -> &mut Self {
        self.value(offset, &pointer.device_address())
    }

    #[inline(always)]
    pub fn finish<'a, K>(&self) -> Args<'a, K, N> {
        Args {
            bytes: self.0,
            zeros: [0; PADDING],
            signature: PhantomData,
            buffers: PhantomData,
        }
    }
}
