// Intrinsics on integers and their bits.
#pragma once

#if !defined(KERNEL_REGISTRY_CUDA)
using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned;
using ulong = unsigned long;
using ullong = unsigned long long;
#endif

namespace kernel_registry {

__host__ __device__ inline unsigned long long joined(unsigned high, unsigned low) {
    return (unsigned long long)high << 32 | low;
}

template <class Type> __host__ __device__ unsigned distance(Type a, Type b) {
    return a > b ? unsigned(a) - unsigned(b) : unsigned(b) - unsigned(a);
}

// The place of the `count`th set bit from `start` on, counting downwards if `count` is negative. A
// count of zero asks only about `start` itself. Gives -1 if there is none.
__host__ __device__ inline int find_set_bit(unsigned long long bits, int width, int start, int count) {
    if (count == 0) return start < width && bits >> start & 1 ? start : -1;
    const int step = count > 0 ? 1 : -1;
    for (int place = start; place >= 0 && place < width; place += step) {
        if (bits >> place & 1) count -= step;
        if (count == 0) return place;
    }
    return -1;
}

// A field's offset and width are taken modulo the width of the type.
template <class Type> __host__ __device__ Type low_bits(unsigned width) { return (Type(1) << width % (8 * sizeof(Type))) - 1; }

template <class Type> __host__ __device__ Type extract(Type from, unsigned offset, unsigned width) {
    return from >> offset % (8 * sizeof(Type)) & low_bits<Type>(width);
}

template <class Type> __host__ __device__ Type insert(Type into, Type field, unsigned offset, unsigned width) {
    offset %= 8 * sizeof(Type);
    const Type mask = low_bits<Type>(width) << offset;
    return (into & ~mask) | (field << offset & mask);
}

using UnsignedInCuda = std::conditional_t<is_cuda, unsigned, int>;

// Clang takes `min` and `max` of two different types as doubles. CUDA never does so with integers, and
// HIP only should where a double holds them.
template <class One, class Other>
using IfMixedIntegers = std::enable_if_t<std::is_integral_v<Other> && !std::is_same_v<One, Other> &&
                                         (is_cuda || sizeof(One) == 8 || sizeof(Other) == 8), int>;

// CUDA converts both as C++ does. In HIP a negative number stays below an unsigned one.
template <class One, class Other> __device__ bool is_below(One a, Other b) {
    using Compared = std::conditional_t<is_cuda, decltype(a + b), __int128>;
    return Compared(a) < Compared(b);
}

template <class One, class Other>
using Lesser = std::conditional_t<!is_cuda && (std::is_signed_v<One> || std::is_signed_v<Other>),
                                  std::make_signed_t<decltype(One() + Other())>, decltype(One() + Other())>;

} // namespace kernel_registry

// With one type fixed, these are more special than clang's templates, and so are chosen.
#define KERNEL_REGISTRY_MIXED(One)                                                                 \
    template <class Other, kernel_registry::IfMixedIntegers<One, Other> = 0> __device__ auto min(One a, Other b) { \
        return kernel_registry::Lesser<One, Other>(kernel_registry::is_below(a, b) ? __int128(a) : b); \
    }                                                                                              \
    template <class Other, kernel_registry::IfMixedIntegers<One, Other> = 0> __device__ auto max(One a, Other b) { \
        return decltype(a + b)(kernel_registry::is_below(a, b) ? __int128(b) : a);                 \
    }
#define KERNEL_REGISTRY_EITHER_SIGN(Type) KERNEL_REGISTRY_MIXED(signed Type) KERNEL_REGISTRY_MIXED(unsigned Type)
KERNEL_REGISTRY_MIXED(bool)
KERNEL_REGISTRY_MIXED(char)
KERNEL_REGISTRY_EITHER_SIGN(char)
KERNEL_REGISTRY_EITHER_SIGN(short)
KERNEL_REGISTRY_EITHER_SIGN(int)
KERNEL_REGISTRY_EITHER_SIGN(long)
KERNEL_REGISTRY_EITHER_SIGN(long long)
#undef KERNEL_REGISTRY_EITHER_SIGN
#undef KERNEL_REGISTRY_MIXED

