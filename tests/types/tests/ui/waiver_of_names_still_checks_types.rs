use registry_runtime::KernelArg;
use test_types::twins::*;

#[derive(KernelArg)]
#[repr(C)]
pub struct Kernel2d {
    size: [u32; 2],
    spread: u32,
}

registry_runtime::kernel_registry!();

fn main() {}
