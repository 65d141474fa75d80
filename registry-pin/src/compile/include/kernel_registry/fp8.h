// The 8-bit floats, which are only stored and converted.
#pragma once

#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

#if defined(KERNEL_REGISTRY_CUDA)
#define KERNEL_REGISTRY_EXPLICIT_IN_CUDA explicit
#else
#define KERNEL_REGISTRY_EXPLICIT_IN_CUDA
#endif

namespace kernel_registry {

// The formats are numbered as HIP and CUDA number them: E4M3, E5M2, and the FNUZ form of each, which
// is finite, and has its one NaN in the place of -0.
struct Fp8Format {
    int mantissa_bits;
    // The exponent of the least normal number.
    int least_exponent;
    // The bits of the greatest finite number.
    int greatest;
    bool has_infinity;
    bool is_fnuz;
};

__host__ __device__ constexpr Fp8Format fp8_format(int number) {
    if (number == 0) return {3, -6, 0x7e, false, false};
    if (number == 1) return {2, -14, 0x7b, true, false};
    return number == 2 ? Fp8Format{3, -7, 0x7f, false, true} : Fp8Format{2, -15, 0x7f, false, true};
}

__host__ __device__ inline float from_fp8(unsigned char bits, int format_number) {
    const Fp8Format format = fp8_format(format_number);
    const int code = bits & 0x7f;
    if (format.is_fnuz && bits == 0x80) return __builtin_nanf("");
    float magnitude;
    if (code > format.greatest) {
        magnitude = format.has_infinity && code == format.greatest + 1 ? __builtin_inff() : __builtin_nanf("");
    } else {
        // Subnormal numbers are as far apart as the least normal ones.
        const int field = code >> format.mantissa_bits;
        const int doublings = field > 0 ? field - 1 : 0;
        const int steps = code - (doublings << format.mantissa_bits);
        magnitude = __builtin_ldexpf(steps, format.least_exponent + doublings - format.mantissa_bits);
    }
    return bits & 0x80 ? -magnitude : magnitude;
}

// The bits of the nearest magnitude, as if the exponent had no upper end.
__host__ __device__ inline int fp8_magnitude(float magnitude, Fp8Format format) {
    int exponent = int(bit_cast<unsigned>(magnitude) >> 23) - 127;
    if (exponent < format.least_exponent) exponent = format.least_exponent;
    const int steps = __builtin_rintf(__builtin_ldexpf(magnitude, format.mantissa_bits - exponent));
    return ((exponent - format.least_exponent) << format.mantissa_bits) + steps;
}

// CUDA has one NaN for every source but a double, of which it keeps the sign, and in E5M2 one more bit.
template <class Number> __host__ __device__ unsigned char fp8_nan(Number number, int sign, Fp8Format format) {
    if (format.is_fnuz) return 0x80;
    if (!is_cuda) return sign | 0x7f;
    if constexpr (std::is_same_v<Number, double>) {
        const int last_bit = format.has_infinity ? bit_cast<unsigned long long>(number) >> 50 & 1 : 1;
        return sign | 0x7e | last_bit;
    }
    return 0x7f;
}

template <class Number> __host__ __device__ unsigned char to_fp8(Number number, bool saturates, int format_number) {
    const Fp8Format format = fp8_format(format_number);
    float x = float(number);
    if constexpr (std::is_same_v<Number, double>) x = to_real<float, Rounding::ToOdd>(number);
    const int sign = bit_cast<unsigned>(x) >> 24 & 0x80;
    const float magnitude = __builtin_fabsf(x);
    if (x != x) return fp8_nan(number, sign, format);

    // CUDA saturates an infinity, and HIP does not. HIP looks for overflow before it rounds.
    const bool is_infinite = __builtin_isinf(x);
    const int code = is_infinite ? 0xff : fp8_magnitude(magnitude, format);
    const bool overflows = is_cuda ? code > format.greatest : magnitude > from_fp8(format.greatest, format_number);
    if (!overflows) return format.is_fnuz && code == 0 ? 0 : sign | code;
    if (saturates && (is_cuda || !is_infinite)) return sign | format.greatest;
    return format.is_fnuz ? 0x80 : sign | (format.greatest + 1);
}

template <class Pair> __host__ __device__ unsigned short to_fp8x2(Pair pair, bool saturates, int format) {
    return to_fp8(pair.x, saturates, format) | to_fp8(pair.y, saturates, format) << 8;
}

template <class Pair> __host__ __device__ Pair from_fp8x2(unsigned short bits, int format) {
    return {from_fp8(bits & 0xff, format), from_fp8(bits >> 8, format)};
}

template <class Type> constexpr bool is_pair = std::is_same_v<Type, float2> || std::is_same_v<Type, double2> ||
                                               std::is_same_v<Type, __half2> || std::is_same_v<Type, __hip_bfloat162>;

// The audit takes a struct for its bits if it has the name of an 8-bit float and one of these bases.
// They have a namespace to themselves, so that a source's calls do not find our functions through them.
namespace bases {

template <int format> struct Fp8 {
    unsigned char __x;

    Fp8() = default;
    template <class Type, std::enable_if_t<is_number<Type> || is_float16<Type>, int> = 0>
    KERNEL_REGISTRY_EXPLICIT_IN_CUDA __host__ __device__ Fp8(Type value) : __x(to_fp8(value, true, format)) {}

    template <class Type, std::enable_if_t<is_number<Type> || is_float16<Type>, int> = 0>
    KERNEL_REGISTRY_EXPLICIT_IN_CUDA __host__ __device__ operator Type() const {
        const float value = from_fp8(__x, format);
        if constexpr (std::is_integral_v<Type> && !std::is_same_v<Type, bool>) return to_integer<Type, Rounding::TowardZero>(value);
        else return Type(value);
    }
};

template <int format> struct Fp8x2 {
    unsigned short __x;

    Fp8x2() = default;
    template <class Pair, std::enable_if_t<is_pair<Pair>, int> = 0>
    KERNEL_REGISTRY_EXPLICIT_IN_CUDA __host__ __device__ Fp8x2(Pair pair) : __x(to_fp8x2(pair, true, format)) {}

    KERNEL_REGISTRY_EXPLICIT_IN_CUDA __host__ __device__ operator float2() const { return from_fp8x2<float2>(__x, format); }
    KERNEL_REGISTRY_EXPLICIT_IN_CUDA __host__ __device__ operator __half2() const { return from_fp8x2<__half2>(__x, format); }
};

template <int format> struct Fp8x4 {
    unsigned __x;

    Fp8x4() = default;
    template <class Pair, std::enable_if_t<is_pair<Pair>, int> = 0>
    __host__ __device__ Fp8x4(Pair low, Pair high) : __x(to_fp8x2(low, true, format) | unsigned(to_fp8x2(high, true, format)) << 16) {}
    KERNEL_REGISTRY_EXPLICIT_IN_CUDA __host__ __device__ Fp8x4(float4 four) : Fp8x4(float2{four.x, four.y}, float2{four.z, four.w}) {}
    KERNEL_REGISTRY_EXPLICIT_IN_CUDA __host__ __device__ Fp8x4(double4 four) : Fp8x4(double2{four.x, four.y}, double2{four.z, four.w}) {}

    KERNEL_REGISTRY_EXPLICIT_IN_CUDA __host__ __device__ operator float4() const {
        const float2 low = from_fp8x2<float2>(__x & 0xffff, format);
        const float2 high = from_fp8x2<float2>(__x >> 16, format);
        return {low.x, low.y, high.x, high.y};
    }
};

} // namespace bases
} // namespace kernel_registry

