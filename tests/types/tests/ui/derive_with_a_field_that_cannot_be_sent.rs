use registry_runtime::KernelArg;

#[derive(KernelArg)]
#[repr(C)]
pub struct Params {
    count: u32,
    weights: Vec<f32>,
}

fn main() {}
