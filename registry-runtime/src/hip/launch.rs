//! Hands a launch to HIP.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::{null_mut, without_provenance_mut};

use super::api::call;
use super::{Gpu, Handle};
use crate::error::bail;
use crate::launch::Geometry;
use crate::scratch::with_scratch;
use crate::{Arg, Result};

/// More than the hidden arguments that a kernel can have.
const HIDDEN_ARGS: usize = 32;

impl Gpu {
    /// # Safety
    ///
    /// The handles must be live and this GPU's, `layout` and `segment_size` must be the
    /// function's, `args` must reach the end of `layout`, and the kernel must be safe to run.
    #[inline]
    #[allow(clippy::too_many_arguments)]
    pub unsafe fn launch(
        &self,
        function: Handle,
        stream: Handle,
        geometry: &Geometry,
        layout: &[Arg],
        segment_size: usize,
        args: &[u8],
    ) -> Result<()> {
        if geometry.cooperative {
            // SAFETY: passed on to the caller.
            return unsafe { self.launch_cooperative(function, stream, geometry, layout, args) };
        }
        // HIP takes a hidden argument that it does not know for an explicit one, and before HIP 7
        // reads it whatever size it is told. So it gets the whole segment.
        let padded_size = segment_size.max(args.len()).next_multiple_of(16);
        with_scratch::<u8, 4000, _>(padded_size, |padded| {
            let start = padded.as_mut_ptr().cast::<u8>();
            // SAFETY: `padded` is at least as long as `args`, and apart from it.
            unsafe { start.copy_from_nonoverlapping(args.as_ptr(), args.len()) };
            padded[args.len()..].fill(MaybeUninit::new(0));
            // HIP 7 refuses any other size for a kernel without arguments.
            let mut size = if layout.is_empty() { 0 } else { padded_size };
            let [pointer_marker, size_marker, end_marker] = [1, 2, 3].map(without_provenance_mut);
            let mut extra: [*mut c_void; 5] =
                [pointer_marker, start.cast(), size_marker, (&raw mut size).cast(), end_marker];
            let Geometry { grid: [gx, gy, gz], block: [bx, by, bz], dynamic_lds, .. } = *geometry;
            // SAFETY: `extra` is as HIP wants it, and HIP copies the arguments before it returns.
            self.enter(|hip| unsafe {
                call!(
                    hip,
                    hipModuleLaunchKernel(
                        function,
                        gx,
                        gy,
                        gz,
                        bx,
                        by,
                        bz,
                        dynamic_lds,
                        stream,
                        null_mut(),
                        extra.as_mut_ptr()
                    )
                )
            })
        })
    }

    /// This call has no packed form, so it gets a pointer to each argument.
    #[inline(never)]
    unsafe fn launch_cooperative(
        &self,
        function: Handle,
        stream: Handle,
        geometry: &Geometry,
        layout: &[Arg],
        args: &[u8],
    ) -> Result<()> {
        static ZERO: u64 = 0;
        let Some(launch) = self.hip.api.hipModuleLaunchCooperativeKernel else {
            bail!(
                Unsupported,
                "a cooperative launch needs HIP 5.5, but this is {}",
                self.hip.version
            );
        };
        with_scratch::<*const c_void, 256, _>(layout.len() + HIDDEN_ARGS, |pointers| {
            pointers.fill(MaybeUninit::new((&raw const ZERO).cast()));
            for (pointer, arg) in pointers.iter_mut().zip(layout) {
                pointer.write(args[arg.offset()..].as_ptr().cast());
            }
            let Geometry { grid: [gx, gy, gz], block: [bx, by, bz], dynamic_lds, .. } = *geometry;
            let pointers = pointers.as_mut_ptr().cast();
            self.enter(|hip| {
                // SAFETY: HIP only reads through the pointers, and does so before it returns.
                let status = unsafe {
                    launch(function, gx, gy, gz, bx, by, bz, dynamic_lds, stream, pointers)
                };
                hip.check("hipModuleLaunchCooperativeKernel", status)
            })
        })
    }
}
