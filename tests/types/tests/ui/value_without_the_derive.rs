use test_types::twins::*;

#[repr(C, align(16))]
pub struct Counter {
    count: i32,
}

registry_runtime::kernel_registry!();

fn main() {}
