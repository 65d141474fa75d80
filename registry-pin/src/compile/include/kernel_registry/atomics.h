// Atomics. Each is relaxed, and returns the old value.
#pragma once

namespace kernel_registry {

// Atomic arithmetic on integers wraps around, where C++'s on signed ones would be undefined.
template <class Type> __device__ Type wrapping_sum(Type a, Type b) {
    if constexpr (std::is_integral<Type>::value) return Type((unsigned long long)a + b);
    else return a + b;
}

template <class Type> __device__ Type wrapping_negative(Type value) {
    if constexpr (std::is_integral<Type>::value) return Type(0ull - value);
    else return -value;
}

// PCIe has only add, swap and compare-and-swap, so the other instructions may do nothing to the host's
// memory. CUDA's plain atomics work there, and HIP's need not. These GPUs do them in their own cache.
#if defined(__gfx942__) || defined(__gfx950__) || defined(__gfx9_4_generic__) || defined(__GFX12__)
constexpr bool plain_atomics_need_swapping = false;
#else
constexpr bool plain_atomics_need_swapping = is_cuda;
#endif

template <class Type> using InLds = __attribute__((address_space(3))) Type;

// Replaces a value in any memory by what `step` makes of it.
template <int scope, class Type, class Step> __device__ Type update_by_swapping(Type* address, Step step) {
    auto old = __hip_atomic_load(address, __ATOMIC_RELAXED, scope);
    while (step(old) != old) {
        if (__hip_atomic_compare_exchange_strong(address, &old, step(old), __ATOMIC_RELAXED, __ATOMIC_RELAXED, scope)) break;
    }
    return old;
}

} // namespace kernel_registry

#define KERNEL_REGISTRY_FETCH(address, builtin, operand, scope)                                    \
    __hip_atomic_##builtin(address, operand, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_##scope)

// Some atomic instructions do not work on fine-grained or remote memory, such as the host's. A
// clang that knows this attribute uses them unless it is told that the memory may be of that kind.
#if __has_extension(clang_atomic_attributes)
#define KERNEL_REGISTRY_ON_ANY_MEMORY [[clang::atomic(fine_grained_memory, remote_memory)]]
#else
#define KERNEL_REGISTRY_ON_ANY_MEMORY
#endif

// HIP lets any memory be the target of the `_system` forms, and of arithmetic on floats. With
// -munsafe-fp-atomics, the user gives that up for sums.
#if defined(__AMDGCN_UNSAFE_FP_ATOMICS__)
#define KERNEL_REGISTRY_IF_FLOAT_SUM false
#else
#define KERNEL_REGISTRY_IF_FLOAT_SUM !std::is_integral<Type>::value
#endif

#define KERNEL_REGISTRY_ATOMIC(name, builtin, operand, on_any_memory)                              \
    template <class Type> __device__ Type name(Type* address, kernel_registry::Converted<Type> value) { \
        if constexpr (on_any_memory) {                                                             \
            KERNEL_REGISTRY_ON_ANY_MEMORY { return KERNEL_REGISTRY_FETCH(address, builtin, operand, AGENT); } \
        } else {                                                                                   \
            return KERNEL_REGISTRY_FETCH(address, builtin, operand, AGENT);                        \
        }                                                                                          \
    }                                                                                              \
    template <class Type>                                                                          \
    __device__ Type name##_system(Type* address, kernel_registry::Converted<Type> value) {         \
        KERNEL_REGISTRY_ON_ANY_MEMORY { return KERNEL_REGISTRY_FETCH(address, builtin, operand, SYSTEM); } \
    }

KERNEL_REGISTRY_ATOMIC(atomicAdd, fetch_add, value, KERNEL_REGISTRY_IF_FLOAT_SUM)
// An addition, because more memory has an instruction for that than for a subtraction.
KERNEL_REGISTRY_ATOMIC(atomicSub, fetch_add, kernel_registry::wrapping_negative(value), KERNEL_REGISTRY_IF_FLOAT_SUM)
KERNEL_REGISTRY_ATOMIC(atomicExch, exchange, value, false)

