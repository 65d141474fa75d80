//! Streams: ordered queues of work on one device.

use std::cell::Cell;
use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use crate::backend::{Driver, Handle, Pool, with_room};
use crate::base::bail;
use crate::handles::memory::{Origin, Region};
use crate::{Buffer, Device, ErrorKind, Event, PinnedBuffer, Result, Slice, SliceMut};

/// A queue of copies and launches, which run in order.
///
/// A buffer belongs to the stream that made it, and safe calls refuse another stream's. So all
/// use of a buffer is in order, with no further synchronisation.
///
/// ```
/// let stream = registry_runtime::Device::dry_run("gfx1100")?.stream()?;
/// let from = stream.upload(&[1u32, 2, 3])?;
/// let mut to = stream.zeroed::<u32>(3)?;
/// stream.copy(&from, &mut to)?;
/// assert_eq!(stream.download(&to)?, [1, 2, 3]);
/// # Ok::<(), registry_runtime::Error>(())
/// ```
///
/// Besides its own errors, any method fails with [`Device`](crate::ErrorKind::Device) if HIP does,
/// as HIP 7 does after a kernel's fault. While a graph [captures](Stream::as_raw) the stream, one that waits or
/// allocates fails with [`InvalidArgument`](crate::ErrorKind::InvalidArgument).
///
/// A stream can move to another thread, but cannot be shared:
///
/// ```compile_fail,E0277
/// fn share(_: impl Sync) {}
/// share(registry_runtime::Device::dry_run("gfx1100").unwrap().stream().unwrap());
/// ```
pub struct Stream {
    pub(crate) queue: Arc<Queue>,
    not_sync: PhantomData<Cell<()>>,
}

/// The stream itself, which lives as long as its buffers and events.
pub(crate) struct Queue {
    pub device: Device,
    /// This is null unless the device is a GPU.
    pub handle: Handle,
    /// Whether we made the stream, and so must destroy it.
    owned: bool,
    pub pool: Arc<Pool>,
}

impl Stream {
    pub(crate) fn create(device: &Device) -> Result<Self> {
        let driver = device.processor.driver();
        let handle = with_room(driver, &[ErrorKind::OutOfMemory], || driver.create_stream())?;
        Ok(Self::new(device, handle, true))
    }

    /// Borrows a `hipStream_t`, which may be the null stream. It is never destroyed.
    ///
    /// Each call makes a distinct `Stream`, which owns only the buffers that it makes. A device
    /// that is not a GPU ignores `raw`.
    ///
    /// # Safety
    ///
    /// `raw` must be a stream of `device`, from the HIP library that this crate uses, and must
    /// outlive the result and its buffers and events. With `hipStreamPerThread`, all of those
    /// must stay on this thread. See also [`Stream::as_raw`] on graphs.
    pub unsafe fn from_raw(device: &Device, raw: *mut c_void) -> Self {
        let handle = device.processor.driver().borrow_stream(raw);
        Self::new(device, handle, false)
    }

    fn new(device: &Device, handle: Handle, owned: bool) -> Self {
        let queue = Queue {
            device: device.clone(),
            handle,
            owned,
            pool: Pool::new(device.processor.driver()),
        };
        Self {
            queue: Arc::new(queue),
            not_sync: PhantomData,
        }
    }

    /// The `hipStream_t`; null if the device is not a GPU.
    ///
    /// While you capture it in a graph, launches and [`Stream::copy`] are captured, all that would
    /// wait or allocate is an error, and a buffer that is dropped is leaked. Replaying the graph
    /// is as unsafe as a launch: its buffers must still be alive, and not otherwise in use.
    pub fn as_raw(&self) -> *mut c_void {
        self.queue.handle.0
    }

