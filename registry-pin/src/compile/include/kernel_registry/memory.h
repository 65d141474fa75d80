// Copying and filling memory, and HIP's further atomics on floats.
#pragma once

__device__ inline void* memcpy(void* to, const void* from, size_t size) { return __builtin_memcpy(to, from, size); }
__device__ inline void* memset(void* to, int byte, size_t size) { return __builtin_memset(to, byte, size); }

namespace std {
using ::memcpy;
using ::memset;
} // namespace std

// HIP's `unsafe` forms may use instructions that fail on fine-grained memory. Ours work wherever the
// plain ones do, and -munsafe-fp-atomics makes the sums as fast.
#define KERNEL_REGISTRY_OTHER_NAME(name, plain)                                                    \
    template <class Type> __device__ Type name(Type* address, kernel_registry::Converted<Type> value) { \
        return plain(address, value);                                                              \
    }
KERNEL_REGISTRY_OTHER_NAME(unsafeAtomicAdd, atomicAdd)
KERNEL_REGISTRY_OTHER_NAME(unsafeAtomicMin, atomicMin)
KERNEL_REGISTRY_OTHER_NAME(unsafeAtomicMax, atomicMax)
KERNEL_REGISTRY_OTHER_NAME(safeAtomicMin, atomicMin)
KERNEL_REGISTRY_OTHER_NAME(safeAtomicMax, atomicMax)
// This one works on any memory whatever the flags.
KERNEL_REGISTRY_OTHER_NAME(safeAtomicAdd, atomicAdd_system)

namespace kernel_registry {

// A load that goes past the nearest cache, and so sees what other blocks have written.
template <class Type> __device__ Type load_afresh(const Type* address) {
    using Word = std::conditional_t<alignof(Type) % 4 == 0, unsigned,
                                    std::conditional_t<alignof(Type) == 2, unsigned short, unsigned char>>;
    typedef Word __attribute__((may_alias)) AnyWord;
    Word words[sizeof(Type) / sizeof(Word)];
    for (size_t i = 0; i < sizeof(Type) / sizeof(Word); i++) words[i] = ((const volatile AnyWord*)address)[i];
    Type value;
    __builtin_memcpy((void*)&value, words, sizeof value);
    return value;
}

} // namespace kernel_registry

template <class Type> __device__ Type __ldca(const Type* address) { return *address; }
template <class Type> __device__ Type __ldcg(const Type* address) { return kernel_registry::load_afresh(address); }
template <class Type> __device__ Type __ldcs(const Type* address) { return *address; }
