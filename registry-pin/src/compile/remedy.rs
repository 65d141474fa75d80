//! Adds the remedy to those of the compiler's errors that come of a missing piece of toolchain, or of
//! what our headers leave out.

use super::gpu::Build;
use registry_model::source::{Headers, Language};

use super::CompileError;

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
const BACKEND_BUG: &[&str] = &["error in backend: Unsupported instruction"];
const NEWER_BITCODE: &[&str] = &["Producer: 'LLVM"];
const NO_STANDARD_HEADERS: &[&str] = &[
    "'cmath' file not found",
    "Could not find standard C++ header",
];
const OLD_STANDARD: &[&str] = &["headers need C++17"];
const MISPLACED_ATTRIBUTE: &[&str] = &["an attribute list cannot appear here"];
const UNKNOWN_NAME: &[&str] = &[
    "undeclared identifier",
    "unknown type name",
    "file not found",
    "__host__ function",
];

/// What precedes a quoted name that clang does not know.
const BEFORE_UNKNOWN_NAME: [&str; 5] = [
    "undeclared identifier '",
    "unknown type name '",
    "fatal error: '",
    "no matching function for call to '",
    "__host__ function '",
];

const INSTALL_STANDARD_HEADERS: &str = if cfg!(windows) {
    "install the C++ standard library's headers, which come with Visual Studio's build tools"
} else {
    "install the C++ standard library's headers (`apt install g++`)"
};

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
    } else if mentions(output, BACKEND_BUG) {
        Some(format!(
            "this is a fault of `{clang}`: set KERNEL_REGISTRY_CLANG to another release"
        ))
    } else if mentions(output, NO_STANDARD_HEADERS) {
        Some(INSTALL_STANDARD_HEADERS.to_owned())
    } else if mentions(output, OLD_STANDARD) {
        Some("the bundled headers need C++17 or later: remove `-std` from `flags`".to_owned())
    } else if mentions(output, MISPLACED_ATTRIBUTE) && output.contains("alignas") {
        Some("clang takes `alignas` only at the start of a declaration: move it there, or write `__align__`".to_owned())
    } else if build.task.language == Language::Hip && build.task.headers != Headers::Rocm {
        left_out_of_our_headers(output, build.task.headers)
    } else {
        None
    }
}

/// The remedy for a source that uses what our headers leave out.
fn left_out_of_our_headers(output: &str, headers: Headers) -> Option<String> {
    // We never define this macro, and NVIDIA's compiler always does.
    const ONLY_FOR_NVIDIA: &str = "put it under `#ifdef __NVCC__`, with plain C++ after `#else`";

    if !mentions(output, UNKNOWN_NAME) {
        return None;
    }
    let name = first_unknown_name(output)?;
    if let Some(header) = header_that_has(name, headers) {
        return Some(format!(
            "include `<{header}>`, or add `-include` and `{header}` to `flags`"
        ));
    }
    let if_left_out = if headers == Headers::Cuda {
        format!("if `{name}` is part of CUDA, the bundled headers leave it out: {ONLY_FOR_NVIDIA}")
    } else {
        format!(
            "if `{name}` is part of HIP, the bundled headers leave it out: install ROCm, and set \
             `headers = \"rocm\"`"
        )
    };
    Some(match flag_that_may_give(name, output) {
        Some(flag) => format!("if `{name}` is your own, add `{flag}` to `flags`\n{if_left_out}"),
        None => if_left_out,
    })
}

/// Sources that are compiled at run time often count on a header that their program puts first.
fn header_that_has(name: &str, headers: Headers) -> Option<&'static str> {
    match (name.trim_start_matches('_').trim_end_matches('2'), headers) {
        ("half", Headers::Cuda) => Some("cuda_fp16.h"),
        ("half", _) => Some("hip/hip_fp16.h"),
        ("nv_bfloat16", Headers::Cuda) => Some("cuda_bf16.h"),
        _ => None,
    }
}

/// A project's build often tells the compiler where its headers are, and sets constants in capitals.
fn flag_that_may_give(name: &str, output: &str) -> Option<String> {
    if output.contains(&format!("'{name}' file not found")) {
        Some("-IFOLDER".to_owned())
    } else if !name.contains(char::is_lowercase) {
        Some(format!("-D{name}=VALUE"))
    } else {
        None
    }
}

/// The first function, type or header that clang did not know.
fn first_unknown_name(output: &str) -> Option<&str> {
    for line in output.lines() {
        for phrase in BEFORE_UNKNOWN_NAME {
            if let Some((_, rest)) = line.split_once(phrase) {
                return rest.split('\'').next();
            }
        }
    }
    None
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
    let need = "most math functions, `printf`, the grid's barrier and OpenCL's built-ins need ROCm's device libraries";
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
             HIP_DEVICE_LIB_PATH to its `lib/amdgcn/bitcode` folder"
        ),
    }
}
