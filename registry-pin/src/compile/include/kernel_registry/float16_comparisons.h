// Comparing 16-bit floats. A part of float16_functions.h.

KERNEL_REGISTRY_FUNCTION bool __hisnan(KERNEL_REGISTRY_ONE a) { return float(a) != float(a); }

// CUDA gives -1 for the negative one.
KERNEL_REGISTRY_FUNCTION std::conditional_t<KERNEL_REGISTRY_IS_HIP_HALF, bool, int> __hisinf(KERNEL_REGISTRY_ONE a) {
    if (!__builtin_isinf(float(a))) return 0;
    return kernel_registry::is_cuda && float(a) < 0 ? -1 : 1;
}

KERNEL_REGISTRY_BOTH_1(__hisnan2, __hisnan)
KERNEL_REGISTRY_BOTH_1(__hisinf2, __hisinf)

// Defines a comparison of two numbers, and of two pairs as a pair of ones and zeros and as a mask.
#define KERNEL_REGISTRY_COMPARISON(name, result)                                                   \
    KERNEL_REGISTRY_FUNCTION bool __h##name(KERNEL_REGISTRY_ONE first, KERNEL_REGISTRY_ONE second) { \
        const float a = first;                                                                     \
        const float b = second;                                                                    \
        return result;                                                                             \
    }                                                                                              \
    KERNEL_REGISTRY_BOTH_2(__h##name##2, __h##name)                                                \
    KERNEL_REGISTRY_FUNCTION unsigned __h##name##2_mask(KERNEL_REGISTRY_PAIR a, KERNEL_REGISTRY_PAIR b) { \
        return 0xffffu * __h##name(a.x, b.x) | 0xffff0000u * __h##name(a.y, b.y);                  \
    }

// Those that end in `u` are true of a NaN. So is HIP's `__hne`.
KERNEL_REGISTRY_COMPARISON(eq, a == b)
KERNEL_REGISTRY_COMPARISON(ne, kernel_registry::is_cuda ? a < b || a > b : a != b)
KERNEL_REGISTRY_COMPARISON(lt, a < b)
KERNEL_REGISTRY_COMPARISON(le, a <= b)
KERNEL_REGISTRY_COMPARISON(gt, a > b)
KERNEL_REGISTRY_COMPARISON(ge, a >= b)
KERNEL_REGISTRY_COMPARISON(equ, !(a < b || a > b))
KERNEL_REGISTRY_COMPARISON(neu, a != b)
KERNEL_REGISTRY_COMPARISON(ltu, !(a >= b))
KERNEL_REGISTRY_COMPARISON(leu, !(a > b))
KERNEL_REGISTRY_COMPARISON(gtu, !(a <= b))
KERNEL_REGISTRY_COMPARISON(geu, !(a < b))
#undef KERNEL_REGISTRY_COMPARISON

// Whether a comparison holds of both halves. For HIP's `__half2` the `u` makes no difference.
#define KERNEL_REGISTRY_OF_BOTH(name)                                                              \
    KERNEL_REGISTRY_FUNCTION bool __hb##name##2(KERNEL_REGISTRY_PAIR a, KERNEL_REGISTRY_PAIR b) { return __h##name##2_mask(a, b) == ~0u; }
#define KERNEL_REGISTRY_OF_BOTH_OR_NAN(name)                                                       \
    KERNEL_REGISTRY_FUNCTION bool __hb##name##u2(KERNEL_REGISTRY_PAIR a, KERNEL_REGISTRY_PAIR b) { \
        return KERNEL_REGISTRY_IS_HIP_HALF ? __hb##name##2(a, b) : __h##name##u2_mask(a, b) == ~0u; \
    }
KERNEL_REGISTRY_OF_BOTH(eq)
KERNEL_REGISTRY_OF_BOTH(ne)
KERNEL_REGISTRY_OF_BOTH(lt)
KERNEL_REGISTRY_OF_BOTH(le)
KERNEL_REGISTRY_OF_BOTH(gt)
KERNEL_REGISTRY_OF_BOTH(ge)
KERNEL_REGISTRY_OF_BOTH_OR_NAN(eq)
KERNEL_REGISTRY_OF_BOTH_OR_NAN(lt)
KERNEL_REGISTRY_OF_BOTH_OR_NAN(le)
KERNEL_REGISTRY_OF_BOTH_OR_NAN(gt)
KERNEL_REGISTRY_OF_BOTH_OR_NAN(ge)
#undef KERNEL_REGISTRY_OF_BOTH_OR_NAN
#undef KERNEL_REGISTRY_OF_BOTH

// For HIP's pairs of bfloat16, one half that differs is enough.
KERNEL_REGISTRY_FUNCTION bool __hbneu2(KERNEL_REGISTRY_PAIR a, KERNEL_REGISTRY_PAIR b) {
    return kernel_registry::is_cuda || KERNEL_REGISTRY_IS_HIP_HALF ? __hneu2_mask(a, b) == ~0u : !__hbeq2(a, b);
}

