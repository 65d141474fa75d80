use registry_runtime::{DevicePtr, KernelArg};
use test_types::twins::*;

#[derive(KernelArg)]
#[repr(C)]
pub struct Scene {
    lights: [Light; 2],
    weights: DevicePtr<f32>,
    filter: Sampling,
    gain: half::f16,
    bias: half::f16,
}

registry_runtime::kernel_registry!();

fn main() {}
