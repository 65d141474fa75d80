//! Our header means what HIP's or CUDA's means. The sources in `cases` are compiled with ours and
//! with theirs, and compared.
//!
//! The tests that need HIP's header are named `hip_7_…`, so that CI can leave them out if Debian
//! no longer has it.

mod coverage;
mod documented;
mod host;
mod instructions;
mod machine;
mod printing;
mod rounding;
mod simd;
mod targets;
mod values;

use std::path::{Path, PathBuf};
use std::process::Command;

use test_support::{installed, stdout_of};

const CLANGS: [&str; 2] = ["clang-19", "clang-22"];

/// Whose `<hip/hip_runtime.h>` a source gets.
#[derive(Debug, Clone, Copy)]
enum Header {
    Hip,
    /// The bundled one, on a machine with no device libraries.
    WithoutLibraries,
    Bundled,
    Cuda,
}

impl Header {
    /// The flags that give a compiler one of ours.
    fn flags(self, target: &str) -> Vec<String> {
        let mut flags = vec![wave_size_flag(target)];
        let folder = our_headers();
        if let Self::Cuda = self {
            flags.push(format!("-isystem{}/cuda_names", folder.display()));
            flags.push("-includekernel_registry/cuda.h".to_owned());
        } else {
            flags.push("-includehip/hip_runtime.h".to_owned());
        }
        flags.push(format!("-isystem{}", folder.display()));
        flags
    }
}

fn our_headers() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src/compile/include")
}

fn case(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/header/cases")
        .join(name)
}

fn wave_size(target: &str) -> u32 {
    if target.starts_with("gfx9") { 64 } else { 32 }
}

fn wave_size_flag(target: &str) -> String {
    format!("-DKERNEL_REGISTRY_WAVE_SIZE={}", wave_size(target))
}

/// The flags with which clang compiles HIP for `target`.
fn gpu_flags(header: Header, target: &str) -> Vec<String> {
    let common = "-xhip --offload-device-only -mcode-object-version=5 -std=c++17 -O2 -w";
    let mut flags: Vec<String> = common.split(' ').map(String::from).collect();
    flags.push(format!("--offload-arch={target}"));
    let libraries = || installed("device-libs/lib/amdgcn/bitcode");
    match header {
        Header::Hip => {
            // The cases need it for the size of their block.
            flags.push(wave_size_flag(target));
            let rocm = installed("hip-7/usr");
            flags.push(format!("--rocm-path={}", rocm.display()));
            flags.push(format!("-idirafter{}/include", rocm.display()));
            flags.push(format!("--rocm-device-lib-path={}", libraries().display()));
        }
        Header::WithoutLibraries => {
            flags.extend(["-nogpuinc", "-nogpulib"].map(String::from));
            flags.extend(header.flags(target));
        }
        Header::Bundled | Header::Cuda => {
            flags.extend(["-nogpuinc", "-DKERNEL_REGISTRY_DEVICE_LIBRARIES"].map(String::from));
            flags.push(format!("--rocm-device-lib-path={}", libraries().display()));
            flags.extend(header.flags(target));
        }
    }
    flags
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn a_source_may_define_the_overloads_that_hip_has() {
    for clang in CLANGS {
        let mut check = Command::new(clang);
        check.args(gpu_flags(Header::WithoutLibraries, "gfx1100"));
        check.arg("-fsyntax-only");
        stdout_of(check.arg(case("own_overloads.hip")));
    }
}