KERNEL_REGISTRY_FUNCTION bool operator==(KERNEL_REGISTRY_ONE a, KERNEL_REGISTRY_ONE b) { return __heq(a, b); }
KERNEL_REGISTRY_FUNCTION bool operator!=(KERNEL_REGISTRY_ONE a, KERNEL_REGISTRY_ONE b) { return __hneu(a, b); }
KERNEL_REGISTRY_FUNCTION bool operator<(KERNEL_REGISTRY_ONE a, KERNEL_REGISTRY_ONE b) { return __hlt(a, b); }
KERNEL_REGISTRY_FUNCTION bool operator>(KERNEL_REGISTRY_ONE a, KERNEL_REGISTRY_ONE b) { return __hgt(a, b); }
KERNEL_REGISTRY_FUNCTION bool operator<=(KERNEL_REGISTRY_ONE a, KERNEL_REGISTRY_ONE b) { return KERNEL_REGISTRY_IS_HIP_HALF ? !(a > b) : __hle(a, b); }
KERNEL_REGISTRY_FUNCTION bool operator>=(KERNEL_REGISTRY_ONE a, KERNEL_REGISTRY_ONE b) { return KERNEL_REGISTRY_IS_HIP_HALF ? !(a < b) : __hge(a, b); }

KERNEL_REGISTRY_FUNCTION bool operator==(KERNEL_REGISTRY_PAIR a, KERNEL_REGISTRY_PAIR b) { return __hbeq2(a, b); }
KERNEL_REGISTRY_FUNCTION bool operator!=(KERNEL_REGISTRY_PAIR a, KERNEL_REGISTRY_PAIR b) { return kernel_registry::is_cuda ? __hbneu2(a, b) : !(a == b); }
KERNEL_REGISTRY_FUNCTION bool operator<(KERNEL_REGISTRY_PAIR a, KERNEL_REGISTRY_PAIR b) { return __hblt2(a, b); }
KERNEL_REGISTRY_FUNCTION bool operator>(KERNEL_REGISTRY_PAIR a, KERNEL_REGISTRY_PAIR b) { return __hbgt2(a, b); }
KERNEL_REGISTRY_FUNCTION bool operator<=(KERNEL_REGISTRY_PAIR a, KERNEL_REGISTRY_PAIR b) { return KERNEL_REGISTRY_IS_HIP_HALF ? !(a > b) : __hble2(a, b); }
KERNEL_REGISTRY_FUNCTION bool operator>=(KERNEL_REGISTRY_PAIR a, KERNEL_REGISTRY_PAIR b) { return KERNEL_REGISTRY_IS_HIP_HALF ? !(a < b) : __hbge2(a, b); }

// A number wins over a NaN. In CUDA -0 is less than +0; in HIP the order of the two decides.

KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_ONE __hmin(KERNEL_REGISTRY_ONE a, KERNEL_REGISTRY_ONE b) {
    if (__hisnan(a)) return __hisnan(b) ? KERNEL_REGISTRY_NAME(__ushort_as_, )(0x7fff) : b;
    if (a != b) return b < a ? b : a;
    if (kernel_registry::is_cuda) return KERNEL_REGISTRY_NAME(__, _as_short)(a) < 0 ? a : b;
    return KERNEL_REGISTRY_IS_HIP_HALF ? a : b;
}

KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_ONE __hmax(KERNEL_REGISTRY_ONE a, KERNEL_REGISTRY_ONE b) {
    if (__hisnan(a)) return __hisnan(b) ? KERNEL_REGISTRY_NAME(__ushort_as_, )(0x7fff) : b;
    if (a != b) return b > a ? b : a;
    return kernel_registry::is_cuda && KERNEL_REGISTRY_NAME(__, _as_short)(b) < 0 ? a : b;
}

#define KERNEL_REGISTRY_NAN_WINS(name)                                                             \
    KERNEL_REGISTRY_FUNCTION KERNEL_REGISTRY_ONE name##_nan(KERNEL_REGISTRY_ONE a, KERNEL_REGISTRY_ONE b) { \
        if (!__hisnan(a) && !__hisnan(b)) return name(a, b);                                       \
        if (kernel_registry::is_cuda) return KERNEL_REGISTRY_NAME(__ushort_as_, )(0x7fff);         \
        return __hisnan(a) ? a : b;                                                                \
    }                                                                                              \
    KERNEL_REGISTRY_BOTH_2(name##2, name)                                                          \
    KERNEL_REGISTRY_BOTH_2(name##2_nan, name##_nan)
KERNEL_REGISTRY_NAN_WINS(__hmin)
KERNEL_REGISTRY_NAN_WINS(__hmax)
#undef KERNEL_REGISTRY_NAN_WINS
