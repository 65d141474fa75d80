// Stands in for ROCm's header of this name: half-precision values, alone and in pairs.
#pragma once

#include <kernel_registry/float16.h>

#if defined(KERNEL_REGISTRY_CUDA)
struct __half_raw { unsigned short x; };
struct alignas(4) __half2_raw { unsigned short x, y; };
#else
struct __half_raw {
    union {
        _Float16 data;
        unsigned short x;
    };
};
struct alignas(4) __half2_raw { __half_raw x, y; };
#endif

struct __half {
    _Float16 data;

    __half() = default;
    template <class Type, kernel_registry::IfNumber<Type> = 0>
    __host__ __device__ constexpr __half(Type value) : data((_Float16)value) {}
    template <class Type, kernel_registry::IfFloat16<Type> = 0>
    __host__ __device__ explicit __half(const Type& value) : __half(float(value)) {}
    __host__ __device__ __half(__half_raw raw) : data(kernel_registry::bit_cast<_Float16>(raw)) {}

    __host__ __device__ constexpr operator float() const { return (float)data; }
    __host__ __device__ operator __half_raw() const { return kernel_registry::bit_cast<__half_raw>(data); }
#if defined(KERNEL_REGISTRY_CUDA)
    // Through a float, a NaN or a number out of range would have no defined result.
    template <class Integer, kernel_registry::IfInteger<Integer> = 0> __host__ __device__ operator Integer() const {
        return kernel_registry::to_integer<Integer, kernel_registry::Rounding::TowardZero>(operator float());
    }
#endif
};

struct alignas(4) __half2 {
    __half x, y;

    __half2() = default;
    __host__ __device__ constexpr __half2(__half x, __half y) : x(x), y(y) {}
    __host__ __device__ __half2(__half2_raw raw) { *this = kernel_registry::bit_cast<__half2>(raw); }

    __host__ __device__ operator __half2_raw() const { return kernel_registry::bit_cast<__half2_raw>(*this); }
};

using half = __half;
using half2 = __half2;

namespace kernel_registry {

__host__ __device__ inline __half fused(__half a, __half b, __half c) {
    return bit_cast<__half>(__builtin_fmaf16(a.data, b.data, c.data));
}

} // namespace kernel_registry

#define KERNEL_REGISTRY_ONE __half
#define KERNEL_REGISTRY_PAIR __half2
#define KERNEL_REGISTRY_NAME(start, end) start##half##end
#include <kernel_registry/float16_functions.h>

KERNEL_REGISTRY_FUNCTION __half2 __half2half2(__half x) { return {x, x}; }

// A sum of floats has nothing to saturate to.
KERNEL_REGISTRY_FUNCTION float amd_mixed_dot(__half2 a, __half2 b, float start, bool) {
    return __builtin_fmaf(a.y, b.y, __builtin_fmaf(a.x, b.x, start));
}

#define HIPRT_ZERO_FP16 __ushort_as_half(0)
#define HIPRT_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define HIPRT_MIN_DENORM_FP16 __ushort_as_half(1)
#define HIPRT_ONE_FP16 __ushort_as_half(0x3c00)
#define HIPRT_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define HIPRT_INF_FP16 __ushort_as_half(0x7c00)
#define HIPRT_NAN_FP16 __ushort_as_half(0x7fff)
