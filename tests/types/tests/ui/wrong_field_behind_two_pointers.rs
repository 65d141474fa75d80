use registry_runtime::{DevicePtr, KernelArg};
use test_types::twins::*;

#[derive(KernelArg)]
#[repr(C)]
pub struct Twig {
    tree: DevicePtr<Tree>,
    length: u32,
}

#[derive(KernelArg)]
#[repr(C)]
pub struct Tree {
    branches: DevicePtr<Twig>,
    parent: DevicePtr<Tree>,
    depth: i32,
}

registry_runtime::kernel_registry!();

fn main() {}
