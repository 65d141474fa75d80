//! Packed arguments.

use std::fmt;
use std::marker::PhantomData;

use crate::KernelArg;
use crate::backend::{Extent, Extents};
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
pub struct Args<'a, K, const N: usize> {
    pub(super) packed: Padded<N>,
    /// The bytes of [`Extents::slices`].
    pub(super) extents: [u8; N],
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
        &self.packed.bytes
    }
}

/// The packed arguments, and zeros after them.
#[repr(C)]
pub(super) struct Padded<const N: usize> {
    bytes: [u8; N],
    zeros: [u8; PADDING],
}

impl<const N: usize> Padded<N> {
    #[inline(always)]
    pub fn new(bytes: [u8; N]) -> Self {
        Self {
            bytes,
            zeros: [0; PADDING],
        }
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[u8] {
        // SAFETY: `repr(C)` puts the two arrays first, with no gap.
        unsafe { std::slice::from_raw_parts(std::ptr::from_ref(self).cast(), N + PADDING) }
    }
}

impl<K, const N: usize> fmt::Debug for Args<'_, K, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Args({:02x?})", self.as_bytes())
    }
}

/// Builds [`Args`], for generated code.
#[doc(hidden)]
pub struct Packer<const N: usize> {
    bytes: [u8; N],
    extents: [u8; N],
}

impl<const N: usize> Packer<N> {
    #[inline(always)]
    #[allow(clippy::new_without_default)]
    pub fn new() -> Self {
        Self {
            bytes: [0; N],
            extents: [0; N],
        }
    }

    #[inline(always)]
    pub fn value<T: KernelArg>(&mut self, offset: usize, value: &T) -> &mut Self {
        value.write(&mut self.bytes[offset..offset + size_of::<T>()]);
        self
    }

    /// Packs the argument of a `*const` parameter, which is read-only however it was borrowed.
    #[inline(always)]
    pub fn pointer(&mut self, offset: usize, pointer: &impl Address) -> &mut Self {
        self.set_extent(offset, pointer.byte_length().map(Extent::Read));
        self.value(offset, &pointer.device_address())
    }

    /// Packs the argument of a `*mut` parameter.
    #[inline(always)]
    pub fn pointer_mut(&mut self, offset: usize, pointer: &impl Address) -> &mut Self {
        self.set_extent(offset, pointer.byte_length().map(Extent::Write));
        self.value(offset, &pointer.device_address())
    }

    #[inline(always)]
    fn set_extent(&mut self, offset: usize, extent: Option<Extent>) {
        if let Some(extent) = extent {
            let bytes = Extents::pack(extent);
            self.extents[offset..offset + bytes.len()].copy_from_slice(&bytes);
        }
    }

    #[inline(always)]
    pub fn finish<'a, K>(&self) -> Args<'a, K, N> {
        Args {
            packed: Padded::new(self.bytes),
            extents: self.extents,
            signature: PhantomData,
            buffers: PhantomData,
        }
    }
}
