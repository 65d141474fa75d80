// Arithmetic, math and atomics on 16-bit floats. A part of float16_functions.h.

namespace kernel_registry {

// Limits a number to 0 to 1. Of a NaN and of -0, CUDA makes +0.
KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_ONE saturated(KERNEL_REGISTRY_ONE a) {
    const bool is_too_low = is_cuda ? !(float(a) > 0) : float(a) < 0;
    if (is_too_low) return 0;
    return float(a) > 1 ? KERNEL_REGISTRY_ONE(1) : a;
}

} // namespace kernel_registry

#define KERNEL_REGISTRY_OPERATOR(op, name, name_for_pairs)                                         \
    KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_ONE name(KERNEL_REGISTRY_ONE a, KERNEL_REGISTRY_ONE b) { return float(a) op float(b); } \
    KERNEL_REGISTRY_BOTH_2(name_for_pairs, name)                                                   \
    KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_ONE operator op(KERNEL_REGISTRY_ONE a, KERNEL_REGISTRY_ONE b) { return name(a, b); } \
    KERNEL_REGISTRY_BOTH_2(operator op, name)                                                      \
    KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_ONE& operator op##=(KERNEL_REGISTRY_ONE& a, KERNEL_REGISTRY_ONE b) { return a = a op b; } \
    KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_PAIR& operator op##=(KERNEL_REGISTRY_PAIR& a, KERNEL_REGISTRY_PAIR b) { return a = a op b; }
KERNEL_REGISTRY_OPERATOR(+, __hadd, __hadd2)
KERNEL_REGISTRY_OPERATOR(-, __hsub, __hsub2)
KERNEL_REGISTRY_OPERATOR(*, __hmul, __hmul2)
KERNEL_REGISTRY_OPERATOR(/, __hdiv, __h2div)
#undef KERNEL_REGISTRY_OPERATOR
KERNEL_REGISTRY_BOTH_2(__hdiv2, __hdiv)

// A GPU never fuses the forms that end in `_rn` with another operation.
#define KERNEL_REGISTRY_UNFUSED _Pragma("clang fp contract(off)")
#define KERNEL_REGISTRY_FORMS(op, name)                                                            \
    KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_ONE name##_rn(KERNEL_REGISTRY_ONE a, KERNEL_REGISTRY_ONE b) { KERNEL_REGISTRY_UNFUSED return float(a) op float(b); } \
    KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_ONE name##_sat(KERNEL_REGISTRY_ONE a, KERNEL_REGISTRY_ONE b) { return kernel_registry::saturated(a op b); } \
    KERNEL_REGISTRY_BOTH_2(name##2_rn, name##_rn)                                                  \
    KERNEL_REGISTRY_BOTH_2(name##2_sat, name##_sat)
KERNEL_REGISTRY_FORMS(+, __hadd)
KERNEL_REGISTRY_FORMS(-, __hsub)
KERNEL_REGISTRY_FORMS(*, __hmul)
#undef KERNEL_REGISTRY_FORMS
#undef KERNEL_REGISTRY_UNFUSED

KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_ONE __hfma(KERNEL_REGISTRY_ONE a, KERNEL_REGISTRY_ONE b, KERNEL_REGISTRY_ONE c) { return kernel_registry::fused(a, b, c); }
KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_ONE __hfma_sat(KERNEL_REGISTRY_ONE a, KERNEL_REGISTRY_ONE b, KERNEL_REGISTRY_ONE c) { return kernel_registry::saturated(__hfma(a, b, c)); }
KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_ONE __hfma_relu(KERNEL_REGISTRY_ONE a, KERNEL_REGISTRY_ONE b, KERNEL_REGISTRY_ONE c) { return __hmax_nan(__hfma(a, b, c), KERNEL_REGISTRY_ONE(0)); }
KERNEL_REGISTRY_BOTH_3(__hfma2, __hfma)
KERNEL_REGISTRY_BOTH_3(__hfma2_sat, __hfma_sat)
KERNEL_REGISTRY_BOTH_3(__hfma2_relu, __hfma_relu)

KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_ONE __hneg(KERNEL_REGISTRY_ONE a) { return KERNEL_REGISTRY_NAME(__ushort_as_, )(KERNEL_REGISTRY_NAME(__, _as_ushort)(a) ^ 0x8000); }
KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_ONE __habs(KERNEL_REGISTRY_ONE a) { return KERNEL_REGISTRY_NAME(__ushort_as_, )(KERNEL_REGISTRY_NAME(__, _as_ushort)(a) & 0x7fff); }
KERNEL_REGISTRY_BOTH_1(__hneg2, __hneg)
KERNEL_REGISTRY_BOTH_1(__habs2, __habs)

// `a * b + c` of complex numbers.
KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_PAIR __hcmadd(KERNEL_REGISTRY_PAIR a, KERNEL_REGISTRY_PAIR b, KERNEL_REGISTRY_PAIR c) {
    return {__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))};
}

