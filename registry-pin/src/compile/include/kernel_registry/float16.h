// What the 16-bit floats have in common.
#pragma once

#include <hip/hip_runtime.h>

struct __half;
struct __hip_bfloat16;

namespace kernel_registry {

template <class Type> constexpr bool is_half = std::is_same_v<Type, __half>;
template <class Type> constexpr bool is_float16 = is_half<Type> || std::is_same_v<Type, __hip_bfloat16>;

template <class Type> constexpr bool is_number = std::is_arithmetic_v<Type> || std::is_same_v<Type, _Float16>;

template <class Type> using IfNumber = std::enable_if_t<is_number<Type>, int>;
template <class Type> using IfFloat16 = std::enable_if_t<is_float16<Type>, int>;
template <class Type> using IfInteger = std::enable_if_t<std::is_integral_v<Type> && !std::is_same_v<Type, bool>, int>;

// The bits of the nearest bfloat16, which are the upper half of a float's.
template <class Number> __host__ __device__ unsigned short bfloat16_bits(Number number) {
    float value = float(number);
    if constexpr (sizeof(Number) > 2 && !std::is_same_v<Number, float>) value = to_real<float, Rounding::ToOdd>(number);
    const unsigned bits = bit_cast<unsigned>(value);
    if (value != value) return bits >> 16 | 0x40;
    const unsigned is_odd = bits >> 16 & 1;
    return (bits + 0x7fff + is_odd) >> 16;
}

__device__ inline float reciprocal(float x) { return 1 / x; }

// Adds atomically where no instruction does.
template <class Type> __device__ Type add_by_swapping(Type* address, Type value) {
    auto* word = (BitsOf<Type>*)address;
    auto old = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (true) {
        const Type sum = bit_cast<Type>(old) + value;
        const auto found = atomicCAS(word, old, bit_cast<BitsOf<Type>>(sum));
        if (found == old) return bit_cast<Type>(old);
        old = found;
    }
}

} // namespace kernel_registry
