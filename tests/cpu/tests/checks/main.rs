//! Holds the checks against kernels with planted faults, their right twins, and damaged input.

mod cases;
mod damaged;
mod planted;
mod promises;

use test_support::compile;
use test_support::{installed, repository};

/// Compiles a file of `kernels/` with the project's own headers and ROCm's device libraries.
fn compile_file(file: &str, processor: &str) -> Vec<u8> {
    let kernels = cases::folder();
    let checks = kernels.parent().unwrap();
    let headers = repository().join("registry-pin/src/compile/include");
    let libraries = installed("device-libs").join("lib/amdgcn/bitcode");
    let wave_size = if processor.starts_with("gfx9") {
        64
    } else {
        32
    };
    let flags = [
        "-g",
        "-std=c++17",
        &format!("-isystem{}", headers.display()),
        &format!("-isystem{}", checks.display()),
        &format!("-I{}", kernels.display()),
        // A line table has only the files with relative paths.
        &format!("-ffile-prefix-map={}=kernels", kernels.display()),
        "-ffile-compilation-dir=.",
        &format!("-DKERNEL_REGISTRY_WAVE_SIZE={wave_size}"),
        "-DKERNEL_REGISTRY_DEVICE_LIBRARIES",
        "--offloadlib",
        &format!("--rocm-device-lib-path={}", libraries.display()),
    ];
    let source = format!("#include \"{file}\"");
    compile("clang-22", processor, &flags, &source)
}
