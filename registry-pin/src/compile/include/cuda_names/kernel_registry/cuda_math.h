// Where CUDA's math has more than HIP's, or means something else.
#pragma once

namespace kernel_registry::in_cuda {

// A NaN gives zero.
__device__ inline float saturate(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }

// `a + b`, for the product or the float `a`. A sum that cancels is -0 only when rounding down.
template <Rounding rounding> __host__ __device__ float rounded_sum(double a, double b) {
    const double sum = rounding == Rounding::Down ? -sum_to_odd(-a, -b) : sum_to_odd(a, b);
    return to_real<float, rounding>(sum);
}

} // namespace kernel_registry::in_cuda

#define __saturatef kernel_registry::in_cuda::saturate

// HIP compares a signed and an unsigned integer as doubles. CUDA converts as C++ does.
#define KERNEL_REGISTRY_MIXED(Signed, Unsigned)                                                    \
    __host__ __device__ inline Unsigned min(Signed a, Unsigned b) { return (Unsigned)a < b ? a : b; } \
    __host__ __device__ inline Unsigned max(Signed a, Unsigned b) { return (Unsigned)a > b ? a : b; } \
    __host__ __device__ inline Unsigned min(Unsigned a, Signed b) { return min(b, a); }            \
    __host__ __device__ inline Unsigned max(Unsigned a, Signed b) { return max(b, a); }
KERNEL_REGISTRY_MIXED(int, unsigned)
KERNEL_REGISTRY_MIXED(long, unsigned long)
KERNEL_REGISTRY_MIXED(long long, unsigned long long)
#undef KERNEL_REGISTRY_MIXED

#define KERNEL_REGISTRY_OF_ONE_TYPE(start, Type)                                                   \
    KERNEL_REGISTRY_FUNCTION Type start##min(Type a, Type b) { return a < b ? a : b; }             \
    KERNEL_REGISTRY_FUNCTION Type start##max(Type a, Type b) { return a > b ? a : b; }
KERNEL_REGISTRY_OF_ONE_TYPE(u, unsigned)
KERNEL_REGISTRY_OF_ONE_TYPE(ll, long long)
KERNEL_REGISTRY_OF_ONE_TYPE(ull, unsigned long long)
#undef KERNEL_REGISTRY_OF_ONE_TYPE

// Given a float, HIP's functions of these names work on a double.
#define KERNEL_REGISTRY_FOR_A_FLOAT(name)                                                          \
    template <class Type, std::enable_if_t<std::is_same_v<Type, float>, int> = 0>                  \
    __device__ float name(Type x) { return name##f(x); }
KERNEL_REGISTRY_FOR_A_FLOAT(rsqrt)
KERNEL_REGISTRY_FOR_A_FLOAT(rcbrt)
KERNEL_REGISTRY_FOR_A_FLOAT(exp10)
KERNEL_REGISTRY_FOR_A_FLOAT(sinpi)
KERNEL_REGISTRY_FOR_A_FLOAT(cospi)
KERNEL_REGISTRY_FOR_A_FLOAT(erfinv)
KERNEL_REGISTRY_FOR_A_FLOAT(erfcinv)
KERNEL_REGISTRY_FOR_A_FLOAT(erfcx)
KERNEL_REGISTRY_FOR_A_FLOAT(normcdf)
KERNEL_REGISTRY_FOR_A_FLOAT(normcdfinv)
KERNEL_REGISTRY_FOR_A_FLOAT(cyl_bessel_i0)
KERNEL_REGISTRY_FOR_A_FLOAT(cyl_bessel_i1)
#undef KERNEL_REGISTRY_FOR_A_FLOAT
template <class = void> __device__ void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
template <class = void> __device__ void sincospi(float x, float* sine, float* cosine) { sincospif(x, sine, cosine); }

// A double holds the product of two floats exactly. It holds a quotient or a root so nearly that it
// equals a float only if the true result does.
#define KERNEL_REGISTRY_DIRECTED(ending, rounding)                                                 \
    KERNEL_REGISTRY_FUNCTION float __fadd##ending(float a, float b) { return kernel_registry::in_cuda::rounded_sum<rounding>(a, b); } \
    KERNEL_REGISTRY_FUNCTION float __fsub##ending(float a, float b) { return __fadd##ending(a, -b); } \
    KERNEL_REGISTRY_FUNCTION float __fmaf##ending(float a, float b, float c) {                     \
        return kernel_registry::in_cuda::rounded_sum<rounding>(double(a) * b, c);                  \
    }                                                                                              \
    KERNEL_REGISTRY_FUNCTION float __fmul##ending(float a, float b) { return __double2float##ending(double(a) * b); } \
    KERNEL_REGISTRY_FUNCTION float __fdiv##ending(float a, float b) { return __double2float##ending(double(a) / b); } \
    KERNEL_REGISTRY_FUNCTION float __frcp##ending(float a) { return __fdiv##ending(1, a); }        \
    KERNEL_REGISTRY_FUNCTION float __fsqrt##ending(float a) { return __double2float##ending(__builtin_sqrt(a)); }
KERNEL_REGISTRY_DIRECTED(_rz, kernel_registry::Rounding::TowardZero)
KERNEL_REGISTRY_DIRECTED(_rd, kernel_registry::Rounding::Down)
KERNEL_REGISTRY_DIRECTED(_ru, kernel_registry::Rounding::Up)
#undef KERNEL_REGISTRY_DIRECTED
