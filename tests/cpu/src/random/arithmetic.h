// Operations that are defined for all operands. Signed integers wrap, by -fwrapv.
// The sign and payload of a NaN differ between machines, so nothing here lets them reach a number.

template <class T> constexpr u32 WIDTH = sizeof(T) * 8;
template <class T> constexpr bool IS_SIGNED = T(-1) < T(0);

template <class To, class From> FN To as(From x) { return __builtin_bit_cast(To, x); }
template <class To, class From> FN To convert(From x) { return __builtin_convertvector(x, To); }

template <class T> FN T least(T a, T b) { return a < b ? a : b; }
template <class T> FN T most(T a, T b) { return a > b ? a : b; }
template <class T> FN T median(T a, T b, T c) { return most(least(a, b), least(most(a, b), c)); }
template <class T> FN T magnitude(T a) { return a < 0 ? T(-a) : a; }
template <class T> FN T distance(T a, T b) { return most(a, b) - least(a, b); }
template <class T> FN T blend(T mask, T a, T b) { return (mask & a) | (~mask & b); }
template <class T> FN T majority(T a, T b, T c) { return (a & b) | (c & (a | b)); }
template <class T> FN T shift_left(T a, u32 n) { return a << n % WIDTH<T>; }
template <class T> FN T shift_right(T a, u32 n) { return a >> n % WIDTH<T>; }
template <class T> FN T bit(u32 n) { return shift_left(T(1), n); }
template <class T> FN T low_bits(u32 n) { return bit<T>(n) - 1; }
template <class T> FN bool can_divide_by(T b) { return b != 0 && !(IS_SIGNED<T> && b == T(-1)); }
template <class T> FN T quotient(T a, T b) { return can_divide_by(b) ? a / b : a; }
template <class T> FN T modulo(T a, T b) { return can_divide_by(b) ? a % b : a; }
template <class T> FN i32 leading_zeros(T a, i32 if_zero) { return __builtin_clzg(a, if_zero); }
template <class T> FN i32 trailing_zeros(T a, i32 if_zero) { return __builtin_ctzg(a, if_zero); }
FN u32 u24(u32 a) { return a & 0xffffff; }
FN i32 i24(i32 a) { return a << 8 >> 8; }
FN u32 funnel(u32 high, u32 low, u32 n) { return (u64(high) << 32 | low) >> n % 32; }

// At -O0 for gfx11, clang 22 loses half of each word of `__builtin_bswap64`.
FN u64 swap_bytes(u64 a) { return u64(__builtin_bswap32(a)) << 32 | __builtin_bswap32(a >> 32); }

// Some releases of clang widen a narrow scalar before these builtins, but none widens a vector.
template <class T> FN T add_saturated(T a, T b) {
    return __builtin_elementwise_add_sat(Vector<T, 1>(a), Vector<T, 1>(b)).x;
}
template <class T> FN T sub_saturated(T a, T b) {
    return __builtin_elementwise_sub_sat(Vector<T, 1>(a), Vector<T, 1>(b)).x;
}

// Each of these gives the result, with its bits inverted if it overflowed.
template <class T> FN T add_checked(T a, T b) { return __builtin_add_overflow(a, b, &a) ? ~a : a; }
template <class T> FN T sub_checked(T a, T b) { return __builtin_sub_overflow(a, b, &a) ? ~a : a; }
template <class T> FN T mul_checked(T a, T b) { return __builtin_mul_overflow(a, b, &a) ? ~a : a; }

FN u64 add_with_carry(u32 a, u32 b, bool carry_in) {
    u32 carry, sum = __builtin_addc(a, b, carry_in, &carry);
    return u64(carry) << 32 | sum;
}
FN u64 sub_with_borrow(u32 a, u32 b, bool borrow_in) {
    u32 borrow, difference = __builtin_subc(a, b, borrow_in, &borrow);
    return u64(borrow) << 32 | difference;
}

// In these the upper words carry only because a carry comes in.
template <class T> FN T ripple_carry(T a, u32 low) { return a + (~a ^ T(low)); }
template <class T> FN T ripple_borrow(T a, u32 low) { return a - (a ^ T(low)); }

template <class T> FN T without_nan(T a) { return a != a ? T(3) : a; }
// Clang 19 crashes on some comparisons of bf16.
FN bf16 without_nan(bf16 a) { return as<bf16>(u16((as<u16>(a) & 0x7fff) > 0x7f80 ? 3 : as<u16>(a))); }
template <class T, class Bits> FN T from_bits(Bits bits) { return without_nan(as<T>(bits)); }
FN u16 bits_of(f16 a) { return as<u16>(without_nan(a)); }
FN u16 bits_of(bf16 a) { return as<u16>(without_nan(a)); }
FN u32 bits_of(f32 a) { return as<u32>(without_nan(a)); }
FN u64 bits_of(f64 a) { return as<u64>(without_nan(a)); }
template <class T> FN T bits_of(T integer) { return integer; }

