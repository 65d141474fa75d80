// Calls the functions of CUDA's small floats. The program prints the same with NVIDIA's headers.
#include "sweep.h"

#define ROUNDINGS(name, x) CASE(name##_rn(x)) CASE(name##_rz(x)) CASE(name##_rd(x)) CASE(name##_ru(x))

#define CASTS(a)                                                                                   \
    CASE((bool)a) CASE((char)a) CASE((signed char)a) CASE((unsigned char)a) CASE((short)a) CASE((unsigned short)a) \
    CASE((int)a) CASE((unsigned)a) CASE((long)a) CASE((unsigned long)a) CASE((long long)a) CASE((unsigned long long)a)

// The functions that have `half` or `bfloat16` in their names.
#define NAMED_FOR(One, Pair, word)                                                                 \
    __device__ __attribute__((noinline)) void conversions_of(One a) {                              \
        CASE(__##word##2float(a)) CASE(__##word##2char_rz(a)) CASE(__##word##2uchar_rz(a))         \
        ROUNDINGS(__##word##2short, a) ROUNDINGS(__##word##2int, a) ROUNDINGS(__##word##2ll, a)    \
        ROUNDINGS(__##word##2ushort, a) ROUNDINGS(__##word##2uint, a) ROUNDINGS(__##word##2ull, a) \
        CASE(__##word##_as_short(a)) CASE(__##word##_as_ushort(a))                                 \
    }                                                                                              \
    __device__ __attribute__((noinline)) void moves_of(Pair p, Pair q) {                           \
        CASE(make_##word##2(p.x, q.y)) CASE(__halves2##word##2(p.x, q.y)) CASE(__##word##2##word##2(p.x)) \
        CASE(__low2##word(p)) CASE(__high2##word(p)) CASE(__low2##word##2(p)) CASE(__high2##word##2(p)) \
        CASE(__lows2##word##2(p, q)) CASE(__highs2##word##2(p, q)) CASE(__lowhigh2highlow(p))      \
        CASE(__low2float(p)) CASE(__high2float(p)) CASE(__##word##22float2(p))                     \
    }                                                                                              \
    __device__ __attribute__((noinline)) void integer_to_##word(long long i) {                     \
        ROUNDINGS(__short2##word, i) ROUNDINGS(__int2##word, i) ROUNDINGS(__ll2##word, i)          \
        ROUNDINGS(__ushort2##word, i) ROUNDINGS(__uint2##word, i) ROUNDINGS(__ull2##word, i)       \
        CASE(One((short)i)) CASE(One((int)i)) CASE(One((long)i)) CASE(One(i))                      \
        CASE(One((unsigned short)i)) CASE(One((unsigned)i)) CASE(One((unsigned long)i)) CASE(One((unsigned long long)i)) \
        CASE(__short_as_##word(i)) CASE(__ushort_as_##word(i))                                     \
    }                                                                                              \
    __device__ __attribute__((noinline)) void real_to_##word(float x, double wide) {               \
        CASE(One(x)) CASE(One(wide)) CASE(__float2##word(x)) CASE(__double2##word(wide)) ROUNDINGS(__float2##word, x) \
        CASE(__float2##word##2_rn(x)) CASE(__floats2##word##2_rn(x, 3)) CASE(__float22##word##2_rn(float2{3, x})) \
    }
NAMED_FOR(half, half2, half)
NAMED_FOR(nv_bfloat16, nv_bfloat162, bfloat16)

#define TO_FP8(word, one, two, saturation)                                                         \
    CASE(__nv_cvt_##word##_to_fp8(one, saturation, __NV_E4M3)) CASE(__nv_cvt_##word##2_to_fp8x2(two, saturation, __NV_E4M3)) \
    CASE(__nv_cvt_##word##_to_fp8(one, saturation, __NV_E5M2)) CASE(__nv_cvt_##word##2_to_fp8x2(two, saturation, __NV_E5M2))

// The arguments at the end make four numbers.
#define TO_EACH_FP8(word, one, two, ...)                                                           \
    TO_FP8(word, one, two, __NV_NOSAT) TO_FP8(word, one, two, __NV_SATFINITE)                      \
    CASE(__nv_fp8_e4m3(one).__x) CASE(__nv_fp8x2_e4m3(two).__x) CASE(__nv_fp8x4_e4m3(__VA_ARGS__).__x) \
    CASE(__nv_fp8_e5m2(one).__x) CASE(__nv_fp8x2_e5m2(two).__x) CASE(__nv_fp8x4_e5m2(__VA_ARGS__).__x)

__device__ void to_fp8s(half a) { TO_EACH_FP8(halfraw, a, half2(a, 3), half2(1, 2), half2(a, 3)) }
__device__ void to_fp8s(nv_bfloat16 a) { TO_EACH_FP8(bfloat16raw, a, nv_bfloat162(a, 3), nv_bfloat162(1, 2), nv_bfloat162(a, 3)) }
__device__ void to_fp8s(float x) { TO_EACH_FP8(float, x, (float2{x, 3}), float4{1, 2, x, 3}) }
__device__ void to_fp8s(double wide) { TO_EACH_FP8(double, wide, (double2{wide, 3}), double4{1, 2, wide, 3}) }

template <class One> __device__ __attribute__((noinline)) void of_one(One a) {
    conversions_of(a);
    to_fp8s(a);
    const unsigned char without_a_cast = a;
    CASTS(a) CASE(without_a_cast) CASE(float(a)) CASE(double(a)) CASE(half(a)) CASE(nv_bfloat16(a))
    CASE(__hisnan(a)) CASE(__hisinf(a)) CASE(__habs(a)) CASE(__hneg(a)) CASE(+a) CASE(-a)
    CASE(hrint(a)) CASE(hfloor(a)) CASE(hceil(a)) CASE(htrunc(a))
    One b = a;
    CASE(b++) CASE(--b) CASE(b--) CASE(++b)
}

template <class One> __device__ __attribute__((noinline)) void arithmetic(One a, One b) {
    CASE(__hadd(a, b)) CASE(__hadd_rn(a, b)) CASE(__hadd_sat(a, b)) CASE(a + b)
    CASE(__hsub(a, b)) CASE(__hsub_rn(a, b)) CASE(__hsub_sat(a, b)) CASE(a - b)
    CASE(__hmul(a, b)) CASE(__hmul_rn(a, b)) CASE(__hmul_sat(a, b)) CASE(a * b)
    CASE(__hdiv(a, b)) CASE(a / b)
}

template <class One> __device__ __attribute__((noinline)) void of_three(One a, One b, One c) {
    CASE(__hfma(a, b, c)) CASE(__hfma_sat(a, b, c)) CASE(__hfma_relu(a, b, c))
}

template <class Type> __device__ void operators(Type left, Type right) {
    CASE(left == right) CASE(left != right) CASE(left < right) CASE(left <= right) CASE(left > right) CASE(left >= right)
    Type sum = left, difference = left, product = left, quotient = left;
    CASE(sum += right) CASE(difference -= right) CASE(product *= right) CASE(quotient /= right)
}

#define COMPARISON(name) CASE(__h##name(a, b)) CASE(__h##name##2(p, q)) CASE(__h##name##2_mask(p, q)) CASE(__hb##name##2(p, q))
// The bits of these are documented even for a NaN.
#define EXTREME(name, end)                                                                         \
    CASE(same_bits<unsigned short>(name##end(a, b))) CASE(same_bits<unsigned>(name##2##end(p, q)))

template <class One, class Pair> __device__ __attribute__((noinline)) void of_two(Pair p, Pair q) {
    const One a = p.x;
    const One b = q.x;
    GIVEN(p, q);
    arithmetic(a, b);
    operators(a, b);
    operators(p, q);
    moves_of(p, q);
    COMPARISON(eq) COMPARISON(ne) COMPARISON(lt) COMPARISON(le) COMPARISON(gt) COMPARISON(ge)
    COMPARISON(equ) COMPARISON(neu) COMPARISON(ltu) COMPARISON(leu) COMPARISON(gtu) COMPARISON(geu)
    EXTREME(__hmin, ) EXTREME(__hmax, )
    // On a host NVIDIA's bfloat16 ignores that -0 is documented to be less than +0. float16.h has those cases.
    if (float(a) != 0 || float(b) != 0) {
        EXTREME(__hmin, _nan) EXTREME(__hmax, _nan)
    }
    CASE(__hadd2(p, q)) CASE(__hadd2_rn(p, q)) CASE(__hadd2_sat(p, q)) CASE(p + q)
    CASE(__hsub2(p, q)) CASE(__hsub2_rn(p, q)) CASE(__hsub2_sat(p, q)) CASE(p - q)
    CASE(__hmul2(p, q)) CASE(__hmul2_rn(p, q)) CASE(__hmul2_sat(p, q)) CASE(p * q)
    CASE(__h2div(p, q)) CASE(p / q) CASE(__hisnan2(p)) CASE(__habs2(p)) CASE(__hneg2(p)) CASE(+p) CASE(-p)
    CASE(p++) CASE(--p) CASE(p--) CASE(++p)
}

template <class One, class Pair> __device__ void float16(Values<unsigned short> edges) {
    for (unsigned short first : edges) {
        const One a = same_bits<One>(first);
        GIVEN(a);
        of_one(a);
        for (unsigned short second : edges) {
            const One b = same_bits<One>(second);
            of_two<One>(Pair(a, a), Pair(b, b));
            of_two<One>(Pair(a, One(1)), Pair(b, a));
            for (unsigned short third : edges) {
                GIVEN(a, b, same_bits<One>(third));
                of_three(a, b, same_bits<One>(third));
            }
        }
    }
}

template <class One> __device__ void every_float16() {
    sweep([](unsigned short bits) {
        const One a = same_bits<One>(bits);
        const Word random = scrambled(scrambled(bits));
        const One any = same_bits<One>((unsigned short)random);
        const One near = same_bits<One>((unsigned short)(bits ^ (random >> 16 & 0x87ff)));
        of_one(a);
        arithmetic(a, any);
        arithmetic(a, near);
        of_three(a, any, near);
    });
}

__device__ void from_reals(float x, double wide) {
    real_to_half(x, wide);
    real_to_bfloat16(x, wide);
    to_fp8s(x);
    to_fp8s(wide);
}

__device__ void from_integer(long long i) {
    integer_to_half(i);
    integer_to_bfloat16(i);
    CASE(__nv_fp8_e4m3((short)i).__x) CASE(__nv_fp8_e4m3((unsigned)i).__x) CASE(__nv_fp8_e4m3(i).__x)
    CASE(__nv_fp8_e5m2((unsigned short)i).__x) CASE(__nv_fp8_e5m2((int)i).__x) CASE(__nv_fp8_e5m2((unsigned long long)i).__x)
}

// Calls `cases` with the tie between a 16-bit float and the next, and with the floats and doubles on
// either side of it. The ties of the 8-bit floats are among the numbers themselves.
template <class One, class Cases> __device__ void around(unsigned short bits, Cases cases) {
    const double number = float(same_bits<One>(bits));
    const double next = float(same_bits<One>((unsigned short)(bits + 1)));
    if (!__builtin_isfinite(next) || !__builtin_isfinite(number)) return cases(0, 0);
    const double places[] = {number, (number + next) / 2};
    for (double x : places) {
        for (int step = x == 0 ? 0 : -1; step <= 1; step++) {
            cases(same_bits<float>(same_bits<int>(float(x)) + step), same_bits<double>(same_bits<long long>(x) + step));
        }
    }
}

template <class One, class Two, class Four> __device__ void from_fp8(__nv_fp8_interpretation_t format) {
    for (int bits = 0; bits < 256; bits++) {
        const One one = same_bits<One>((unsigned char)bits);
        const Two two = same_bits<Two>((unsigned short)(bits << 8 | 0x31));
        const float4 four = float4(same_bits<Four>(0x41003100 | bits << 16 | (255 - bits)));
        GIVEN(int(format), bits);
        CASTS(one) CASE(float(one)) CASE(double(one)) CASE(half(one)) CASE(nv_bfloat16(one))
        CASE(float2(two)) CASE(half2(two)) CASE(four.x) CASE(four.y) CASE(four.z) CASE(four.w)
        CASE(half(__nv_cvt_fp8_to_halfraw(one.__x, format))) CASE(half2(__nv_cvt_fp8x2_to_halfraw2(two.__x, format)))
    }
}

// The same numbers as `half_bits`.
VALUES(bfloat16_bits, unsigned short, 0, 0x8000, 1, 0x3eab, 0x3f80, 0xc020, 0x4500, 0x7f7f, 0x7f80, 0xff80, 0x7fc0, 0xffc1, 0x7f81)
VALUES(extremes, double, 1e-320, -1e-50, 65519.99, 65519.999999, 65520.0, -65520.0, 0x1.feffffffp127, 0x1.ffp127, -0x1.fffffep127,
       1e300, __builtin_inf(), -__builtin_inf(), __builtin_nan(""), -__builtin_nan(""), __builtin_nan("0x4000000000000"))

// A kernel's symbol has a type's own name, and not an alias. So does `__PRETTY_FUNCTION__`, after its `=`.
template <class Type> __device__ void layout_and_name() {
    const char* const function = __PRETTY_FUNCTION__;
    const char* name = function;
    while (*name++ != '=') {}
    unsigned digest = 0;
    while (*name != ']') digest = 31 * digest + *name++;
    GIVEN(digest);
    EXACT(sizeof(Type)) EXACT(alignof(Type)) EXACT(digest)
}

#define VECTORS(name)                                                                              \
    layout_and_name<name##1>(), layout_and_name<name##2>(), layout_and_name<name##3>(), layout_and_name<name##4>(); \
    EXACT(make_##name##1(-3)) EXACT(make_##name##2(1, 2)) EXACT(make_##name##3(1, 2, 3)) EXACT(make_##name##4(1, 2, 3, 4))

__device__ void types() {
    VECTORS(char) VECTORS(uchar) VECTORS(short) VECTORS(ushort) VECTORS(int) VECTORS(uint)
    VECTORS(long) VECTORS(ulong) VECTORS(longlong) VECTORS(ulonglong) VECTORS(float) VECTORS(double)
    layout_and_name<dim3>(), layout_and_name<half>(), layout_and_name<half2>(), layout_and_name<__half_raw>();
    layout_and_name<nv_bfloat16>(), layout_and_name<nv_bfloat162>(), layout_and_name<__nv_bfloat16_raw>();
    layout_and_name<__nv_fp8_e4m3>(), layout_and_name<__nv_fp8x2_e5m2>(), layout_and_name<__nv_fp8x4_e4m3>();
}

__device__ void cases_for_one_thread() {
    types();
    float16<half, half2>(half_bits());
    float16<nv_bfloat16, nv_bfloat162>(bfloat16_bits());
    from_fp8<__nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3>(__NV_E4M3);
    from_fp8<__nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2>(__NV_E5M2);

    for (double x : extremes()) {
        GIVEN(x);
        from_reals(x, x);
    }

    // Powers of two, the ties above them, and their neighbours.
    for (int power = 0; power < 64; power++) {
        const Word least = 1ull << power;
        const Word places[] = {least, least + (least >> 8), least + 3 * (least >> 8), 2 * least - (least >> 8)};
        for (Word middle : places) {
            for (int step = -1; step <= 1; step++) {
                GIVEN(middle + step);
                from_integer(middle + step);
                from_integer(-(middle + step));
            }
        }
    }
}

__device__ void cases_for_a_block() {
    every_float16<half>();
    every_float16<nv_bfloat16>();
    sweep([](unsigned short bits) {
        around<half>(bits, real_to_half);
        around<nv_bfloat16>(bits, real_to_bfloat16);
        // Only these halves are 8-bit floats, or ties between them. A case must also run at the end
        // of a run, to print its digest.
        if (bits % 64 == 0) around<half>(bits, from_reals);
        else if (bits % 256 == 255) from_reals(0, 0);
    });
    sweep([](unsigned short bits) {
        from_integer(bits);
        from_integer(-bits);
    });
}
