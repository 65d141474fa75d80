use test_types::twins::*;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Matrix {
    cells: [f64; 8],
}

registry_runtime::kernel_registry!();

fn main() {}
