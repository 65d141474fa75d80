//! Our stand-ins for ROCm's headers.

use std::path::{Path, PathBuf};

use super::{CompileError, files};

macro_rules! headers {
    ($($name:literal,)*) => { &[$(($name, include_str!(concat!("include/", $name)))),*] };
}

const HEADERS: &[(&str, &str)] = headers![
    "hip/hip_fp16.h",
    "hip/hip_runtime.h",
    "hip/hip_vector_types.h",
    "kernel_registry/atomics.h",
    "kernel_registry/bits.h",
    "kernel_registry/collective.h",
    "kernel_registry/cpu.h",
    "kernel_registry/cpu_math.h",
    "kernel_registry/gpu.h",
    "kernel_registry/table.h",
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
