// The rest of HIP's math on the CPU device. Each function works in `long double` and then rounds.
#pragma once

namespace kernel_registry::special {

using Wide = long double;

constexpr Wide pi = 3.14159265358979323846264338327950288L;

inline Wide sinpi(Wide x) {
    // Folding is exact, so a whole number gives exactly zero.
    Wide turn = remainderl(x, 2);
    if (fabsl(turn) > 0.5) turn = copysignl(1, turn) - turn;
    return turn == 0 ? copysignl(0, x) : sinl(pi * turn);
}

inline Wide cospi(Wide x) { return sinl(pi * (0.5 - fabsl(remainderl(x, 2)))); }

inline Wide slope_of_erf(Wide x) { return 2 / sqrtl(pi) * expl(-x * x); }

// The inverses use Newton's method, which in these ranges has converged well before the last step.
constexpr int newton_steps = 10;

inline Wide erfinv_up_to_a_half(Wide y) {
    Wide x = y;
    for (int i = 0; i < newton_steps && y != 0; i++) x -= (erfl(x) - y) / slope_of_erf(x);
    return x;
}

inline Wide erfcinv(Wide y) {
    if (y > 1) return -erfcinv(2 - y);
    if (y >= 0.5) return erfinv_up_to_a_half(1 - y);
    if (y == 0) return INFINITY;
    Wide x = sqrtl(-logl(y));
    for (int i = 0; i < newton_steps; i++) x += logl(erfcl(x) / y) * erfcl(x) / slope_of_erf(x);
    return x;
}

inline Wide erfinv(Wide y) { return fabsl(y) <= 0.5 ? erfinv_up_to_a_half(y) : copysignl(erfcinv(1 - fabsl(y)), y); }

inline Wide erfcx(Wide x) {
    if (!(x > 25)) return expl(x * x) * erfcl(x);
    // The asymptotic series, as the two factors above would leave the range of the type.
    Wide sum = 1;
    for (int odd = 19; odd > 0; odd -= 2) sum = 1 - sum * odd / (2 * x * x);
    return sum / (x * sqrtl(pi));
}

inline Wide normcdf(Wide x) { return erfcl(-x / sqrtl(2)) / 2; }
inline Wide normcdfinv(Wide y) { return -sqrtl(2) * erfcinv(2 * y); }
inline Wide rcbrt(Wide x) { return 1 / cbrtl(x); }

// The power series of the modified Bessel function of order 0 or 1.
inline Wide bessel_i(int order, Wide x) {
    Wide term = order == 0 ? 1 : x / 2;
    Wide sum = term;
    for (int k = 1; k < 1000; k++) {
        term *= x * x / (4 * k * (k + order));
        sum += term;
        if (!(fabsl(term) > fabsl(sum) * 1e-20L)) break;
    }
    return sum;
}

inline Wide cyl_bessel_i0(Wide x) { return bessel_i(0, x); }
inline Wide cyl_bessel_i1(Wide x) { return bessel_i(1, x); }

template <class... Reals> Wide length(Reals... coordinates) {
    Wide result = 0;
    ((result = hypotl(result, coordinates)), ...);
    return result;
}

template <class Real> Wide length_of_array(int count, const Real* coordinates) {
    Wide squares = 0;
    for (int i = 0; i < count; i++) squares += Wide(coordinates[i]) * coordinates[i];
    return sqrtl(squares);
}

} // namespace kernel_registry::special

// Newer C libraries have some of these names, and a template gives way to those too.
#define KERNEL_REGISTRY_OF_ONE(Real, f, name)                                                      \
    KERNEL_REGISTRY_FUNCTION Real name##f(Real x) { return kernel_registry::special::name(x); }
#define KERNEL_REGISTRY_SPECIAL_MATH(Real, f)                                                      \
    KERNEL_REGISTRY_OF_ONE(Real, f, sinpi)                                                         \
    KERNEL_REGISTRY_OF_ONE(Real, f, cospi)                                                         \
    KERNEL_REGISTRY_OF_ONE(Real, f, erfinv)                                                        \
    KERNEL_REGISTRY_OF_ONE(Real, f, erfcinv)                                                       \
    KERNEL_REGISTRY_OF_ONE(Real, f, erfcx)                                                         \
    KERNEL_REGISTRY_OF_ONE(Real, f, normcdf)                                                       \
    KERNEL_REGISTRY_OF_ONE(Real, f, normcdfinv)                                                    \
    KERNEL_REGISTRY_OF_ONE(Real, f, rcbrt)                                                         \
    KERNEL_REGISTRY_OF_ONE(Real, f, cyl_bessel_i0)                                                 \
    KERNEL_REGISTRY_OF_ONE(Real, f, cyl_bessel_i1)                                                 \
    KERNEL_REGISTRY_FUNCTION void sincospi##f(Real x, Real* sine, Real* cosine) {                  \
        *sine = sinpi##f(x);                                                                       \
        *cosine = cospi##f(x);                                                                     \
    }                                                                                              \
    KERNEL_REGISTRY_FUNCTION Real powi##f(Real x, int power) { return powl(x, power); }            \
    KERNEL_REGISTRY_FUNCTION Real rhypot##f(Real x, Real y) { return 1 / hypotl(x, y); }           \
    KERNEL_REGISTRY_FUNCTION Real norm3d##f(Real x, Real y, Real z) { return kernel_registry::special::length(x, y, z); } \
    KERNEL_REGISTRY_FUNCTION Real rnorm3d##f(Real x, Real y, Real z) { return 1 / kernel_registry::special::length(x, y, z); } \
    KERNEL_REGISTRY_FUNCTION Real norm4d##f(Real x, Real y, Real z, Real w) { return kernel_registry::special::length(x, y, z, w); } \
    KERNEL_REGISTRY_FUNCTION Real rnorm4d##f(Real x, Real y, Real z, Real w) { return 1 / kernel_registry::special::length(x, y, z, w); } \
    KERNEL_REGISTRY_FUNCTION Real norm##f(int count, const Real* x) { return kernel_registry::special::length_of_array(count, x); } \
    KERNEL_REGISTRY_FUNCTION Real rnorm##f(int count, const Real* x) { return 1 / kernel_registry::special::length_of_array(count, x); }

KERNEL_REGISTRY_SPECIAL_MATH(float, f)
KERNEL_REGISTRY_SPECIAL_MATH(double, )
#undef KERNEL_REGISTRY_SPECIAL_MATH
#undef KERNEL_REGISTRY_OF_ONE

inline double __dadd_rn(double x, double y) { return x + y; }
inline double __dsub_rn(double x, double y) { return x - y; }
inline double __dmul_rn(double x, double y) { return x * y; }
inline double __ddiv_rn(double x, double y) { return x / y; }
inline double __drcp_rn(double x) { return 1 / x; }
inline double __dsqrt_rn(double x) { return sqrt(x); }
inline double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
