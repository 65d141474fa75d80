// AMD's builtins, each with a model from the instruction set manuals. The model runs on the host,
// and on a GPU that lacks the builtin.

#if ON_GPU
#define BUILTIN_OR_MODEL(builtin, ...) return __builtin_amdgcn_##builtin;
#else
#define BUILTIN_OR_MODEL(builtin, ...) __VA_ARGS__
#endif

// Element `i` of a word that is cut into elements of `width` bits.
FN i64 element(u32 word, u32 i, u32 width, bool is_signed = false) {
    u32 top = word << (32 - width * (i + 1));
    return is_signed ? i64(i32(top) >> (32 - width)) : i64(top >> (32 - width));
}

FN i64 limit(i64 x, i64 low, i64 high) { return least(most(x, low), high); }

FN u32 permuted_byte(u64 bytes, u32 selector) {
    if (selector < 8) return u8(bytes >> 8 * selector);
    if (selector < 12) return bytes >> (16 * (selector - 8) + 15) & 1 ? 0xff : 0;
    return selector == 12 ? 0 : 0xff;
}

FN u32 perm(u32 high, u32 low, u32 selectors) {
    BUILTIN_OR_MODEL(perm(high, low, selectors), {
        u32 result = 0;
        for (u32 i = 0; i < 4; i++)
            result |= permuted_byte(u64(high) << 32 | low, element(selectors, i, 8)) << 8 * i;
        return result;
    })
}

FN u32 alignbyte(u32 high, u32 low, u32 n) {
    BUILTIN_OR_MODEL(alignbyte(high, low, n % 4), return funnel(high, low, n % 4 * 8);)
}

FN u32 ubfe(u32 a, u32 offset, u32 width) {
    BUILTIN_OR_MODEL(ubfe(a, offset, width % 32), return shift_right(a, offset) & low_bits<u32>(width);)
}

FN i32 sbfe(i32 a, u32 offset, u32 width) {
    BUILTIN_OR_MODEL(sbfe(a, offset, width % 32), {
        return width % 32 ? element(shift_right(a, offset), 0, width % 32, true) : 0;
    })
}

FN u32 lerp(u32 a, u32 b, u32 rounding) {
    BUILTIN_OR_MODEL(lerp(a, b, rounding), {
        u32 result = 0;
        for (u32 i = 0; i < 4; i++)
            result |= (element(a, i, 8) + element(b, i, 8) + element(rounding, i, 8) % 2) / 2 << 8 * i;
        return result;
    })
}

FN u32 sum_of_distances(u32 a, u32 b, u32 width, bool skips_zeros_of_b = false) {
    u32 sum = 0;
    for (u32 i = 0; i < 32 / width; i++)
        if (element(b, i, width) || !skips_zeros_of_b)
            sum += distance(element(a, i, width), element(b, i, width));
    return sum;
}

FN u32 sad_u8(u32 a, u32 b, u32 c) { BUILTIN_OR_MODEL(sad_u8(a, b, c), return sum_of_distances(a, b, 8) + c;) }
FN u32 sad_u16(u32 a, u32 b, u32 c) { BUILTIN_OR_MODEL(sad_u16(a, b, c), return sum_of_distances(a, b, 16) + c;) }
FN u32 msad_u8(u32 a, u32 b, u32 c) { BUILTIN_OR_MODEL(msad_u8(a, b, c), return sum_of_distances(a, b, 8, true) + c;) }
FN u32 sad_hi_u8(u32 a, u32 b, u32 c) {
    BUILTIN_OR_MODEL(sad_hi_u8(a, b, c), return (sum_of_distances(a, b, 8) << 16) + c;)
}

template <bool CLAMPS> FN u32 dot(u32 width, bool a_is_signed, u32 a, bool b_is_signed, u32 b, i64 sum, bool is_signed) {
    for (u32 i = 0; i < 32 / width; i++)
        sum += element(a, i, width, a_is_signed) * element(b, i, width, b_is_signed);
    if (!CLAMPS) return sum;
    return is_signed ? limit(sum, -0x80000000ll, 0x7fffffff) : limit(sum, 0, 0xffffffff);
}

