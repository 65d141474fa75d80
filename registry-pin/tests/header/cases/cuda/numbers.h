// CUDA's integers, math and memory.

__device__ void integers() {
    const int minus_one = hidden(-1);
    IS(32, __popc(minus_one)) IS(64, __popcll(minus_one)) IS(0xfe000001u, __umul24(minus_one, minus_one))
    IS(~0u, __fns(hidden(0xaaaaaaaa), 0, 0)) IS(3u, __fns(hidden(0xaaaaaaaa), 2, 1))
    IS(1u, min(minus_one, 1u)) IS(1u, min(1u, minus_one)) IS(~0u, max(minus_one, 1u)) IS(~0u, max(1u, minus_one))
    IS(1ul, min(long(minus_one), 1ul)) IS(~0ull, max(1ull, (long long)minus_one))
    IS(-1, min(short(minus_one), 1)) IS(255, max(1, uint8_t(minus_one)))
    IS(1u, umin(minus_one, 1)) IS(~0u, umax(minus_one, 1)) IS(-1ll, llmin(minus_one, 1)) IS(1ll, llmax(minus_one, 1))
    IS(1ull, ullmin(minus_one, 1)) IS(~0ull, ullmax(minus_one, 1))
    IS(LLONG_MIN, __float2ll_rn(hidden(not_a_number))) IS(INT_MIN, __double2int_rn(hidden(not_a_number)))

    // The bytes are 1, 2, -3 and -128, or 1, 2, 253 and 128. The halves are 5 and -2, or 5 and 65534.
    const unsigned bytes = hidden(0x80fd0201);
    const unsigned halves = hidden(0xfffe0005);
    IS(16408, __dp4a(int(bytes), int(bytes), 10)) IS(80408u, __dp4a(bytes, bytes, 10u))
    IS(INT_MIN + 16397, __dp4a(int(bytes), int(bytes), INT_MAX))
    IS(11, __dp2a_lo(int(halves), int(bytes), 10)) IS(251, __dp2a_hi(int(halves), int(bytes), 10))
    IS(131083u, __dp2a_lo(halves, bytes, 10u)) IS(8389627u, __dp2a_hi(halves, bytes, 10u))
    const char4 chars = make_char4(1, 2, -3, -128);
    const uchar4 uchars = make_uchar4(1, 2, 253, 128);
    IS(16408, __dp4a(chars, chars, 10)) IS(80408u, __dp4a(uchars, uchars, 10u))
    IS(11, __dp2a_lo(make_short2(5, -2), chars, 10)) IS(8389627u, __dp2a_hi(make_ushort2(5, 65534), uchars, 10u))
    IS(251, __dp2a_hi(make_short2(5, -2), chars, 10)) IS(131083u, __dp2a_lo(make_ushort2(5, 65534), uchars, 10u))
}

