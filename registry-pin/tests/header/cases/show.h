// How a case reports its result, and the edge values that the cases share.
#pragma once

#if defined(WITH_NVIDIAS_HEADERS)
#include "cuda/nvidia.h"
#else
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>
#endif

constexpr int threads_of_the_block = 2 * KERNEL_REGISTRY_WAVE_SIZE;

// A log has text, and marks with the eight bytes of their value, which machine.rs spells out.
enum class Mark : char { Real = 1, Signed, Unsigned, AddressOfText };

// These are in machine.hip, and for the host in machine.cpp.
__device__ int thread_number();
__device__ void print_text(const char* text);
__device__ void print_marked(Mark mark, unsigned long long value);

// A line has a case's text, its inputs, and its result's type and value.
__device__ inline void print_line() { print_text("\n"); }

__device__ __attribute__((noinline)) void print_number(const char* type, Mark mark, unsigned long long bits) {
    print_text(" ");
    print_text(type);
    print_marked(mark, bits);
}

__device__ inline void print_real(const char* type, double value) {
    print_number(type, Mark::Real, __builtin_bit_cast(unsigned long long, value));
}

__device__ inline void print_integer(const char* type, unsigned long long value, bool is_signed) {
    print_number(type, is_signed ? Mark::Signed : Mark::Unsigned, value);
}

// Returns its argument, which the optimiser cannot know.
__device__ inline const void* opaque(const void* address) {
    const void* volatile same = address;
    return same;
}

template <class Type> struct Printer;

#define INTEGER(Type)                                                                              \
    template <> struct Printer<Type> {                                                             \
        static __device__ void print(Type value) { print_integer(#Type, value, (Type)-1 < 0); }    \
    };
#define REAL(Type)                                                                                 \
    template <> struct Printer<Type> {                                                             \
        static __device__ void print(Type value) { print_real(#Type, (double)value); }             \
    };
INTEGER(bool)
INTEGER(char)
INTEGER(signed char)
INTEGER(unsigned char)
INTEGER(short)
INTEGER(unsigned short)
INTEGER(int)
INTEGER(unsigned)
INTEGER(long)
INTEGER(unsigned long)
INTEGER(long long)
INTEGER(unsigned long long)
REAL(__half)
REAL(float)
REAL(double)

template <class... Types> __device__ __attribute__((noinline)) void print(Types... values) {
    (Printer<Types>::print(values), ...);
}

template <> struct Printer<__half2> {
    static __device__ void print(__half2 pair) { ::print(pair.x, pair.y); }
};

template <> struct Printer<dim3> {
    static __device__ void print(dim3 size) { ::print(size.x, size.y, size.z); }
};

// Any other type is a vector.
template <class Vector> struct Printer {
    static __device__ void print(Vector vector) {
        using Lane = std::decay_t<decltype(vector.x)>;
        for (unsigned i = 0; i < sizeof vector / sizeof(Lane); i++) ::print(((const Lane*)&vector)[i]);
    }
};

// The cases below a use of this macro are for these inputs.
#define GIVEN(...) (print_text("given"), print(__VA_ARGS__), print_line())

#define REPORT(kind, text, ...)                                                                    \
    {                                                                                              \
        const auto result = __VA_ARGS__;                                                           \
        print_text(kind " " text " =");                                                            \
        print(result);                                                                             \
        print_line();                                                                              \
    }
// The same type and value; any NaN equals any other.
#define EXACT(...) REPORT("exact", #__VA_ARGS__, __VA_ARGS__)
// The same type, and a value that is close. For what HIP itself only approximates.
#define CLOSE(...) REPORT("close", #__VA_ARGS__, __VA_ARGS__)
// The type and the value of `expected`, which comes from the documentation.
#define IS(expected, ...) REPORT("expected", #expected, expected) REPORT("found", #__VA_ARGS__, __VA_ARGS__)
// The same type. The expression is not evaluated.
#define TYPE(...) REPORT("exact", "type of " #__VA_ARGS__, std::decay_t<decltype(__VA_ARGS__)>{})

template <class Type> struct Values {
    const Type* first;
    const Type* past_last;

    __device__ const Type* begin() const { return first; }
    __device__ const Type* end() const { return past_last; }
};

#define VALUES(name, Type, ...)                                                                    \
    __device__ inline Values<Type> name() {                                                        \
        static const Type all[] = {__VA_ARGS__};                                                   \
        return {(const Type*)opaque(all), all + sizeof all / sizeof(Type)};                        \
    }

VALUES(ints, int, 0, 1, -1, 10, 20, -7, 0x12345678, INT_MAX, INT_MIN)
VALUES(long_longs, long long, 0, 1, -1, 1ll << 32, 0x123456789abcdef0, LLONG_MAX, LLONG_MIN)
VALUES(floats, float, 0.0f, -0.0f, 1e-40f, 6e-8f, 0.3f, 1.0f, -2.5f, 2049.0f, 65520.0f, 3e38f,
       __builtin_inff(), -__builtin_inff(), __builtin_nanf(""))
// Where the GPU's approximations hold: no subnormal numbers, and no large angles.
VALUES(moderate_floats, float, 0.001f, 0.3f, 1.0f, -2.5f, 7.0f, __builtin_nanf(""))
// The bits of 0, -0, the least, 1/3, 1, -2.5, 2048, the greatest, both infinities, and three NaNs.
VALUES(half_bits, unsigned short, 0, 0x8000, 1, 0x3555, 0x3c00, 0xc100, 0x6800, 0x7bff, 0x7c00,
       0xfc00, 0x7e00, 0xfe01, 0x7c01)