#define KERNEL_REGISTRY_UNARY(Type, negate, ...)                                                   \
    KERNEL_REGISTRY_FUNCTION Type operator+(Type a) { return a; }                                  \
    KERNEL_REGISTRY_FUNCTION Type operator-(Type a) { return negate(a); }                          \
    KERNEL_REGISTRY_FUNCTION Type& operator++(Type& a) { return a += Type(__VA_ARGS__); }          \
    KERNEL_REGISTRY_FUNCTION Type& operator--(Type& a) { return a -= Type(__VA_ARGS__); }          \
    KERNEL_REGISTRY_FUNCTION Type operator++(Type& a, int) {                                       \
        const Type old = a;                                                                        \
        ++a;                                                                                       \
        return old;                                                                                \
    }                                                                                              \
    KERNEL_REGISTRY_FUNCTION Type operator--(Type& a, int) {                                       \
        const Type old = a;                                                                        \
        --a;                                                                                       \
        return old;                                                                                \
    }
KERNEL_REGISTRY_UNARY(KERNEL_REGISTRY_ONE, __hneg, 1)
KERNEL_REGISTRY_UNARY(KERNEL_REGISTRY_PAIR, __hneg2, 1, 1)
#undef KERNEL_REGISTRY_UNARY

#define KERNEL_REGISTRY_MATH(name, of_a_float)                                                     \
    template <class = void> __device__ KERNEL_REGISTRY_ONE h##name(KERNEL_REGISTRY_ONE a) { return of_a_float(float(a)); } \
    template <class = void> __device__ KERNEL_REGISTRY_PAIR h2##name(KERNEL_REGISTRY_PAIR a) { return {h##name(a.x), h##name(a.y)}; }
KERNEL_REGISTRY_MATH(ceil, ceilf)
KERNEL_REGISTRY_MATH(floor, floorf)
KERNEL_REGISTRY_MATH(rint, rintf)
KERNEL_REGISTRY_MATH(trunc, truncf)
KERNEL_REGISTRY_MATH(rcp, kernel_registry::reciprocal)
KERNEL_REGISTRY_MATH(sqrt, sqrtf)
KERNEL_REGISTRY_MATH(rsqrt, rsqrtf)
KERNEL_REGISTRY_MATH(exp, expf)
KERNEL_REGISTRY_MATH(exp2, exp2f)
KERNEL_REGISTRY_MATH(exp10, exp10f)
KERNEL_REGISTRY_MATH(log, logf)
KERNEL_REGISTRY_MATH(log2, log2f)
KERNEL_REGISTRY_MATH(log10, log10f)
KERNEL_REGISTRY_MATH(sin, sinf)
KERNEL_REGISTRY_MATH(cos, cosf)
KERNEL_REGISTRY_MATH(tanh, tanhf)
#undef KERNEL_REGISTRY_MATH

template <> __device__ inline KERNEL_REGISTRY_ONE atomicAdd<KERNEL_REGISTRY_ONE>(KERNEL_REGISTRY_ONE* address, KERNEL_REGISTRY_ONE value) {
    return kernel_registry::add_by_swapping(address, value);
}
template <> __device__ inline KERNEL_REGISTRY_PAIR atomicAdd<KERNEL_REGISTRY_PAIR>(KERNEL_REGISTRY_PAIR* address, KERNEL_REGISTRY_PAIR value) {
    return kernel_registry::add_by_swapping(address, value);
}
