// Halves and bfloat16, alone and in pairs.

#include <hip/hip_bfloat16.h>

// The bits of 0, -0, the least, 1/3, 1, -2.5, 256, the greatest, both infinities, and two NaNs.
VALUES(bfloat16_bits, unsigned short, 0, 0x8000, 1, 0x3eab, 0x3f80, 0xc020, 0x4380, 0x7f7f, 0x7f80, 0xff80, 0x7fc0, 0xffc1)

// What an assignment gives, and what it leaves in a variable that starts as `start`.
#define AFTER(start, ...) { auto variable = start; EXACT(__VA_ARGS__) EXACT(variable) }
#define MATH(KIND, name) KIND(h##name(a)) KIND(h2##name(p))
#define COMPARE(name) EXACT(__h##name(a, b)) EXACT(__h##name##u(a, b)) EXACT(__hb##name##2(p, q)) EXACT(__hb##name##u2(p, q))

template <class One, class Pair> __device__ void of_one(One a, Pair p) {
    EXACT(+a) EXACT(-a) EXACT(+p) EXACT(-p) EXACT(__hneg(a)) EXACT(__habs(a)) EXACT(__hneg2(p)) EXACT(__habs2(p))
    EXACT(__hisnan(a)) EXACT(__hisinf(a)) EXACT(float(a)) EXACT(double(a)) EXACT(bool(a))
    EXACT(__low2float(p)) EXACT(__high2float(p)) EXACT(__lowhigh2highlow(p))
    AFTER(a, ++variable) AFTER(a, --variable) AFTER(a, variable++) AFTER(a, variable--)
    AFTER(p, ++variable) AFTER(p, --variable) AFTER(p, variable++) AFTER(p, variable--)
    MATH(EXACT, ceil) MATH(EXACT, floor) MATH(EXACT, rint) MATH(EXACT, trunc) MATH(CLOSE, rcp)
    MATH(CLOSE, sqrt) MATH(CLOSE, rsqrt) MATH(CLOSE, exp) MATH(CLOSE, exp2) MATH(CLOSE, exp10)
    MATH(CLOSE, log) MATH(CLOSE, log2) MATH(CLOSE, log10) MATH(CLOSE, sin) MATH(CLOSE, cos)
}

template <class One, class Pair> __device__ void of_two(One a, One b, Pair p, Pair q) {
    EXACT(a + b) EXACT(a - b) EXACT(a * b) EXACT(a / b) EXACT(p + q) EXACT(p - q) EXACT(p * q) EXACT(p / q)
    AFTER(a, variable += b) AFTER(a, variable -= b) AFTER(a, variable *= b) AFTER(a, variable /= b)
    AFTER(p, variable += q) AFTER(p, variable -= q) AFTER(p, variable *= q) AFTER(p, variable /= q)
    EXACT(__hadd(a, b)) EXACT(__hsub(a, b)) EXACT(__hmul(a, b)) EXACT(__hdiv(a, b)) EXACT(__hfma(a, b, a))
    EXACT(__hadd2(p, q)) EXACT(__hsub2(p, q)) EXACT(__hmul2(p, q)) EXACT(__h2div(p, q)) EXACT(__hfma2(p, q, p))
    EXACT(__hadd_rn(a, b)) EXACT(__hsub_rn(a, b)) EXACT(__hmul_rn(a, b))
    EXACT(__hadd2_rn(p, q)) EXACT(__hsub2_rn(p, q)) EXACT(__hmul2_rn(p, q))
    EXACT(a == b) EXACT(a != b) EXACT(a < b) EXACT(a <= b) EXACT(a > b) EXACT(a >= b) EXACT(p == q) EXACT(p != q)
    COMPARE(eq) COMPARE(ne) COMPARE(lt) COMPARE(le) COMPARE(gt) COMPARE(ge)
    EXACT(__heq2(p, q)) EXACT(__hne2(p, q)) EXACT(__hlt2(p, q)) EXACT(__hle2(p, q)) EXACT(__hge2(p, q))
    EXACT(__hmin(a, b)) EXACT(__hmax(a, b))
}

