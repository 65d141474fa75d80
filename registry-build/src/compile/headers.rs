//! Our stand-ins for ROCm's and CUDA's headers.
//!
//! They are in three layers. The folder `include` has what a `.hip` file gets when it asks for nothing;
//! it may define any other name itself. `bundled` adds the rest of HIP, and `cuda_names` adds CUDA.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{CompileError, files};

/// The headers that a HIP or CUDA source is compiled with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Headers {
    /// Ours, even where ROCm is installed.
    Bundled,
    /// ROCm's, which must be installed.
    Rocm,
    /// Ours, with CUDA's names and meanings.
    Cuda,
}

impl Headers {
    /// The headers of `file`, given those that its sources ask for. `None` stands for ROCm's if it is
    /// installed, and otherwise the least of ours.
    pub fn of(file: &str, asked_for: Option<Self>) -> Option<Self> {
        asked_for.or(file.ends_with(".cu").then_some(Self::Cuda))
    }

    /// What the manifest and the lock call them.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Bundled => "bundled",
            Self::Rocm => "rocm",
            Self::Cuda => "cuda",
        }
    }

    pub(crate) fn from_name(name: &str) -> Result<Self, String> {
        for headers in [Self::Bundled, Self::Rocm, Self::Cuda] {
            if headers.name() == name {
                return Ok(headers);
            }
        }
        Err(r#"use "bundled", "rocm" or "cuda""#.to_owned())
    }
}

macro_rules! headers {
    ($($name:literal,)*) => { &[$(($name, include_str!(concat!("include/", $name)))),*] };
}

const HEADERS: &[(&str, &str)] = headers![
    "bundled/assert.h",
    "bundled/hip/hip_bf16.h",
    "bundled/hip/hip_bfloat16.h",
    "bundled/hip/hip_fp16.h",
    "bundled/hip/hip_fp8.h",
    "bundled/hip/hip_math_constants.h",
    "bundled/hip/hip_version.h",
    "bundled/kernel_registry/bundled.h",
    "bundled/kernel_registry/conversions.h",
    "bundled/kernel_registry/dot_products.h",
    "bundled/kernel_registry/float16.h",
    "bundled/kernel_registry/float16_arithmetic.h",
    "bundled/kernel_registry/float16_comparisons.h",
    "bundled/kernel_registry/float16_conversions.h",
    "bundled/kernel_registry/float16_functions.h",
    "bundled/kernel_registry/fp8.h",
    "bundled/kernel_registry/integers.h",
    "bundled/kernel_registry/macros.h",
    "bundled/kernel_registry/masked.h",
    "bundled/kernel_registry/memory.h",
    "bundled/kernel_registry/rounding.h",
    "bundled/kernel_registry/system.h",
    "cuda_names/cuda.h",
    "cuda_names/cuda/std/cstdint",
    "cuda_names/cuda/std/limits",
    "cuda_names/cuda/std/type_traits",
    "cuda_names/cuda_bf16.h",
    "cuda_names/cuda_fp16.h",
    "cuda_names/cuda_fp8.h",
    "cuda_names/cuda_runtime.h",
    "cuda_names/cuda_runtime_api.h",
    "cuda_names/device_functions.h",
    "cuda_names/device_launch_parameters.h",
    "cuda_names/kernel_registry/cuda.h",
    "cuda_names/kernel_registry/cuda_intrinsics.h",
    "cuda_names/kernel_registry/cuda_math.h",
    "cuda_names/kernel_registry/cuda_simd.h",
    "cuda_names/math_constants.h",
    "cuda_names/vector_functions.h",
    "cuda_names/vector_types.h",
    "hip/hip_fp16.h",
    "hip/hip_runtime.h",
    "hip/hip_vector_types.h",
    "kernel_registry/atomics.h",
    "kernel_registry/bits.h",
    "kernel_registry/collective.h",
    "kernel_registry/gpu.h",
    "kernel_registry/vectors.h",
];

/// Writes the headers under `work`, and returns the folder to search. It is named for their
/// content, so that a command that mentions it changes when they do.
pub(super) fn install(work: &Path) -> Result<PathBuf, CompileError> {
    let folder = work.join(format!("include-{}", files::fingerprint(&HEADERS)));
    for (name, text) in HEADERS {
        files::write(&folder.join(name), text.as_bytes())?;
    }
    Ok(folder)
}

/// The flags that give clang our headers, which are installed in `folder`.
pub(super) fn flags(folder: &Path, headers: Option<Headers>) -> Vec<OsString> {
    let (layers, first_header): (&[&str], _) = match headers {
        None => (&[], None),
        Some(Headers::Bundled | Headers::Rocm) => (&["bundled"], Some("kernel_registry/bundled.h")),
        Some(Headers::Cuda) => (&["cuda_names", "bundled"], Some("kernel_registry/cuda.h")),
    };
    let mut flags = Vec::new();
    for layer in layers {
        flags.extend(["-isystem".into(), folder.join(layer).into()]);
    }
    flags.extend(["-isystem".into(), folder.into()]);
    if let Some(header) = first_header {
        flags.extend(["-include".into(), header.into()]);
    }
    flags
}
