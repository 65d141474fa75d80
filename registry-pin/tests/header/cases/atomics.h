// What each atomic returns, and what it leaves in memory.

#define ATOMIC(name, ...)                                                                          \
    {                                                                                              \
        *cell = old;                                                                               \
        EXACT(name(cell, __VA_ARGS__))                                                             \
        REPORT("exact", "memory after " #name, *cell)                                              \
    }
#define BOTH_SCOPES(name, ...) ATOMIC(name, __VA_ARGS__) ATOMIC(name##_system, __VA_ARGS__)

__device__ unsigned long long atomic_memory;

template <class Type> __device__ void atomics_of(Type old, Type value) {
    Type* cell = (Type*)opaque(&atomic_memory);
    GIVEN(old, value);
    BOTH_SCOPES(atomicAdd, value) BOTH_SCOPES(atomicSub, value) BOTH_SCOPES(atomicExch, value)
    BOTH_SCOPES(atomicCAS, value, Type(5))
    // Either of two zeros may be the result.
    if (old != 0 || value != 0) {
        BOTH_SCOPES(atomicMin, value) BOTH_SCOPES(atomicMax, value)
    }
    if constexpr (std::is_integral_v<Type>) {
        BOTH_SCOPES(atomicAnd, value) BOTH_SCOPES(atomicOr, value) BOTH_SCOPES(atomicXor, value)
    }
    if constexpr (std::is_same_v<Type, unsigned>) {
        ATOMIC(atomicInc, value) ATOMIC(atomicDec, value)
    }
}

__device__ void atomics() {
    for (int old : ints()) {
        for (int value : ints()) {
            atomics_of<int>(old, value);
            atomics_of<unsigned>(old, value);
            atomics_of<unsigned long long>(old, value);
        }
    }
    for (float old : floats()) {
        for (float value : floats()) {
            atomics_of<float>(old, value);
            atomics_of<double>(old, value);
        }
    }
}
