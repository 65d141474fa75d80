// Stands in for ROCm's header of this name: the device side of HIP. It comes before every source.
//
// No name here is a single capital, because flags such as -DN=256 are common.
#pragma once

#if __cplusplus < 201703L
#error the bundled headers need C++17 or later
#endif

// HIP's vectors take any number in braces, as in `uint2{__ffs(x), 0}`. Ours are aggregates, for
// which clang would refuse that. It stays off for the source, whose own aggregates may do the same.
#pragma clang diagnostic ignored "-Wc++11-narrowing"

namespace kernel_registry {

// Where CUDA and HIP give one name two meanings, this chooses between them.
#if defined(KERNEL_REGISTRY_CUDA)
constexpr bool is_cuda = true;
#else
constexpr bool is_cuda = false;
#endif

} // namespace kernel_registry

#include <kernel_registry/gpu.h>

#include <kernel_registry/atomics.h>
#include <kernel_registry/bits.h>
#include <kernel_registry/collective.h>

#include <float.h>
#include <limits.h>
#include <limits>
#include <stdint.h>
#include <string.h>

#define __align__(bytes) __attribute__((aligned(bytes)))
#define __forceinline__ inline __attribute__((always_inline))
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

// As a template, a function gives way to one that a source defines for itself.
#define KERNEL_REGISTRY_FUNCTION template <class = void> __host__ __device__

#include <kernel_registry/macros.h>

#include <kernel_registry/conversions.h>
#include <kernel_registry/dot_products.h>
#include <kernel_registry/integers.h>
#include <kernel_registry/masked.h>
#include <kernel_registry/memory.h>
#include <kernel_registry/system.h>

#include <assert.h>

#if !defined(KERNEL_REGISTRY_CUDA)
#include <kernel_registry/host/hip_runtime.h>
#endif
