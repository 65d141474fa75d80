use registry_runtime::KernelArg;
use test_types::twins::*;

#[derive(KernelArg)]
#[repr(C)]
pub struct Handle {
    data: u64,
}

registry_runtime::kernel_registry!();

fn main() {}