template <class T> FN bool is_unordered(T a, T b) { return a != a || b != b; }
template <class T> FN bool is_less_or_greater(T a, T b) { return a < b || a > b; }

template <class T, class F> FN T to_integer(F x) {
    typedef decltype(x + 0.f) Wide;
    constexpr Wide limit = Wide(u128(1) << (WIDTH<T> - IS_SIGNED<T>));
    return x > (IS_SIGNED<T> ? -limit : -1) && x < limit ? T(x) : T(1);
}

// Either zero may be the minimum of 0 and -0, so a result of these must go through `plus_zero`.
template <class T> FN T fmin(T a, T b) { return __builtin_elementwise_min(a, b); }
template <class T> FN T fmax(T a, T b) { return __builtin_elementwise_max(a, b); }
template <class T> FN T clamp(T a) { return fmin(fmax(a, T(0)), T(1)); }
template <class T> FN T plus_zero(T a) { return a + T(0); }

// IEEE 754's minimum and maximum, which keep a NaN and put -0 below 0.
#if ON_GPU && __has_builtin(__builtin_elementwise_minimum)
template <class T> FN T minimum(T a, T b) { return __builtin_elementwise_minimum(a, b); }
template <class T> FN T maximum(T a, T b) { return __builtin_elementwise_maximum(a, b); }
#else
template <class T> FN T minimum(T a, T b) {
    if (is_unordered(a, b)) return a + b;
    return a < b || (a == b && bits_of(a) > bits_of(b)) ? a : b;
}
template <class T> FN T maximum(T a, T b) { return -minimum<T>(-a, -b); }
#endif

template <class T> FN T fabs(T a) { return __builtin_elementwise_abs(a); }
template <class T> FN T fma(T a, T b, T c) { return __builtin_elementwise_fma(a, b, c); }
#if !ON_GPU
// The host would round to f32 first. An f64 holds all the bits that decide the rounding.
FN f16 fma(f16 a, f16 b, f16 c) { return __builtin_fma(a, b, c); }
FN f16x2 fma(f16x2 a, f16x2 b, f16x2 c) { return {fma(a.x, b.x, c.x), fma(a.y, b.y, c.y)}; }
#endif

FN f16 ldexp(f16 a, i32 n) { return ON_GPU ? __builtin_ldexpf16(a, n) : f16(__builtin_ldexp(a, n)); }
FN f32 ldexp(f32 a, i32 n) { return __builtin_ldexpf(a, n); }
FN f64 ldexp(f64 a, i32 n) { return __builtin_ldexp(a, n); }

FN f16 frexp(f16 a, i32* n) { return ON_GPU ? __builtin_frexpf16(a, n) : f16(__builtin_frexp(a, n)); }
FN f32 frexp(f32 a, i32* n) { return __builtin_frexpf(a, n); }
FN f64 frexp(f64 a, i32* n) { return __builtin_frexp(a, n); }
template <class T> FN T mantissa(T a) {
    i32 unused;
    return frexp(a, &unused);
}
template <class T> FN i32 exponent(T a) {
    i32 n;
    frexp(a, &n);
    return __builtin_isfinite(a) ? n : 0;
}

template <class V> FN V neg_lo(V a) { return {-a.x, a.y}; }
template <class V> FN V neg_hi(V a) { return {a.x, -a.y}; }
template <class V, class T> FN V with_lo(V a, T x) { return {x, a.y}; }
template <class V, class T> FN V with_hi(V a, T y) { return {a.x, y}; }

// Compilers keep such an array in registers, and index those.
template <class T, int N> FN T index_registers(const u8* in, T value, u32 write_at, u32 read_at) {
    Vector<T, N> table = ((const Vector<T, N>*)in)[thread() % 8] + value;
    table[write_at % N] = value;
    return table[read_at % N] ^ table[1];
}

#define CALLED __attribute__((noinline)) FN

CALLED u64 with_stack(u64 a, f32 b) {
    volatile u32 table[3] = {u32(a), 7, u32(a >> 9)};
    return table[a % 3] + bits_of(b * b);
}
CALLED u64 with_loop(u64 a, f32 b) {
    for (u32 n = a % 5; n && b < 9; n--) a = a * 3 + with_stack(a, b += 2);
    return a;
}
CALLED u64 with_tail_call(u64 a, f32 b) { return with_stack(~a, -b); }

// It is too large for registers, so it is passed and returned on the stack.
struct Large {
    u32 words[20];
};
CALLED Large stir(Large large, u32 index) {
    large.words[index % 20] += large.words[index / 20 % 20] + index;
    return large;
}

FN u64 call_by_pointer(u32 which, u64 a, f32 b) {
    u64 (*const functions[])(u64, f32) = {with_stack, with_loop, with_tail_call};
    return functions[which % 3](a, b);
}
