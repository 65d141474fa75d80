// The functions of a 16-bit float. This file is included once for each, after these are defined:
//
//   KERNEL_REGISTRY_ONE               the type
//   KERNEL_REGISTRY_PAIR              the type of two
//   KERNEL_REGISTRY_NAME(start, end)  a name with `half` or `bfloat16` in the middle
//
// Most work on floats. A float has more than twice the precision, so rounding through it changes
// no result.

// Each of these defines a function on pairs that applies `one` to both halves.
#define KERNEL_REGISTRY_BOTH_1(name, one)                                                          \
    KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_PAIR name(KERNEL_REGISTRY_PAIR a) { return {one(a.x), one(a.y)}; }
#define KERNEL_REGISTRY_BOTH_2(name, one)                                                          \
    KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_PAIR name(KERNEL_REGISTRY_PAIR a, KERNEL_REGISTRY_PAIR b) { \
        return {one(a.x, b.x), one(a.y, b.y)};                                                     \
    }
#define KERNEL_REGISTRY_BOTH_3(name, one)                                                          \
    KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_PAIR name(KERNEL_REGISTRY_PAIR a, KERNEL_REGISTRY_PAIR b, KERNEL_REGISTRY_PAIR c) { \
        return {one(a.x, b.x, c.x), one(a.y, b.y, c.y)};                                           \
    }

// HIP's `__half` departs from the rule in more places than its bfloat16 or CUDA's types do.
#define KERNEL_REGISTRY_IS_HIP_HALF (!kernel_registry::is_cuda && kernel_registry::is_half<KERNEL_REGISTRY_ONE>)

#include <kernel_registry/float16_conversions.h>

#include <kernel_registry/float16_comparisons.h>

#include <kernel_registry/float16_arithmetic.h>

#undef KERNEL_REGISTRY_IS_HIP_HALF
#undef KERNEL_REGISTRY_BOTH_3
#undef KERNEL_REGISTRY_BOTH_2
#undef KERNEL_REGISTRY_BOTH_1
#undef KERNEL_REGISTRY_NAME
#undef KERNEL_REGISTRY_PAIR
#undef KERNEL_REGISTRY_ONE
