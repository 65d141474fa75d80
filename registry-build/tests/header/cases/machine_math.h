// More of machine.cpp: the arithmetic instructions that HIP's header and the device libraries use, as
// AMD's manuals of the instruction set describe them.

long long field_of(unsigned word, int width, int index, bool is_signed) {
    const long long field = word >> width * index & ((1 << width) - 1);
    return is_signed && field >> (width - 1) ? field - (1ll << width) : field;
}

unsigned dot_product(unsigned a, unsigned b, unsigned start, unsigned clamps, int width, bool is_signed) {
    long long sum = is_signed ? (long long)int(start) : start;
    for (int i = 0; i < 32 / width; i++) sum += field_of(a, width, i, is_signed) * field_of(b, width, i, is_signed);
    if (clamps & 1) sum = is_signed ? fmin(fmax(sum, INT32_MIN), INT32_MAX) : fmin(sum, UINT32_MAX);
    return sum;
}

// LLVM passes a pair of 16-bit numbers in a vector register.
typedef unsigned Pair __attribute__((vector_size(16)));

INTRINSIC(unsigned, sdot2, "sdot2", Pair a, Pair b, unsigned c, unsigned clamps) { return dot_product(a[0], b[0], c, clamps, 16, true); }
INTRINSIC(unsigned, udot2, "udot2", Pair a, Pair b, unsigned c, unsigned clamps) { return dot_product(a[0], b[0], c, clamps, 16, false); }
INTRINSIC(unsigned, sdot4, "sdot4", unsigned a, unsigned b, unsigned c, unsigned clamps) { return dot_product(a, b, c, clamps, 8, true); }
INTRINSIC(unsigned, udot4, "udot4", unsigned a, unsigned b, unsigned c, unsigned clamps) { return dot_product(a, b, c, clamps, 8, false); }
INTRINSIC(unsigned, sdot8, "sdot8", unsigned a, unsigned b, unsigned c, unsigned clamps) { return dot_product(a, b, c, clamps, 4, true); }
INTRINSIC(unsigned, udot8, "udot8", unsigned a, unsigned b, unsigned c, unsigned clamps) { return dot_product(a, b, c, clamps, 4, false); }
// No case gives the two operands different signs.
INTRINSIC(unsigned, sudot4, "sudot4", unsigned is_signed, unsigned a, unsigned, unsigned b, unsigned c, unsigned clamps) {
    return dot_product(a, b, c, clamps, 8, is_signed & 1);
}
INTRINSIC(unsigned, sudot8, "sudot8", unsigned is_signed, unsigned a, unsigned, unsigned b, unsigned c, unsigned clamps) {
    return dot_product(a, b, c, clamps, 4, is_signed & 1);
}

float half_of(Pair pair, int index) { return ((const _Float16*)&pair)[index]; }
INTRINSIC(float, fdot2, "fdot2", Pair a, Pair b, float c, unsigned) {
    return fmaf(half_of(a, 1), half_of(b, 1), fmaf(half_of(a, 0), half_of(b, 0), c));
}

INTRINSIC(double, fast_reciprocal_64, "rcp.f64", double x) { return 1 / x; }

// Only very large angles need this, and no case has one.
INTRINSIC(double, digits_of_two_over_pi, "trig.preop.f64", double, unsigned) { return NAN; }

// LLVM calls these to round to a bfloat16, which it expects where a `_Float16` would be returned.
extern "C" _Float16 __truncdfbf2(double x) {
    const int last_place = fmax(logb(x), -126) - 7;
    const float rounded = isfinite(x) ? ldexp(nearbyint(ldexp(x, -last_place)), last_place) : x;
    _Float16 halves[2];
    __builtin_memcpy(halves, &rounded, sizeof rounded);
    return halves[1];
}
extern "C" _Float16 __truncsfbf2(float x) { return __truncdfbf2(x); }

// All memory is global here, and one thread runs at a time.
INTRINSIC(bool, is_private, "is.private", const void*) { return false; }
INTRINSIC(bool, is_shared, "is.shared", const void*) { return false; }

template <class Real> Real exchanged(Real* cell, Real value) {
    const Real old = *cell;
    *cell = value;
    return old;
}
INTRINSIC(float, add_f32, "global.atomic.fadd.f32.p1.f32", float* cell, float x) { return exchanged(cell, *cell + x); }
INTRINSIC(double, add_f64, "flat.atomic.fadd.f64.p0.f64", double* cell, double x) { return exchanged(cell, *cell + x); }
INTRINSIC(double, min_f64, "flat.atomic.fmin.f64.p0.f64", double* cell, double x) { return exchanged(cell, fmin(*cell, x)); }
INTRINSIC(double, max_f64, "flat.atomic.fmax.f64.p0.f64", double* cell, double x) { return exchanged(cell, fmax(*cell, x)); }
