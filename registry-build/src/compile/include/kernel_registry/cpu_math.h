// What HIP's math has beyond the host's <math.h>.
#pragma once

// Macros, because glibc declares most of these names without exporting them.
#define __cosf cosf
#define __exp10f exp10f
#define __expf expf
#define __log10f log10f
#define __log2f log2f
#define __logf logf
#define __powf powf
#define __sincosf sincosf
#define __sinf sinf
#define __tanf tanf

inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float fdividef(float x, float y) { return x / y; }

inline float __fadd_rn(float x, float y) { return x + y; }
inline float __fdiv_rn(float x, float y) { return x / y; }
inline float __fdividef(float x, float y) { return x / y; }
inline float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
inline float __fmul_rn(float x, float y) { return x * y; }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __frsqrt_rn(float x) { return rsqrtf(x); }
inline float __fsqrt_rn(float x) { return sqrtf(x); }
inline float __fsub_rn(float x, float y) { return x - y; }
inline float __saturatef(float x) { return x < 0 ? 0 : x > 1 ? 1 : x; }

// The overloads that clang has for the GPU, so that both sides convert arguments alike.
template <class Type> Type min(Type a, Type b) { return a < b ? a : b; }
template <class Type> Type max(Type a, Type b) { return a > b ? a : b; }
inline int min(int a, int b) { return a < b ? a : b; }
inline int max(int a, int b) { return a > b ? a : b; }
inline float min(float a, float b) { return fminf(a, b); }
inline float max(float a, float b) { return fmaxf(a, b); }
inline double min(double a, double b) { return fmin(a, b); }
inline double max(double a, double b) { return fmax(a, b); }

namespace kernel_registry {

template <class First, class Second>
using DoubleIfNumbers = std::enable_if_t<std::is_arithmetic_v<First> && std::is_arithmetic_v<Second>, double>;

} // namespace kernel_registry

// Numbers of two types are compared as doubles, even if both are integers.
template <class First, class Second> kernel_registry::DoubleIfNumbers<First, Second> min(First a, Second b) {
    return fmin(double(a), double(b));
}
template <class First, class Second> kernel_registry::DoubleIfNumbers<First, Second> max(First a, Second b) {
    return fmax(double(a), double(b));
}

// The host's library would give a double.
inline float pow(float base, int exponent) { return pow(double(base), double(exponent)); }
namespace std {
using ::pow;
}
