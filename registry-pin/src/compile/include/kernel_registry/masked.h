// The wave functions that take a mask of lanes, and those that match and reduce.
//
// The lanes that run a call together are those that a GPU has in the same branch. A mask does not
// make them wait for others; it chooses whose votes and values count.
#pragma once

namespace kernel_registry {

using Mask = std::conditional_t<is_cuda, unsigned, unsigned long long>;

constexpr Mask all_lanes = ~0ull >> (64 - warpSize);

// A mask as a source gives it. One that was written for CUDA would leave out half of a wave of 64.
struct WideMask {
    Mask lanes;

    template <class Given> __device__ WideMask(Given given) : lanes(given) {
        static_assert(sizeof(Given) == sizeof(Mask),
                      "a wave has 64 lanes on this GPU, so a mask must have 64 bits: write `~0ull` for all lanes");
    }
    __device__ operator Mask() const { return lanes; }
};
using GivenMask = std::conditional_t<warpSize == 64, WideMask, Mask>;

// CUDA looks only at the low five bits of a shuffle's distance.
__device__ inline unsigned shuffle_distance(unsigned given) { return is_cuda ? given % 32 : given; }

template <class Type> __device__ Mask lanes_with(Type value, Mask mask) {
    Mask same = 0;
    for (int other = 0; other < warpSize; other++) {
        const auto theirs = bit_cast<BitsOf<Type>>(shuffle(value, other));
        same |= Mask(theirs == bit_cast<BitsOf<Type>>(value)) << other;
    }
    return same & mask & ballot(true);
}

template <class Type, class Step> __device__ Type reduce(Mask mask, Type value, Step combine) {
    // All the lanes take the same one of the two ways.
    if (ballot((mask & all_lanes) == all_lanes) == all_lanes) {
        for (int bit = 1; bit < warpSize; bit *= 2) value = combine(value, shuffle(value, lane() ^ bit));
        return value;
    }
    mask &= ballot(true);
    Type result = value;
    bool is_first = true;
    for (int other = 0; other < warpSize; other++) {
        const Type theirs = shuffle(value, other);
        if (!(mask >> other & 1)) continue;
        result = is_first ? theirs : combine(result, theirs);
        is_first = false;
    }
    return result;
}

} // namespace kernel_registry

__device__ inline void __syncwarp(kernel_registry::GivenMask) { __syncwarp(); }

__device__ inline kernel_registry::Mask __ballot_sync(kernel_registry::GivenMask mask, int vote) {
    return __ballot(vote) & mask;
}
__device__ inline int __any_sync(kernel_registry::GivenMask mask, int vote) {
    return __ballot_sync(mask, vote) != 0;
}
__device__ inline int __all_sync(kernel_registry::GivenMask mask, int vote) {
    return __ballot_sync(mask, !vote) == 0;
}

#define KERNEL_REGISTRY_SHUFFLE(name, Operand, adjust)                                             \
    template <class Type>                                                                          \
    __device__ kernel_registry::Shuffled<Type> name##_sync(kernel_registry::GivenMask, KERNEL_REGISTRY_MAYBE_UNSET Type value, \
                                                           Operand operand, int width = warpSize) { \
        return name(value, adjust(operand), width);                                                \
    }
KERNEL_REGISTRY_SHUFFLE(__shfl, int, int)
KERNEL_REGISTRY_SHUFFLE(__shfl_up, unsigned, kernel_registry::shuffle_distance)
KERNEL_REGISTRY_SHUFFLE(__shfl_down, unsigned, kernel_registry::shuffle_distance)
KERNEL_REGISTRY_SHUFFLE(__shfl_xor, int, kernel_registry::shuffle_distance)

template <class Type> __device__ kernel_registry::Mask __match_any_sync(kernel_registry::GivenMask mask, Type value) {
    return kernel_registry::lanes_with(kernel_registry::Shuffled<Type>(value), mask);
}
template <class Type>
__device__ kernel_registry::Mask __match_all_sync(kernel_registry::GivenMask mask, Type value, int* all_match) {
    const auto same = __match_any_sync(mask, value);
    *all_match = same == __ballot_sync(mask, true);
    return *all_match ? same : 0;
}
template <class Type> __device__ kernel_registry::Mask __match_any(Type value) {
    return __match_any_sync(kernel_registry::all_lanes, value);
}
template <class Type> __device__ kernel_registry::Mask __match_all(Type value, int* all_match) {
    return __match_all_sync(kernel_registry::all_lanes, value, all_match);
}

#define KERNEL_REGISTRY_REDUCTION(name, result)                                                    \
    template <class Given, class Type = kernel_registry::Shuffled<Given>>                          \
    __device__ Type name(kernel_registry::GivenMask mask, Given value) {                                 \
        return kernel_registry::reduce<Type>(mask, value, [](Type a, Type b) -> Type { return result; }); \
    }
KERNEL_REGISTRY_REDUCTION(__reduce_add_sync, kernel_registry::wrapping_sum(a, b))
KERNEL_REGISTRY_REDUCTION(__reduce_min_sync, min(a, b))
KERNEL_REGISTRY_REDUCTION(__reduce_max_sync, max(a, b))
KERNEL_REGISTRY_REDUCTION(__reduce_and_sync, a & b)
KERNEL_REGISTRY_REDUCTION(__reduce_or_sync, a | b)
KERNEL_REGISTRY_REDUCTION(__reduce_xor_sync, a ^ b)

#if !defined(KERNEL_REGISTRY_CUDA)
__device__ inline unsigned long long __ballot64(int vote) { return __ballot(vote); }

// The first two give only lanes that are active.
__device__ inline unsigned long long __lanemask_lt() { return __activemask() & ((1ull << __lane_id()) - 1); }
__device__ inline unsigned long long __lanemask_gt() { return __activemask() & ~1ull << __lane_id(); }
__device__ inline unsigned long long __lanemask_eq() { return 1ull << __lane_id(); }
#endif

#undef KERNEL_REGISTRY_REDUCTION
#undef KERNEL_REGISTRY_SHUFFLE
