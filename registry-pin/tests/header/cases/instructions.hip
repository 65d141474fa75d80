// A kernel for each function whose meaning lies in the instructions that it becomes.
#include <hip/hip_runtime.h>

// With -munsafe-fp-atomics, HIP may reach shared memory through a flat address, to the same effect.
#if defined(ONLY_SUMS_OF_FLOATS)
constexpr bool also_shared_memory = false;
#else
constexpr bool also_shared_memory = true;
#endif

// On global memory with the result used and unused, and on shared memory.
#define CALLS(name, Type, index, ...)                                                              \
    {                                                                                              \
        Type* global = (Type*)(memory + 1024 * index) + threadIdx.x;                               \
        const Type value = global[100];                                                            \
        global[200] = name(global, __VA_ARGS__);                                                   \
        name(global + 300, __VA_ARGS__);                                                           \
        if (also_shared_memory) global[400] = name((Type*)shared + threadIdx.x, __VA_ARGS__);      \
    }
#define KERNEL(kernel, calls)                                                                      \
    extern "C" __global__ void kernel(double* memory) {                                            \
        HIP_DYNAMIC_SHARED(double, shared)                                                         \
        calls                                                                                      \
    }

#define INTEGERS(name, ...)                                                                        \
    KERNEL(name##_of_integers, CALLS(name, int, 0, __VA_ARGS__) CALLS(name, unsigned, 1, __VA_ARGS__) \
                                   CALLS(name, unsigned long long, 2, __VA_ARGS__))
#define FLOATS(name, ...)                                                                          \
    KERNEL(name##_of_float, CALLS(name, float, 0, __VA_ARGS__))                                    \
    KERNEL(name##_of_double, CALLS(name, double, 0, __VA_ARGS__))
#define BOTH_SCOPES(TYPES, name, ...) TYPES(name, __VA_ARGS__) TYPES(name##_system, __VA_ARGS__)

BOTH_SCOPES(FLOATS, atomicAdd, value)
BOTH_SCOPES(FLOATS, atomicSub, value)

#if !defined(ONLY_SUMS_OF_FLOATS)
BOTH_SCOPES(FLOATS, atomicMin, value)
BOTH_SCOPES(FLOATS, atomicMax, value)
BOTH_SCOPES(FLOATS, atomicExch, value)
BOTH_SCOPES(FLOATS, atomicCAS, value, 5)

BOTH_SCOPES(INTEGERS, atomicAdd, value)
BOTH_SCOPES(INTEGERS, atomicSub, value)
BOTH_SCOPES(INTEGERS, atomicMin, value)
BOTH_SCOPES(INTEGERS, atomicMax, value)
BOTH_SCOPES(INTEGERS, atomicExch, value)
BOTH_SCOPES(INTEGERS, atomicCAS, value, 5)
BOTH_SCOPES(INTEGERS, atomicAnd, value)
BOTH_SCOPES(INTEGERS, atomicOr, value)
BOTH_SCOPES(INTEGERS, atomicXor, value)

KERNEL(atomicInc_of_unsigned, CALLS(atomicInc, unsigned, 0, value))
KERNEL(atomicDec_of_unsigned, CALLS(atomicDec, unsigned, 0, value))

#define BETWEEN_ACCESSES(name) KERNEL(call##name, memory[threadIdx.x] = 1; name(); memory[2000] = memory[threadIdx.y];)
BETWEEN_ACCESSES(__threadfence_block)
BETWEEN_ACCESSES(__threadfence)
BETWEEN_ACCESSES(__threadfence_system)
BETWEEN_ACCESSES(__syncthreads)
BETWEEN_ACCESSES(__syncwarp)

// A block of one wave needs no barrier.
extern "C" __global__ void __launch_bounds__(32) bounded() { __syncthreads(); }
extern "C" __global__ void __launch_bounds__(256, 2) bounded_twice() { __syncthreads(); }
#endif
