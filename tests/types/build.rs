//! Audits the catalogue.

fn main() {
    registry_build::audit();
}
