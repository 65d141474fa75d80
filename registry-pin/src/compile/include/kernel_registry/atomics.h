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

} // namespace kernel_registry

#define KERNEL_REGISTRY_FETCH(builtin, operand, scope)                                             \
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
#define KERNEL_REGISTRY_IF_FLOAT !std::is_integral<Type>::value
#if defined(__AMDGCN_UNSAFE_FP_ATOMICS__)
#define KERNEL_REGISTRY_IF_FLOAT_SUM false
#else
#define KERNEL_REGISTRY_IF_FLOAT_SUM KERNEL_REGISTRY_IF_FLOAT
#endif

#define KERNEL_REGISTRY_ATOMIC(name, builtin, operand, on_any_memory)                              \
    template <class Type> __device__ Type name(Type* address, kernel_registry::Converted<Type> value) { \
        if constexpr (on_any_memory) {                                                             \
            KERNEL_REGISTRY_ON_ANY_MEMORY { return KERNEL_REGISTRY_FETCH(builtin, operand, AGENT); } \
        } else {                                                                                   \
            return KERNEL_REGISTRY_FETCH(builtin, operand, AGENT);                                 \
        }                                                                                          \
    }                                                                                              \
    template <class Type>                                                                          \
    __device__ Type name##_system(Type* address, kernel_registry::Converted<Type> value) {         \
        KERNEL_REGISTRY_ON_ANY_MEMORY { return KERNEL_REGISTRY_FETCH(builtin, operand, SYSTEM); } \
    }

KERNEL_REGISTRY_ATOMIC(atomicAdd, fetch_add, value, KERNEL_REGISTRY_IF_FLOAT_SUM)
// An addition, because more memory has an instruction for that than for a subtraction.
KERNEL_REGISTRY_ATOMIC(atomicSub, fetch_add, kernel_registry::wrapping_negative(value), KERNEL_REGISTRY_IF_FLOAT_SUM)
KERNEL_REGISTRY_ATOMIC(atomicMin, fetch_min, value, KERNEL_REGISTRY_IF_FLOAT)
KERNEL_REGISTRY_ATOMIC(atomicMax, fetch_max, value, KERNEL_REGISTRY_IF_FLOAT)
KERNEL_REGISTRY_ATOMIC(atomicExch, exchange, value, false)
KERNEL_REGISTRY_ATOMIC(atomicAnd, fetch_and, value, false)
KERNEL_REGISTRY_ATOMIC(atomicOr, fetch_or, value, false)
KERNEL_REGISTRY_ATOMIC(atomicXor, fetch_xor, value, false)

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
#undef KERNEL_REGISTRY_ATOMIC
#undef KERNEL_REGISTRY_IF_FLOAT_SUM
#undef KERNEL_REGISTRY_IF_FLOAT
#undef KERNEL_REGISTRY_ON_ANY_MEMORY
#undef KERNEL_REGISTRY_FETCH

__device__ inline unsigned atomicInc(unsigned* address, unsigned limit) {
    return __builtin_amdgcn_atomic_inc32(address, limit, __ATOMIC_RELAXED, "agent");
}

__device__ inline unsigned atomicDec(unsigned* address, unsigned limit) {
    return __builtin_amdgcn_atomic_dec32(address, limit, __ATOMIC_RELAXED, "agent");
}
