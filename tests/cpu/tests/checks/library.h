// Helpers of the kernels. As in any library, a fault in one is reported at the line of the call.
#pragma once

#include <hip/hip_runtime.h>

#define DEVICE static __device__ __forceinline__

DEVICE int global_id() { return blockIdx.x * blockDim.x + threadIdx.x; }

DEVICE int load_acquire(const int* flag) {
    return __hip_atomic_load(flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT);
}

DEVICE void store_release(int* flag, int value) {
    __hip_atomic_store(flag, value, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
}

DEVICE int wave_sum(int value) {
    for (int distance = warpSize / 2; distance > 0; distance /= 2) value += __shfl_xor(value, distance);
    return value;
}

extern "C" __device__ void __ockl_grid_sync();
