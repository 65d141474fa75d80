//! Borrowed parts of device memory, and the methods that buffers share with them.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use bytemuck::{NoUninit, Pod};
use registry_model::contract::view_alignment;

use super::{Buffer, DevicePtr, PinnedBuffer, Region};
use crate::base::bail;
use crate::{Result, Stream};

/// A part of a buffer, to read: the device's `&[T]`.
///
/// ```
/// # let device = registry_runtime::Device::dry_run("gfx1100")?;
/// # let stream = device.stream()?;
/// let buffer = stream.upload(&[1u32, 2, 3, 4])?;
/// assert_eq!(stream.download(buffer.view(1..3)?)?, [2, 3]);
/// assert!(buffer.view(..5).is_err());
/// # Ok::<(), registry_runtime::Error>(())
/// ```
pub struct View<'a, T> {
    region: Region<'a>,
    elements: PhantomData<&'a [T]>,
}

/// A part of a buffer, to write: the device's `&mut [T]`.
///
/// ```
/// # let device = registry_runtime::Device::dry_run("gfx1100")?;
/// # let stream = device.stream()?;
/// let mut buffer = stream.upload(&[1u32, 2, 3, 4])?;
/// let (front, back) = buffer.split_at_mut(2)?;
/// stream.copy(front, back)?;
/// assert_eq!(stream.download(&buffer)?, [1, 2, 1, 2]);
/// # Ok::<(), registry_runtime::Error>(())
/// ```
pub struct ViewMut<'a, T> {
    region: Region<'a>,
    elements: PhantomData<&'a mut [T]>,
}

impl<'a, T: NoUninit> View<'a, T> {
    /// Treats memory of your own as a buffer of `stream`, for copies and safe launches.
    ///
    /// The CPU device knows only its buffers, its globals and [registered](crate::Device::register)
    /// memory. A kernel that touches any other is [out of bounds](crate::ErrorKind::OutOfBounds).
    ///
    /// # Safety
    ///
    /// `start` must point to `len` valid elements on the stream's device, aligned as the
    /// kernels' own type for them is: a `float4` needs 16 bytes, though `[f32; 4]` needs only 4.
    /// Until the stream has finished the work that uses the view, they must stay allocated, and
    /// nothing may write them except, once the view is gone, later work of this stream.
    pub unsafe fn from_raw(stream: &'a Stream, start: DevicePtr<T>, len: usize) -> Self {
        Self::new(Region {
            queue: &stream.queue,
            address: start.address(),
            len,
        })
    }

    /// The same bytes as elements of `U`: `f32`s as `[f32; 4]`, say, or bytes as `f16`s.
    ///
    /// ```
    /// # let device = registry_runtime::Device::dry_run("gfx1100")?;
    /// # let stream = device.stream()?;
    /// let buffer = stream.upload(&[1u32, 2, 3, 4, 5])?;
    /// let pairs = buffer.view(..4)?.cast::<[u32; 2]>()?;
    /// assert_eq!(stream.download(pairs)?, [[1, 2], [3, 4]]);
    /// assert!(buffer.view(1..)?.cast::<[u32; 2]>().is_err());
    /// # Ok::<(), registry_runtime::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless the bytes make whole elements, and
    /// start as an element of a buffer of `U` could: at a multiple of the largest power of two, up to
    /// 256, that divides its size. A kernel may take `[f32; 4]` for a `float4`, which needs all 16.
    pub fn cast<U: Pod>(self) -> Result<View<'a, U>> {
        self.region.cast::<T, U>().map(View::new)
    }
}

impl<'a, T: Pod> ViewMut<'a, T> {
    /// The same bytes as elements of `U`, to write.
    ///
    /// Any bytes must be a `T` too, so no kernel can spoil a `bool` this way:
    ///
    /// ```compile_fail,E0599
    /// fn spoil(flags: registry_runtime::ViewMut<'_, bool>) {
    ///     flags.cast::<u8>();
    /// }
    /// ```
    ///
    /// # Errors
    ///
    /// As [`View::cast`].
    pub fn cast<U: Pod>(self) -> Result<ViewMut<'a, U>> {
        self.region.cast::<T, U>().map(ViewMut::new)
    }
}

