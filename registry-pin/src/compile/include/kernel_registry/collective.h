// What the threads of a block, or the lanes of a wave, do together.
#pragma once

// A lane that only reads in a shuffle need not have set its own value. Without the attribute, clang
// may conclude that every lane took the branch that sets it.
#if __has_attribute(maybe_undef)
#define KERNEL_REGISTRY_MAYBE_UNSET __attribute__((maybe_undef))
#else
#define KERNEL_REGISTRY_MAYBE_UNSET
#endif

namespace kernel_registry {

// HIP shuffles no integer narrower than an `int`, so such a one is promoted.
template <class Type>
using Shuffled =
    typename std::conditional<std::is_integral<Type>::value && sizeof(Type) < sizeof(int), int, Type>::type;

template <class Type> __device__ Type shuffle(Type value, unsigned from_lane) {
    unsigned words[(sizeof(Type) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof value);
    for (unsigned& word : words) word = permute(word, from_lane);
    __builtin_memcpy((void*)&value, words, sizeof value);
    return value;
}

} // namespace kernel_registry

__device__ inline void __syncthreads() { kernel_registry::barrier(); }

__device__ inline int __syncthreads_count(int vote) {
    __shared__ int votes;
    __syncthreads();
    __atomic_store_n(&votes, 0, __ATOMIC_RELAXED);
    __syncthreads();
    if (vote) atomicAdd(&votes, 1);
    __syncthreads();
    return votes;
}

__device__ inline int __syncthreads_and(int vote) {
    return __syncthreads_count(!vote) == 0;
}

__device__ inline int __syncthreads_or(int vote) {
    return __syncthreads_count(vote) != 0;
}

__device__ inline void __syncwarp() { kernel_registry::wave_barrier(); }

__device__ inline unsigned __lane_id() { return kernel_registry::lane(); }

__device__ inline unsigned long long __ballot(int vote) {
    return kernel_registry::ballot(vote);
}

__device__ inline unsigned long long __activemask() { return __ballot(1); }
__device__ inline int __any(int vote) { return __ballot(vote) != 0; }
__device__ inline int __all(int vote) { return __ballot(!vote) == 0; }

// `width`, a power of two, splits the wave into groups. A lane that would read past the end of its
// group, or for `__shfl_up` before the start, keeps its own value. The other end is not checked,
// and a distance counts as signed, so a negative one reads the other way, round the wave.

template <class Type>
__device__ kernel_registry::Shuffled<Type> __shfl(KERNEL_REGISTRY_MAYBE_UNSET Type value, int from,
                                                  int width = warpSize) {
    return kernel_registry::shuffle(value, (__lane_id() & -width) + (from & (width - 1)));
}

template <class Type>
__device__ kernel_registry::Shuffled<Type> __shfl_up(KERNEL_REGISTRY_MAYBE_UNSET Type value, unsigned distance,
                                                     int width = warpSize) {
    const int lane = __lane_id();
    const int first = lane & -width;
    const int other = lane - distance;
    return kernel_registry::shuffle(value, other >= first ? other : lane);
}

template <class Type>
__device__ kernel_registry::Shuffled<Type> __shfl_down(KERNEL_REGISTRY_MAYBE_UNSET Type value, unsigned distance,
                                                       int width = warpSize) {
    const int lane = __lane_id();
    const int place_in_group = (lane & (width - 1)) + distance;
    return kernel_registry::shuffle(value, place_in_group < width ? lane + distance : lane);
}

template <class Type>
__device__ kernel_registry::Shuffled<Type> __shfl_xor(KERNEL_REGISTRY_MAYBE_UNSET Type value, int mask,
                                                      int width = warpSize) {
    const int lane = __lane_id();
    const int last = lane | (width - 1);
    const int other = lane ^ mask;
    return kernel_registry::shuffle(value, other <= last ? other : lane);
}
