// Stands in for ROCm's header of this name: the device side of HIP, where ROCm is not installed.
//
// No name here is a single capital, because flags such as -DN=256 are common.
#pragma once

// HIP's vectors take any number in braces, as in `uint2{__ffs(x), 0}`. Ours are aggregates, for
// which clang would refuse that. It stays off for the source, whose own aggregates may do the same.
#pragma clang diagnostic ignored "-Wc++11-narrowing"

#include <kernel_registry/gpu.h>

#include <kernel_registry/atomics.h>
#include <kernel_registry/bits.h>
#include <kernel_registry/collective.h>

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
