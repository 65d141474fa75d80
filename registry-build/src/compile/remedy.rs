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
    if error.fix.is_none() {
        error.fix = remedy(&error.output, build);
    }
    error
}

// Each of these lists has the ways in which clang or lld words one kind of failure.
const UNKNOWN_TARGET: &[&str] = &[
    "invalid target ID",
    "unsupported HIP gpu architecture",
    "unknown target CPU",
];
const UNDEFINED_SYMBOL: &[&str] = &[
    "undefined symbol",
    "undefined hidden symbol",
    "undefined protected symbol",
];
const DEVICE_LIBRARY_SYMBOL: &[&str] = &["symbol: __ocml_", "symbol: __ockl_"];
const NEWER_BITCODE: &[&str] = &["Producer: 'LLVM"];
const NO_HIP_HEADER: &[&str] = &[
    "unknown type name '__global__'",
    "unknown type name '__device__'",
];
const NO_STANDARD_HEADERS: &[&str] = &[
    "'cmath' file not found",
    "Could not find standard C++ header",
];
const UNKNOWN_NAME: &[&str] = &[
    "undeclared identifier",
    "unknown type name",
    "file not found",
    "__host__ function",
];

fn mentions(output: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| output.contains(phrase))
}

fn remedy(output: &str, build: &Build) -> Option<String> {
    let clang = build.toolchain.clang().display();
    if mentions(output, UNKNOWN_TARGET) {
        Some(format!(
            "`{clang}` does not know {}: set KERNEL_REGISTRY_CLANG to a newer clang",
            build.task.target
        ))
    } else if mentions(output, UNDEFINED_SYMBOL) {
        Some(undefined_symbol(
            mentions(output, DEVICE_LIBRARY_SYMBOL),
            build,
        ))
    } else if mentions(output, NEWER_BITCODE) {
        Some(format!(
            "the bitcode is from a newer LLVM than `{clang}`: set KERNEL_REGISTRY_CLANG to one as new"
        ))
    } else if build.task.language == Language::Hip && build.rocm().is_none() {
        remedy_with_our_header(output).map(str::to_owned)
    } else {
        None
    }
}

/// The remedy for a HIP source that was compiled with our header in place of ROCm's.
fn remedy_with_our_header(output: &str) -> Option<&'static str> {
    if mentions(output, NO_HIP_HEADER) {
        Some("start the file with `#include <hip/hip_runtime.h>`")
    } else if mentions(output, NO_STANDARD_HEADERS) {
        Some("install the C++ standard library's headers (`apt install g++`)")
    } else if mentions(output, UNKNOWN_NAME) {
        Some(
            "if this is part of HIP, install ROCm and set ROCM_PATH. Without it a smaller \
             <hip/hip_runtime.h> and <hip/hip_fp16.h> stand in, which serve files with device code \
             only: indices, barriers, atomics, shuffles, vector types, half and math",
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
            build.assumed.version
        ),
        None => format!(
            "{need}: install ROCm, or only `rocm-device-libs` (conda-forge has it) and set \
             HIP_DEVICE_LIB_PATH to its `amdgcn/bitcode` folder"
        ),
    }
}
