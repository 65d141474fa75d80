//! The steps of a launch, which do not depend on the signature's type.

use std::ffi::c_void;

use super::assumptions;
use crate::backend::{Callee, Extents, Geometry, Launcher};
use crate::base::lock;
use crate::loading::LoadedFunction;
use crate::{Device, Error, ErrorKind, Launch, RecordedLaunch, Result, Stream};

const WHY_COOPERATIVE: &str = "the launch is cooperative as the kernel has a grid barrier; if these \
    arguments never reach that, add `allow = [\"grid-barrier\"]` to the kernel in Cargo.toml";

impl LoadedFunction {
    /// Copies the argument behind each of `params` to its place in `packed`.
    ///
    /// # Safety
    ///
    /// As [`Function::launch_pointers`](crate::Function::launch_pointers).
    pub(super) unsafe fn gather(
        &self,
        params: *const *mut c_void,
        packed: &mut [u8],
    ) -> Result<()> {
        for (index, arg) in self.kernel.args().iter().enumerate() {
            if arg.is_skipped() {
                continue;
            }
            let value = if params.is_null() {
                std::ptr::null_mut()
            } else {
                // SAFETY: the caller promised a pointer for each argument.
                unsafe { params.add(index).read() }
            };
            if value.is_null() {
                let message = format!("the pointer to the argument `{}` is null", arg.name());
                return Err(self.blame(Error::new(ErrorKind::InvalidArgument, message)));
            }
            // SAFETY: the caller promised that many bytes.
            let value = unsafe { std::slice::from_raw_parts(value.cast(), arg.size()) };
            packed[arg.offset()..][..arg.size()].copy_from_slice(value);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn check_stream(&self, stream: &Stream) -> Result<()> {
        if self.is_on(stream.device().processor) {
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
    pub(super) fn blame(&self, error: Error) -> Error {
        error.context(format_args!("cannot launch `{}`", self.entry.symbol))
    }

    /// The first `size` bytes of `args` are the arguments, and any others are zero.
    ///
    /// # Safety
    ///
    /// As [`Function::launch_bytes`](crate::Function::launch_bytes).
    // Once this is inlined, most checks of a constant block fold away. Debug builds would only grow.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn launch(
        &'static self,
        stream: &Stream,
        launch: &Launch,
        args: &[u8],
        size: usize,
        extents: Extents<'_>,
    ) -> Result<()> {
        self.check_stream(stream)
            .map_err(|error| self.blame(error))?;
        if size != self.kernel.args_size() {
            return Err(self.blame(self.wrong_size(size)));
        }
        if let Some(requires) = self.kernel.row.requires {
            requires(args)?;
        }
        // SAFETY: the stream's device and the length are checked; the rest is the caller's.
        unsafe { self.send(stream, launch, args, extents) }
    }

    /// # Safety
    ///
    /// As [`Function::launch_bytes`](crate::Function::launch_bytes). `stream` must be of this function's device, and `args` must
    /// start with all of the arguments and go on only with zeros.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn send(
        &'static self,
        stream: &Stream,
        launch: &Launch,
        args: &[u8],
        extents: Extents<'_>,
    ) -> Result<()> {
        let sent = match (launch.check(&self.entry, &self.limits), &self.callee) {
            (Err(error), _) => Err(error),
            (Ok(geometry), _) if geometry.is_empty() => Ok(()),
            (Ok(geometry), Callee::Hip(kernel)) => {
                // SAFETY: passed on to the caller.
                unsafe { kernel.launch(stream.queue.handle, geometry, args) }
            }
            (Ok(geometry), _) => {
                // SAFETY: likewise, and the geometry is checked.
                return unsafe { self.send_out_of_line(stream, geometry, args, extents) };
            }
        };
        sent.map_err(|error| self.blame(error))
    }

    /// Meets the code's demands, and launches it on any device.
    ///
    /// # Safety
    ///
    /// As [`Self::send`], and `geometry` must be within the limits.
    #[inline(never)]
    unsafe fn send_out_of_line(
        &'static self,
        stream: &Stream,
        mut geometry: Geometry,
        args: &[u8],
        extents: Extents<'_>,
    ) -> Result<()> {
        let assumes = self.entry.assumes.unwrap_or_default();
        assumptions::check(assumes, self.kernel.args(), args, extents)
            .map_err(|error| self.blame(error))?;
        let was_made_cooperative = self.is_cooperative && !geometry.cooperative;
        geometry.cooperative |= self.is_cooperative;
        match &self.callee {
            Callee::Hip(kernel) | Callee::HipOutOfLine(kernel) => {
                // SAFETY: passed on to the caller.
                let mut sent = unsafe { kernel.launch(stream.queue.handle, geometry, args) };
                if was_made_cooperative && self.entry.uses_grid_barrier {
                    sent = sent.map_err(|error| error.hint(WHY_COOPERATIVE));
                }
                sent.map_err(|error| self.blame(error))
            }
            // SAFETY: likewise.
            Callee::Indirect(launcher) => unsafe {
                self.launch_indirect(&**launcher, stream, geometry, args, extents)
            },
        }
    }

    /// Launches on a device that is not HIP's, and records the launch if the device keeps a log.
    ///
    /// # Safety
    ///
    /// As [`Launcher::launch`].
    unsafe fn launch_indirect(
        &'static self,
        launcher: &dyn Launcher,
        stream: &Stream,
        geometry: Geometry,
        args: &[u8],
        extents: Extents<'_>,
    ) -> Result<()> {
        let args = &args[..self.kernel.args_size()];
        // SAFETY: passed on to the caller.
        unsafe { launcher.launch(stream.queue.handle, geometry, args, extents) }?;
        if let Some(log) = &stream.device().log {
            lock(log).push(RecordedLaunch {
                kernel: self.kernel,
                symbol: self.entry.symbol,
                target: &self.module.target,
                grid: geometry.grid,
                block: geometry.block,
                dynamic_lds: geometry.dynamic_lds,
                cooperative: geometry.cooperative,
                args: args.to_vec(),
            });
        }
        Ok(())
    }
}
