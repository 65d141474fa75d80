// Stands in for ROCm's header of this name: bfloat16 values, alone and in pairs.
#pragma once

#include <kernel_registry/float16.h>

struct __hip_bfloat16_raw { unsigned short x; };
struct alignas(4) __hip_bfloat162_raw { unsigned short x, y; };

struct __hip_bfloat16 {
    unsigned short __x;

    __hip_bfloat16() = default;
    template <class Type, kernel_registry::IfNumber<Type> = 0>
    __host__ __device__ __hip_bfloat16(Type value) : __x(kernel_registry::bfloat16_bits(value)) {}
    template <class Type, kernel_registry::IfFloat16<Type> = 0>
    __host__ __device__ explicit __hip_bfloat16(const Type& value) : __hip_bfloat16(float(value)) {}
    __host__ __device__ constexpr __hip_bfloat16(__hip_bfloat16_raw raw) : __x(raw.x) {}

    __host__ __device__ operator float() const { return kernel_registry::bit_cast<float>(unsigned(__x) << 16); }
    __host__ __device__ constexpr operator __hip_bfloat16_raw() const { return {__x}; }
#if defined(KERNEL_REGISTRY_CUDA)
    // Through a float, a NaN or a number out of range would have no defined result.
    template <class Integer, kernel_registry::IfInteger<Integer> = 0> __host__ __device__ operator Integer() const {
        return kernel_registry::to_integer<Integer, kernel_registry::Rounding::TowardZero>(operator float());
    }
#endif
};

struct alignas(4) __hip_bfloat162 {
    __hip_bfloat16 x, y;

    __hip_bfloat162() = default;
    __host__ __device__ constexpr __hip_bfloat162(__hip_bfloat16 x, __hip_bfloat16 y) : x(x), y(y) {}
    __host__ __device__ __hip_bfloat162(__hip_bfloat162_raw raw) { *this = kernel_registry::bit_cast<__hip_bfloat162>(raw); }

    __host__ __device__ constexpr operator __hip_bfloat162_raw() const { return {x.__x, y.__x}; }
#if !defined(KERNEL_REGISTRY_CUDA)
    __host__ __device__ operator float2() const { return {x, y}; }
#endif
};

namespace kernel_registry {

__host__ __device__ inline __hip_bfloat16 fused(__hip_bfloat16 a, __hip_bfloat16 b, __hip_bfloat16 c) {
    // The product has 16 bits, so it is exact unless it leaves a float's range.
    const float product = float(a) * float(b);
    return __builtin_isnormal(product) ? sum_to_odd(product, float(c)) : __builtin_fmaf(a, b, c);
}

} // namespace kernel_registry

#define KERNEL_REGISTRY_ONE __hip_bfloat16
#define KERNEL_REGISTRY_PAIR __hip_bfloat162
#define KERNEL_REGISTRY_NAME(start, end) start##bfloat16##end
#include <kernel_registry/float16_functions.h>

KERNEL_REGISTRY_FUNCTION __hip_bfloat162 __bfloat162bfloat162(__hip_bfloat16 x) { return {x, x}; }

#define HIPRT_ZERO_BF16 __ushort_as_bfloat16(0)
#define HIPRT_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define HIPRT_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define HIPRT_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define HIPRT_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define HIPRT_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define HIPRT_NAN_BF16 __ushort_as_bfloat16(0x7fff)
