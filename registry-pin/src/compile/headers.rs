//! Our stand-ins for ROCm's and CUDA's headers.
//!
//! The folder `include` has HIP's. Its subfolder `cuda_names` adds CUDA's, which a HIP source must not find.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use registry_model::source::Headers;

use super::{CompileError, files};

macro_rules! headers {
    ($($name:literal,)*) => { &[$(($name, include_str!(concat!("include/", $name)))),*] };
}

const HEADERS: &[(&str, &str)] = headers![
    "assert.h",
    "cuda_names/__clang_hip_math.h",
    "cuda_names/cooperative_groups.h",
    "cuda_names/cooperative_groups/memcpy_async.h",
    "cuda_names/cooperative_groups/reduce.h",
    "cuda_names/cooperative_groups/scan.h",
    "cuda_names/cublasLt.h",
    "cuda_names/cublas_v2.h",
    "cuda_names/cuda.h",
    "cuda_names/cuda/std/cstdint",
    "cuda_names/cuda/std/limits",
    "cuda_names/cuda/std/type_traits",
    "cuda_names/cuda_bf16.h",
    "cuda_names/cuda_fp16.h",
    "cuda_names/cuda_fp8.h",
    "cuda_names/cuda_profiler_api.h",
    "cuda_names/cuda_runtime.h",
    "cuda_names/cuda_runtime_api.h",
    "cuda_names/device_functions.h",
    "cuda_names/device_launch_parameters.h",
    "cuda_names/kernel_registry/cuda.h",
    "cuda_names/kernel_registry/cuda_intrinsics.h",
    "cuda_names/kernel_registry/cuda_math.h",
    "cuda_names/kernel_registry/cuda_rounding.h",
    "cuda_names/kernel_registry/cuda_simd.h",
    "cuda_names/kernel_registry/host/cublas.h",
    "cuda_names/kernel_registry/host/cublas_lt.h",
    "cuda_names/kernel_registry/host/cuda_constants.h",
    "cuda_names/kernel_registry/host/cuda_driver.h",
    "cuda_names/kernel_registry/host/cuda_runtime.h",
    "cuda_names/kernel_registry/left_out/async.h",
    "cuda_names/kernel_registry/left_out/built_in.h",
    "cuda_names/kernel_registry/left_out/cub.h",
    "cuda_names/kernel_registry/left_out/curand.h",
    "cuda_names/kernel_registry/left_out/mark.h",
    "cuda_names/kernel_registry/left_out/mma.h",
    "cuda_names/kernel_registry/left_out/ptx.h",
    "cuda_names/kernel_registry/left_out/thrust.h",
    "cuda_names/math_constants.h",
    "cuda_names/vector_functions.h",
    "cuda_names/vector_types.h",
    "hip/hip_bf16.h",
    "hip/hip_bfloat16.h",
    "hip/hip_cooperative_groups.h",
    "hip/hip_fp16.h",
    "hip/hip_fp8.h",
    "hip/hip_math_constants.h",
    "hip/hip_runtime.h",
    "hip/hip_runtime_api.h",
    "hip/hip_vector_types.h",
    "hip/hip_version.h",
    "kernel_registry/atomics.h",
    "kernel_registry/bits.h",
    "kernel_registry/collective.h",
    "kernel_registry/conversions.h",
    "kernel_registry/dot_products.h",
    "kernel_registry/float16.h",
    "kernel_registry/float16_arithmetic.h",
    "kernel_registry/float16_comparisons.h",
    "kernel_registry/float16_conversions.h",
    "kernel_registry/float16_functions.h",
    "kernel_registry/fp8.h",
    "kernel_registry/gpu.h",
    "kernel_registry/group_algorithms.h",
    "kernel_registry/groups.h",
    "kernel_registry/hip_vectors.h",
    "kernel_registry/host/calls.h",
    "kernel_registry/host/hip_constants.h",
    "kernel_registry/host/hip_runtime.h",
    "kernel_registry/host/runtime.h",
    "kernel_registry/integers.h",
    "kernel_registry/macros.h",
    "kernel_registry/masked.h",
    "kernel_registry/memory.h",
    "kernel_registry/rounding.h",
    "kernel_registry/system.h",
    "kernel_registry/vectors.h",
    "omp.h",
];

