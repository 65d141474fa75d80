// Converting a 16-bit float, and moving the halves of pairs. A part of float16_functions.h.

KERNEL_REGISTRY_FUNCTION short KERNEL_REGISTRY_NAME(__, _as_short)(KERNEL_REGISTRY_ONE x) { return kernel_registry::bit_cast<short>(x); }
KERNEL_REGISTRY_FUNCTION unsigned short KERNEL_REGISTRY_NAME(__, _as_ushort)(KERNEL_REGISTRY_ONE x) { return kernel_registry::bit_cast<unsigned short>(x); }
KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_ONE KERNEL_REGISTRY_NAME(__short_as_, )(short bits) { return kernel_registry::bit_cast<KERNEL_REGISTRY_ONE>(bits); }
KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_ONE KERNEL_REGISTRY_NAME(__ushort_as_, )(unsigned short bits) { return kernel_registry::bit_cast<KERNEL_REGISTRY_ONE>(bits); }

KERNEL_REGISTRY_FUNCTION float KERNEL_REGISTRY_NAME(__, 2float)(KERNEL_REGISTRY_ONE x) { return x; }
KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_ONE KERNEL_REGISTRY_NAME(__float2, )(float x) { return x; }
KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_ONE KERNEL_REGISTRY_NAME(__double2, )(double x) { return x; }

#define KERNEL_REGISTRY_FROM_FLOAT(ending, rounding, start)                                        \
    KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_ONE KERNEL_REGISTRY_NAME(start, ending)(float x) { return kernel_registry::to_real<KERNEL_REGISTRY_ONE, rounding>(x); }
KERNEL_REGISTRY_EACH_ROUNDING(KERNEL_REGISTRY_FROM_FLOAT, __float2)
#undef KERNEL_REGISTRY_FROM_FLOAT

// Between integers and HIP's `__half`, the ending of the name makes no difference.
#define KERNEL_REGISTRY_WITH_INTEGER(ending, rounding, word, Integer)                              \
    KERNEL_REGISTRY_FUNCTION Integer KERNEL_REGISTRY_NAME(__, 2##word##ending)(KERNEL_REGISTRY_ONE x) { \
        constexpr auto used = KERNEL_REGISTRY_IS_HIP_HALF ? kernel_registry::Rounding::TowardZero : rounding; \
        return kernel_registry::to_integer<Integer, used>(float(x));                               \
    }                                                                                              \
    KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_ONE KERNEL_REGISTRY_NAME(__##word##2, ending)(Integer x) { \
        constexpr auto used = KERNEL_REGISTRY_IS_HIP_HALF ? kernel_registry::Rounding::Nearest : rounding; \
        return kernel_registry::to_real<KERNEL_REGISTRY_ONE, used>(x);                             \
    }
KERNEL_REGISTRY_EACH_ROUNDING(KERNEL_REGISTRY_WITH_INTEGER, short, short)
KERNEL_REGISTRY_EACH_ROUNDING(KERNEL_REGISTRY_WITH_INTEGER, ushort, unsigned short)
KERNEL_REGISTRY_EACH_ROUNDING(KERNEL_REGISTRY_WITH_INTEGER, int, int)
KERNEL_REGISTRY_EACH_ROUNDING(KERNEL_REGISTRY_WITH_INTEGER, uint, unsigned)
KERNEL_REGISTRY_EACH_ROUNDING(KERNEL_REGISTRY_WITH_INTEGER, ll, long long)
KERNEL_REGISTRY_EACH_ROUNDING(KERNEL_REGISTRY_WITH_INTEGER, ull, unsigned long long)
#undef KERNEL_REGISTRY_WITH_INTEGER

KERNEL_REGISTRY_FUNCTION signed char KERNEL_REGISTRY_NAME(__, 2char_rz)(KERNEL_REGISTRY_ONE x) {
    return kernel_registry::to_integer<signed char, kernel_registry::Rounding::TowardZero>(float(x));
}
KERNEL_REGISTRY_FUNCTION unsigned char KERNEL_REGISTRY_NAME(__, 2uchar_rz)(KERNEL_REGISTRY_ONE x) {
    return kernel_registry::to_integer<unsigned char, kernel_registry::Rounding::TowardZero>(float(x));
}

KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_PAIR KERNEL_REGISTRY_NAME(make_, 2)(KERNEL_REGISTRY_ONE x, KERNEL_REGISTRY_ONE y) { return {x, y}; }
KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_PAIR KERNEL_REGISTRY_NAME(__halves2, 2)(KERNEL_REGISTRY_ONE x, KERNEL_REGISTRY_ONE y) { return {x, y}; }
KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_PAIR KERNEL_REGISTRY_NAME(__float2, 2_rn)(float x) { return {x, x}; }
KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_PAIR KERNEL_REGISTRY_NAME(__floats2, 2_rn)(float x, float y) { return {x, y}; }
KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_PAIR KERNEL_REGISTRY_NAME(__float22, 2_rn)(float2 a) { return {a.x, a.y}; }
KERNEL_REGISTRY_FUNCTION float2 KERNEL_REGISTRY_NAME(__, 22float2)(KERNEL_REGISTRY_PAIR a) { return {a.x, a.y}; }

KERNEL_REGISTRY_FUNCTION float __low2float(KERNEL_REGISTRY_PAIR a) { return a.x; }
KERNEL_REGISTRY_FUNCTION float __high2float(KERNEL_REGISTRY_PAIR a) { return a.y; }
KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_ONE KERNEL_REGISTRY_NAME(__low2, )(KERNEL_REGISTRY_PAIR a) { return a.x; }
KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_ONE KERNEL_REGISTRY_NAME(__high2, )(KERNEL_REGISTRY_PAIR a) { return a.y; }
KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_PAIR KERNEL_REGISTRY_NAME(__low2, 2)(KERNEL_REGISTRY_PAIR a) { return {a.x, a.x}; }
KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_PAIR KERNEL_REGISTRY_NAME(__high2, 2)(KERNEL_REGISTRY_PAIR a) { return {a.y, a.y}; }
KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_PAIR KERNEL_REGISTRY_NAME(__lows2, 2)(KERNEL_REGISTRY_PAIR a, KERNEL_REGISTRY_PAIR b) { return {a.x, b.x}; }
KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_PAIR KERNEL_REGISTRY_NAME(__highs2, 2)(KERNEL_REGISTRY_PAIR a, KERNEL_REGISTRY_PAIR b) { return {a.y, b.y}; }
KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_PAIR __lowhigh2highlow(KERNEL_REGISTRY_PAIR a) { return {a.y, a.x}; }
