use registry_runtime::KernelArg;
use test_types::twins::*;

#[derive(KernelArg)]
#[repr(C)]
pub struct Header {
    kind: u8,
    length: u32,
}

registry_runtime::kernel_registry!();

fn main() {}