#undef KERNEL_REGISTRY_EXPLICIT_IN_CUDA

// HIP and CUDA have the same types and functions, whose names start with `__hip` or `__nv`.

#define KERNEL_REGISTRY_FP8_TYPES(start, end, format)                                              \
    struct start##_fp8_##end : kernel_registry::bases::Fp8<format> { using Fp8::Fp8; };            \
    struct start##_fp8x2_##end : kernel_registry::bases::Fp8x2<format> { using Fp8x2::Fp8x2; };    \
    struct start##_fp8x4_##end : kernel_registry::bases::Fp8x4<format> { using Fp8x4::Fp8x4; };

#define KERNEL_REGISTRY_TO_FP8(start, word, One, Pair, GivenOne, GivenPair)                        \
    KERNEL_REGISTRY_FUNCTION unsigned char start##_cvt_##word##_to_fp8(GivenOne x, start##_saturation_t saturation, \
                                                                       start##_fp8_interpretation_t format) { \
        return kernel_registry::to_fp8<One>(x, saturation, format);                                \
    }                                                                                              \
    KERNEL_REGISTRY_FUNCTION unsigned short start##_cvt_##word##2_to_fp8x2(GivenPair x, start##_saturation_t saturation, \
                                                                           start##_fp8_interpretation_t format) { \
        return kernel_registry::to_fp8x2<Pair>(x, saturation, format);                             \
    }

#define KERNEL_REGISTRY_FP8_FUNCTIONS(start)                                                       \
    using start##_fp8_storage_t = unsigned char;                                                   \
    using start##_fp8x2_storage_t = unsigned short;                                                \
    using start##_fp8x4_storage_t = unsigned;                                                      \
    KERNEL_REGISTRY_TO_FP8(start, float, float, float2, float, float2)                             \
    KERNEL_REGISTRY_TO_FP8(start, double, double, double2, double, double2)                        \
    KERNEL_REGISTRY_TO_FP8(start, halfraw, __half, __half2, __half_raw, __half2_raw)               \
    KERNEL_REGISTRY_TO_FP8(start, bfloat16raw, __hip_bfloat16, __hip_bfloat162, __hip_bfloat16_raw, __hip_bfloat162_raw) \
    KERNEL_REGISTRY_FUNCTION __half_raw start##_cvt_fp8_to_halfraw(unsigned char bits, start##_fp8_interpretation_t format) { \
        return __half(kernel_registry::from_fp8(bits, format));                                    \
    }                                                                                              \
    KERNEL_REGISTRY_FUNCTION __half2_raw start##_cvt_fp8x2_to_halfraw2(unsigned short bits, start##_fp8_interpretation_t format) { \
        return kernel_registry::from_fp8x2<__half2>(bits, format);                                 \
    }