#define DIRECTED(name, toward_zero, down, up, ...)                                                 \
    IS(toward_zero, name##_rz(__VA_ARGS__)) IS(down, name##_rd(__VA_ARGS__)) IS(up, name##_ru(__VA_ARGS__))
#define FOR_A_FLOAT(name) IS(name##f(x), name(x))

__device__ void math() {
    const float one = hidden(1.0f);
    const float next = 0x1.000002p0f;
    IS(0.0f, __saturatef(hidden(not_a_number))) IS(1.0f, __saturatef(one * 3)) IS(0.0f, __saturatef(-one)) IS(0.5f, __saturatef(one / 2))
    DIRECTED(__fadd, 1.0f, 1.0f, next, one, 1e-30f) DIRECTED(__fadd, 0.0f, -0.0f, 0.0f, one, -1)
    DIRECTED(__fadd, FLT_MAX, FLT_MAX, infinity, one * FLT_MAX, FLT_MAX) DIRECTED(__fadd, infinity, infinity, infinity, one, infinity)
    DIRECTED(__fsub, -1.0f, -next, -1.0f, -one, 1e-30f) DIRECTED(__fadd, 0.0f, 0.0f, 0.0f, one - 1, 0)
    DIRECTED(__fmul, 0x1.000004p0f, 0x1.000004p0f, 0x1.000006p0f, one * next, next)
    DIRECTED(__fmaf, 0x1.fffffep-1f, 0x1.fffffep-1f, 1.0f, one * 1e-30f, -1e-30f, 1)
    DIRECTED(__fdiv, -0x1.555554p-2f, -0x1.555556p-2f, -0x1.555554p-2f, -one, 3)
    DIRECTED(__frcp, 0.25f, 0.25f, 0.25f, one * 4) DIRECTED(__fsqrt, 0x1.6a09e6p0f, 0x1.6a09e6p0f, 0x1.6a09e8p0f, one * 2)

    const float x = hidden(0.3f);
    FOR_A_FLOAT(rsqrt) FOR_A_FLOAT(rcbrt) FOR_A_FLOAT(exp10) FOR_A_FLOAT(sinpi) FOR_A_FLOAT(cospi) FOR_A_FLOAT(erfinv)
    FOR_A_FLOAT(erfcinv) FOR_A_FLOAT(erfcx) FOR_A_FLOAT(normcdf) FOR_A_FLOAT(normcdfinv)
    FOR_A_FLOAT(cyl_bessel_i0) FOR_A_FLOAT(cyl_bessel_i1)
    float2 both;
    sincos(one - 1, &both.x, &both.y);
    IS(make_float2(0, 1), both)
    sincospi(one * 2.5f, &both.x, &both.y);
    IS(1.0f, both.x) TRUE(both.y == 0)
}

#define ATOMIC(after, name, ...)                                                                   \
    cell = hidden(6);                                                                              \
    IS(6u, name##_block(&cell, __VA_ARGS__)) IS(after, cell)                                       \
    cell = hidden(6);                                                                              \
    IS(6u, name##_system(&cell, __VA_ARGS__)) IS(after, cell)

__device__ void atomics_on(unsigned& cell) {
    ATOMIC(9u, atomicAdd, 3) ATOMIC(~0u, atomicSub, 7) ATOMIC(3u, atomicExch, 3) ATOMIC(3u, atomicMin, 3)
    ATOMIC(8u, atomicMax, 8) ATOMIC(0u, atomicInc, 6) ATOMIC(3u, atomicDec, 3) ATOMIC(2u, atomicAnd, 3)
    ATOMIC(7u, atomicOr, 3) ATOMIC(5u, atomicXor, 3) ATOMIC(1u, atomicCAS, 6, 1) ATOMIC(6u, atomicCAS, 5, 1)
    ATOMIC(7u, atomicInc, 9) ATOMIC(5u, atomicDec, 6) ATOMIC(6u, atomicMax, 2) ATOMIC(6u, atomicMin, ~0u)
}

// All threads meet at one address.
__device__ void contended_atomics() {
    static int greatest, bits;
    static unsigned count;
    atomicMax(&greatest, thread_number() - 9);
    atomicXor(&bits, thread_number() < 31 ? 1 << thread_number() : 0);
    atomicInc(&count, 49);
    __syncthreads();
    IS(threads_of_the_block - 10, greatest) IS(INT_MAX, bits) IS(threads_of_the_block % 50u, count)
}

__device__ void memory() {
    static unsigned cell;
    __shared__ unsigned in_lds;
    atomics_on(*hidden(&cell));
    atomics_on(*hidden(&in_lds));
    __stwb(&cell, 1);
    IS(1u, __ldlu(&cell))
    __stcg(&cell, 2);
    IS(2u, __ldcv(&cell))
    __stcs(&cell, 3);
    IS(3u, __ldca(&cell))
    __stwt(&cell, 4);
    IS(4u, __ldcg(&cell))
    __nanosleep(100);
    if (hidden(cell) != 4) __trap();
}
