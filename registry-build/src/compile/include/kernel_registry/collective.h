// What the threads of a block, or the lanes of a wave, do together.
#pragma once

#define KERNEL_REGISTRY_SITE kernel_registry::Site site = kernel_registry::Site::here()

namespace kernel_registry {

template <class Type> __device__ Type shuffle(Type value, unsigned from_lane, Site site) {
    unsigned words[(sizeof(Type) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof value);
    for (unsigned& word : words) word = permute(word, from_lane, site);
    __builtin_memcpy((void*)&value, words, sizeof value);
    return value;
}

} // namespace kernel_registry

__device__ inline void __syncthreads(KERNEL_REGISTRY_SITE) { kernel_registry::barrier(site); }

__device__ inline int __syncthreads_count(int vote, KERNEL_REGISTRY_SITE) {
    __shared__ int votes;
    __syncthreads(site);
    __atomic_store_n(&votes, 0, __ATOMIC_RELAXED);
    __syncthreads(site);
    if (vote) atomicAdd(&votes, 1);
    __syncthreads(site);
    return votes;
}

__device__ inline int __syncthreads_and(int vote, KERNEL_REGISTRY_SITE) {
    return __syncthreads_count(!vote, site) == 0;
}

__device__ inline int __syncthreads_or(int vote, KERNEL_REGISTRY_SITE) {
    return __syncthreads_count(vote, site) != 0;
}

__device__ inline void __syncwarp(KERNEL_REGISTRY_SITE) { kernel_registry::wave_barrier(site); }

__device__ inline unsigned __lane_id() { return kernel_registry::lane(); }

__device__ inline unsigned long long __ballot(int vote, KERNEL_REGISTRY_SITE) {
    return kernel_registry::ballot(vote, site);
}

__device__ inline unsigned long long __activemask(KERNEL_REGISTRY_SITE) { return __ballot(1, site); }
__device__ inline int __any(int vote, KERNEL_REGISTRY_SITE) { return __ballot(vote, site) != 0; }
__device__ inline int __all(int vote, KERNEL_REGISTRY_SITE) { return __ballot(!vote, site) == 0; }

// `width`, a power of two, splits the wave into groups. A lane that would read past its group
// keeps its own value.

template <class Type> __device__ Type __shfl(Type value, int from, int width = warpSize, KERNEL_REGISTRY_SITE) {
    return kernel_registry::shuffle(value, (__lane_id() & -width) + (from & (width - 1)), site);
}

template <class Type>
__device__ Type __shfl_up(Type value, unsigned distance, int width = warpSize, KERNEL_REGISTRY_SITE) {
    const unsigned lane = __lane_id(), before = lane & (width - 1);
    return kernel_registry::shuffle(value, distance <= before ? lane - distance : lane, site);
}

template <class Type>
__device__ Type __shfl_down(Type value, unsigned distance, int width = warpSize, KERNEL_REGISTRY_SITE) {
    const unsigned lane = __lane_id(), after = ~lane & (width - 1);
    return kernel_registry::shuffle(value, distance <= after ? lane + distance : lane, site);
}

template <class Type>
__device__ Type __shfl_xor(Type value, int mask, int width = warpSize, KERNEL_REGISTRY_SITE) {
    const unsigned lane = __lane_id(), last = lane | (width - 1), other = lane ^ mask;
    return kernel_registry::shuffle(value, other <= last ? other : lane, site);
}

#undef KERNEL_REGISTRY_SITE
