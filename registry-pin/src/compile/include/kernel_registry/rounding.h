// Converts between numbers with a chosen rounding.
#pragma once

namespace kernel_registry {

// `ToOdd` sets the last bit of an inexact result. Rounding that again, to a type with at least two
// bits fewer, gives what rounding once would have.
enum class Rounding { Nearest, TowardZero, Down, Up, ToOdd };

template <class Type>
using BitsOf = std::conditional_t<sizeof(Type) == 2, unsigned short,
                                  std::conditional_t<sizeof(Type) == 4, unsigned, unsigned long long>>;

// The least power of two that is too large for an integer type.
template <class Integer, class Real> constexpr Real past_the_greatest = Real(std::numeric_limits<Integer>::max() / 2 + 1) * 2;

template <Rounding rounding, class Real> __host__ __device__ Real whole(Real x) {
    constexpr bool is_float = sizeof(Real) == 4;
    if constexpr (rounding == Rounding::Nearest) return is_float ? __builtin_rintf(x) : __builtin_rint(x);
    else if constexpr (rounding == Rounding::Down) return is_float ? __builtin_floorf(x) : __builtin_floor(x);
    else if constexpr (rounding == Rounding::Up) return is_float ? __builtin_ceilf(x) : __builtin_ceil(x);
    else return is_float ? __builtin_truncf(x) : __builtin_trunc(x);
}

// A number that is out of range gives the nearest in range. A NaN gives zero, but in CUDA only the
// top bit if either type has 64 bits.
template <class Integer, Rounding rounding, class Real> __host__ __device__ Integer to_integer(Real x) {
    using Limits = std::numeric_limits<Integer>;
    if (x != x) {
        const bool sets_top_bit = is_cuda && (sizeof(Integer) == 8 || sizeof(Real) == 8);
        return sets_top_bit ? Integer(1ull << (8 * sizeof(Integer) - 1)) : 0;
    }
    x = whole<rounding>(x);
    if (x >= past_the_greatest<Integer, Real>) return Limits::max();
    return x <= Real(Limits::min()) ? Limits::min() : Integer(x);
}

// Given the float that is nearest to some number, gives the one that `rounding` asks for. `excess` is
// positive if the nearest is above that number, and negative if it is below.
template <Rounding rounding, class Real> __host__ __device__ Real redirect(Real nearest, int excess) {
    if (rounding == Rounding::Nearest || excess == 0) return nearest;
    auto bits = bit_cast<BitsOf<Real>>(nearest);
    const bool is_negative = bits >> (8 * sizeof bits - 1);
    // The bits of floats of one sign count up with their magnitude.
    if ((excess > 0) != is_negative) bits -= 1;
    if (rounding == (is_negative ? Rounding::Down : Rounding::Up)) bits += 1;
    if (rounding == Rounding::ToOdd) bits |= 1;
    return bit_cast<Real>(bits);
}

// Gives 1, 0 or -1 as `a` is above, at or below `b`, and 0 for a NaN.
template <class Type> __host__ __device__ int compare(Type a, Type b) { return (a > b) - (a < b); }

// `Real` may also be one of the 16-bit floats.
template <class Real, Rounding rounding, class Number> __host__ __device__ Real to_real(Number x) {
    const Real nearest = Real(x);
    using Plain = std::conditional_t<sizeof(Real) == 8, double, float>;
    const Plain value = Plain(nearest);
    if constexpr (std::is_integral_v<Number>) {
        if (value >= past_the_greatest<Number, Plain>) return redirect<rounding>(nearest, 1);
        if (value < Plain(std::numeric_limits<Number>::min())) return redirect<rounding>(nearest, -1);
    }
    return redirect<rounding>(nearest, compare(Number(value), x));
}

// `a + b`, rounded to odd.
template <class Real> __host__ __device__ Real sum_to_odd(Real a, Real b) {
#pragma clang fp reassociate(off) contract(off)
    const Real sum = a + b;
    const Real part_of_b = sum - a;
    const Real lost = (a - (sum - part_of_b)) + (b - part_of_b);
    return redirect<Rounding::ToOdd>(sum, compare(Real(0), lost));
}

} // namespace kernel_registry

// Uses `define` for each of the four endings of a name, such as `__float2int_rn`.
#define KERNEL_REGISTRY_EACH_ROUNDING(define, ...)                                                 \
    define(_rn, kernel_registry::Rounding::Nearest, __VA_ARGS__)                                   \
    define(_rz, kernel_registry::Rounding::TowardZero, __VA_ARGS__)                                \
    define(_rd, kernel_registry::Rounding::Down, __VA_ARGS__)                                      \
    define(_ru, kernel_registry::Rounding::Up, __VA_ARGS__)
