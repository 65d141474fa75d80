// Atomics. Each is relaxed, and returns the old value.
#pragma once

namespace kernel_registry {

template <class Type, class Step> __device__ Type update(Type* address, Step next) {
    Type old, replacement;
    __atomic_load(address, &old, __ATOMIC_RELAXED);
    do {
        replacement = next(old);
#if !defined(__HIP__)
        if (memcmp(&old, &replacement, sizeof old) == 0) return let_others_run(), old;
#endif
    } while (!__atomic_compare_exchange(address, &old, &replacement, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED));
    return old;
}

} // namespace kernel_registry

#if defined(__HIP__)
#define KERNEL_REGISTRY_FETCH(builtin, scope, result)                                              \
    __hip_atomic_##builtin(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_##scope)
#define KERNEL_REGISTRY_SWAP(scope)                                                                \
    __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED,              \
                                         __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_##scope)
#else
#define KERNEL_REGISTRY_FETCH(builtin, scope, result)                                              \
    kernel_registry::update(address, [=]([[maybe_unused]] Type old) { return Type(result); })
#define KERNEL_REGISTRY_SWAP(scope)                                                                \
    __atomic_compare_exchange(address, &expected, &value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)
#endif

#define KERNEL_REGISTRY_ATOMIC(name, builtin, scope, result)                                       \
    template <class Type> __device__ Type name(Type* address, kernel_registry::Converted<Type> value) { \
        return KERNEL_REGISTRY_FETCH(builtin, scope, result);                                      \
    }

#define KERNEL_REGISTRY_ATOMICS(suffix, scope)                                                     \
    KERNEL_REGISTRY_ATOMIC(atomicAdd##suffix, fetch_add, scope, old + value)                       \
    KERNEL_REGISTRY_ATOMIC(atomicSub##suffix, fetch_sub, scope, old - value)                       \
    KERNEL_REGISTRY_ATOMIC(atomicExch##suffix, exchange, scope, value)                             \
    KERNEL_REGISTRY_ATOMIC(atomicMin##suffix, fetch_min, scope, min(old, value))                   \
    KERNEL_REGISTRY_ATOMIC(atomicMax##suffix, fetch_max, scope, max(old, value))                   \
    KERNEL_REGISTRY_ATOMIC(atomicAnd##suffix, fetch_and, scope, old & value)                       \
    KERNEL_REGISTRY_ATOMIC(atomicOr##suffix, fetch_or, scope, old | value)                         \
    KERNEL_REGISTRY_ATOMIC(atomicXor##suffix, fetch_xor, scope, old ^ value)                       \
    template <class Type>                                                                          \
    __device__ Type atomicCAS##suffix(Type* address, kernel_registry::Converted<Type> expected,    \
                                   kernel_registry::Converted<Type> value) {                       \
        if (!KERNEL_REGISTRY_SWAP(scope) || expected == value) kernel_registry::let_others_run();  \
        return expected;                                                                           \
    }

KERNEL_REGISTRY_ATOMICS(, AGENT)
KERNEL_REGISTRY_ATOMICS(_system, SYSTEM)

#undef KERNEL_REGISTRY_ATOMICS
#undef KERNEL_REGISTRY_ATOMIC
#undef KERNEL_REGISTRY_SWAP
#undef KERNEL_REGISTRY_FETCH

__device__ inline unsigned atomicInc(unsigned* address, unsigned limit) {
    return kernel_registry::update(address, [=](unsigned old) { return old >= limit ? 0 : old + 1; });
}

__device__ inline unsigned atomicDec(unsigned* address, unsigned limit) {
    return kernel_registry::update(
        address, [=](unsigned old) { return old == 0 || old > limit ? limit : old - 1; });
}
