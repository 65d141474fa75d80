//! Audits the kernels.

fn main() {
    registry_build::audit();
}
