// The primitives on which the other headers are written: indices, barriers, fences and lanes.
#pragma once

// Part of clang, not of ROCm: the attributes, and all of HIP's math as builtins and calls into
// the device libraries.
#include <__clang_hip_runtime_wrapper.h>

#include <kernel_registry/vectors.h>

#define __launch_bounds__(threads, ...)                                                            \
    __attribute__((amdgpu_flat_work_group_size(1, threads)                                         \
                       __VA_OPT__(, amdgpu_waves_per_eu(__VA_ARGS__))))

// CUDA's warp has 32 lanes, so on some GPUs it is half a wave.
#if defined(KERNEL_REGISTRY_CUDA)
static constexpr int warpSize = 32;
#else
static constexpr int warpSize = KERNEL_REGISTRY_WAVE_SIZE;
#endif

namespace kernel_registry {

// Properties, so that a kernel which never asks for a size gets no hidden arguments.
#define KERNEL_REGISTRY_AXIS(axis, value)                                                          \
    __declspec(property(get = get_##axis)) unsigned axis;                                          \
    __attribute__((always_inline)) static __device__ unsigned get_##axis() { return value(axis); }
#define KERNEL_REGISTRY_COORDINATES(Name, value)                                                   \
    struct Name {                                                                                  \
        KERNEL_REGISTRY_AXIS(x, value)                                                             \
        KERNEL_REGISTRY_AXIS(y, value)                                                             \
        KERNEL_REGISTRY_AXIS(z, value)                                                             \
        __device__ operator dim3() const { return {x, y, z}; }                                     \
        __device__ operator uint3() const { return {x, y, z}; }                                    \
    };
#define KERNEL_REGISTRY_THREAD(axis) __builtin_amdgcn_workitem_id_##axis()
#define KERNEL_REGISTRY_BLOCK(axis) __builtin_amdgcn_workgroup_id_##axis()
#define KERNEL_REGISTRY_THREADS(axis) __builtin_amdgcn_workgroup_size_##axis()
#define KERNEL_REGISTRY_BLOCKS(axis) __builtin_amdgcn_grid_size_##axis() / KERNEL_REGISTRY_THREADS(axis)

KERNEL_REGISTRY_COORDINATES(ThreadIndex, KERNEL_REGISTRY_THREAD)
KERNEL_REGISTRY_COORDINATES(BlockIndex, KERNEL_REGISTRY_BLOCK)
KERNEL_REGISTRY_COORDINATES(BlockSize, KERNEL_REGISTRY_THREADS)
KERNEL_REGISTRY_COORDINATES(GridSize, KERNEL_REGISTRY_BLOCKS)

__device__ inline void barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

__device__ inline void wave_barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

#if defined(KERNEL_REGISTRY_CUDA) && KERNEL_REGISTRY_WAVE_SIZE == 64
__device__ inline unsigned lane() { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)) % 32; }

// The lane of the wave at which this thread's warp starts.
__device__ inline unsigned start_of_warp() { return __builtin_amdgcn_mbcnt_lo(~0u, 0) & 32; }

__device__ inline unsigned long long ballot(bool vote) {
    return unsigned(__builtin_amdgcn_ballot_w64(vote) >> start_of_warp());
}

__device__ inline unsigned permute(unsigned word, unsigned from_lane) {
    return __builtin_amdgcn_ds_bpermute((start_of_warp() + from_lane % 32) * 4, word);
}
#else
__device__ inline unsigned lane() {
    return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0));
}

__device__ inline unsigned long long ballot(bool vote) {
#if KERNEL_REGISTRY_WAVE_SIZE == 64
    return __builtin_amdgcn_ballot_w64(vote);
#else
    return __builtin_amdgcn_ballot_w32(vote);
#endif
}

__device__ inline unsigned permute(unsigned word, unsigned from_lane) {
    unsigned result = __builtin_amdgcn_ds_bpermute(from_lane * 4, word);
#if KERNEL_REGISTRY_WAVE_SIZE == 64 && (defined(__GFX10__) || defined(__GFX11__))
    // On these GPUs that stays within each half of the wave.
    const bool crosses = (from_lane ^ lane()) & 32;
    if (ballot(crosses) == 0) return result;
    const unsigned long long active = ballot(true);
#if defined(__GFX11__)
    // The value comes by way of a third lane, which must be active too.
    if (active == ~0ull) {
        const unsigned far = __builtin_amdgcn_ds_bpermute(from_lane * 4, __builtin_amdgcn_permlane64(word));
        return crosses ? far : result;
    }
#endif
    result = 0;
    for (unsigned long long left = active; left != 0; left &= left - 1) {
        const unsigned other = __builtin_ctzll(left);
        const unsigned theirs = __builtin_amdgcn_readlane(word, other);
        if (other == from_lane % 64) result = theirs;
    }
#endif
    return result;
}
#endif

} // namespace kernel_registry

static constexpr kernel_registry::ThreadIndex threadIdx{};
static constexpr kernel_registry::BlockIndex blockIdx{};
static constexpr kernel_registry::BlockSize blockDim{};
static constexpr kernel_registry::GridSize gridDim{};

__device__ inline void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
__device__ inline void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
__device__ inline void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }

#ifndef KERNEL_REGISTRY_DEVICE_LIBRARIES
// Clang's math sends these to the device libraries, though it can lower them by itself.
#define KERNEL_REGISTRY_LOWERED(Type, name, value)                                                 \
    extern "C" __device__ inline __attribute__((always_inline)) Type __ocml_##name(Type x) { return value; }
KERNEL_REGISTRY_LOWERED(float, exp10_f32, __builtin_exp10f(x))
KERNEL_REGISTRY_LOWERED(float, log_f32, __builtin_logf(x))
KERNEL_REGISTRY_LOWERED(float, log2_f32, __builtin_log2f(x))
KERNEL_REGISTRY_LOWERED(float, native_cos_f32, __builtin_cosf(x))
KERNEL_REGISTRY_LOWERED(float, native_sin_f32, __builtin_sinf(x))
KERNEL_REGISTRY_LOWERED(float, native_sqrt_f32, __builtin_sqrtf(x))
KERNEL_REGISTRY_LOWERED(float, rsqrt_f32, 1 / __builtin_sqrtf(x))
KERNEL_REGISTRY_LOWERED(double, rsqrt_f64, 1 / __builtin_sqrt(x))
#endif
