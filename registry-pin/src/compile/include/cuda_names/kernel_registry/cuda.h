// Comes before a CUDA source, as <cuda_runtime.h> does with NVIDIA's compiler.
#pragma once

#define KERNEL_REGISTRY_CUDA

// The headers that CUDA shares with HIP define these types. A type's own name is part of a kernel's
// symbol, so an alias would not do.
#define __hip_bfloat16 __nv_bfloat16
#define __hip_bfloat162 __nv_bfloat162
#define __hip_bfloat16_raw __nv_bfloat16_raw
#define __hip_bfloat162_raw __nv_bfloat162_raw

// Clang's and the C++ library's headers must not take this for a compilation for NVIDIA's GPUs, so they
// do not see a `__CUDA_ARCH__` from the flags.
#pragma push_macro("__CUDA_ARCH__")
#undef __CUDA_ARCH__
#include <hip/hip_runtime.h>
#include <kernel_registry/host/cuda_runtime.h>
#pragma pop_macro("__CUDA_ARCH__")

#if !defined(__CUDA_ARCH__)
#define __CUDA_ARCH__ 800
#endif
#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 4
#define __CUDACC_VER_BUILD__ 0
#define CUDA_VERSION 12040
#define CUDART_VERSION 12040

// A source for both CUDA and HIP must take its CUDA branches, as its warps have 32 lanes.
#undef __HIPCC__

#define __grid_constant__

// CUDA's second bound counts blocks, and is only a hint. HIP's counts waves.
#undef __launch_bounds__
#define __launch_bounds__(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))

#include <kernel_registry/cuda_intrinsics.h>
#include <kernel_registry/cuda_math.h>
#include <kernel_registry/cuda_rounding.h>
#include <kernel_registry/cuda_simd.h>
#include <kernel_registry/left_out/built_in.h>