    /// The device that it runs on.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.queue.device
    }

    /// Waits until all the work sent so far is done.
    ///
    /// # Errors
    ///
    /// [`Device`](crate::ErrorKind::Device) if a kernel has failed. A launch on a GPU does not
    /// wait, so this is where its fault shows. That needs HIP 7: HIP 5 and 6 abort the process.
    pub fn synchronize(&self) -> Result<()> {
        self.queue.synchronize()
    }

    /// Marks the work sent so far, to wait for it or to time it.
    pub fn record(&self) -> Result<Event> {
        Event::record(&self.queue)
    }

    /// Makes its later work wait for an event of any stream.
    ///
    /// On a GPU this does not block the host. The other devices have to wait for a GPU's event now.
    pub fn wait(&self, event: &Event) -> Result<()> {
        event.delay(&self.queue)
    }

    /// Allocates `len` elements, all zero.
    ///
    /// # Errors
    ///
    /// [`OutOfMemory`](crate::ErrorKind::OutOfMemory) if the device has no room.
    pub fn zeroed<T: NoUninit + Zeroable>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: it is filled before anyone sees it.
        let mut buffer = unsafe { Buffer::uninitialized(&self.queue, len, Origin::Device) }?;
        self.zero(&mut buffer)?;
        Ok(buffer)
    }

    /// As [`Stream::zeroed`], but dropping the buffer waits for nothing: the stream keeps the memory
    /// for its later pooled buffers. A buffer takes at most twice its size, or 256 bytes.
    ///
    /// The pool holds at most twice what its buffers have held at once, plus 64 MiB; to stay within
    /// that, this call frees old memory, which waits for the device. All of it is freed when the stream
    /// is dropped, or when any allocation finds the device full. If another stream uses the buffer,
    /// through an unsafe launch, make this stream [`wait`](Stream::wait) for that work before the drop.
    ///
    /// # Errors
    ///
    /// [`OutOfMemory`](crate::ErrorKind::OutOfMemory) if the device has no room.
    pub fn pooled<T: NoUninit + Zeroable>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: it is filled before anyone sees it.
        let mut buffer = unsafe { Buffer::uninitialized(&self.queue, len, Origin::Pool) }?;
        self.zero(&mut buffer)?;
        Ok(buffer)
    }

    /// Allocates `len` elements of pinned host memory, all zero.
    ///
    /// # Errors
    ///
    /// [`OutOfMemory`](crate::ErrorKind::OutOfMemory) if the host has no room.
    pub fn pinned<T: Pod>(&self, len: usize) -> Result<PinnedBuffer<T>> {
        PinnedBuffer::zeroed(&self.queue, len)
    }

    /// Allocates a copy of `values`, and waits until it is made.
    ///
    /// # Errors
    ///
    /// [`OutOfMemory`](crate::ErrorKind::OutOfMemory) if the device has no room.
    pub fn upload<T: NoUninit>(&self, values: &[T]) -> Result<Buffer<T>> {
        // SAFETY: it is filled before anyone sees it.
        let mut buffer =
            unsafe { Buffer::uninitialized(&self.queue, values.len(), Origin::Device) }?;
        self.upload_into(values, &mut buffer)?;
        Ok(buffer)
    }

    /// Copies `from` over `to`, which must be as long, and waits until that is done.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the lengths differ, or a buffer
    /// belongs to another stream.
    pub fn upload_into<T: NoUninit>(&self, from: &[T], to: impl SliceMut<T>) -> Result<()> {
        let target = self.pointer_to(to.region(), from.len())?;
        // SAFETY: both hold that many bytes, and `to` is borrowed exclusively.
        unsafe {
            self.queue
                .copy_and_wait(from.as_ptr().cast(), target, size_of_val(from))
        }
    }

    /// Waits for the work sent so far, and returns a copy of `from`.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if `from` belongs to another stream,
    /// or a kernel has left an invalid value in it, such as a `bool` of 2.
    pub fn download<T: CheckedBitPattern>(&self, from: impl Slice<T>) -> Result<Vec<T>> {
        let len = from.region().len;
        let source = self.pointer_to(from.region(), len)?;
        let mut values = Vec::<T>::new();
        // A device's pools may be in the host's memory.
        with_room(self.queue.driver(), &[ErrorKind::OutOfMemory], || {
            if values.try_reserve_exact(len).is_err() {
                bail!(
                    OutOfMemory,
                    "the host has no room for {len} elements of {} bytes",
                    size_of::<T>()
                );
            }
            Ok(())
        })?;
        let start = values.as_mut_ptr().cast::<T::Bits>();
        // SAFETY: both have room for `len` elements. `T::Bits` has the layout of `T`, and any
        // bytes are one.
        let unchecked = unsafe {
            start.write_bytes(0, len);
            self.queue
                .copy_and_wait(source, start.cast(), len * size_of::<T>())?;
            std::slice::from_raw_parts(start, len)
        };
        if let Some(index) = unchecked
            .iter()
            .position(|bits| !T::is_valid_bit_pattern(bits))
        {
            bail!(
                InvalidArgument,
                "element {index} of the buffer is not a valid `{}`; a kernel has written it as \
                 another type, so check that kernel's `args`",
                std::any::type_name::<T>()
            );
        }
        // SAFETY: each of the `len` elements is a valid `T`.
        unsafe { values.set_len(len) };
        Ok(values)
    }

    /// Waits for the work sent so far, and copies `from` over `to`, which must be as long.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the lengths differ, or a buffer
    /// belongs to another stream.
    pub fn download_into<T: Pod>(&self, from: impl Slice<T>, to: &mut [T]) -> Result<()> {
        let source = self.pointer_to(from.region(), to.len())?;
        // SAFETY: both hold that many bytes, `to` is borrowed exclusively, and any bytes are a `T`.
        unsafe {
            self.queue
                .copy_and_wait(source, to.as_mut_ptr().cast(), size_of_val(to))
        }
    }

    /// Copies `from` over `to`, which must be as long, without waiting. Either may be pinned; if both
    /// are, HIP waits for the stream.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the lengths differ, or a buffer
    /// belongs to another stream.
    pub fn copy<T: NoUninit>(&self, from: impl Slice<T>, to: impl SliceMut<T>) -> Result<()> {
        let len = from.region().len;
        let source = self.pointer_to(from.region(), len)?;
        let target = self.pointer_to(to.region(), len)?;
        // SAFETY: both hold that many bytes, and `to` is borrowed exclusively. They belong to this
        // stream, so the copy is over before they are freed, reused or shown to the host.
        unsafe { self.queue.copy(source, target, len * size_of::<T>()) }
    }

    /// Sets every byte of `slice` to zero, without waiting.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if `slice` belongs to another stream.
    pub fn zero<T: NoUninit + Zeroable>(&self, slice: impl SliceMut<T>) -> Result<()> {
        let region = slice.region();
        let target = self.pointer_to(region, region.len)?;
        let size = region.len * size_of::<T>();
        if size == 0 {
            return Ok(());
        }
        // SAFETY: as in `copy`.
        unsafe { self.queue.driver().zero(self.queue.handle, target, size) }
    }

    /// The start of `region`, if it is this stream's and has `len` elements.
    fn pointer_to(&self, region: Region<'_>, len: usize) -> Result<*mut c_void> {
        self.check_owns(region)?;
        if region.len != len {
            bail!(
                InvalidArgument,
                "the two sides of a copy have {len} and {} elements; take a view to copy a part",
                region.len
            );
        }
        Ok(crate::DevicePtr::at(region.address).as_raw())
    }

    #[inline]
    pub(crate) fn check_owns(&self, region: Region<'_>) -> Result<()> {
        if !std::ptr::eq(region.queue, &*self.queue) {
            bail!(
                InvalidArgument,
                "the buffer belongs to another stream; use the one that made it"
            );
        }
        Ok(())
    }
}

