// Clang's header of this name, without its templates `min` and `max`. CUDA has none, so sources define their own.
#pragma once

#include <type_traits>
#include <utility>

#pragma push_macro("min")
#pragma push_macro("max")
#define min __clang_min
#define max __clang_max
#include_next <__clang_hip_math.h>
#pragma pop_macro("min")
#pragma pop_macro("max")

// A source's template is chosen over the last of these, which has a pack, but not for the types that CUDA provides for.
#define KERNEL_REGISTRY_OF_TYPE(name, Type)                                                        \
    __attribute__((always_inline)) static __device__ inline Type name(Type a, Type b) { return __clang_##name(a, b); }
#define KERNEL_REGISTRY_EXTREME(name)                                                              \
    KERNEL_REGISTRY_OF_TYPE(name, int)                                                             \
    KERNEL_REGISTRY_OF_TYPE(name, float)                                                           \
    KERNEL_REGISTRY_OF_TYPE(name, double)                                                          \
    template <int = 0> KERNEL_REGISTRY_OF_TYPE(name, unsigned)                                     \
    template <int = 0> KERNEL_REGISTRY_OF_TYPE(name, long)                                         \
    template <int = 0> KERNEL_REGISTRY_OF_TYPE(name, unsigned long)                                \
    template <int = 0> KERNEL_REGISTRY_OF_TYPE(name, long long)                                    \
    template <int = 0> KERNEL_REGISTRY_OF_TYPE(name, unsigned long long)                           \
    template <class Type, class... None, std::enable_if_t<sizeof...(None) == 0, int> = 0>          \
    __device__ Type name(Type a, Type b, None...) { return __clang_##name(a, b); }
KERNEL_REGISTRY_EXTREME(min)
KERNEL_REGISTRY_EXTREME(max)

// An integer with an enumerator, or the like, would suit several of those equally.
#define KERNEL_REGISTRY_WITH_A_CONSTANT(name)                                                      \
    template <class One, class Other, class Common = decltype(One() + +std::declval<Other>()),     \
              std::enable_if_t<std::is_integral_v<One> && !std::is_arithmetic_v<Other> && std::is_integral_v<Common>, int> = 0> \
    __device__ Common name(One a, Other b) { return name(Common(a), Common(+b)); }
KERNEL_REGISTRY_WITH_A_CONSTANT(min)
KERNEL_REGISTRY_WITH_A_CONSTANT(max)
#undef KERNEL_REGISTRY_WITH_A_CONSTANT
#undef KERNEL_REGISTRY_EXTREME
#undef KERNEL_REGISTRY_OF_TYPE
