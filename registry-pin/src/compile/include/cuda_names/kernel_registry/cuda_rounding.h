// `__fadd_rn` and its kin: arithmetic that is rounded once, in the way that its name says.
#pragma once

namespace kernel_registry::in_cuda {

// Hides a number from the optimiser, which so cannot fuse or reorder what makes it with what uses it.
// A pragma would not do, since `-ffp-contract=fast` overrides those.
template <class Real> __device__ Real sealed(Real x) {
    __asm__("" : "+v"(x));
    return x;
}

template <class Real> __device__ Real sum(Real a, Real b) { return sealed(sealed(a) + sealed(b)); }
template <class Real> __device__ Real product(Real a, Real b) { return sealed(sealed(a) * sealed(b)); }

__device__ inline float fused_sum(float a, float b, float c) { return sealed(__builtin_fmaf(sealed(a), sealed(b), sealed(c))); }
__device__ inline double fused_sum(double a, double b, double c) { return sealed(__builtin_fma(sealed(a), sealed(b), sealed(c))); }

// The GPU's own steps for an exact quotient. Flags for fast math would shorten those of a plain `/`.
__device__ inline double quotient(double a, double b) {
    bool is_scaled;
    const double divisor = __builtin_amdgcn_div_scale(a, b, false, &is_scaled);
    const double dividend = __builtin_amdgcn_div_scale(a, b, true, &is_scaled);
    double inverse = __builtin_amdgcn_rcp(divisor);
    for (int step = 0; step < 2; step++) inverse = fused_sum(inverse, fused_sum(-divisor, inverse, 1.0), inverse);
    const double estimate = product(dividend, inverse);
    const double rest = fused_sum(-divisor, estimate, dividend);
    return __builtin_amdgcn_div_fixup(__builtin_amdgcn_div_fmas(rest, inverse, estimate, is_scaled), b, a);
}

__device__ inline double root(double a) { return sealed(__builtin_sqrt(sealed(a))); }

// `a + b`, for the product or the float `a`. A sum that cancels is -0 only when rounding down.
template <Rounding rounding> __device__ float rounded_sum(double a, double b) {
    a = sealed(a);
    b = sealed(b);
    return to_real<float, rounding>(rounding == Rounding::Down ? -sealed(sum_to_odd(-a, -b)) : sum_to_odd(a, b));
}

__device__ inline float fadd_rn(float a, float b) { return sum(a, b); }
__device__ inline float fsub_rn(float a, float b) { return sum(a, -b); }
__device__ inline float fmul_rn(float a, float b) { return product(a, b); }
__device__ inline float fmaf_rn(float a, float b, float c) { return fused_sum(a, b, c); }
// A double holds a quotient or a root of floats so nearly that it equals a float, or a tie between
// two, only if the true result does.
__device__ inline float fdiv_rn(float a, float b) { return quotient(a, b); }
__device__ inline float frcp_rn(float a) { return quotient(1, a); }
__device__ inline float fsqrt_rn(float a) { return root(a); }
__device__ inline float frsqrt_rn(float a) { return quotient(1, root(a)); }

__device__ inline double dadd_rn(double a, double b) { return sum(a, b); }
__device__ inline double dsub_rn(double a, double b) { return sum(a, -b); }
__device__ inline double dmul_rn(double a, double b) { return product(a, b); }
__device__ inline double fma_rn(double a, double b, double c) { return fused_sum(a, b, c); }
__device__ inline double ddiv_rn(double a, double b) { return quotient(a, b); }
__device__ inline double drcp_rn(double a) { return quotient(1, a); }
__device__ inline double dsqrt_rn(double a) { return root(a); }

} // namespace kernel_registry::in_cuda

// Clang's functions of these names are the plain operators, or approximations.
#define __fadd_rn kernel_registry::in_cuda::fadd_rn
#define __fsub_rn kernel_registry::in_cuda::fsub_rn
#define __fmul_rn kernel_registry::in_cuda::fmul_rn
#define __fmaf_rn kernel_registry::in_cuda::fmaf_rn
#define __fdiv_rn kernel_registry::in_cuda::fdiv_rn
#define __frcp_rn kernel_registry::in_cuda::frcp_rn
#define __fsqrt_rn kernel_registry::in_cuda::fsqrt_rn
#define __frsqrt_rn kernel_registry::in_cuda::frsqrt_rn
#define __dadd_rn kernel_registry::in_cuda::dadd_rn
#define __dsub_rn kernel_registry::in_cuda::dsub_rn
#define __dmul_rn kernel_registry::in_cuda::dmul_rn
#define __fma_rn kernel_registry::in_cuda::fma_rn
#define __ddiv_rn kernel_registry::in_cuda::ddiv_rn
#define __drcp_rn kernel_registry::in_cuda::drcp_rn
#define __dsqrt_rn kernel_registry::in_cuda::dsqrt_rn

// A double holds the product of two floats exactly.
#define KERNEL_REGISTRY_DIRECTED(ending, rounding)                                                 \
    template <class = void> __device__ float __fadd##ending(float a, float b) { return kernel_registry::in_cuda::rounded_sum<rounding>(a, b); } \
    template <class = void> __device__ float __fsub##ending(float a, float b) { return __fadd##ending(a, -b); } \
    template <class = void> __device__ float __fmaf##ending(float a, float b, float c) {           \
        return kernel_registry::in_cuda::rounded_sum<rounding>(__dmul_rn(a, b), c);                \
    }                                                                                              \
    template <class = void> __device__ float __fmul##ending(float a, float b) { return __double2float##ending(__dmul_rn(a, b)); } \
    template <class = void> __device__ float __fdiv##ending(float a, float b) { return __double2float##ending(__ddiv_rn(a, b)); } \
    template <class = void> __device__ float __frcp##ending(float a) { return __fdiv##ending(1, a); } \
    template <class = void> __device__ float __fsqrt##ending(float a) { return __double2float##ending(__dsqrt_rn(a)); }
KERNEL_REGISTRY_DIRECTED(_rz, kernel_registry::Rounding::TowardZero)
KERNEL_REGISTRY_DIRECTED(_rd, kernel_registry::Rounding::Down)
KERNEL_REGISTRY_DIRECTED(_ru, kernel_registry::Rounding::Up)
#undef KERNEL_REGISTRY_DIRECTED