template <u32 WIDTH, bool CLAMPS> FN u32 udot(u32 a, u32 b, u32 c) {
#if HAS(udot2)
    if (WIDTH == 16) return __builtin_amdgcn_udot2(as<u16x2>(a), as<u16x2>(b), c, CLAMPS);
#endif
#if HAS(udot4)
    if (WIDTH == 8) return __builtin_amdgcn_udot4(a, b, c, CLAMPS);
    if (WIDTH == 4) return __builtin_amdgcn_udot8(a, b, c, CLAMPS);
#endif
    return dot<CLAMPS>(WIDTH, false, a, false, b, c, false);
}

template <u32 WIDTH, bool CLAMPS> FN i32 sdot(u32 a, u32 b, i32 c) {
#if HAS(sdot2)
    if (WIDTH == 16) return __builtin_amdgcn_sdot2(as<i16x2>(a), as<i16x2>(b), c, CLAMPS);
#endif
#if HAS(sdot4)
    if (WIDTH == 8) return __builtin_amdgcn_sdot4(a, b, c, CLAMPS);
    if (WIDTH == 4) return __builtin_amdgcn_sdot8(a, b, c, CLAMPS);
#endif
    return dot<CLAMPS>(WIDTH, true, a, true, b, c, true);
}

template <u32 WIDTH, bool A_IS_SIGNED, bool B_IS_SIGNED, bool CLAMPS> FN i32 sudot(u32 a, u32 b, i32 c) {
#if HAS(sudot4)
    if (WIDTH == 8) return __builtin_amdgcn_sudot4(A_IS_SIGNED, a, B_IS_SIGNED, b, c, CLAMPS);
    if (WIDTH == 4) return __builtin_amdgcn_sudot8(A_IS_SIGNED, a, B_IS_SIGNED, b, c, CLAMPS);
#endif
    return dot<CLAMPS>(WIDTH, A_IS_SIGNED, a, B_IS_SIGNED, b, c, true);
}

// The manuals do not say how dot products of floats round, so the operands are small whole numbers.
FN f32 fdot2(f16x2 a, f16x2 b, f32 c) {
#if HAS(fdot2)
    return __builtin_amdgcn_fdot2(a, b, c, false);
#endif
    return f32(a.x) * f32(b.x) + f32(a.y) * f32(b.y) + c;
}

FN f32 fdot2_bf16(bf16x2 a, bf16x2 b, f32 c) {
#if HAS(fdot2_f32_bf16)
    return __builtin_amdgcn_fdot2_f32_bf16(as<i16x2>(a), as<i16x2>(b), c, false);
#endif
    return f32(a.x) * f32(b.x) + f32(a.y) * f32(b.y) + c;
}

FN f16 fdot2_f16(f16x2 a, f16x2 b, f16 c) {
#if HAS(fdot2_f16_f16)
    return __builtin_amdgcn_fdot2_f16_f16(a, b, c);
#endif
    return fdot2(a, b, c);
}

