use registry_runtime::KernelArg;

#[derive(KernelArg)]
#[repr(C)]
union Cell {
    byte: u8,
    word: u32,
}

#[derive(KernelArg)]
#[repr(u32)]
enum Shape {
    Circle(f32),
}

fn main() {}