impl Queue {
    pub fn driver(&self) -> &'static dyn Driver {
        self.device.processor.driver()
    }

    /// Waiting or allocating would ruin a capture, and a captured copy would keep a host address.
    pub fn check_not_capturing(&self) -> Result<()> {
        // SAFETY: the handle lives as long as `self`.
        if unsafe { self.driver().is_capturing(self.handle) }? {
            bail!(
                InvalidArgument,
                "a stream cannot wait or allocate while a graph is capturing it"
            );
        }
        Ok(())
    }

    pub fn synchronize(&self) -> Result<()> {
        self.check_not_capturing()?;
        // SAFETY: the handle lives as long as `self`.
        unsafe { self.driver().synchronize(self.handle) }
    }

    /// # Safety
    ///
    /// The two must be apart, and valid for `size` bytes until the stream has done the copy.
    unsafe fn copy(&self, from: *const c_void, to: *mut c_void, size: usize) -> Result<()> {
        if size == 0 {
            return Ok(());
        }
        // SAFETY: passed on to the caller.
        unsafe { self.driver().copy(self.handle, from, to, size) }
    }

    /// # Safety
    ///
    /// The two must be apart, and valid for `size` bytes during the call.
    pub unsafe fn copy_and_wait(
        &self,
        from: *const c_void,
        to: *mut c_void,
        size: usize,
    ) -> Result<()> {
        self.check_not_capturing()?;
        if size > 0 {
            // SAFETY: passed on to the caller, as the copy is over when this returns.
            unsafe { self.driver().copy_and_wait(self.handle, from, to, size) }?;
        }
        // Callers promise to have waited, also after a copy of nothing.
        self.synchronize()
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // Under a capture the wait fails, and the blocks are leaked: freeing them would ruin it.
        if !self.pool.has_idle_blocks() || self.synchronize().is_ok() {
            let _ = self.pool.release();
        }
        if self.owned {
            // SAFETY: nothing else holds the handle. HIP finishes the stream's work first.
            let _ = unsafe { self.driver().destroy_stream(self.handle) };
        }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream")
            .field("device", self.device())
            .field("raw", &self.as_raw())
            .finish()
    }
}
