//! A kernel that is loaded on a device: its launches, phases and globals.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;

use bytemuck::Pod;

use crate::cpu::HostKernel;
use crate::error::bail;
use crate::hip::GpuKernel;
use crate::launch::Geometry;
use crate::module::Module;
use crate::processor::Processor;
use crate::scratch::with_zeros;
use crate::table::Entry;
use crate::{
    Args, Device, DevicePtr, Error, ErrorKind, Kernel, Launch, RecordedLaunch, Result, Stream,
    Untyped, lock,
};

/// A kernel with the signature `K`, loaded on one device and ready to launch.
///
/// It comes from [`Kernel::load`] or a [`Selection`](crate::Selection), and is a plain reference
/// that any thread can copy and keep, as loaded code stays for the life of the process.
pub struct Function<K = Untyped> {
    pub(crate) resolved: &'static Resolved,
    signature: PhantomData<fn() -> K>,
}

/// A symbol in a loaded module.
pub(crate) struct Resolved {
    /// The module's, kept here to shorten a launch.
    pub processor: &'static Processor,
    pub module: &'static Module,
    pub kernel: &'static Kernel,
    pub entry: Entry<'static>,
    pub callee: Callee,
    pub phases: Vec<Resolved>,
}

pub(crate) enum Callee {
    Hip(GpuKernel),
    Cpu(HostKernel),
    DryRun,
}

impl<K> Function<K> {
    #[inline]
    pub(crate) fn new(resolved: &'static Resolved) -> Self {
        Self {
            resolved,
            signature: PhantomData,
        }
    }

    /// Checks `launch` against the kernel's and the device's limits, and sends it to `stream`.
    ///
    /// On a GPU it does not wait, takes no lock, and allocates nothing for a kernarg segment of up
    /// to 4 KiB. `args` can be reused at once, also under graph capture.
    ///
    /// # Safety
    ///
    /// The audit vouches for the layout of the arguments, not for what the kernel does. With
    /// these values and this geometry:
    ///
    /// - it must only touch memory that is allocated, and only write through `*mut` parameters;
    /// - that memory must stay allocated, and free of conflicting use, until it has finished. The
    ///   stream's own buffers see to this if they are passed as `&mut` wherever it writes;
    /// - its threads must not race with each other;
    /// - if it writes a `__device__` variable, no other stream or thread may use that meanwhile.
    #[inline]
    pub unsafe fn launch<const N: usize>(
        &self,
        stream: &Stream,
        launch: Launch,
        args: &Args<'_, K, N>,
    ) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { self.resolved.launch(stream, &launch, args.padded(), N) }
    }

    /// Launches with arguments that you packed, which must be [`Kernel::args_size`] bytes long.
    ///
    /// # Safety
    ///
    /// As [`Function::launch`], and each argument must be a valid value of its type.
    #[inline]
    pub unsafe fn launch_bytes(&self, stream: &Stream, launch: Launch, args: &[u8]) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { self.resolved.launch(stream, &launch, args, args.len()) }
    }

    /// Launches with a pointer to each argument, as CUDA's and HIP's `void** kernelParams`.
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
        let kernel = self.kernel();
        with_zeros(kernel.args_size(), |packed| {
            for (index, arg) in kernel
                .args()
                .iter()
                .enumerate()
                .filter(|(_, arg)| !arg.is_skipped())
            {
                // SAFETY: the caller promised a pointer for each argument.
                let value = (!params.is_null()).then(|| unsafe { params.add(index).read() });
                let Some(value) = value.filter(|value| !value.is_null()) else {
                    let message = format!("the pointer to the argument `{}` is null", arg.name());
                    return Err(self
                        .resolved
                        .blame(Error::new(ErrorKind::InvalidArgument, message)));
                };
                // SAFETY: the caller promised that many bytes.
                let value = unsafe { std::slice::from_raw_parts(value.cast(), arg.size()) };
                packed[arg.offset()..][..arg.size()].copy_from_slice(value);
            }
            // SAFETY: passed on to the caller.
            unsafe { self.launch_bytes(stream, launch, packed) }
        })
    }

    /// One of the manifest's `phases`, from the same module. `{}` stands for this symbol.
    pub fn phase(&self, name: &str) -> Result<Self> {
        let Some(phase) = self.optional_phase(name) else {
            let (symbol, path) = (self.symbol(), &self.resolved.module.path);
            let phases: Vec<_> = self
                .resolved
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
        let expanded = || {
            let mut pieces = name.split("{}");
            let first = pieces.next().into_iter();
            first
                .chain(pieces.flat_map(|piece| [self.symbol(), piece]))
                .flat_map(str::bytes)
        };
        self.resolved
            .phases
            .iter()
            .find(|phase| phase.entry.symbol.bytes().eq(expanded()))
            .map(Self::new)
    }

    /// The address of a `__device__` variable in its module, which must be the size of `T`.
    pub fn global<T>(&self, name: &str) -> Result<DevicePtr<T>> {
        self.resolved.module.global(name)
    }

    /// Waits for the work sent to `stream`, and reads a [global](Function::global).
    pub fn read_global<T: Pod>(&self, stream: &Stream, name: &str) -> Result<T> {
        self.resolved.check_stream(stream)?;
        let (from, mut value) = (self.global::<T>(name)?.cast().as_raw(), T::zeroed());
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
    /// # Safety
    ///
    /// The whole process shares the module. No other stream or thread may use the global
    /// meanwhile, it must not be `const`, and kernels with safe launches must stay safe with
    /// this value.
    pub unsafe fn write_global<T: Pod>(
        &self,
        stream: &Stream,
        name: &str,
        value: &T,
    ) -> Result<()> {
        self.resolved.check_stream(stream)?;
        let to = self.global::<T>(name)?.cast().as_raw();
        // SAFETY: both have that size, and the caller rules out a race.
        unsafe {
            stream
                .queue
                .copy_and_wait(std::ptr::from_ref(value).cast(), to, size_of::<T>())
        }
    }

    /// Its row in the registry.
    pub fn kernel(&self) -> &'static Kernel {
        self.resolved.kernel
    }

    /// Its symbol.
    pub fn symbol(&self) -> &'static str {
        self.resolved.entry.symbol
    }

    /// The target ID of the code object that it came from.
    pub fn target(&self) -> &'static str {
        &self.resolved.module.target
    }

    /// The most threads that a block may have.
    pub fn max_block_size(&self) -> u32 {
        self.resolved.entry.max_block_size
    }

    /// The only block that it may be launched with, if it has `.reqd_workgroup_size`.
    pub fn required_block(&self) -> Option<[u32; 3]> {
        self.resolved.entry.required_block
    }

    /// The `hipFunction_t`; null if the device is not a GPU.
    pub fn as_raw(&self) -> *mut c_void {
        match &self.resolved.callee {
            Callee::Hip(kernel) => kernel.handle.0,
            Callee::Cpu(_) | Callee::DryRun => std::ptr::null_mut(),
        }
    }
}