template <u32 TABLE> FN u32 bitop3(u32 a, u32 b, u32 c) {
#if HAS(bitop3_b32)
    return __builtin_amdgcn_bitop3_b32(a, b, c, TABLE);
#endif
    u32 result = 0;
    for (u32 row = 0; row < 8; row++)
        if (TABLE >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}

FN u16x2 cvt_pk_u16(u32 a, u32 b) {
    BUILTIN_OR_MODEL(cvt_pk_u16(a, b), return {u16(limit(a, 0, 65535)), u16(limit(b, 0, 65535))};)
}

FN i16x2 cvt_pk_i16(i32 a, i32 b) {
    BUILTIN_OR_MODEL(cvt_pk_i16(a, b), return {i16(limit(a, -32768, 32767)), i16(limit(b, -32768, 32767))};)
}

FN f16 round_towards_zero(f32 a) {
    f16 nearest = a;
    return fabs(f32(nearest)) > fabs(a) ? as<f16>(u16(as<u16>(nearest) - 1)) : nearest;
}

FN f16x2 cvt_pkrtz(f32 a, f32 b) {
#if ON_GPU
    return as<f16x2>(__builtin_amdgcn_cvt_pkrtz(a, b));
#endif
    return {round_towards_zero(a), round_towards_zero(b)};
}

FN f32 fmed3(f32 a, f32 b, f32 c) { BUILTIN_OR_MODEL(fmed3f(a, b, c), return median(a, b, c);) }

// The result is never 1, even where the difference rounds to it.
template <class T> FN T fraction(T a) {
    T difference = a - T(__builtin_floor(a));
    return difference == 1 ? as<T>(decltype(bits_of(a))(bits_of(T(1)) - 1)) : difference;
}
FN f16 fract(f16 a) { BUILTIN_OR_MODEL(fracth(a), return fraction(a);) }
FN f32 fract(f32 a) { BUILTIN_OR_MODEL(fractf(a), return fraction(a);) }
FN f64 fract(f64 a) { BUILTIN_OR_MODEL(fract(a), return fraction(a);) }

// The bits of `mask` are: two kinds of NaN, then from -infinity to infinity by normal, subnormal and zero.
template <class T> FN bool is_in_class(T a, u32 mask) {
    u32 from_zero = __builtin_fpclassify(0, 3, 2, 1, 0, a);
    return mask >> (a != a ? 1 : __builtin_signbit(f64(a)) ? 5 - from_zero : 6 + from_zero) & 1;
}
FN bool has_class(f16 a, u32 mask) { BUILTIN_OR_MODEL(classh(a, mask), return is_in_class(a, mask);) }
FN bool has_class(f32 a, u32 mask) { BUILTIN_OR_MODEL(classf(a, mask), return is_in_class(a, mask);) }
FN bool has_class(f64 a, u32 mask) { BUILTIN_OR_MODEL(class(a, mask), return is_in_class(a, mask);) }

// These instructions are approximate, so they get only operands whose results are exact.
FN f32 exp2_of(i32 n) { BUILTIN_OR_MODEL(exp2f(n), return ldexp(1.f, n);) }
FN f32 log2_of_power(i32 n) { BUILTIN_OR_MODEL(logf(ldexp(1.f, n)), return n;) }
FN f32 rsq_of_power(i32 n) { BUILTIN_OR_MODEL(rsqf(ldexp(1.f, 2 * n)), return ldexp(1.f, -n);) }
FN f32 sin_of_quarters(u8 n) { BUILTIN_OR_MODEL(sinf(n * 0.25f), return n % 2 ? 2 - n % 4 : 0;) }
FN f32 cos_of_quarters(u8 n) { BUILTIN_OR_MODEL(cosf(n * 0.25f), return n % 2 ? 0 : 1 - n % 4;) }

// Packs two floats as fp8 or bf8, and unpacks one. Each is first made a number that all GPUs'
// variants of those formats hold as normal, so only the rounding shows.
template <bool IS_BF8, u32 BYTE> FN f32 through_fp8(f32 a, f32 b) {
    u32x2 bits = (u32x2{bits_of(a), bits_of(b)} & 0x81ffffff) | 0x40000000;
    f32x2 pair = as<f32x2>(bits);
#if HAS(cvt_pk_fp8_f32)
    if (IS_BF8) return __builtin_amdgcn_cvt_f32_bf8(__builtin_amdgcn_cvt_pk_bf8_f32(pair.x, pair.y, 0, BYTE / 2), BYTE);
    return __builtin_amdgcn_cvt_f32_fp8(__builtin_amdgcn_cvt_pk_fp8_f32(pair.x, pair.y, 0, BYTE / 2), BYTE);
#endif
    u32 chosen = bits[BYTE % 2], dropped = IS_BF8 ? 21 : 20;
    return as<f32>((chosen + low_bits<u32>(dropped - 1) + (chosen >> dropped & 1)) >> dropped << dropped);
}
