//! Typed memory that we own.

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::Arc;

use bytemuck::Pod;

use super::Region;
use super::allocation::{Allocation, Origin};
use crate::Result;
use crate::handles::stream::Queue;

/// Device memory that holds elements of `T`, from [`Stream::upload`](crate::Stream::upload),
/// [`Stream::zeroed`](crate::Stream::zeroed) or [`Stream::pooled`](crate::Stream::pooled).
///
/// An element is [`Pod`], or a type like `bool` that has no padding but not every bit pattern.
///
/// It belongs to the stream that made it, and keeps that alive. Unless it is pooled, dropping it
/// waits for the work of every stream of the GPU.
///
/// ```
/// # let device = registry_runtime::Device::dry_run("gfx1100")?;
/// # let stream = device.stream()?;
/// let mut buffer = stream.zeroed::<f32>(4)?;
/// stream.upload_into(&[1.0, 2.0], buffer.view_mut(2..)?)?;
/// assert_eq!(stream.download(&buffer)?, [0.0, 0.0, 1.0, 2.0]);
/// # Ok::<(), registry_runtime::Error>(())
/// ```
pub struct Buffer<T> {
    allocation: Allocation,
    len: usize,
    elements: PhantomData<T>,
}

impl<T> Buffer<T> {
    /// # Safety
    ///
    /// It must be filled before it is read.
    pub(crate) unsafe fn uninitialized(
        queue: &Arc<Queue>,
        len: usize,
        origin: Origin,
    ) -> Result<Self> {
        let allocation = Allocation::new::<T>(queue, len, origin)?;
        Ok(Self {
            allocation,
            len,
            elements: PhantomData,
        })
    }

    #[inline]
    pub(super) fn whole(&self) -> Region<'_> {
        let Allocation { queue, start, .. } = &self.allocation;
        Region {
            queue,
            address: start.address(),
            len: self.len,
        }
    }
}

/// Host memory that the device can reach, from [`Stream::pinned`](crate::Stream::pinned).
///
/// Kernels can use it as they use a [`Buffer`], and [`Stream::copy`](crate::Stream::copy) moves
/// it to and from the device without waiting. The host's access waits for the stream instead.
///
/// Of the atomics, PCIe has only add, exchange and compare-and-swap. For the others a HIP kernel needs
/// the `_system` forms, such as `atomicOr_system`.
///
/// ```
/// # let device = registry_runtime::Device::dry_run("gfx1100")?;
/// # let stream = device.stream()?;
/// let on_device = stream.upload(&[1u8, 2, 3])?;
/// let mut on_host = stream.pinned::<u8>(3)?;
/// stream.copy(&on_device, &mut on_host)?; // returns at once
/// assert_eq!(on_host.as_slice()?, [1, 2, 3]); // waits for the copy
/// # Ok::<(), registry_runtime::Error>(())
/// ```
pub struct PinnedBuffer<T> {
    allocation: Allocation,
    /// Where the device sees it, which need not be where the host does.
    mapped: u64,
    len: usize,
    elements: PhantomData<T>,
}

impl<T: Pod> PinnedBuffer<T> {
    pub(crate) fn zeroed(queue: &Arc<Queue>, len: usize) -> Result<Self> {
        let allocation = Allocation::new::<T>(queue, len, Origin::Pinned)?;
        let host = allocation.start.as_raw();
        let mapped = if host.is_null() {
            0
        } else {
            queue.driver().mapped_address(host)?.addr() as u64
        };
        let buffer = Self {
            allocation,
            mapped,
            len,
            elements: PhantomData,
        };
        // SAFETY: it is host memory for `len` elements, which no one else knows of yet.
        unsafe { buffer.host().cast::<T>().write_bytes(0, len) };
        Ok(buffer)
    }

    /// Waits for the stream's work, and shows the elements.
    ///
    /// # Errors
    ///
    /// As [`Stream::synchronize`](crate::Stream::synchronize).
    pub fn as_slice(&self) -> Result<&[T]> {
        self.allocation.queue.synchronize()?;
        // SAFETY: earlier writes are done, and sending another needs `&mut self`.
        Ok(unsafe { self.host().as_ref() })
    }

    /// Waits for the stream's work, and lends the elements for writing.
    ///
    /// # Errors
    ///
    /// As [`Stream::synchronize`](crate::Stream::synchronize).
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        self.allocation.queue.synchronize()?;
        // SAFETY: earlier work is done, and sending more needs a borrow of `self`.
        Ok(unsafe { self.host().as_mut() })
    }

    fn host(&self) -> NonNull<[T]> {
        let start = NonNull::new(self.allocation.start.cast().as_raw());
        NonNull::slice_from_raw_parts(start.unwrap_or(NonNull::dangling()), self.len)
    }
}

impl<T> PinnedBuffer<T> {
    #[inline]
    pub(super) fn whole(&self) -> Region<'_> {
        Region {
            queue: &self.allocation.queue,
            address: self.mapped,
            len: self.len,
        }
    }
}