/// For each header of `cuda_names/kernel_registry/left_out`, the names by which sources ask for it.
const LEFT_OUT: &[(&str, &str)] = &[
    ("mma.h", "mma.h"),
    (
        "async.h",
        "cuda/{barrier,pipeline} cuda_pipeline{,_primitives}.h",
    ),
    ("curand.h", "curand{,_kernel}.h"),
    (
        "cub.h",
        "cub/{cub,util_allocator,util_type,version}.cuh \
         cub/block/block_{adjacent_difference,discontinuity,exchange,histogram,load,merge_sort}.cuh \
         cub/block/block_{radix_sort,reduce,scan,store}.cuh \
         cub/warp/warp_{load,merge_sort,reduce,scan,store}.cuh \
         cub/device/device_{histogram,merge_sort,partition,radix_sort,reduce,run_length_encode}.cuh \
         cub/device/device_{scan,segmented_radix_sort,segmented_reduce,segmented_sort,select}.cuh",
    ),
    (
        "thrust.h",
        "thrust/{adjacent_difference,binary_search,copy,count,device_ptr,device_vector,equal}.h \
         thrust/{execution_policy,extrema,fill,find,for_each,functional,gather,generate,host_vector}.h \
         thrust/{inner_product,merge,partition,reduce,remove,replace,reverse,scan,scatter,sequence}.h \
         thrust/{sort,tabulate,transform,transform_reduce,tuple,unique}.h \
         thrust/iterator/{constant,counting,discard,permutation,reverse,transform,zip}_iterator.h",
    ),
];

/// The names that a list such as `a.h b_{c,d}.h` stands for, as in a shell.
fn expanded(list: &str) -> Vec<String> {
    let mut names = Vec::new();
    for word in list.split_whitespace() {
        match Vec::from_iter(word.split(['{', '}']))[..] {
            [start, choices, end] => {
                names.extend(choices.split(',').map(|it| format!("{start}{it}{end}")));
            }
            _ => names.push(word.to_owned()),
        }
    }
    names
}

/// Writes the headers under `work`, and returns the folder to search. It is named for their
/// content, so that a command that mentions it changes when they do.
pub(super) fn install(work: &Path) -> Result<PathBuf, CompileError> {
    let folder = work.join(format!(
        "include-{}",
        files::fingerprint(&(HEADERS, LEFT_OUT))
    ));
    for (name, text) in HEADERS {
        files::write(&folder.join(name), text.as_bytes())?;
    }
    for (header, names) in LEFT_OUT {
        let text = format!("#include <kernel_registry/left_out/{header}>\n");
        for name in expanded(names) {
            files::write(&folder.join("cuda_names").join(name), text.as_bytes())?;
        }
    }
    Ok(folder)
}

/// The flags that give clang our headers, which are installed in `folder`.
pub(super) fn flags(folder: &Path, headers: Headers) -> Vec<OsString> {
    let mut flags = Vec::new();
    if headers == Headers::Cuda {
        flags.extend(["-isystem".into(), folder.join("cuda_names").into()]);
        flags.extend(["-include".into(), "kernel_registry/cuda.h".into()]);
        // To nvcc `#pragma unroll` is only a hint, and sources put it before any loop.
        flags.push("-Wno-pass-failed".into());
        // NVIDIA's conversions saturate. To clang a float that an integer cannot hold is undefined behaviour.
        flags.push("-fno-strict-float-cast-overflow".into());
        // Clang's `malloc` and `free` are traps, unless this sends them to `left_out/built_in.h`.
        flags.push("-D__HIP_ENABLE_DEVICE_MALLOC__".into());
    } else {
        flags.extend(["-include".into(), "hip/hip_runtime.h".into()]);
    }
    flags.extend(["-isystem".into(), folder.into()]);
    flags
}