impl Resolved {
    #[inline]
    pub fn is_on(&self, device: &Device) -> bool {
        std::ptr::eq(self.processor, device.processor)
    }

    #[inline]
    fn check_stream(&self, stream: &Stream) -> Result<()> {
        if self.is_on(stream.device()) {
            Ok(())
        } else {
            Err(self.wrong_device(stream.device()))
        }
    }

    // Messages are built out of line, as even unused formatting costs a launch instructions.
    #[cold]
    fn wrong_device(&self, device: &Device) -> Error {
        let message = format!(
            "it is loaded on {}, but the stream is on {device}",
            self.processor
        );
        Error::new(ErrorKind::InvalidArgument, message)
    }

    #[cold]
    fn wrong_size(&self, size: usize) -> Error {
        let message = format!(
            "it takes {} bytes of arguments, but got {size}",
            self.kernel.args_size()
        );
        Error::new(ErrorKind::InvalidArgument, message)
    }

    #[cold]
    fn blame(&self, error: Error) -> Error {
        error.context(format_args!("cannot launch `{}`", self.entry.symbol))
    }

    /// The first `size` bytes of `args` are the arguments, and any others are zero.
    ///
    /// # Safety
    ///
    /// As [`Function::launch_bytes`].
    // Inlined, most checks of a constant block fold away. Debug builds would only grow.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn launch(
        &'static self,
        stream: &Stream,
        launch: &Launch,
        args: &[u8],
        size: usize,
    ) -> Result<()> {
        let sent = match (self.check(stream, launch, size), &self.callee) {
            (Err(error), _) => Err(error),
            (Ok(geometry), _) if geometry.is_empty() => Ok(()),
            (Ok(geometry), Callee::Hip(kernel)) => {
                // SAFETY: the stream's device and the length are checked; the rest is the caller's.
                unsafe { kernel.launch(stream.queue.handle, geometry, args) }
            }
            (Ok(geometry), Callee::Cpu(kernel)) => {
                // SAFETY: the geometry and the length are checked; the rest is the caller's.
                unsafe { run_on_cpu(*kernel, geometry, &args[..size]) }
            }
            (Ok(geometry), Callee::DryRun) => {
                self.record(stream.device(), geometry, &args[..size]);
                Ok(())
            }
        };
        sent.map_err(|error| self.blame(error))
    }

    #[inline(always)]
    fn check(&self, stream: &Stream, launch: &Launch, size: usize) -> Result<Geometry> {
        self.check_stream(stream)?;
        if size != self.kernel.args_size() {
            return Err(self.wrong_size(size));
        }
        launch.check(&self.entry, &self.processor.properties.limits)
    }

    #[inline(never)]
    fn record(&'static self, device: &Device, geometry: Geometry, args: &[u8]) {
        let Geometry {
            grid,
            block,
            dynamic_lds,
            cooperative,
        } = geometry;
        let (kernel, symbol, target) = (self.kernel, self.entry.symbol, &*self.module.target);
        let args = args.to_vec();
        if let Some(log) = &device.log {
            lock(log).push(RecordedLaunch {
                kernel,
                symbol,
                target,
                grid,
                block,
                dynamic_lds,
                cooperative,
                args,
            });
        }
    }
}

/// # Safety
///
/// As [`Function::launch_bytes`].
#[inline(never)]
unsafe fn run_on_cpu(kernel: HostKernel, geometry: Geometry, args: &[u8]) -> Result<()> {
    if geometry.cooperative {
        bail!(
            Unsupported,
            "the CPU device has no cooperative launches, as its blocks take turns"
        );
    }
    // SAFETY: passed on to the caller.
    unsafe { kernel.run(geometry.grid, geometry.block, geometry.dynamic_lds, args) }
        .map_err(|fault| Error::new(ErrorKind::Device, fault))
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
            self.resolved.processor
        )
    }
}
