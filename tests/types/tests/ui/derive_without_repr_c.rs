use registry_runtime::KernelArg;

#[derive(KernelArg)]
struct Params {
    count: u32,
}

#[derive(KernelArg)]
enum Mode {
    Fast,
}

fn main() {}
