//! Hands a launch to HIP.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::ptr::{null_mut, without_provenance_mut};

use super::api::{COOPERATIVE_LAUNCH_TOO_LARGE, ILLEGAL_STATE};
use super::{Gpu, gate};
use crate::backend::{Driver, Geometry, Handle};
use crate::base::{Error, Result, bail, with_scratch, with_zeros};
use crate::table::Arg;

/// More than the hidden arguments that a kernel can have.
const HIDDEN_ARGS: usize = 32;

/// A `hipFunction_t`, with what its launches need.
pub(crate) struct GpuKernel {
    gpu: Gpu,
    pub handle: Handle,
    layout: &'static [Arg],
    /// HIP takes a hidden argument that it does not know for an explicit one, and before HIP 7
    /// reads it whatever size it is told. So it gets the whole segment.
    padded_size: usize,
    gpu_has_cooperative_launch: bool,
}

impl GpuKernel {
    /// # Safety
    ///
    /// `handle` must be a function of `gpu` that is never unloaded, and that has this `layout`
    /// within a kernarg segment of `segment_size` bytes.
    pub unsafe fn new(
        gpu: Gpu,
        handle: Handle,
        layout: &'static [Arg],
        segment_size: usize,
    ) -> Result<Self> {
        Ok(Self {
            gpu,
            handle,
            layout,
            padded_size: segment_size.next_multiple_of(16),
            gpu_has_cooperative_launch: gpu.has_cooperative_launch()?,
        })
    }

    /// How many blocks of `geometry` one compute unit can hold at once.
    pub fn occupancy(&self, geometry: Geometry) -> Result<u32> {
        const NAME: &str = "hipModuleOccupancyMaxActiveBlocksPerMultiprocessor";
        let api = &self.gpu.hip.api;
        let Some(ask) = api.hipModuleOccupancyMaxActiveBlocksPerMultiprocessor else {
            bail!(Unsupported, "HIP does not export {NAME}");
        };
        // The geometry has been checked, so the product is small and not zero.
        let threads = geometry.block.iter().product::<u32>() as c_int;
        let lds = geometry.dynamic_lds as usize;
        let mut blocks = 0;
        // SAFETY: the function is never unloaded, and the call writes one int.
        self.gpu.call(NAME, || unsafe {
            ask(&mut blocks, self.handle, threads, lds)
        })?;
        Ok(blocks.max(0) as u32)
    }

