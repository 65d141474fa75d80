use registry_runtime::{DevicePtr, KernelArg};
use test_types::twins::*;

#[derive(Clone, Copy, KernelArg, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Particle {
    mass: DevicePtr<f32>,
}

registry_runtime::kernel_registry!();

fn main() {}
