//! The kernels under test.

use registry_runtime::KernelArg;

/// Has padding in the middle and at the end.
#[repr(C)]
#[derive(Clone, Copy, KernelArg)]
pub struct Line {
    /// Multiplies the slope.
    pub steps: u8,
    /// Doubled on request.
    pub slope: f64,
    /// One for each thread.
    pub offsets: [i16; 3],
}

registry_runtime::kernel_registry!();