    /// `args` may go on with zeros, which can save a copy.
    ///
    /// # Safety
    ///
    /// `stream` must be live and of the same GPU, `args` must reach the end of the layout, and
    /// the kernel must be safe to run.
    #[inline(always)]
    pub unsafe fn launch(&self, stream: Handle, geometry: Geometry, args: &[u8]) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe {
            if geometry.cooperative {
                self.launch_cooperative(stream, geometry, args)
            } else if args.len() < self.padded_size {
                self.pad_and_launch(stream, geometry, args)
            } else {
                self.launch_padded(stream, geometry, args)
            }
        }
    }

    #[inline(never)]
    unsafe fn pad_and_launch(&self, stream: Handle, geometry: Geometry, args: &[u8]) -> Result<()> {
        with_zeros(self.padded_size, |padded| {
            padded[..args.len()].copy_from_slice(args);
            // SAFETY: it is now long enough; the rest is passed on to the caller.
            unsafe { self.launch_padded(stream, geometry, padded) }
        })
    }

    #[inline(always)]
    unsafe fn launch_padded(&self, stream: Handle, geometry: Geometry, args: &[u8]) -> Result<()> {
        match gate::enter_at_once() {
            // SAFETY: passed on to the caller.
            Some(_inside) => unsafe { self.call_hip(stream, geometry, args) },
            // SAFETY: likewise.
            None => unsafe { self.pass_gate_and_call_hip(stream, geometry, args) },
        }
    }

    #[cold]
    #[inline(never)]
    unsafe fn pass_gate_and_call_hip(
        &self,
        stream: Handle,
        geometry: Geometry,
        args: &[u8],
    ) -> Result<()> {
        // SAFETY: passed on to the caller.
        gate::pass(|| unsafe { self.call_hip(stream, geometry, args) })
    }

    #[inline(always)]
    unsafe fn call_hip(&self, stream: Handle, geometry: Geometry, args: &[u8]) -> Result<()> {
        // HIP 7 refuses any other size for a kernel without arguments.
        let mut size = if self.layout.is_empty() {
            0
        } else {
            self.padded_size
        };
        let [pointer_marker, size_marker, end_marker] = [1, 2, 3].map(without_provenance_mut);
        let args = args.as_ptr().cast_mut().cast();
        let mut extra: [*mut c_void; 5] = [
            pointer_marker,
            args,
            size_marker,
            (&raw mut size).cast(),
            end_marker,
        ];
        let Geometry {
            grid: [gx, gy, gz],
            block: [bx, by, bz],
            dynamic_lds: lds,
            ..
        } = geometry;
        let launch = self.gpu.hip.api.hipModuleLaunchKernel;
        let extra = extra.as_mut_ptr();
        let _current = self.gpu.make_current()?;
        // SAFETY: `extra` is as HIP wants it. HIP only reads it, and does so before it returns.
        let status = unsafe {
            launch(
                self.handle,
                gx,
                gy,
                gz,
                bx,
                by,
                bz,
                lds,
                stream,
                null_mut(),
                extra,
            )
        };
        self.gpu
            .hip
            .check("hipModuleLaunchKernel", status)
            .map_err(advise)
    }

    /// This call has no packed form, so it gets a pointer to each argument.
    #[inline(never)]
    unsafe fn launch_cooperative(
        &self,
        stream: Handle,
        geometry: Geometry,
        args: &[u8],
    ) -> Result<()> {
        static ZERO: u64 = 0;
        let hip = self.gpu.hip;
        let Some(launch) = hip.api.hipModuleLaunchCooperativeKernel else {
            bail!(
                Unsupported,
                "a cooperative launch needs HIP 5.5, but this is {}",
                hip.version
            );
        };
        // HIP's own answer is the error of a kernel that has failed.
        if !self.gpu_has_cooperative_launch {
            bail!(
                Unsupported,
                "HIP has no cooperative launch on GPU {}; split the kernel into two launches where \
                 its grid synchronises",
                self.gpu.ordinal
            );
        }
        // SAFETY: the caller vouches for the stream.
        if hip.version.0 < 7 && unsafe { self.gpu.is_capturing(stream) }? {
            // The kernel would run at once, ahead of all that has been captured.
            bail!(
                Unsupported,
                "{} cannot capture a cooperative launch in a graph",
                hip.version
            );
        }
        with_scratch::<*const c_void, 256, _>(self.layout.len() + HIDDEN_ARGS, |pointers| {
            pointers.fill(MaybeUninit::new((&raw const ZERO).cast()));
            for (pointer, arg) in pointers.iter_mut().zip(self.layout) {
                pointer.write(args[arg.offset()..].as_ptr().cast());
            }
            let Geometry {
                grid: [gx, gy, gz],
                block: [bx, by, bz],
                dynamic_lds: lds,
                ..
            } = geometry;
            let pointers = pointers.as_mut_ptr().cast();
            // SAFETY: HIP only reads through the pointers, and does so before it returns.
            self.gpu
                .call("hipModuleLaunchCooperativeKernel", || unsafe {
                    launch(self.handle, gx, gy, gz, bx, by, bz, lds, stream, pointers)
                })
        })
        .map_err(advise)
    }
}

#[cold]
fn advise(error: Error) -> Error {
    match error.hip_code() {
        Some(COOPERATIVE_LAUNCH_TOO_LARGE) => error
            .hint("the grid may have `Function::occupancy` times `Device::compute_units` blocks"),
        Some(ILLEGAL_STATE) => error.hint("a kernel with `printf` needs PCIe atomics, which some boards and virtual machines lack"),
        _ => error,
    }
}
