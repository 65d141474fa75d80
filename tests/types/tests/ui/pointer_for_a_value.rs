use registry_runtime::DevicePtr;
use test_types::twins::*;

pub type Point = DevicePtr<i32>;

registry_runtime::kernel_registry!();

fn main() {}
