//! With a build script the crate has an `OUT_DIR`, from which it finds where Cargo put `test-hsa`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
}
