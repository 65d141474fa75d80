use registry_runtime::{DevicePtr, KernelArg};
use test_types::twins::*;

#[repr(C)]
pub struct Weight(u32);

#[derive(KernelArg)]
#[repr(C)]
pub struct Scene {
    lights: [Light; 2],
    weights: DevicePtr<Weight>,
    filter: Sampling,
    gain: u16,
    bias: u16,
}

registry_runtime::kernel_registry!();

fn main() {}
