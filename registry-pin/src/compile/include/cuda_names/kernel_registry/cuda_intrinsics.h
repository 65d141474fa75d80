// The intrinsics that only CUDA has, and those to which it gives another type than HIP does.
#pragma once

namespace kernel_registry::in_cuda {

__device__ inline int popc(unsigned x) { return __popc(x); }
__device__ inline int popcll(unsigned long long x) { return __popcll(x); }
__device__ inline unsigned ballot(int vote) { return __ballot(vote); }
__device__ inline unsigned activemask() { return __activemask(); }

} // namespace kernel_registry::in_cuda

#define __popc kernel_registry::in_cuda::popc
#define __popcll kernel_registry::in_cuda::popcll
#define __ballot kernel_registry::in_cuda::ballot
#define __activemask kernel_registry::in_cuda::activemask

// `__dp2a` multiplies two halves of `a` by the two low or high bytes of `b`.
#define KERNEL_REGISTRY_DOT_PRODUCTS(Word, Bytes, Halves)                                          \
    KERNEL_REGISTRY_FUNCTION Word __dp4a(Word a, Word b, Word start) { return kernel_registry::dot<8>(a, b, start, false); } \
    KERNEL_REGISTRY_FUNCTION Word __dp4a(Bytes a, Bytes b, Word start) { return amd_mixed_dot(a, b, start, false); } \
    KERNEL_REGISTRY_FUNCTION Word __dp2a_lo(Word a, Word b, Word start) {                          \
        using kernel_registry::field;                                                              \
        return unsigned(start) + field<16>(a, 0) * field<8>(b, 0) + field<16>(a, 1) * field<8>(b, 1); \
    }                                                                                              \
    KERNEL_REGISTRY_FUNCTION Word __dp2a_hi(Word a, Word b, Word start) { return __dp2a_lo(a, b >> 16, start); } \
    KERNEL_REGISTRY_FUNCTION Word __dp2a_lo(Halves a, Bytes b, Word start) {                       \
        return __dp2a_lo(kernel_registry::bit_cast<Word>(a), kernel_registry::bit_cast<Word>(b), start); \
    }                                                                                              \
    KERNEL_REGISTRY_FUNCTION Word __dp2a_hi(Halves a, Bytes b, Word start) {                       \
        return __dp2a_hi(kernel_registry::bit_cast<Word>(a), kernel_registry::bit_cast<Word>(b), start); \
    }
KERNEL_REGISTRY_DOT_PRODUCTS(int, char4, short2)
KERNEL_REGISTRY_DOT_PRODUCTS(unsigned, uchar4, ushort2)
#undef KERNEL_REGISTRY_DOT_PRODUCTS

// What is atomic for the device is atomic for a block.
KERNEL_REGISTRY_OTHER_NAME(atomicAdd_block, atomicAdd)
KERNEL_REGISTRY_OTHER_NAME(atomicSub_block, atomicSub)
KERNEL_REGISTRY_OTHER_NAME(atomicExch_block, atomicExch)
KERNEL_REGISTRY_OTHER_NAME(atomicMin_block, atomicMin)
KERNEL_REGISTRY_OTHER_NAME(atomicMax_block, atomicMax)
KERNEL_REGISTRY_OTHER_NAME(atomicInc_block, atomicInc)
KERNEL_REGISTRY_OTHER_NAME(atomicDec_block, atomicDec)
KERNEL_REGISTRY_OTHER_NAME(atomicAnd_block, atomicAnd)
KERNEL_REGISTRY_OTHER_NAME(atomicOr_block, atomicOr)
KERNEL_REGISTRY_OTHER_NAME(atomicXor_block, atomicXor)
template <class Type>
__device__ Type atomicCAS_block(Type* address, kernel_registry::Converted<Type> expected, kernel_registry::Converted<Type> value) {
    return atomicCAS(address, expected, value);
}

template <class Type> __device__ Type __ldlu(const Type* address) { return *address; }
template <class Type> __device__ Type __ldcv(const Type* address) { return kernel_registry::load_afresh(address); }
template <class Type> __device__ void __stwb(Type* address, kernel_registry::Converted<Type> value) { *address = value; }
template <class Type> __device__ void __stcg(Type* address, kernel_registry::Converted<Type> value) { *address = value; }
template <class Type> __device__ void __stcs(Type* address, kernel_registry::Converted<Type> value) { *address = value; }
template <class Type> __device__ void __stwt(Type* address, kernel_registry::Converted<Type> value) { *address = value; }

// CUDA lets a sleep be as short as no time at all.
__device__ inline void __nanosleep(unsigned) { __builtin_amdgcn_s_sleep(1); }
[[noreturn]] __device__ inline void __trap() { __builtin_trap(); }