// The means of two integers. Those with an `r` round up.
KERNEL_REGISTRY_FUNCTION int __hadd(int a, int b) { return ((long long)a + b) >> 1; }
KERNEL_REGISTRY_FUNCTION int __rhadd(int a, int b) { return ((long long)a + b + 1) >> 1; }
KERNEL_REGISTRY_FUNCTION unsigned __uhadd(unsigned a, unsigned b) { return ((long long)a + b) >> 1; }
KERNEL_REGISTRY_FUNCTION unsigned __urhadd(unsigned a, unsigned b) { return ((long long)a + b + 1) >> 1; }

KERNEL_REGISTRY_FUNCTION int __mul24(int a, int b) {
    return unsigned(int(unsigned(a) << 8) >> 8) * unsigned(int(unsigned(b) << 8) >> 8);
}
KERNEL_REGISTRY_FUNCTION kernel_registry::UnsignedInCuda __umul24(unsigned a, unsigned b) {
    return (a & 0xffffff) * (b & 0xffffff);
}
KERNEL_REGISTRY_FUNCTION long long __mul64hi(long long a, long long b) { return __int128(a) * b >> 64; }
KERNEL_REGISTRY_FUNCTION unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned __int128)a * b >> 64;
}

KERNEL_REGISTRY_FUNCTION unsigned __sad(int a, int b, unsigned sum) { return sum + kernel_registry::distance(a, b); }
KERNEL_REGISTRY_FUNCTION unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + kernel_registry::distance(a, b); }

KERNEL_REGISTRY_FUNCTION unsigned long long __brevll(unsigned long long x) {
    return kernel_registry::joined(__brev(unsigned(x)), __brev(unsigned(x >> 32)));
}

// Each of the four low nibbles of `selector` picks one of the eight bytes.
KERNEL_REGISTRY_FUNCTION unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    unsigned result = 0;
    for (int i = 0; i < 4; i++) {
        const unsigned picked = selector >> 4 * i & 7;
        result |= (kernel_registry::joined(high, low) >> 8 * picked & 0xff) << 8 * i;
    }
    return result;
}

// Those that end in `c` shift by at most 32; the others by the shift modulo 32.
KERNEL_REGISTRY_FUNCTION unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return kernel_registry::joined(high, low) << (shift < 32 ? shift : 32) >> 32;
}
KERNEL_REGISTRY_FUNCTION unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return kernel_registry::joined(high, low) >> (shift < 32 ? shift : 32);
}
KERNEL_REGISTRY_FUNCTION unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_lc(low, high, shift % 32);
}
KERNEL_REGISTRY_FUNCTION unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_rc(low, high, shift % 32);
}

KERNEL_REGISTRY_FUNCTION kernel_registry::UnsignedInCuda __fns(unsigned bits, unsigned start, int count) {
    return kernel_registry::find_set_bit(bits, 32, start, count);
}
KERNEL_REGISTRY_FUNCTION int __fns32(unsigned long long bits, unsigned start, int count) {
    return kernel_registry::find_set_bit(bits, 32, start, count);
}
KERNEL_REGISTRY_FUNCTION int __fns64(unsigned long long bits, unsigned start, int count) {
    return kernel_registry::find_set_bit(bits, 64, start, count);
}
KERNEL_REGISTRY_FUNCTION unsigned __lastbit_u32_u64(uint64_t bits) { return __builtin_ffsll(bits) - 1; }

KERNEL_REGISTRY_FUNCTION unsigned __bitextract_u32(unsigned from, unsigned offset, unsigned width) {
    return kernel_registry::extract(from, offset, width);
}
KERNEL_REGISTRY_FUNCTION unsigned long long __bitextract_u64(unsigned long long from, unsigned offset, unsigned width) {
    return kernel_registry::extract(from, offset, width);
}
KERNEL_REGISTRY_FUNCTION unsigned __bitinsert_u32(unsigned into, unsigned field, unsigned offset, unsigned width) {
    return kernel_registry::insert(into, field, offset, width);
}
KERNEL_REGISTRY_FUNCTION unsigned long long __bitinsert_u64(unsigned long long into, unsigned long long field,
                                                            unsigned offset, unsigned width) {
    return kernel_registry::insert(into, field, offset, width);
}
