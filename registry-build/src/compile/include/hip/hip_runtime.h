// Stands in for ROCm's header of this name: the device side of HIP, for the GPU where ROCm is
// not installed, and for the CPU device always.
//
// gpu.h and cpu.h each supply the same few primitives; the rest is written once, on top of them.
// No name here is a single capital, because flags such as -DN=256 are common.
#pragma once

// HIP's vectors take any number in braces, as in `uint2{__ffs(x), 0}`. Ours are aggregates, for
// which clang would refuse that. It stays off for the source, whose own aggregates may do the same.
#if defined(__clang__)
#pragma clang diagnostic ignored "-Wc++11-narrowing"
#endif

#if defined(__HIP__)
#include <kernel_registry/gpu.h>
#else
#include <kernel_registry/cpu.h>
#endif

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
