//! The kernels that the tests launch.

use registry_runtime::{DevicePtr, KernelArg};

/// The argument of `blur`.
#[derive(Clone, Copy, Default, KernelArg)]
#[repr(C)]
#[allow(missing_docs)]
pub struct BlurParams {
    pub source: DevicePtr<f32>,
    pub destination: DevicePtr<f32>,
    pub width: u32,
    pub height: u32,
    pub weights: [f32; 3],
}

registry_runtime::kernel_registry!();
