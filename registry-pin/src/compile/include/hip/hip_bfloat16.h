// Stands in for ROCm's header of this name: HIP's older bfloat16, which has only operators.
#pragma once

#include <kernel_registry/float16.h>

struct hip_bfloat16 {
    uint16_t data;

    hip_bfloat16() = default;
    __host__ __device__ explicit hip_bfloat16(float value) : data(kernel_registry::bfloat16_bits(value)) {}
    __host__ __device__ hip_bfloat16& operator=(float value) { return *this = hip_bfloat16(value); }
    __host__ __device__ static hip_bfloat16 round_to_bfloat16(float value) { return hip_bfloat16(value); }

    __host__ __device__ operator float() const { return kernel_registry::bit_cast<float>(unsigned(data) << 16); }
};

#define KERNEL_REGISTRY_OPERATOR(op)                                                               \
    KERNEL_REGISTRY_FUNCTION hip_bfloat16 operator op(hip_bfloat16 a, hip_bfloat16 b) {            \
        return hip_bfloat16(float(a) op float(b));                                                 \
    }                                                                                              \
    KERNEL_REGISTRY_FUNCTION hip_bfloat16& operator op##=(hip_bfloat16& a, hip_bfloat16 b) { return a = a op b; }
KERNEL_REGISTRY_OPERATOR(+)
KERNEL_REGISTRY_OPERATOR(-)
KERNEL_REGISTRY_OPERATOR(*)
KERNEL_REGISTRY_OPERATOR(/)
#undef KERNEL_REGISTRY_OPERATOR

KERNEL_REGISTRY_FUNCTION hip_bfloat16 operator-(hip_bfloat16 a) { return hip_bfloat16(-float(a)); }

// Unlike a float's, these are true of a NaN.
KERNEL_REGISTRY_FUNCTION bool operator<=(hip_bfloat16 a, hip_bfloat16 b) { return !(a > b); }
KERNEL_REGISTRY_FUNCTION bool operator>=(hip_bfloat16 a, hip_bfloat16 b) { return !(a < b); }
