use registry_runtime::KernelArg;

#[derive(KernelArg)]
#[repr(C)]
struct Params {
    #[kernel_arg(name = "n")]
    count: u32,
}

fn main() {}
