//! Audits the kernels, and compiles them for the CPU device.

fn main() {
    registry_build::audit();
}
