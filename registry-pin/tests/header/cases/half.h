// Halves, alone and in pairs.

#if !defined(KERNEL_REGISTRY_FUNCTION)
// HIP has this function under another name.
#define __hdiv2 __h2div
#endif

// The value of a variable that starts as `start`, after a compound assignment.
#define AFTER(start, assignment) EXACT([=] { auto variable = start; return variable assignment; }())

__device__ void one_half(__half a) {
    EXACT(-a) EXACT(+a) EXACT(__hisnan(a)) EXACT(__ldg(&a))
    EXACT(__half_as_ushort(__hneg(a))) EXACT(__half_as_ushort(__habs(a))) TYPE(__hneg(a)) TYPE(__habs(a))
    CLOSE(hsqrt(a)) CLOSE(hexp(a)) CLOSE(hlog(a))
    EXACT(__half2float(a)) EXACT(float(a)) EXACT(double(a)) EXACT(bool(a)) EXACT(__half2half2(a))
}

__device__ void two_halves(__half a, __half b) {
    EXACT(a + b) EXACT(a - b) EXACT(a * b) EXACT(a / b) EXACT(a + b - b)
    EXACT(__hadd(a, b)) EXACT(__hsub(a, b)) EXACT(__hmul(a, b)) EXACT(__hdiv(a, b))
    AFTER(a, += b) AFTER(a, -= b) AFTER(a, *= b) AFTER(a, /= b)
    EXACT(a == b) EXACT(a != b) EXACT(a < b) EXACT(a <= b) EXACT(a > b) EXACT(a >= b)
    EXACT(__heq(a, b)) EXACT(__hne(a, b)) EXACT(__hlt(a, b)) EXACT(__hle(a, b)) EXACT(__hgt(a, b)) EXACT(__hge(a, b))
    EXACT(__half_as_ushort(__hmin(a, b))) EXACT(__half_as_ushort(__hmax(a, b))) TYPE(__hmin(a, b)) TYPE(__hmax(a, b))
    EXACT(__hfma(a, b, a)) EXACT(__hfma(a, b, -(a * b)))
}

__device__ void pairs_of_halves(__half a, __half b) {
    EXACT(make_half2(a, b)) EXACT(__halves2half2(a, b))
    const half2 p{a, b};
    const half2 q{b, half(3)};
    EXACT(p + q) EXACT(p - q) EXACT(p * q) EXACT(p / q)
    EXACT(__hadd2(p, q)) EXACT(__hsub2(p, q)) EXACT(__hmul2(p, q)) EXACT(__hdiv2(p, q)) EXACT(__hfma2(p, q, p))
    AFTER(p, += q) AFTER(p, -= q) AFTER(p, *= q) AFTER(p, /= q)
    EXACT(__low2half(p)) EXACT(__high2half(p)) EXACT(__low2float(p)) EXACT(__high2float(p))
    EXACT(__half22float2(p))
}

__device__ void halves() {
    for (unsigned short a : half_bits()) {
        GIVEN(a);
        one_half(__ushort_as_half(a));
        for (unsigned short b : half_bits()) {
            GIVEN(a, b);
            two_halves(__ushort_as_half(a), __ushort_as_half(b));
            pairs_of_halves(__ushort_as_half(a), __ushort_as_half(b));
        }
    }
    for (float x : floats()) {
        GIVEN(x);
        EXACT(__float2half(x)) EXACT(__float2half_rn(x)) EXACT(__half(x))
        // Rounding to a float first would make 2049 and a little a tie, and round it down.
        EXACT(__half(x + 1e-9))
        EXACT(__float2half2_rn(x)) EXACT(__floats2half2_rn(x, 2)) EXACT(__float22half2_rn(make_float2(2, x)))
    }
    for (int a : ints()) {
        GIVEN(a);
        EXACT(__half(a)) EXACT(__half(unsigned(a)))
    }
    EXACT(sizeof(half)) EXACT(alignof(half)) EXACT(sizeof(half2)) EXACT(alignof(half2)) EXACT(half()) EXACT(half2{})
}
