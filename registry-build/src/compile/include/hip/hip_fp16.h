// Stands in for ROCm's header of this name: half-precision values, alone and in pairs.
#pragma once

#include <hip/hip_runtime.h>

struct __half {
    _Float16 data;

    __half() = default;
    template <class Type, class = std::enable_if_t<std::is_arithmetic_v<Type>>>
    __host__ __device__ constexpr __half(Type value) : data((_Float16)value) {}
    __host__ __device__ constexpr operator float() const { return (float)data; }
};

struct alignas(4) __half2 {
    __half x, y;
};

using half = __half;
using half2 = __half2;

namespace kernel_registry {

// A source may define overloads of its own. Those that take these two types give way to them.

template <class Type, class Result> using IfHalf = std::enable_if_t<std::is_same_v<Type, __half>, Result>;

struct AnyNumberAsInt {
    int value;

    template <class Type, class = std::enable_if_t<!std::is_class_v<Type> && std::is_convertible_v<Type, int>>>
    __device__ constexpr AnyNumberAsInt(Type number) : value(number) {}
};

} // namespace kernel_registry

__device__ inline unsigned short __half_as_ushort(__half x) { return kernel_registry::bit_cast<unsigned short>(x); }
__device__ inline __half __ushort_as_half(unsigned short x) { return kernel_registry::bit_cast<__half>(x); }

// A float has more than twice a half's precision, so rounding through it changes no result.
#define KERNEL_REGISTRY_ARITHMETIC(op, name)                                                       \
    __device__ inline __half operator op(__half a, __half b) { return float(a) op float(b); }      \
    __device__ inline __half2 operator op(__half2 a, __half2 b) { return {a.x op b.x, a.y op b.y}; } \
    __device__ inline __half& operator op##=(__half& a, __half b) { return a = a op b; }           \
    __device__ inline __half2& operator op##=(__half2& a, __half2 b) { return a = a op b; }        \
    __device__ inline __half2 name##2(__half2 a, __half2 b) { return a op b; }

KERNEL_REGISTRY_ARITHMETIC(+, __hadd)
KERNEL_REGISTRY_ARITHMETIC(-, __hsub)
KERNEL_REGISTRY_ARITHMETIC(*, __hmul)
KERNEL_REGISTRY_ARITHMETIC(/, __hdiv)
#undef KERNEL_REGISTRY_ARITHMETIC

// On plain numbers `__hadd` is another function: the mean of two integers, rounded down. The one
// for halves is a template so that it loses where both could take the arguments.
__device__ inline int __hadd(kernel_registry::AnyNumberAsInt a, kernel_registry::AnyNumberAsInt b) {
    return (a.value & b.value) + ((a.value ^ b.value) >> 1);
}
template <class = void> __device__ __half __hadd(__half a, __half b) { return a + b; }
__device__ inline __half __hsub(__half a, __half b) { return a - b; }
__device__ inline __half __hmul(__half a, __half b) { return a * b; }
__device__ inline __half __hdiv(__half a, __half b) { return a / b; }

template <class Type> __device__ kernel_registry::IfHalf<Type, __half> operator+(Type a) { return a; }
__device__ inline __half operator-(__half a) { return __ushort_as_half(__half_as_ushort(a) ^ 0x8000); }
__device__ inline __half __hneg(__half a) { return -a; }
__device__ inline __half __habs(__half a) { return __ushort_as_half(__half_as_ushort(a) & 0x7fff); }
__device__ inline __half hsqrt(__half a) { return sqrtf(a); }
__device__ inline __half hexp(__half a) { return expf(a); }
__device__ inline __half hlog(__half a) { return logf(a); }

__device__ inline __half __hfma(__half a, __half b, __half c) {
    return kernel_registry::bit_cast<__half>(__builtin_fmaf16(a.data, b.data, c.data));
}

__device__ inline __half2 __hfma2(__half2 a, __half2 b, __half2 c) {
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}

// Unlike a float's, and unlike `__hle` and `__hge`, these two are true of a NaN.
template <class Type> __device__ kernel_registry::IfHalf<Type, bool> operator<=(Type a, Type b) {
    return !(a.data > b.data);
}
template <class Type> __device__ kernel_registry::IfHalf<Type, bool> operator>=(Type a, Type b) {
    return !(a.data < b.data);
}

__device__ inline bool __heq(__half a, __half b) { return a == b; }
__device__ inline bool __hne(__half a, __half b) { return a != b; }
__device__ inline bool __hlt(__half a, __half b) { return a < b; }
__device__ inline bool __hle(__half a, __half b) { return a.data <= b.data; }
__device__ inline bool __hgt(__half a, __half b) { return a > b; }
__device__ inline bool __hge(__half a, __half b) { return a.data >= b.data; }
__device__ inline bool __hisnan(__half a) { return (__half_as_ushort(a) & 0x7fff) > 0x7c00; }

// A number wins over a NaN. Of two zeros, whatever their signs, the first is the lesser.
__device__ inline __half __hmin(__half a, __half b) {
    if (__hisnan(a)) return __hisnan(b) ? __ushort_as_half(0x7fff) : b;
    return b < a ? b : a;
}

__device__ inline __half __hmax(__half a, __half b) {
    if (__hisnan(b)) return __hisnan(a) ? __ushort_as_half(0x7fff) : a;
    return b < a ? a : b;
}

__device__ inline __half __float2half(float x) { return x; }
__device__ inline __half __float2half_rn(float x) { return x; }
__device__ inline float __half2float(__half x) { return x; }

__device__ inline __half2 make_half2(__half x, __half y) { return {x, y}; }
__device__ inline __half2 __halves2half2(__half x, __half y) { return {x, y}; }
__device__ inline __half2 __half2half2(__half x) { return {x, x}; }
__device__ inline __half2 __float2half2_rn(float x) { return {x, x}; }
__device__ inline __half2 __floats2half2_rn(float x, float y) { return {x, y}; }
__device__ inline __half2 __float22half2_rn(float2 pair) { return {pair.x, pair.y}; }
__device__ inline float2 __half22float2(__half2 pair) { return {pair.x, pair.y}; }
__device__ inline __half __low2half(__half2 pair) { return pair.x; }
__device__ inline __half __high2half(__half2 pair) { return pair.y; }
__device__ inline float __low2float(__half2 pair) { return pair.x; }
__device__ inline float __high2float(__half2 pair) { return pair.y; }
