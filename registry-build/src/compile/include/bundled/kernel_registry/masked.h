// The wave functions that take a mask of lanes, and those that match and reduce.
//
// The lanes that run a call together are those that a GPU has in the same branch. A mask does not
// make them wait for others; it chooses whose votes and values count.
#pragma once

#define KERNEL_REGISTRY_SITE kernel_registry::Site site = kernel_registry::Site::here()
#define KERNEL_REGISTRY_MASK kernel_registry::Mask

#if __has_attribute(maybe_undef)
#define KERNEL_REGISTRY_MAYBE_UNSET __attribute__((maybe_undef))
#else
#define KERNEL_REGISTRY_MAYBE_UNSET
#endif

namespace kernel_registry {

using Mask = std::conditional_t<is_cuda, unsigned, unsigned long long>;

constexpr Mask all_lanes = ~0ull >> (64 - warpSize);

// CUDA looks only at the low five bits of a shuffle's distance.
__device__ inline unsigned shuffle_distance(unsigned given) { return is_cuda ? given % 32 : given; }

template <class Type> __device__ Mask lanes_with(Type value, Mask mask, Site site) {
    Mask same = 0;
    for (int other = 0; other < warpSize; other++) {
        const auto theirs = bit_cast<BitsOf<Type>>(shuffle(value, other, site));
        same |= Mask(theirs == bit_cast<BitsOf<Type>>(value)) << other;
    }
    return same & mask & ballot(true, site);
}

template <class Type, class Step> __device__ Type reduce(Mask mask, Type value, Step combine, Site site) {
    // All the lanes take the same one of the two ways.
    if (ballot((mask & all_lanes) == all_lanes, site) == all_lanes) {
        for (int bit = 1; bit < warpSize; bit *= 2) value = combine(value, shuffle(value, lane() ^ bit, site));
        return value;
    }
    mask &= ballot(true, site);
    Type result = value;
    bool is_first = true;
    for (int other = 0; other < warpSize; other++) {
        const Type theirs = shuffle(value, other, site);
        if (!(mask >> other & 1)) continue;
        result = is_first ? theirs : combine(result, theirs);
        is_first = false;
    }
    return result;
}

} // namespace kernel_registry

__device__ inline void __syncwarp(KERNEL_REGISTRY_MASK, KERNEL_REGISTRY_SITE) { __syncwarp(site); }

__device__ inline KERNEL_REGISTRY_MASK __ballot_sync(KERNEL_REGISTRY_MASK mask, int vote, KERNEL_REGISTRY_SITE) {
    return __ballot(vote, site) & mask;
}
__device__ inline int __any_sync(KERNEL_REGISTRY_MASK mask, int vote, KERNEL_REGISTRY_SITE) {
    return __ballot_sync(mask, vote, site) != 0;
}
__device__ inline int __all_sync(KERNEL_REGISTRY_MASK mask, int vote, KERNEL_REGISTRY_SITE) {
    return __ballot_sync(mask, !vote, site) == 0;
}

#define KERNEL_REGISTRY_SHUFFLE(name, Operand, adjust)                                             \
    template <class Type>                                                                          \
    __device__ kernel_registry::Shuffled<Type> name##_sync(KERNEL_REGISTRY_MASK, KERNEL_REGISTRY_MAYBE_UNSET Type value, \
                                                           Operand operand, int width = warpSize, KERNEL_REGISTRY_SITE) { \
        return name(value, adjust(operand), width, site);                                          \
    }
KERNEL_REGISTRY_SHUFFLE(__shfl, int, int)
KERNEL_REGISTRY_SHUFFLE(__shfl_up, unsigned, kernel_registry::shuffle_distance)
KERNEL_REGISTRY_SHUFFLE(__shfl_down, unsigned, kernel_registry::shuffle_distance)
KERNEL_REGISTRY_SHUFFLE(__shfl_xor, int, kernel_registry::shuffle_distance)

template <class Type> __device__ KERNEL_REGISTRY_MASK __match_any_sync(KERNEL_REGISTRY_MASK mask, Type value, KERNEL_REGISTRY_SITE) {
    return kernel_registry::lanes_with(kernel_registry::Shuffled<Type>(value), mask, site);
}
template <class Type>
__device__ KERNEL_REGISTRY_MASK __match_all_sync(KERNEL_REGISTRY_MASK mask, Type value, int* all_match, KERNEL_REGISTRY_SITE) {
    const auto same = __match_any_sync(mask, value, site);
    *all_match = same == __ballot_sync(mask, true, site);
    return *all_match ? same : 0;
}
template <class Type> __device__ KERNEL_REGISTRY_MASK __match_any(Type value, KERNEL_REGISTRY_SITE) {
    return __match_any_sync(kernel_registry::all_lanes, value, site);
}
template <class Type> __device__ KERNEL_REGISTRY_MASK __match_all(Type value, int* all_match, KERNEL_REGISTRY_SITE) {
    return __match_all_sync(kernel_registry::all_lanes, value, all_match, site);
}

#define KERNEL_REGISTRY_REDUCTION(name, result)                                                    \
    template <class Given, class Type = kernel_registry::Shuffled<Given>>                          \
    __device__ Type name(KERNEL_REGISTRY_MASK mask, Given value, KERNEL_REGISTRY_SITE) {           \
        return kernel_registry::reduce<Type>(mask, value, [](Type a, Type b) -> Type { return result; }, site); \
    }
KERNEL_REGISTRY_REDUCTION(__reduce_add_sync, kernel_registry::wrapping_sum(a, b))
KERNEL_REGISTRY_REDUCTION(__reduce_min_sync, min(a, b))
KERNEL_REGISTRY_REDUCTION(__reduce_max_sync, max(a, b))
KERNEL_REGISTRY_REDUCTION(__reduce_and_sync, a & b)
KERNEL_REGISTRY_REDUCTION(__reduce_or_sync, a | b)
KERNEL_REGISTRY_REDUCTION(__reduce_xor_sync, a ^ b)

#if !defined(KERNEL_REGISTRY_CUDA)
__device__ inline unsigned long long __ballot64(int vote, KERNEL_REGISTRY_SITE) { return __ballot(vote, site); }

// The first two give only lanes that are active.
__device__ inline unsigned long long __lanemask_lt(KERNEL_REGISTRY_SITE) { return __activemask(site) & ((1ull << __lane_id()) - 1); }
__device__ inline unsigned long long __lanemask_gt(KERNEL_REGISTRY_SITE) { return __activemask(site) & ~1ull << __lane_id(); }
__device__ inline unsigned long long __lanemask_eq() { return 1ull << __lane_id(); }
#endif

#undef KERNEL_REGISTRY_REDUCTION
#undef KERNEL_REGISTRY_SHUFFLE
#undef KERNEL_REGISTRY_MAYBE_UNSET
#undef KERNEL_REGISTRY_MASK
#undef KERNEL_REGISTRY_SITE
