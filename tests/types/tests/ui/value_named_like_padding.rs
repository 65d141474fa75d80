use registry_runtime::KernelArg;
use test_types::twins::*;

#[derive(KernelArg)]
#[repr(C, align(16))]
pub struct Counter {
    count: i32,
    pad_left: u16,
    pad2: u16,
    colour: [u8; 4],
    padding_at_the_end: [u8; 4],
}

registry_runtime::kernel_registry!();

fn main() {}
