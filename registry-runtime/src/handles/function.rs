//! A kernel that is loaded on a device: its launches, phases and globals.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;

use bytemuck::Pod;
use registry_model::names::is_phase_named;

use crate::arg::KernelArg;
use crate::backend::{Callee, Extents};
use crate::base::{bail, with_zeros};
use crate::loading::LoadedFunction;
use crate::{Args, DevicePtr, Kernel, Launch, Result, Stream, Untyped};

/// A kernel with the signature `K`, loaded on one device and ready to launch.
///
/// It comes from [`Kernel::load`] or a [`Selection`](crate::Selection), and is a plain reference
/// that any thread can copy and keep, as loaded code stays for the life of the process.
///
/// ```
/// # use runtime_tests as kernels;
/// # use registry_runtime::Launch;
/// # let device = registry_runtime::Device::dry_run("gfx1100")?;
/// # let stream = device.stream()?;
/// let function = kernels::SAXPY.load(&device)?;
/// let x = stream.zeroed::<f32>(1000)?;
/// let mut y = stream.zeroed::<f32>(1000)?;
/// let args = kernels::saxpy::args(1000, 2.0, &x, &mut y);
/// // SAFETY: both buffers have 1000 elements.
/// unsafe { function.launch(&stream, Launch::linear(1000, 256), &args)? };
/// # Ok::<(), registry_runtime::Error>(())
/// ```
pub struct Function<K = Untyped> {
    pub(super) loaded: &'static LoadedFunction,
    signature: PhantomData<fn() -> K>,
}

impl<K> Function<K> {
    #[inline]
    pub(crate) fn new(loaded: &'static LoadedFunction) -> Self {
        Self {
            loaded,
            signature: PhantomData,
        }
    }

    /// Checks `launch` against the kernel's and the device's limits, and sends it to `stream`.
    ///
    /// On a GPU it does not wait. After a thread's first call it takes no lock, and allocates nothing
    /// for a kernarg segment of up to 4 KiB. `args` can be reused at once, also under graph capture.
    ///
    /// The CPU device holds the kernel to the length of each buffer and view in `args`, and to the
    /// allocation of each [`DevicePtr`].
    ///
    /// # Errors
    ///
    /// [`InvalidLaunch`](crate::ErrorKind::InvalidLaunch) if `launch` is beyond a limit,
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if `stream` is of another device or `args`
    /// do not meet the kernel's `requires` or what its code assumes, and
    /// [`Device`](crate::ErrorKind::Device) if the device refuses. The CPU device also returns the kernel's
    /// own fault, such as [`OutOfBounds`](crate::ErrorKind::OutOfBounds) or [`Race`](crate::ErrorKind::Race).
    ///
    /// # Safety
    ///
    /// The audit vouches for the layout of the arguments, not for what the kernel does. With
    /// these values and this geometry:
    ///
    /// - it must only touch memory that is allocated, and only write through `*mut` parameters;
    /// - that memory must stay allocated, and free of conflicting use, until it has finished. The
    ///   stream's own buffers see to this if they are passed as `&mut` wherever it writes;
    /// - it must leave valid values in buffers, such as only 0 or 1 in a `bool`;
    /// - its threads must not race with each other;
    /// - if it writes a `__device__` variable, no other stream or thread may use that meanwhile;
    /// - on the CPU device, the host must not borrow a pinned buffer meanwhile if the kernel has a
    ///   raw pointer to it.
    #[inline]
    pub unsafe fn launch<const N: usize>(
        &self,
        stream: &Stream,
        launch: Launch,
        args: &Args<'_, K, N>,
    ) -> Result<()> {
        let packed = args.packed.as_slice();
        let extents = Extents::with_raw_pointers(&args.extents);
        // SAFETY: passed on to the caller.
        unsafe { self.loaded.launch(stream, &launch, packed, N, extents) }
    }

    /// Launches with arguments that you packed, which must be [`Kernel::args_size`] bytes long.
    ///
    /// # Errors
    ///
    /// As [`Function::launch`], and if `args` has another length.
    ///
    /// # Safety
    ///
    /// As [`Function::launch`], and each argument must be a valid value of its type.
    #[inline]
    pub unsafe fn launch_bytes(&self, stream: &Stream, launch: Launch, args: &[u8]) -> Result<()> {
        let extents = Extents::with_raw_pointers(&[]);
        // SAFETY: passed on to the caller.
        unsafe {
            self.loaded
                .launch(stream, &launch, args, args.len(), extents)
        }
    }

    /// Launches with a pointer to each argument, as CUDA's and HIP's `void** kernelParams`.
    ///
    /// # Errors
    ///
    /// As [`Function::launch`], and if a pointer is null.
    ///
    /// # Safety
    ///
    /// As [`Function::launch_bytes`]. `params` must have a pointer for each of [`Kernel::args`],
    /// to as many initialised bytes as that has. Those for skipped arguments are not read.
    pub unsafe fn launch_pointers(
        &self,
        stream: &Stream,
        launch: Launch,
        params: *const *mut c_void,
    ) -> Result<()> {
        with_zeros(self.kernel().args_size(), |packed| {
            // SAFETY: passed on to the caller.
            unsafe {
                self.loaded.gather(params, packed)?;
                self.launch_bytes(stream, launch, packed)
            }
        })
    }

