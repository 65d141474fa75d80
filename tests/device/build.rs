//! Builds the stand-in HSA library. Cargo cannot make one package depend on another's `cdylib`,
//! and this way it has the right file name and is optimised in every profile.

use std::env;
use std::path::Path;
use std::process::Command;

const SONAME: &str = "libhsa-runtime64.so.1";

fn main() {
    println!("cargo::rerun-if-changed=hsa");
    let variable = |name| env::var(name).expect("Cargo sets it");
    if variable("CARGO_CFG_TARGET_OS") != "linux" {
        return;
    }
    let status = Command::new(variable("RUSTC"))
        .args([
            "hsa/lib.rs",
            "--crate-name=hsa",
            "--crate-type=cdylib",
            "--edition=2024",
        ])
        .args([
            "-Copt-level=1",
            "-Cpanic=abort",
            "-Coverflow-checks",
            "-Cstrip=debuginfo",
        ])
        .arg(format!("-Clink-arg=-Wl,-soname,{SONAME}"))
        .arg(format!("--target={}", variable("TARGET")))
        .arg("-o")
        .arg(Path::new(&variable("OUT_DIR")).join(SONAME))
        .status()
        .expect("rustc runs");
    assert!(
        status.success(),
        "the stand-in HSA library does not compile"
    );
}
