//! Audits the kernel that the `launch` row launches.

fn main() {
    registry_build::audit();
}
