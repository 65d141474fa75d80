use registry_runtime::{DevicePtr, KernelArg};
use test_types::twins::*;

#[derive(KernelArg)]
#[repr(C, align(16))]
pub struct Lamp {
    colour: [f32; 4],
    position: [i32; 3],
    on: bool,
}

#[derive(KernelArg)]
#[repr(C)]
pub struct Scene {
    lights: [Lamp; 2],
    weights: DevicePtr<f32>,
    filter: Sampling,
    gain: u16,
    bias: u16,
}

registry_runtime::kernel_registry!();

fn main() {}