// An atomic that PCIe lacks. Its loop is written out, since older clangs cannot be asked for one. They
// make one for floats by themselves.
#define KERNEL_REGISTRY_NOT_ON_PCIE(name, builtin, result, scope, needs_swapping)                  \
    template <class Type> __device__ Type name(Type* address, kernel_registry::Converted<Type> value) { \
        if constexpr (!std::is_integral<Type>::value) {                                            \
            KERNEL_REGISTRY_ON_ANY_MEMORY { return KERNEL_REGISTRY_FETCH(address, builtin, value, scope); } \
        } else if constexpr (!needs_swapping) {                                                    \
            return KERNEL_REGISTRY_FETCH(address, builtin, value, scope);                          \
        } else if (__builtin_amdgcn_is_shared((const void*)address)) {                             \
            return KERNEL_REGISTRY_FETCH((kernel_registry::InLds<Type>*)address, builtin, value, scope); \
        } else {                                                                                   \
            const auto step = [=](auto old) -> decltype(old) { return result; };                   \
            return kernel_registry::update_by_swapping<__HIP_MEMORY_SCOPE_##scope>(address, step); \
        }                                                                                          \
    }
#define KERNEL_REGISTRY_BOTH_SCOPES(name, builtin, result)                                         \
    KERNEL_REGISTRY_NOT_ON_PCIE(name, builtin, result, AGENT, kernel_registry::plain_atomics_need_swapping) \
    KERNEL_REGISTRY_NOT_ON_PCIE(name##_system, builtin, result, SYSTEM, true)

KERNEL_REGISTRY_BOTH_SCOPES(atomicMin, fetch_min, value < old ? value : old)
KERNEL_REGISTRY_BOTH_SCOPES(atomicMax, fetch_max, value > old ? value : old)
KERNEL_REGISTRY_BOTH_SCOPES(atomicAnd, fetch_and, old & value)
KERNEL_REGISTRY_BOTH_SCOPES(atomicOr, fetch_or, old | value)
KERNEL_REGISTRY_BOTH_SCOPES(atomicXor, fetch_xor, old ^ value)

#define KERNEL_REGISTRY_COUNTER(name, builtin, result, scope, needs_swapping)                      \
    template <class = void> __device__ unsigned name(unsigned* address, unsigned limit) {          \
        if (!needs_swapping || __builtin_amdgcn_is_shared(address)) {                              \
            return __builtin_amdgcn_atomic_##builtin(address, limit, __ATOMIC_RELAXED, "agent");   \
        }                                                                                          \
        return kernel_registry::update_by_swapping<__HIP_MEMORY_SCOPE_##scope>(address, [=](unsigned old) { return result; }); \
    }
#define KERNEL_REGISTRY_COUNTERS(ending, ...)                                                      \
    KERNEL_REGISTRY_COUNTER(atomicInc##ending, inc32, old >= limit ? 0 : old + 1, __VA_ARGS__)     \
    KERNEL_REGISTRY_COUNTER(atomicDec##ending, dec32, old == 0 || old > limit ? limit : old - 1, __VA_ARGS__)

KERNEL_REGISTRY_COUNTERS(, AGENT, kernel_registry::plain_atomics_need_swapping)
#if defined(KERNEL_REGISTRY_CUDA)
KERNEL_REGISTRY_COUNTERS(_system, SYSTEM, true)
#endif

#define KERNEL_REGISTRY_COMPARE_AND_SWAP(name, scope)                                              \
    template <class Type>                                                                          \
    __device__ Type name(Type* address, kernel_registry::Converted<Type> expected,                 \
                         kernel_registry::Converted<Type> value) {                                 \
        __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED,          \
                                             __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_##scope);        \
        return expected;                                                                           \
    }

KERNEL_REGISTRY_COMPARE_AND_SWAP(atomicCAS, AGENT)
KERNEL_REGISTRY_COMPARE_AND_SWAP(atomicCAS_system, SYSTEM)

#undef KERNEL_REGISTRY_COMPARE_AND_SWAP
#undef KERNEL_REGISTRY_COUNTERS
#undef KERNEL_REGISTRY_COUNTER
#undef KERNEL_REGISTRY_BOTH_SCOPES
#undef KERNEL_REGISTRY_NOT_ON_PCIE
#undef KERNEL_REGISTRY_ATOMIC
#undef KERNEL_REGISTRY_IF_FLOAT_SUM
#undef KERNEL_REGISTRY_ON_ANY_MEMORY
#undef KERNEL_REGISTRY_FETCH
