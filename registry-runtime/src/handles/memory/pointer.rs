//! Device addresses.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use crate::KernelArg;
use crate::arg::Shape;

/// A device address, which may be null, foreign or dangling.
///
/// It owns and borrows nothing, so only `unsafe` launches take it. It can also be a field of an
/// argument struct, or an element of a buffer.
///
/// ```
/// # let device = registry_runtime::Device::dry_run("gfx1100")?;
/// # let stream = device.stream()?;
/// let buffer = stream.zeroed::<f32>(8)?;
/// let third = buffer.ptr().offset(2);
/// assert_eq!(third.address(), buffer.ptr().address() + 8);
/// # Ok::<(), registry_runtime::Error>(())
/// ```
#[repr(transparent)]
pub struct DevicePtr<T> {
    address: u64,
    pointee: PhantomData<fn() -> T>,
}

impl<T> DevicePtr<T> {
    pub(crate) const fn at(address: u64) -> Self {
        Self {
            address,
            pointee: PhantomData,
        }
    }

    /// The null pointer.
    pub const fn null() -> Self {
        Self::at(0)
    }

    /// Wraps a pointer from `hipMalloc` or from an allocator of your own.
    ///
    /// # Safety
    ///
    /// `raw` must be null or an address on the device, not on the host. Launches pass it on
    /// unchecked.
    pub unsafe fn from_raw(raw: *const T) -> Self {
        Self::at(raw.expose_provenance() as u64)
    }

    /// The pointer as HIP's functions take it.
    pub fn as_raw(self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.address as usize)
    }

    /// The address that a kernel receives.
    pub const fn address(self) -> u64 {
        self.address
    }

    /// Whether it is null.
    pub const fn is_null(self) -> bool {
        self.address == 0
    }

    /// The address `count` elements further on. It wraps around, and is not checked.
    #[must_use]
    pub const fn offset(self, count: isize) -> Self {
        Self::at(
            self.address
                .wrapping_add((count as u64).wrapping_mul(size_of::<T>() as u64)),
        )
    }

    /// The same address, with another element type.
    pub const fn cast<U>(self) -> DevicePtr<U> {
        DevicePtr::at(self.address)
    }
}

// Derives would ask the same traits of `T`.
impl<T> Clone for DevicePtr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for DevicePtr<T> {}

impl<T> Default for DevicePtr<T> {
    fn default() -> Self {
        Self::null()
    }
}

impl<T> PartialEq for DevicePtr<T> {
    fn eq(&self, other: &Self) -> bool {
        self.address == other.address
    }
}

impl<T> Eq for DevicePtr<T> {}

impl<T> Hash for DevicePtr<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.address.hash(state);
    }
}

impl<T> fmt::Debug for DevicePtr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DevicePtr({:#x})", self.address)
    }
}

// SAFETY: it is a `u64`, and no safe function goes through it.
unsafe impl<T> Zeroable for DevicePtr<T> {}
// SAFETY: as above.
unsafe impl<T: 'static> Pod for DevicePtr<T> {}

// SAFETY: a pointer on the GPU is a 64-bit address.
unsafe impl<T> KernelArg for DevicePtr<T> {
    type Pointee = T;
    const SHAPE: &'static Shape = &Shape::pointer_to::<T>();

    #[inline]
    fn write(&self, out: &mut [u8]) {
        self.address.write(out);
    }
}