impl<'a, T: NoUninit> ViewMut<'a, T> {
    /// Treats memory of your own as a buffer of `stream`, for copies and safe launches.
    ///
    /// # Safety
    ///
    /// As [`View::from_raw`], but nothing else may read the elements either.
    pub unsafe fn from_raw(stream: &'a Stream, start: DevicePtr<T>, len: usize) -> Self {
        Self::new(Region {
            queue: &stream.queue,
            address: start.address(),
            len,
        })
    }
}

impl<T> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for View<'_, T> {}

impl Region<'_> {
    fn cast<T, U>(self) -> Result<Self> {
        let (bytes, size) = (self.len * size_of::<T>(), size_of::<U>());
        let element = std::any::type_name::<U>();
        if size == 0 || !bytes.is_multiple_of(size) {
            bail!(
                InvalidArgument,
                "{bytes} bytes are no whole number of `{element}`, which has {size}"
            );
        }
        let alignment = view_alignment(size as u64);
        if !self.address.is_multiple_of(alignment) {
            bail!(
                InvalidArgument,
                "a view of `{element}` must start at a multiple of {alignment} bytes, but this one \
                 starts {} past one",
                self.address % alignment
            );
        }
        Ok(Self {
            len: bytes / size,
            ..self
        })
    }

    fn part<T>(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let widen = |index: &usize| *index as u128;
        let start = match range.start_bound().map(widen) {
            Bound::Included(start) => start,
            Bound::Excluded(before) => before + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound().map(widen) {
            Bound::Included(last) => last + 1,
            Bound::Excluded(end) => end,
            Bound::Unbounded => widen(&self.len),
        };
        if start > end || end > widen(&self.len) {
            bail!(
                InvalidArgument,
                "{start}..{end} is not a range within {} elements",
                self.len
            );
        }
        let address = self.address + start as u64 * size_of::<T>() as u64;
        Ok(Self {
            address,
            len: (end - start) as usize,
            ..self
        })
    }
}

macro_rules! views {
    ($($view:ident),*) => {$(
        impl<'a, T> $view<'a, T> {
            fn new(region: Region<'a>) -> Self {
                Self { region, elements: PhantomData }
            }

            #[inline]
            pub(super) fn whole(&self) -> Region<'a> {
                self.region
            }
        }
    )*};
}
views!(View, ViewMut);

macro_rules! reading_methods {
    ($($name:ident $(<$lifetime:lifetime>)? for $borrow:lifetime),*) => {$(
        impl<$($lifetime,)? T> $name<$($lifetime,)? T> {
            /// The number of elements.
            pub fn len(&self) -> usize {
                self.whole().len
            }

            /// Whether it has no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// The device's address of its first element, which borrows nothing.
            pub fn ptr(&self) -> DevicePtr<T> {
                DevicePtr::at(self.whole().address)
            }

            /// The elements in `range`, to read; an error if that reaches past the end.
            pub fn view(&self, range: impl RangeBounds<usize>) -> Result<View<$borrow, T>> {
                self.whole().part::<T>(range).map(View::new)
            }
        }

        impl<$($lifetime,)? T> fmt::Debug for $name<$($lifetime,)? T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut fields = f.debug_struct(stringify!($name));
                fields.field("ptr", &self.ptr()).field("len", &self.len()).finish()
            }
        }
    )*};
}
reading_methods!(Buffer for '_, PinnedBuffer for '_, View<'a> for 'a, ViewMut<'a> for '_);

macro_rules! writing_methods {
    ($($ty:ty),*) => {$(
        impl<T> $ty {
            /// The elements in `range`, to write; an error if that reaches past the end.
            pub fn view_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
                self.whole().part::<T>(range).map(ViewMut::new)
            }

            /// The elements before `middle` and the rest, to write both at once; an error if `middle`
            /// is past the end.
            pub fn split_at_mut(&mut self, middle: usize) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>)> {
                let whole = self.whole();
                Ok((ViewMut::new(whole.part::<T>(..middle)?), ViewMut::new(whole.part::<T>(middle..)?)))
            }
        }
    )*};
}
writing_methods!(Buffer<T>, PinnedBuffer<T>, ViewMut<'_, T>);
