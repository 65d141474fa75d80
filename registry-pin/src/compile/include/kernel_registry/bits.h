// Counting bits, and reading one type's bits as another's.
#pragma once

namespace kernel_registry {

template <class To, class From> __host__ __device__ To bit_cast(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    __builtin_memcpy((void*)&to, &from, sizeof to);
    return to;
}

} // namespace kernel_registry

__device__ inline int __float_as_int(float x) { return kernel_registry::bit_cast<int>(x); }
__device__ inline unsigned __float_as_uint(float x) { return kernel_registry::bit_cast<unsigned>(x); }
__device__ inline float __int_as_float(int x) { return kernel_registry::bit_cast<float>(x); }
__device__ inline float __uint_as_float(unsigned x) { return kernel_registry::bit_cast<float>(x); }
__device__ inline long long __double_as_longlong(double x) { return kernel_registry::bit_cast<long long>(x); }
__device__ inline double __longlong_as_double(long long x) { return kernel_registry::bit_cast<double>(x); }

__device__ inline unsigned __popc(unsigned x) { return __builtin_popcount(x); }
__device__ inline unsigned __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__device__ inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
__device__ inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
__device__ inline int __ffs(int x) { return __builtin_ffs(x); }
__device__ inline int __ffsll(long long x) { return __builtin_ffsll(x); }

__device__ inline unsigned __brev(unsigned x) {
    x = __builtin_bswap32(x);
    x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    return (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
}

__device__ inline int __mulhi(int a, int b) { return (long long)a * b >> 32; }
__device__ inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }

template <class Type, class... None> __device__ std::enable_if_t<sizeof...(None) == 0, Type> __ldg(const Type* address, None...) { return *address; }

// For its pack, that gives way to a source's own template, which may in turn call those that CUDA provides.
#define KERNEL_REGISTRY_LOAD(Type) template <int = 0> __device__ Type __ldg(const Type* address) { return *address; }
#define KERNEL_REGISTRY_LOADS(One, Other) KERNEL_REGISTRY_LOAD(One) KERNEL_REGISTRY_LOAD(Other)
KERNEL_REGISTRY_LOAD(char) KERNEL_REGISTRY_LOADS(signed char, unsigned char) KERNEL_REGISTRY_LOADS(short, unsigned short)
KERNEL_REGISTRY_LOADS(int, unsigned) KERNEL_REGISTRY_LOADS(long, unsigned long) KERNEL_REGISTRY_LOADS(long long, unsigned long long)
KERNEL_REGISTRY_LOADS(float, double) KERNEL_REGISTRY_LOADS(float2, float4) KERNEL_REGISTRY_LOAD(double2)
KERNEL_REGISTRY_LOADS(char2, uchar2) KERNEL_REGISTRY_LOADS(short2, ushort2) KERNEL_REGISTRY_LOADS(int2, uint2)
KERNEL_REGISTRY_LOADS(char4, uchar4) KERNEL_REGISTRY_LOADS(short4, ushort4) KERNEL_REGISTRY_LOADS(int4, uint4)
KERNEL_REGISTRY_LOADS(longlong2, ulonglong2)
#undef KERNEL_REGISTRY_LOADS
#undef KERNEL_REGISTRY_LOAD