    /// One of the manifest's `phases`: a kernel of the same module that takes the same arguments. In
    /// `name`, `{}` stands for this function's symbol or its C++ name.
    ///
    /// # Errors
    ///
    /// [`NotFound`](crate::ErrorKind::NotFound) if the manifest declares no such phase, or the module
    /// lacks it.
    pub fn phase(&self, name: &str) -> Result<Self> {
        let Some(phase) = self.optional_phase(name) else {
            let symbol = self.symbol();
            let path = &self.loaded.module.path;
            let phases: Vec<_> = self
                .loaded
                .phases
                .iter()
                .map(|it| it.entry.symbol)
                .collect();
            bail!(
                NotFound,
                "`{symbol}` has no phase `{name}`; those that the manifest declares and {path} has are {phases:?}"
            );
        };
        Ok(phase)
    }

    /// As [`Function::phase`], for `optional-phases`: `None` if this module lacks it.
    pub fn optional_phase(&self, name: &str) -> Option<Self> {
        for phase in &self.loaded.phases {
            if is_phase_named(name, self.symbol(), phase.entry.symbol) {
                return Some(Self::new(phase));
            }
        }
        None
    }

    /// The address of a `__device__` or `__constant__` variable of type `T` in this function's module.
    ///
    /// `name` is its symbol, or its name in C++, such as `tuning::steps`. Where the audit read DWARF,
    /// `T` is held to its type as an argument's would be; otherwise only to its size.
    ///
    /// # Errors
    ///
    /// [`NotFound`](crate::ErrorKind::NotFound) if there is no such variable, and
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if there are several, or it has another type.
    pub fn global<T: KernelArg>(&self, name: &str) -> Result<DevicePtr<T>> {
        self.loaded.global::<T>(name).map(DevicePtr::at)
    }

    /// Waits for the work sent to `stream`, and reads a [global](Function::global).
    ///
    /// # Errors
    ///
    /// As [`Function::global`], and if `stream` is of another device or fails.
    pub fn read_global<T: Pod + KernelArg>(&self, stream: &Stream, name: &str) -> Result<T> {
        self.loaded.check_stream(stream)?;
        let from = self.global::<T>(name)?.cast().as_raw();
        let mut value = T::zeroed();
        // SAFETY: both have that size, and any bytes are a `T`. Safe launches write no global, and
        // whoever writes one otherwise has promised that nothing reads it meanwhile.
        unsafe {
            stream
                .queue
                .copy_and_wait(from, (&raw mut value).cast(), size_of::<T>())
        }?;
        Ok(value)
    }

    /// Writes a [global](Function::global) after the work sent to `stream`, and waits for that.
    ///
    /// # Errors
    ///
    /// As [`Function::read_global`], and if it is known to be `const`.
    ///
    /// # Safety
    ///
    /// The whole process shares the module. No other stream or thread may use the global
    /// meanwhile, it must not be `const`, and kernels with safe launches must stay safe with
    /// this value.
    pub unsafe fn write_global<T: Pod + KernelArg>(
        &self,
        stream: &Stream,
        name: &str,
        value: &T,
    ) -> Result<()> {
        self.loaded.check_stream(stream)?;
        let address = self.loaded.mutable_global::<T>(name)?;
        let to = DevicePtr::<T>::at(address).cast().as_raw();
        // SAFETY: both have that size, and the caller rules out a race.
        unsafe {
            stream
                .queue
                .copy_and_wait(std::ptr::from_ref(value).cast(), to, size_of::<T>())
        }
    }

    /// The kernel's row in the registry.
    pub fn kernel(&self) -> &'static Kernel {
        self.loaded.kernel
    }

    /// The function's name in the code object, mangled if it is C++.
    pub fn symbol(&self) -> &'static str {
        self.loaded.entry.symbol
    }

    /// The target ID of the code object that it came from.
    pub fn target(&self) -> &'static str {
        &self.loaded.module.target
    }

    /// The most threads that a block may have.
    pub fn max_block_size(&self) -> u32 {
        self.loaded.entry.max_block_size
    }

    /// The only block that it may be launched with, if it has `.reqd_workgroup_size` or
    /// `triton = true`.
    pub fn required_block(&self) -> Option<[u32; 3]> {
        self.loaded.entry.required_block
    }

    /// The bytes of dynamic LDS that a launch must give it, if it has `triton = true`.
    pub fn required_dynamic_lds(&self) -> Option<u32> {
        Some(self.loaded.entry.triton?.dynamic_lds)
    }

    /// How many blocks of `launch` one [compute unit](crate::Device::compute_units) can hold at once, by
    /// HIP's estimate from the block, the LDS and the kernel's registers. Any valid grid will do.
    ///
    /// # Errors
    ///
    /// [`InvalidLaunch`](crate::ErrorKind::InvalidLaunch) if a launch would be refused, and otherwise
    /// [`Unsupported`](crate::ErrorKind::Unsupported) if the device is not a GPU.
    pub fn occupancy(&self, launch: Launch) -> Result<u32> {
        let processor = self.loaded.processor;
        let geometry = launch
            .check(&self.loaded.entry, &self.loaded.limits)
            .map_err(|error| self.loaded.blame(error))?;
        match &self.loaded.callee {
            Callee::Hip(kernel) | Callee::HipOutOfLine(kernel) => kernel.occupancy(geometry),
            Callee::Indirect(_) => bail!(Unsupported, "{processor} has no compute units to occupy"),
        }
    }

    /// The `hipFunction_t`; null if the device is not a GPU.
    pub fn as_raw(&self) -> *mut c_void {
        self.loaded.callee.handle().0
    }
}

impl<K> Clone for Function<K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Function<K> {}

impl<K> fmt::Debug for Function<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Function(`{}` for {} on {})",
            self.symbol(),
            self.target(),
            self.loaded.processor
        )
    }
}