__device__ void of_two_halves(half a, half b, half2 p, half2 q) {
    of_two(a, b, p, q);
    EXACT(__hadd_sat(a, b)) EXACT(__hsub_sat(a, b)) EXACT(__hmul_sat(a, b)) EXACT(__hfma_sat(a, b, a))
    EXACT(__hadd2_sat(p, q)) EXACT(__hsub2_sat(p, q)) EXACT(__hmul2_sat(p, q)) EXACT(__hfma2_sat(p, q, p))
    EXACT(p < q) EXACT(p <= q) EXACT(p > q) EXACT(p >= q) EXACT(__hgt2(p, q))
    EXACT(__hequ2(p, q)) EXACT(__hneu2(p, q)) EXACT(__hltu2(p, q)) EXACT(__hleu2(p, q)) EXACT(__hgtu2(p, q)) EXACT(__hgeu2(p, q))
    EXACT(__half_as_ushort(__hmin_nan(a, b))) EXACT(__half_as_ushort(__hmax_nan(a, b)))
    EXACT(__lows2half2(p, q)) EXACT(__highs2half2(p, q)) CLOSE(amd_mixed_dot(p, q, 0.5f, false))
}

__device__ void halves() {
    for (unsigned short bits : half_bits()) {
        const half a = __ushort_as_half(bits);
        const half2 p = make_half2(a, 2);
        GIVEN(bits);
        of_one(a, p);
        EXACT(__hisnan2(p)) EXACT(__habs2(__hisinf2(p))) EXACT(__ldca(&a)) EXACT(__ldcg(&a)) EXACT(__ldcg(&p)) EXACT(__ldcs(&p))
        EXACT(__half_as_short(a)) EXACT(__short_as_half(bits)) EXACT(__half2float(a)) EXACT(__half22float2(p))
        EXACT(__half2half2(a)) EXACT(__halves2half2(a, -a)) EXACT(__low2half(p)) EXACT(__high2half(p))
        EXACT(__low2half2(p)) EXACT(__high2half2(p))
        EXACT(__half_raw(a).x) EXACT(half(__half_raw(a))) EXACT(half2(__half2_raw(p))) EXACT(half(__half_raw{1}))
        for (unsigned short other : half_bits()) {
            const half b = __ushort_as_half(other);
            GIVEN(bits, other);
            of_two_halves(a, b, p, half2(b, 2));
            of_two_halves(a, b, half2(1, a), half2(3, b));
        }
    }
    for (float x : floats()) {
        GIVEN(x);
        EXACT(__float2half(x)) ROUNDINGS(__float2half, x) ROUNDINGS(__float2half, -x) EXACT(half(x + 1e-9))
        EXACT(__float2half2_rn(x)) EXACT(__floats2half2_rn(x, 2)) EXACT(__float22half2_rn(make_float2(2, x)))
    }
    for (double x : reals_in_range()) {
        if (x > 3) continue;
        GIVEN(x);
        ROUNDINGS(__half2short, half(-x)) ROUNDINGS(__half2int, half(-x)) ROUNDINGS(__half2ll, half(-x))
        ROUNDINGS(__half2ushort, half(x)) ROUNDINGS(__half2uint, half(x)) ROUNDINGS(__half2ull, half(x))
    }
    for (int a : ints()) {
        GIVEN(a);
        ROUNDINGS(__short2half, a) ROUNDINGS(__int2half, a) ROUNDINGS(__ll2half, a)
        ROUNDINGS(__ushort2half, a) ROUNDINGS(__uint2half, a) ROUNDINGS(__ull2half, a)
    }
    EXACT(HIPRT_ZERO_FP16) EXACT(HIPRT_NEG_ZERO_FP16) EXACT(HIPRT_MIN_DENORM_FP16) EXACT(HIPRT_ONE_FP16)
    EXACT(HIPRT_MAX_NORMAL_FP16) EXACT(HIPRT_INF_FP16) EXACT(HIPRT_NAN_FP16)
    EXACT(sizeof(half)) EXACT(alignof(half)) EXACT(sizeof(half2)) EXACT(alignof(half2)) EXACT(half()) EXACT(half2{})
}

