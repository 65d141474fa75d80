use registry_runtime::KernelArg;
use test_types::twins::*;

#[derive(KernelArg)]
#[repr(C)]
pub struct BlurParams {
    tile_width: u32,
    tile_height: u32,
    sigma: u32,
}

registry_runtime::kernel_registry!();

fn main() {}
