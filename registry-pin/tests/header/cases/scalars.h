// Bits, math and qualifiers.

__device__ void bits() {
    for (int a : ints()) {
        GIVEN(a);
        EXACT(__popc(a)) EXACT(__clz(a)) EXACT(__brev(a))
        EXACT(__ffs(a)) EXACT(__ffs(unsigned(a))) EXACT(__ffs(a) - 1)
        EXACT(__int_as_float(a)) EXACT(__uint_as_float(a)) EXACT(__ldg(&a))
        for (int b : ints()) {
            GIVEN(a, b);
            EXACT(__mulhi(a, b)) EXACT(__umulhi(a, b))
            EXACT(__hadd(a, b)) EXACT(__hadd(unsigned(a), short(b)))
        }
    }
    for (long long a : long_longs()) {
        GIVEN(a);
        EXACT(__popcll(a)) EXACT(__clzll(a)) EXACT(__longlong_as_double(a))
        EXACT(__ffsll(a)) EXACT(__ffsll((unsigned long long)a))
    }
    for (float x : floats()) {
        GIVEN(x);
        EXACT(__float_as_int(x)) EXACT(__float_as_uint(x)) EXACT(__double_as_longlong(x))
    }
    enum { ten = 10 };
    EXACT(__hadd(10, 20)) EXACT(__hadd(1.5f, 4.5f)) EXACT(__hadd(ten, 20))
}

__device__ float2 fast_sine_and_cosine(float x) {
    float2 both;
    __sincosf(x, &both.x, &both.y);
    return both;
}

__device__ void math() {
    for (float x : floats()) {
        GIVEN(x);
        EXACT(__saturatef(x)) EXACT(__frcp_rn(x)) CLOSE(__fsqrt_rn(x))
        CLOSE(rsqrtf(x)) CLOSE(rsqrt(x)) CLOSE(rsqrt(double(x)))
        EXACT(sqrtf(x)) EXACT(fabsf(x)) EXACT(floorf(x)) EXACT(ceilf(x)) EXACT(truncf(x))
        EXACT(rintf(x)) EXACT(roundf(x)) EXACT(ldexpf(x, 3))
        CLOSE(expf(x)) CLOSE(exp2f(x)) CLOSE(exp10f(x)) CLOSE(logf(x)) CLOSE(log2f(x)) CLOSE(log10f(x))
        CLOSE(pow(x, 3))
        for (float y : floats()) {
            GIVEN(x, y);
            EXACT(__fadd_rn(x, y)) EXACT(__fsub_rn(x, y)) EXACT(__fmul_rn(x, y)) EXACT(__fdiv_rn(x, y))
            EXACT(__fdividef(x, y)) EXACT(fdividef(x, y)) EXACT(__fmaf_rn(x, y, -0.09f))
            EXACT(copysignf(x, y))
            // Close, as either of two zeros may be the result.
            CLOSE(min(x, y)) CLOSE(max(x, y)) CLOSE(min(double(x), double(y))) CLOSE(max(double(x), double(y)))
            CLOSE(min(x, double(y))) CLOSE(max(double(x), y))
        }
    }
    for (float x : moderate_floats()) {
        GIVEN(x);
        CLOSE(__expf(x)) CLOSE(__exp10f(x)) CLOSE(__logf(x)) CLOSE(__log2f(x)) CLOSE(__log10f(x))
        CLOSE(__sinf(x)) CLOSE(__cosf(x)) CLOSE(__tanf(x)) CLOSE(fast_sine_and_cosine(x))
        CLOSE(__powf(x, 2.5f)) CLOSE(__frsqrt_rn(x))
    }
    for (int a : ints()) {
        for (int b : ints()) {
            GIVEN(a, b);
            EXACT(min(a, b)) EXACT(max(a, b)) EXACT(min(short(a), short(b)))
            EXACT(min(unsigned(a), unsigned(b))) EXACT(max(unsigned(a), unsigned(b)))
            EXACT(min(unsigned(a), b)) EXACT(double(max(a * 8ll, b))) EXACT(max(short(a), b)) EXACT(min(a, 0.5f))
        }
    }
}

// Clang declares these, each with overloads.
#define OF_ONE(name) TYPE(name(1.0f)) TYPE(name(1.0)) TYPE(name(1))
#define OF_TWO(name)                                                                               \
    TYPE(name(1.0f, 1.0f)) TYPE(name(1.0, 1.0)) TYPE(name(1.0f, 1.0)) TYPE(name(1.0f, 1))          \
    TYPE(name(1.0, 1)) TYPE(name(1, 1))

__device__ void math_types() {
    OF_ONE(abs) OF_ONE(acos) OF_ONE(acosh) OF_ONE(asin) OF_ONE(asinh) OF_ONE(atan) OF_ONE(atanh)
    OF_ONE(cbrt) OF_ONE(ceil) OF_ONE(cos) OF_ONE(cosh) OF_ONE(erf) OF_ONE(erfc) OF_ONE(exp)
    OF_ONE(exp2) OF_ONE(exp10) OF_ONE(expm1) OF_ONE(fabs) OF_ONE(floor) OF_ONE(ilogb)
    OF_ONE(isfinite) OF_ONE(isinf) OF_ONE(isnan) OF_ONE(lgamma) OF_ONE(llrint) OF_ONE(llround)
    OF_ONE(log) OF_ONE(log10) OF_ONE(log1p) OF_ONE(log2) OF_ONE(logb) OF_ONE(lrint) OF_ONE(lround)
    OF_ONE(nearbyint) OF_ONE(rint) OF_ONE(round) OF_ONE(rsqrt) OF_ONE(signbit) OF_ONE(sin)
    OF_ONE(sinh) OF_ONE(sqrt) OF_ONE(tan) OF_ONE(tanh) OF_ONE(tgamma) OF_ONE(trunc)
    OF_TWO(atan2) OF_TWO(copysign) OF_TWO(fdim) OF_TWO(fmax) OF_TWO(fmin) OF_TWO(fmod) OF_TWO(hypot)
    OF_TWO(max) OF_TWO(min) OF_TWO(nextafter) OF_TWO(pow) OF_TWO(std::pow) OF_TWO(remainder)
    TYPE(ldexp(1.0f, 1)) TYPE(ldexp(1.0, 1)) TYPE(scalbn(1.0f, 1)) TYPE(abs(1ll)) TYPE(pow(1.0f, 1u))
    TYPE(fma(1.0f, 1.0f, 1.0f)) TYPE(fma(1.0, 1.0, 1.0)) TYPE(fma(1.0f, 1.0f, 1)) TYPE(fma(1.0f, 1.0, 1.0f))
}

__constant__ int in_constant_memory = 7;

__host__ __device__ __forceinline__ int first(const int* __restrict__ values) { return values[0]; }
__device__ __noinline__ int second(const int* __restrict values) { return values[1]; }

__device__ void qualifiers() {
    struct __align__(32) Aligned { char byte; };
    const int values[] = {3, 4};
    GIVEN(0);
    EXACT(alignof(Aligned)) EXACT(in_constant_memory) EXACT(first(values)) EXACT(second(values))
}
