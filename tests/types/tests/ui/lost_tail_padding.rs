use registry_runtime::KernelArg;
use test_types::twins::*;

#[derive(KernelArg)]
#[repr(C)]
pub struct Counter {
    count: i32,
}

registry_runtime::kernel_registry!();

fn main() {}
