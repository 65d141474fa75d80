//! Audits the native objects, and any nvJPEG release that is on this machine.

fn main() {
    registry_build::audit();
}
