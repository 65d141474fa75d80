use registry_runtime::{DevicePtr, KernelArg};
use test_types::twins::*;

#[derive(KernelArg)]
#[repr(C)]
pub enum Order {
    Nearest,
    Cubic,
    Lanczos,
}

#[derive(KernelArg)]
#[repr(C)]
pub struct Scene {
    lights: [Light; 2],
    weights: DevicePtr<f32>,
    filter: Order,
    gain: u16,
    bias: u16,
}

registry_runtime::kernel_registry!();

fn main() {}
