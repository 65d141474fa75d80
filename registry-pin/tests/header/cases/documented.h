// What both sets of headers have, and HIP's own cannot be the measure of: it lacks the function, leaves
// the result open, or has a plain mistake in it.

#define TRUE(...) IS(true, __VA_ARGS__)

constexpr float infinity = __builtin_inff();
constexpr float not_a_number = __builtin_nanf("");

// Whatever the rounding, a number out of range gives the nearest in range.
#define SATURATES(name, least, greatest)                                                           \
    IS(greatest, name##_rn(hidden(2e19f))) IS(least, name##_rd(hidden(-2e19f)))                    \
    IS(greatest, name##_rz(hidden(infinity))) IS(least, name##_ru(hidden(-infinity)))

__device__ void conversions_out_of_range() {
    SATURATES(__float2int, INT_MIN, INT_MAX) SATURATES(__float2uint, 0u, UINT_MAX)
    SATURATES(__float2ll, LLONG_MIN, LLONG_MAX) SATURATES(__float2ull, 0ull, ULLONG_MAX)
    SATURATES(__double2int, INT_MIN, INT_MAX) SATURATES(__double2uint, 0u, UINT_MAX)
    SATURATES(__double2ll, LLONG_MIN, LLONG_MAX) SATURATES(__double2ull, 0ull, ULLONG_MAX)
    IS(INT_MAX, __float2int_rn(hidden(2147483648.0f))) IS(INT_MAX, __double2int_ru(hidden(2147483647.5)))
    IS(0, __float2int_rn(hidden(not_a_number))) IS(0u, __float2uint_rd(hidden(-0.5f)))
    IS(0xffffffffu, __sad(hidden(INT_MAX), INT_MIN, 0))
}

template <class One, class Pair> __device__ void float16_functions() {
    const One nan = hidden(not_a_number);
    const One one = hidden(1);
    const Pair p(one, -2);
    const Pair q(3, 4);
    const Pair with_nan(nan, one);
    IS(Pair(1, -2), __hmin2(p, q)) IS(Pair(3, 4), __hmax2(p, q)) IS(Pair(1, 1), __hmax2(with_nan, p))
    IS(Pair(nan, -2), __hmin2_nan(with_nan, p)) IS(Pair(nan, 1), __hmax2_nan(p, with_nan))
    IS(Pair(0.25, -0.5), __hdiv2(p, Pair(4, 4))) IS(Pair(1, 0), __hisnan2(with_nan)) IS(Pair(1, 0), __hgt2(q, Pair(0, 4)))
    TRUE(p < q) TRUE(!(Pair(1, 5) < q)) TRUE(q <= q) TRUE(!(Pair(4, 5) <= q))
    TRUE(q > p) TRUE(!(Pair(5, 1) > q)) TRUE(q >= q) TRUE(!(Pair(2, 1) >= q))
    IS(nan, __hmin_nan(one, nan)) IS(nan, __hmax_nan(one, nan)) IS(One(0), __hsub_sat(one, One(2)))
    IS(One(0), __hfma_relu(one, -2, one)) IS(nan, __hfma_relu(nan, one, one)) IS(Pair(4, 0), __hfma2_relu(p, q, p))
    // (1 - 2i)(3 + 4i) + (3 + 4i)
    IS(Pair(14, 2), __hcmadd(p, q, q))
    IS(One(0.7615941559557649), htanh(one)) IS(Pair(1, -1), h2tanh(Pair(infinity, -20)))

    // The low halves are a NaN and 1, and the high halves are equal.
    const Pair ones(one, one);
    IS(0xffff0000u, __heq2_mask(with_nan, ones)) IS(0xffffffffu, __hequ2_mask(with_nan, ones))
    IS(0xffff0000u, __hle2_mask(with_nan, ones)) IS(0xffffffffu, __hleu2_mask(with_nan, ones))
    IS(0xffff0000u, __hge2_mask(with_nan, ones)) IS(0xffffffffu, __hgeu2_mask(with_nan, ones))
    IS(0u, __hlt2_mask(with_nan, ones)) IS(0xffffu, __hltu2_mask(with_nan, ones))
    IS(0u, __hgt2_mask(with_nan, ones)) IS(0xffffu, __hgtu2_mask(with_nan, ones))
    IS(0xffff0000u, __hne2_mask(p, ones)) IS(0xffffu, __hneu2_mask(with_nan, ones))
    IS(Pair(1, 0), __hltu2(with_nan, ones)) IS(Pair(1, 1), __hleu2(with_nan, ones))
    IS(Pair(1, 0), __hgtu2(with_nan, ones)) IS(Pair(1, 1), __hgeu2(with_nan, ones))
    IS(0xffff0000u, __hlt2_mask(p, ones)) IS(0xffff0000u, __hgt2_mask(ones, p))

    // A sum leaves the other half of its word alone, even if that is -0.
    static Pair cell;
    cell = Pair(-0.0f, 5);
    IS(One(5), atomicAdd(&cell.y, one)) IS(Pair(-0.0f, 6), cell) IS(Pair(-0.0f, 6), atomicAdd(&cell, p)) IS(Pair(1, 4), cell)
}

// Between 2048 and 4096 halves are 2 apart, and between 256 and 512 bfloat16s are.
#define ROUNDS_TO(name, x, nearest, toward_zero, down, up)                                         \
    IS(nearest, name##_rn(hidden(x))) IS(toward_zero, name##_rz(hidden(x))) IS(down, name##_rd(hidden(x))) IS(up, name##_ru(hidden(x)))
#define FROM_SIGNED(One, name, base)                                                               \
    ROUNDS_TO(name, base + 3, One(base + 4), One(base + 2), One(base + 2), One(base + 4))          \
    ROUNDS_TO(name, -base - 1, One(-base), One(-base), One(-base - 2), One(-base))
#define FROM_UNSIGNED(One, name, base) ROUNDS_TO(name, base + 1, One(base), One(base), One(base), One(base + 2))
#define TO_SIGNED(One, name, Integer)                                                              \
    ROUNDS_TO(name, One(-2.5), (Integer)-2, (Integer)-2, (Integer)-3, (Integer)-2)                 \
    ROUNDS_TO(name, One(1.5), (Integer)2, (Integer)1, (Integer)1, (Integer)2)                      \
    IS(std::numeric_limits<Integer>::min(), name##_rn(hidden(One(-infinity))))
#define TO_UNSIGNED(One, name, Integer)                                                            \
    ROUNDS_TO(name, One(1.5), (Integer)2, (Integer)1, (Integer)1, (Integer)2)                      \
    IS((Integer)0, name##_rd(hidden(One(-1)))) IS((Integer)-1, name##_rz(hidden(One(infinity))))
#define WITH_INTEGERS(One, word, base)                                                             \
    FROM_SIGNED(One, __short2##word, base) FROM_SIGNED(One, __int2##word, base) FROM_SIGNED(One, __ll2##word, base) \
    FROM_UNSIGNED(One, __ushort2##word, base) FROM_UNSIGNED(One, __uint2##word, base) FROM_UNSIGNED(One, __ull2##word, base) \
    TO_SIGNED(One, __##word##2short, short) TO_SIGNED(One, __##word##2int, int) TO_SIGNED(One, __##word##2ll, long long) \
    TO_UNSIGNED(One, __##word##2ushort, unsigned short) TO_UNSIGNED(One, __##word##2uint, unsigned) \
    TO_UNSIGNED(One, __##word##2ull, unsigned long long)

__device__ void float16_conversions() {
    using Brain = __hip_bfloat16;
    WITH_INTEGERS(Brain, bfloat16, 256)
    FROM_SIGNED(Brain, __float2bfloat16, 256.0f)
    ROUNDS_TO(__float2bfloat16, 3.4e38f, Brain(infinity), Brain(0x1.fep127), Brain(0x1.fep127), Brain(infinity))
    ROUNDS_TO(__float2bfloat16, 1e-45f, Brain(0), Brain(0), Brain(0), Brain(0x1p-133))
    // Rounding to a float first would make each of these a tie, and round it down.
    IS(Brain(0x1.02p40), Brain(hidden((0x101ll << 32) + 1))) IS(half(2050), __double2half(hidden(2049 + 1e-9)))
    IS(Brain(290), __hfma(hidden(Brain(17)), Brain(17), Brain(1e-30f)))

    IS((signed char)-128, __half2char_rz(hidden(half(-300)))) IS((unsigned char)2, __half2uchar_rz(hidden(half(2.75))))
    IS((signed char)-2, __bfloat162char_rz(hidden(Brain(-2.75)))) IS((unsigned char)255, __bfloat162uchar_rz(hidden(Brain(300))))
    IS(half(infinity), half(hidden(Brain(1e5f)))) IS(Brain(256), Brain(hidden(half(257))))
    IS(__hip_bfloat162(3, 3), __float2bfloat162_rn(hidden(3))) IS(__hip_bfloat162(3, 4), __floats2bfloat162_rn(hidden(3), 4))
    IS(__hip_bfloat162(3, 4), make_bfloat162(hidden(3), 4))

    const __hip_bfloat162 p(hidden(0.25), -3);
    const __hip_bfloat162 q(0.5, 2);
    IS(__hip_bfloat162(0.75, 0), __hadd2_sat(p, q)) IS(__hip_bfloat162(0.25, 1), __hsub2_sat(q, p))
    IS(__hip_bfloat162(0.125, 0), __hmul2_sat(p, q)) IS(__hip_bfloat162(0.625, 0), __hfma2_sat(p, q, q))
    TRUE(!(__hip_bfloat162(0, 5) <= q)) TRUE(!(__hip_bfloat162(5, 0) >= q))
    IS(__hip_bfloat162(0, 1), __hisinf2(__hip_bfloat162(p.x, infinity)))
}

// A double would lose the last bit.
#define WITH_A_LONG(Narrow)                                                                        \
    IS(odd, max(Narrow(1), odd)) IS(odd, max(odd, Narrow(1))) IS(-odd, min(Narrow(1), -odd)) IS(1ll, min(odd, Narrow(1)))

__device__ void mixed_integers() {
    const long long odd = hidden((1ll << 60) + 1);
    WITH_A_LONG(bool) WITH_A_LONG(char) WITH_A_LONG(int8_t) WITH_A_LONG(uint8_t) WITH_A_LONG(short) WITH_A_LONG(uint16_t)
    WITH_A_LONG(int) WITH_A_LONG(unsigned) WITH_A_LONG(long)
    IS(1ul, min(1ul, 2u)) IS(2ul, max(1ul, 2u)) IS(1ull, min(1ull, 2u)) IS(2ull, max(1ull, 2u))
}

__device__ void documented_for_one_thread() {
    mixed_integers();
    conversions_out_of_range();
    float16_functions<half, half2>();
    float16_functions<__hip_bfloat16, __hip_bfloat162>();
    float16_conversions();
    IS(KERNEL_REGISTRY_WAVE_SIZE, __AMDGCN_WAVEFRONT_SIZE) IS(KERNEL_REGISTRY_WAVE_SIZE, __AMDGCN_WAVEFRONT_SIZE__)
    const long long before = clock64();
    TRUE(clock64() > before)
    assert(hidden(1) == 1);
    __builtin_assume(before >= 0);
}

// `Mask` has a bit for each lane of a warp.
template <class Mask> __device__ void documented_for_a_block() {
    const int lane = thread_number() % warpSize;
    const int first = thread_number() - lane;
    const Mask all = Mask(~0ull >> (64 - warpSize));
    // Each lane names the four of its own group.
    const int group = lane / 4 * 4;
    const Mask four = Mask(0xf) << group;

    IS(Mask(0xa) << group, __ballot_sync(four, lane % 2)) IS(int(group == 4), __any_sync(four, lane == 5))
    IS(int(group != 4), __all_sync(four, lane != 5))
    IS(warpSize * first + warpSize * (warpSize - 1) / 2, __reduce_add_sync(all, first + lane))
    IS(4 * group + 6, __reduce_add_sync(four, lane)) IS(0u - warpSize, __reduce_add_sync(all, ~0u))
    IS(-group - 3, __reduce_min_sync(four, -lane)) IS(0u, __reduce_min_sync(all, 0u - lane))
    IS(0, __reduce_max_sync(all, -lane)) IS(~0u, __reduce_max_sync(all, 0u - lane))
    IS(unsigned(group), __reduce_and_sync(four, unsigned(lane))) IS(group + 3u, __reduce_or_sync(four, unsigned(lane)))
    IS(0xfu, __reduce_xor_sync(four, 0x11u << lane % 4 & 0xf))

    IS(four, __match_any_sync(all, group * 0x100000000ll)) IS(Mask(5) << (group + lane % 2), __match_any_sync(four, lane % 2))
    IS(four, __match_any(float(group)))
    int all_match = -1;
    IS(four, __match_all_sync(four, group, &all_match)) IS(1, all_match)
    IS(Mask(0), __match_all_sync(all, group, &all_match)) IS(0, all_match)
    IS(all, __match_all(first, &all_match)) IS(1, all_match)
}
