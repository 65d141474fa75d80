//! Adds the remedy to those of the compiler's errors that come of a missing piece of toolchain.

use super::CompileError;
use super::gpu::Build;
use super::task::Language;

pub(super) fn add(mut error: CompileError, build: &Build) -> CompileError {
    // Clang 19 follows the verifier's verdict with a crash report, though the fault is the input's.
    if error.output.contains("Broken module found")
        && let Some(report) = error.output.find("PLEASE submit a bug report")
    {
        error.output.truncate(report);
    }
    CompileError {
        fix: error.fix.take().or_else(|| remedy(&error.output, build)),
        ..error
    }
}

fn remedy(output: &str, build: &Build) -> Option<String> {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| output.contains(phrase));
    let Build {
        toolchain, task, ..
    } = build;
    let our_header = task.language == Language::Hip && build.rocm().is_none();
    let clang = toolchain.clang().display();

    if says(&[
        "invalid target ID",
        "unsupported HIP gpu architecture",
        "unknown target CPU",
    ]) {
        Some(format!(
            "`{clang}` does not know {}: set KERNEL_REGISTRY_CLANG to a newer clang",
            task.target
        ))
    } else if says(&[
        "undefined symbol",
        "undefined hidden symbol",
        "undefined protected symbol",
    ]) {
        Some(undefined_symbol(
            says(&["symbol: __ocml_", "symbol: __ockl_"]),
            build,
        ))
    } else if says(&["Producer: 'LLVM"]) {
        Some(format!(
            "the bitcode is from a newer LLVM than `{clang}`: set KERNEL_REGISTRY_CLANG to one as new"
        ))
    } else if our_header
        && says(&[
            "unknown type name '__global__'",
            "unknown type name '__device__'",
        ])
    {
        Some("start the file with `#include <hip/hip_runtime.h>`".to_owned())
    } else if our_header
        && says(&[
            "'cmath' file not found",
            "Could not find standard C++ header",
        ])
    {
        Some("install the C++ standard library's headers (`apt install g++`)".to_owned())
    } else if our_header
        && says(&[
            "undeclared identifier",
            "unknown type name",
            "file not found",
            "__host__ function",
        ])
    {
        Some(
            "if this is part of HIP, install ROCm and set ROCM_PATH. Without it a smaller \
             <hip/hip_runtime.h> and <hip/hip_fp16.h> stand in, which serve files with device code \
             only: indices, barriers, atomics, shuffles, vector types, half and math"
                .to_owned(),
        )
    } else {
        None
    }
}

fn undefined_symbol(of_device_libraries: bool, build: &Build) -> String {
    let Build {
        toolchain, task, ..
    } = build;
    if build.device_libraries().is_some()
        || !(of_device_libraries || task.language == Language::OpenCl)
    {
        return match task.language {
            Language::Ir => "list the IR file that defines it, and set `link = true`",
            _ => "define it in this file or in a header: each source is linked by itself",
        }
        .to_owned();
    }
    let need = "most math functions and OpenCL's built-ins need ROCm's device libraries";
    match toolchain.device_libraries() {
        Some(folder) => format!(
            "{need}, and those in `{}` are too old for {} at code object version {}: set \
             HIP_DEVICE_LIB_PATH to newer ones",
            folder.display(),
            task.target,
            task.version
        ),
        None => format!(
            "{need}: install ROCm, or only `rocm-device-libs` (conda-forge has it) and set \
             HIP_DEVICE_LIB_PATH to its `amdgcn/bitcode` folder"
        ),
    }
}
