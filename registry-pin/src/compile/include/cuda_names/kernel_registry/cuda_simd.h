// CUDA's functions on the two halves or the four bytes of a word, such as `__vsubss4`.
#pragma once

namespace kernel_registry::in_cuda {

template <class Lane> __host__ __device__ int clamped(int x) {
    using Limits = std::numeric_limits<Lane>;
    return x < Limits::min() ? Limits::min() : x > Limits::max() ? Limits::max() : x;
}

__host__ __device__ inline int magnitude(int x) { return x < 0 ? -x : x; }

template <class Lane, class Step> __host__ __device__ unsigned each_lane(unsigned a, unsigned b, Step step) {
    unsigned result = 0;
    for (unsigned shift = 0; shift < 32; shift += 8 * sizeof(Lane)) {
        const std::make_unsigned_t<Lane> lane = step(Lane(a >> shift), Lane(b >> shift));
        result |= unsigned(lane) << shift;
    }
    return result;
}

} // namespace kernel_registry::in_cuda

// `result` is an expression of the lanes `a` and `b`, as `int`s, and of their type `Lane`.
#define KERNEL_REGISTRY_LANES(Type, first, second, result)                                         \
    using Lane = Type;                                                                             \
    using namespace kernel_registry::in_cuda;                                                      \
    return each_lane<Lane>(first, second, [](int a, [[maybe_unused]] int b) { return result; });
#define KERNEL_REGISTRY_OF_ONE(name, result)                                                       \
    KERNEL_REGISTRY_FUNCTION unsigned name##2(unsigned x) { KERNEL_REGISTRY_LANES(short, x, 0, result) } \
    KERNEL_REGISTRY_FUNCTION unsigned name##4(unsigned x) { KERNEL_REGISTRY_LANES(signed char, x, 0, result) }
#define KERNEL_REGISTRY_OF_TWO(name, sign, result)                                                 \
    KERNEL_REGISTRY_FUNCTION unsigned name##2(unsigned x, unsigned y) { KERNEL_REGISTRY_LANES(sign short, x, y, result) } \
    KERNEL_REGISTRY_FUNCTION unsigned name##4(unsigned x, unsigned y) { KERNEL_REGISTRY_LANES(sign char, x, y, result) }
#define KERNEL_REGISTRY_OF_EITHER_SIGN(name, result)                                               \
    KERNEL_REGISTRY_OF_TWO(name##s, signed, result)                                                \
    KERNEL_REGISTRY_OF_TWO(name##u, unsigned, result)

KERNEL_REGISTRY_OF_ONE(__vabs, magnitude(a))
KERNEL_REGISTRY_OF_ONE(__vabsss, clamped<Lane>(magnitude(a)))
KERNEL_REGISTRY_OF_ONE(__vneg, -a)
KERNEL_REGISTRY_OF_ONE(__vnegss, clamped<Lane>(-a))

KERNEL_REGISTRY_OF_TWO(__vadd, unsigned, a + b)
KERNEL_REGISTRY_OF_TWO(__vaddss, signed, clamped<Lane>(a + b))
KERNEL_REGISTRY_OF_TWO(__vaddus, unsigned, clamped<Lane>(a + b))
KERNEL_REGISTRY_OF_TWO(__vsub, unsigned, a - b)
KERNEL_REGISTRY_OF_TWO(__vsubss, signed, clamped<Lane>(a - b))
KERNEL_REGISTRY_OF_TWO(__vsubus, unsigned, clamped<Lane>(a - b))
KERNEL_REGISTRY_OF_TWO(__vhaddu, unsigned, (a + b) / 2)

// A mean that ends in a half is rounded away from zero.
KERNEL_REGISTRY_OF_EITHER_SIGN(__vavg, (a + b + (a + b < 0 ? -1 : 1)) / 2)
KERNEL_REGISTRY_OF_EITHER_SIGN(__vabsdiff, magnitude(a - b))
KERNEL_REGISTRY_OF_EITHER_SIGN(__vmin, a < b ? a : b)
KERNEL_REGISTRY_OF_EITHER_SIGN(__vmax, a > b ? a : b)

// For true, `__vcmp` sets all the bits of a lane and `__vset` only the lowest.
#define KERNEL_REGISTRY_COMPARISONS(name, truth)                                                   \
    KERNEL_REGISTRY_OF_TWO(name##eq, unsigned, a == b ? truth : 0)                                 \
    KERNEL_REGISTRY_OF_TWO(name##ne, unsigned, a != b ? truth : 0)                                 \
    KERNEL_REGISTRY_OF_EITHER_SIGN(name##lt, a < b ? truth : 0)                                    \
    KERNEL_REGISTRY_OF_EITHER_SIGN(name##le, a <= b ? truth : 0)                                   \
    KERNEL_REGISTRY_OF_EITHER_SIGN(name##gt, a > b ? truth : 0)                                    \
    KERNEL_REGISTRY_OF_EITHER_SIGN(name##ge, a >= b ? truth : 0)
KERNEL_REGISTRY_COMPARISONS(__vcmp, -1)
KERNEL_REGISTRY_COMPARISONS(__vset, 1)

// The sums of the lanes' absolute differences.
KERNEL_REGISTRY_FUNCTION unsigned __vsads2(unsigned a, unsigned b) { return __dp2a_lo(__vabsdiffs2(a, b), 0x0101u, 0u); }
KERNEL_REGISTRY_FUNCTION unsigned __vsadu2(unsigned a, unsigned b) { return __dp2a_lo(__vabsdiffu2(a, b), 0x0101u, 0u); }
KERNEL_REGISTRY_FUNCTION unsigned __vsads4(unsigned a, unsigned b) { return __dp4a(__vabsdiffs4(a, b), 0x01010101u, 0u); }
KERNEL_REGISTRY_FUNCTION unsigned __vsadu4(unsigned a, unsigned b) { return __dp4a(__vabsdiffu4(a, b), 0x01010101u, 0u); }

#undef KERNEL_REGISTRY_COMPARISONS
#undef KERNEL_REGISTRY_OF_EITHER_SIGN
#undef KERNEL_REGISTRY_OF_TWO
#undef KERNEL_REGISTRY_OF_ONE
#undef KERNEL_REGISTRY_LANES
