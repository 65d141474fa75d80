//! Memory that kernels can reach, and the traits through which it is passed to them.

mod allocation;
mod buffer;
mod pointer;
mod registration;
mod view;

pub(crate) use allocation::Origin;
pub use buffer::{Buffer, PinnedBuffer};
pub use pointer::DevicePtr;
pub use registration::Registration;
pub use view::{View, ViewMut};

use crate::handles::stream::Queue;

/// A run of elements, and the stream that orders their use.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    pub(crate) queue: &'a Queue,
    pub(crate) address: u64,
    pub(crate) len: usize,
}

pub(crate) mod sealed {
    /// Has a device address.
    pub trait Address {
        fn device_address(&self) -> u64;

        /// The bytes from there that a kernel may touch; `None` if only the allocation limits it.
        fn byte_length(&self) -> Option<u64>;
    }

    /// Seals the element type too. Without it, another crate could implement `Slice<Its>` for a
    /// buffer of bytes.
    pub trait Reads<T: ?Sized> {}

    /// Likewise, or it could implement `SliceMut<Its>` for a shared borrow.
    pub trait Writes<T: ?Sized> {}

    /// Has a length and a stream too.
    pub trait Bounded {
        fn region(&self) -> super::Region<'_>;
    }

    /// The pointee of `*const c_void`. It is unsized so that it differs from every element type.
    pub struct Any(#[expect(dead_code)] [u8]);
}
use sealed::{Address, Any, Bounded, Reads, Writes};

/// An argument for a `*const T` parameter: a [`DevicePtr<T>`], or any [`Slice<T>`].
///
/// Without `T` it stands for `*const c_void`, and takes any element type. A host pointer is never
/// one, even to [registered](crate::Device::register) memory, which has an address of its own:
///
/// ```compile_fail,E0277
/// fn launch(_: impl registry_runtime::ConstPtr<f32>) {}
/// launch([1.0f32].as_ptr());
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not device memory that holds `{T}`",
    note = "pass `&buffer`, a view or a `DevicePtr`; `stream.upload` makes a buffer from host memory"
)]
pub trait ConstPtr<T: ?Sized = Any>: Address + Reads<T> {}

/// An argument for a `*mut T` parameter: a [`DevicePtr<T>`], or any [`SliceMut<T>`].
///
/// Without `T` it stands for `*mut c_void`, and takes any element type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not writable device memory that holds `{T}`",
    note = "pass `&mut buffer`, a mutable view or a `DevicePtr`; `stream.upload` makes a buffer from host memory"
)]
pub trait MutPtr<T: ?Sized = Any>: ConstPtr<T> + Writes<T> {}

/// Memory of known length to read: a [`View`], a [`ViewMut`], or a reference to one of those, to
/// a [`Buffer`] or to a [`PinnedBuffer`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not device memory that holds a known number of `{T}`",
    note = "pass `&buffer` or a view; `stream.upload` makes a buffer from host memory"
)]
pub trait Slice<T>: ConstPtr<T> + Bounded {}

/// Memory of known length to write: a [`ViewMut`], or a mutable reference to one, to a [`Buffer`]
/// or to a [`PinnedBuffer`].
///
/// These traits are sealed, so neither a shared borrow nor a buffer of another type can be made
/// to pass:
///
/// ```compile_fail,E0277
/// # use registry_runtime::{Buffer, MutPtr, SliceMut};
/// struct Mine;
/// impl MutPtr<Mine> for &Buffer<Mine> {}
/// impl SliceMut<Mine> for &Buffer<Mine> {}
/// ```
///
/// ```compile_fail,E0277
/// # use registry_runtime::{Buffer, ConstPtr, Slice};
/// struct Mine(u64);
/// impl ConstPtr<Mine> for &Buffer<u8> {}
/// impl Slice<Mine> for &Buffer<u8> {}
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not writable device memory that holds a known number of `{T}`",
    note = "pass `&mut buffer` or a mutable view; `stream.upload` makes a buffer from host memory"
)]
pub trait SliceMut<T>: Slice<T> + MutPtr<T> {}

macro_rules! pointer {
    ($ty:ty: $($trait:ident),*) => {$(
        impl<T> $trait<T> for $ty {}
        #[diagnostic::do_not_recommend]
        impl<T> $trait<Any> for $ty {}
    )*};
}

macro_rules! readable {
    ($($ty:ty),*) => {$(
        impl<T> Bounded for $ty {
            #[inline]
            fn region(&self) -> Region<'_> {
                self.whole()
            }
        }

        impl<T> Address for $ty {
            #[inline]
            fn device_address(&self) -> u64 {
                self.whole().address
            }

            #[inline]
            fn byte_length(&self) -> Option<u64> {
                Some(self.whole().len.wrapping_mul(size_of::<T>()) as u64)
            }
        }

        pointer!($ty: Reads, ConstPtr);
        impl<T> Slice<T> for $ty {}
    )*};
}

macro_rules! writable {
    ($($ty:ty),*) => {$(
        readable!($ty);
        pointer!($ty: Writes, MutPtr);
        impl<T> SliceMut<T> for $ty {}
    )*};
}

readable!(
    &Buffer<T>,
    &PinnedBuffer<T>,
    View<'_, T>,
    &View<'_, T>,
    &ViewMut<'_, T>
);
writable!(
    &mut Buffer<T>,
    &mut PinnedBuffer<T>,
    ViewMut<'_, T>,
    &mut ViewMut<'_, T>
);

impl<T> Address for DevicePtr<T> {
    #[inline]
    fn device_address(&self) -> u64 {
        self.address()
    }

    #[inline]
    fn byte_length(&self) -> Option<u64> {
        None
    }
}

pointer!(DevicePtr<T>: Reads, ConstPtr, Writes, MutPtr);

/// The part of a slice that the manifest promises a safe kernel stays within. Like a [`DevicePtr`],
/// it borrows nothing.
#[doc(hidden)]
pub struct Promised<T> {
    pub(crate) start: DevicePtr<T>,
    /// `None` for an optional slice that is absent, and so has no memory.
    pub(crate) len: Option<u64>,
}

impl<T> Clone for Promised<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Promised<T> {}

impl<T> Address for Promised<T> {
    #[inline]
    fn device_address(&self) -> u64 {
        self.start.address()
    }

    #[inline]
    fn byte_length(&self) -> Option<u64> {
        Some(self.len.unwrap_or(0).wrapping_mul(size_of::<T>() as u64))
    }
}

impl<T> Reads<T> for Promised<T> {}
impl<T> Writes<T> for Promised<T> {}
#[diagnostic::do_not_recommend]
impl<T> ConstPtr<T> for Promised<T> {}
#[diagnostic::do_not_recommend]
impl<T> MutPtr<T> for Promised<T> {}