__device__ void of_the_older_type(hip_bfloat16 a, hip_bfloat16 b) {
    EXACT(float(a + b)) EXACT(float(a - b)) EXACT(float(a * b)) EXACT(float(a / b)) EXACT(float(-a))
    EXACT(a == b) EXACT(a != b) EXACT(a < b) EXACT(a <= b) EXACT(a > b) EXACT(a >= b)
    EXACT(float(a += b)) EXACT(float(a -= b)) EXACT(float(a *= b)) EXACT(float(a /= b)) EXACT(float(a = 0.3f))
}

__device__ void bfloat16s() {
    using One = __hip_bfloat16;
    using Pair = __hip_bfloat162;
    for (unsigned short bits : bfloat16_bits()) {
        const One a = __ushort_as_bfloat16(bits);
        const Pair p = __halves2bfloat162(a, 2);
        GIVEN(bits);
        of_one(a, p);
        EXACT(__bfloat16_as_short(a)) EXACT(__bfloat16_as_ushort(a)) EXACT(__short_as_bfloat16(bits))
        EXACT(__bfloat162float(a)) EXACT(__bfloat1622float2(p)) EXACT(__bfloat162bfloat162(a))
        EXACT(__low2bfloat16(p)) EXACT(__high2bfloat16(p)) EXACT(__low2bfloat162(p)) EXACT(__high2bfloat162(p))
        const __hip_bfloat16_raw raw = a;
        const __hip_bfloat162_raw raw_pair = p;
        const float2 widened = p;
        EXACT(raw.x) EXACT(One(raw)) EXACT(raw_pair.y) EXACT(Pair(raw_pair)) EXACT(widened) EXACT(__hisnan2(p).x)
        for (unsigned short other : bfloat16_bits()) {
            const One b = __ushort_as_bfloat16(other);
            const Pair q(b, 2);
            GIVEN(bits, other);
            of_two(a, b, p, q);
            of_two(a, b, Pair(1, a), Pair(3, b));
            EXACT(__hmin2(p, q)) EXACT(__hmax2(p, q)) EXACT(__lows2bfloat162(p, q)) EXACT(__highs2bfloat162(p, q))
            EXACT(__hgt2(p, q).x)
            of_the_older_type(hip_bfloat16(float(a)), hip_bfloat16(float(b)));
        }
    }
    for (float x : floats()) {
        GIVEN(x);
        EXACT(__float2bfloat16(x)) EXACT(__double2bfloat16(x + 1e-9)) EXACT(__float22bfloat162_rn(make_float2(2, x)))
        EXACT(float(hip_bfloat16::round_to_bfloat16(x)))
    }
    for (int a : ints()) {
        GIVEN(a);
        EXACT(__int2bfloat16_rn(a)) EXACT(One(unsigned(a))) EXACT(One(short(a)))
    }
    EXACT(HIPRT_ZERO_BF16) EXACT(HIPRT_NEG_ZERO_BF16) EXACT(HIPRT_MIN_DENORM_BF16) EXACT(HIPRT_ONE_BF16)
    EXACT(HIPRT_MAX_NORMAL_BF16) EXACT(HIPRT_INF_BF16) EXACT(HIPRT_NAN_BF16)
    EXACT(sizeof(One)) EXACT(alignof(One)) EXACT(sizeof(Pair)) EXACT(alignof(Pair))
}

__device__ void float16s() {
    halves();
    bfloat16s();
}
