// NVIDIA's headers, as a host's compiler sees them. What they have only for a GPU is written here
// from its documented meaning, with their conversions and the C library.
#pragma once

#include <cfenv>
#include <climits>
#include <cmath>
#include <cstring>
#include <type_traits>

#include <cuda_fp8.h>

#define ROUNDS_AND_CONVERTS(One, word, ending, round)                                              \
    inline auto __##word##2short##ending(One a) { return __##word##2short_rz(round(a)); }          \
    inline auto __##word##2ushort##ending(One a) { return __##word##2ushort_rz(round(a)); }        \
    inline auto __##word##2int##ending(One a) { return __##word##2int_rz(round(a)); }              \
    inline auto __##word##2uint##ending(One a) { return __##word##2uint_rz(round(a)); }            \
    inline auto __##word##2ll##ending(One a) { return __##word##2ll_rz(round(a)); }                \
    inline auto __##word##2ull##ending(One a) { return __##word##2ull_rz(round(a)); }

// Rounding twice in one direction gives what rounding once does.
template <class Integer> float float_toward(int direction, Integer integer) {
    const volatile long double exact = integer;
    fesetround(direction);
    const volatile float rounded = exact;
    fesetround(FE_TONEAREST);
    return rounded;
}

#define TO_BFLOAT16(word, Integer)                                                                 \
    inline auto __##word##2bfloat16_rz(Integer i) { return __float2bfloat16_rz(float_toward(FE_TOWARDZERO, i)); } \
    inline auto __##word##2bfloat16_rd(Integer i) { return __float2bfloat16_rd(float_toward(FE_DOWNWARD, i)); } \
    inline auto __##word##2bfloat16_ru(Integer i) { return __float2bfloat16_ru(float_toward(FE_UPWARD, i)); }
TO_BFLOAT16(short, short)
TO_BFLOAT16(ushort, unsigned short)
TO_BFLOAT16(int, int)
TO_BFLOAT16(uint, unsigned)
TO_BFLOAT16(ll, long long)
TO_BFLOAT16(ull, unsigned long long)

inline double fma_toward(int direction, volatile double a, volatile double b, volatile double c) {
    fesetround(direction);
    const volatile double result = fma(a, b, c);
    fesetround(FE_TONEAREST);
    return result;
}

// Of the two doubles around an inexact result, the odd one rounds as that result does.
inline double fma_to_odd(float a, float b, float c) {
    const double below = fma_toward(FE_DOWNWARD, a, b, c);
    const double above = fma_toward(FE_UPWARD, a, b, c);
    unsigned long long bits;
    memcpy(&bits, &below, sizeof bits);
    return bits % 2 == 1 ? below : above;
}

template <class One> One without_negatives(One a) { return __hisnan(a) ? a : __hmax(a, One(0)); }

#define ONLY_FOR_A_GPU(One, word)                                                                  \
    inline One hrint(One a) { return rintf(a); }                                                   \
    inline One hfloor(One a) { return floorf(a); }                                                 \
    inline One hceil(One a) { return ceilf(a); }                                                   \
    inline One htrunc(One a) { return truncf(a); }                                                 \
    ROUNDS_AND_CONVERTS(One, word, _rn, hrint)                                                     \
    ROUNDS_AND_CONVERTS(One, word, _rd, hfloor)                                                    \
    ROUNDS_AND_CONVERTS(One, word, _ru, hceil)                                                     \
    inline One __hfma(One a, One b, One c) { return fma_to_odd(a, b, c); }                         \
    inline One __hfma_sat(One a, One b, One c) { return __hadd_sat(__hfma(a, b, c), One(0)); }     \
    inline One __hfma_relu(One a, One b, One c) { return without_negatives(__hfma(a, b, c)); }
ONLY_FOR_A_GPU(__half, half)
ONLY_FOR_A_GPU(__nv_bfloat16, bfloat16)
