// Macros, integers, conversions and memory.

#include <hip/hip_math_constants.h>

__device__ void macros() {
    GIVEN(0);
#if defined(__HIP_PLATFORM_AMD__) && defined(__HIPCC__) && !defined(__CUDA_ARCH__) && !defined(__CUDACC__)
    EXACT(HIP_VERSION_MAJOR) EXACT(HIP_VERSION / 10000000)
#endif
    EXACT(__HIP_ARCH_HAS_3DGRID__) EXACT(__HIP_ARCH_HAS_DOUBLES__) EXACT(__HIP_ARCH_HAS_DYNAMIC_PARALLEL__)
    EXACT(__HIP_ARCH_HAS_FLOAT_ATOMIC_ADD__) EXACT(__HIP_ARCH_HAS_GLOBAL_FLOAT_ATOMIC_EXCH__)
    EXACT(__HIP_ARCH_HAS_GLOBAL_INT32_ATOMICS__) EXACT(__HIP_ARCH_HAS_GLOBAL_INT64_ATOMICS__)
    EXACT(__HIP_ARCH_HAS_SHARED_FLOAT_ATOMIC_EXCH__) EXACT(__HIP_ARCH_HAS_SHARED_INT32_ATOMICS__)
    EXACT(__HIP_ARCH_HAS_SHARED_INT64_ATOMICS__) EXACT(__HIP_ARCH_HAS_SURFACE_FUNCS__)
    EXACT(__HIP_ARCH_HAS_SYNC_THREAD_EXT__) EXACT(__HIP_ARCH_HAS_THREAD_FENCE_SYSTEM__)
    EXACT(__HIP_ARCH_HAS_WARP_BALLOT__) EXACT(__HIP_ARCH_HAS_WARP_FUNNEL_SHIFT__)
    EXACT(__HIP_ARCH_HAS_WARP_SHUFFLE__) EXACT(__HIP_ARCH_HAS_WARP_VOTE__) EXACT(HIP_INF_F) EXACT(HIP_NAN_F)
    EXACT(HIP_MIN_DENORM_F) EXACT(HIP_MAX_NORMAL_F) EXACT(HIP_NEG_ZERO_F) EXACT(HIP_ZERO_F) EXACT(HIP_ONE_F)
    EXACT(HIP_INF) EXACT(HIP_NAN) EXACT(HIP_PI) EXACT(HIP_PI_F) EXACT(HIP_PIO2) EXACT(HIP_PIO2_F) EXACT(HIP_PIO4)
    EXACT(HIP_PIO4_F) EXACT(HIP_SQRT_TWO) EXACT(HIP_SQRT_TWO_F) EXACT(HIP_SQRT_HALF) EXACT(HIP_SQRT_HALF_F)
    EXACT(HIP_L2E) EXACT(HIP_L2E_F) EXACT(HIP_LN2) EXACT(HIP_LN2_F) EXACT(HIP_LNT) EXACT(HIP_LNT_F)
    EXACT(uchar(-1)) EXACT(ushort(-1)) EXACT(uint(-1)) EXACT(ulong(-1)) EXACT(ullong(-1))
    EXACT(std::numeric_limits<float>::lowest()) EXACT(std::numeric_limits<int>::max())
}

VALUES(shifts, unsigned, 0, 1, 12, 31, 32, 33, 0x3210, 0x8f47, 0xffffffff)
VALUES(counts, int, 0, 1, 2, 9, 40, -1, -3)
VALUES(places, unsigned, 0, 3, 16, 30)

__device__ void integers() {
    for (int a : ints()) {
        for (int b : ints()) {
            GIVEN(a, b);
            EXACT(__hadd(a, b)) EXACT(__rhadd(a, b)) EXACT(__uhadd(a, b)) EXACT(__urhadd(a, b))
            EXACT(__mul24(a, b)) EXACT(__umul24(a, b)) EXACT(__sad(a / 2, b / 2, 7)) EXACT(__usad(a, b, 7))
            for (unsigned shift : shifts()) {
                GIVEN(a, b, shift);
                EXACT(__funnelshift_l(a, b, shift)) EXACT(__funnelshift_lc(a, b, shift))
                EXACT(__funnelshift_r(a, b, shift)) EXACT(__funnelshift_rc(a, b, shift))
                EXACT(__byte_perm(a, b, shift))
                EXACT(__bitinsert_u32(a, b, shift, 9)) EXACT(__bitinsert_u64(a, b, shift, 41))
            }
            for (int start : ints()) {
                GIVEN(a, b, start);
#define DOT(Packed, Word)                                                                          \
    {                                                                                              \
        const Packed x = *(const Packed*)opaque(&a);                                               \
        const Packed y = *(const Packed*)opaque(&b);                                               \
        REPORT("exact", "dot of " #Packed, amd_mixed_dot(x, y, Word(start), false))                \
        REPORT("exact", "saturating dot of " #Packed, amd_mixed_dot(x, y, Word(start), true))      \
    }
                DOT(short2, int) DOT(ushort2, uint) DOT(char4, int) DOT(uchar4, uint) DOT(int, int) DOT(uint, uint)
            }
        }
        for (unsigned place : places()) {
            GIVEN(a, place);
            EXACT(__bitextract_u32(a, place, 2)) EXACT(__bitextract_u32(a, place, 0)) EXACT(__bitextract_u64(a, place, 33))
            for (int count : counts()) {
                GIVEN(a, place, count);
                EXACT(__fns(a, place, count)) EXACT(__fns32(a, place, count)) EXACT(__fns64(a, place, count))
            }
        }
    }
    for (long long a : long_longs()) {
        GIVEN(a);
        EXACT(__brevll(a)) EXACT(__lastbit_u32_u64(a))
        for (long long b : long_longs()) {
            GIVEN(a, b);
            EXACT(__mul64hi(a, b)) EXACT(__umul64hi(a, b))
        }
    }
}

VALUES(doubles, double, 0.0, 1e-300, 1e-45, 0.1, 1.0, 16777217.0, 3.4028235e38, 1e300, __builtin_inf(), __builtin_nan(""))

__device__ void conversions() {
    for (double x : reals_in_range()) {
        GIVEN(x);
        ROUNDINGS(__float2int, x) ROUNDINGS(__float2int, -x) ROUNDINGS(__float2uint, x * 2)
        ROUNDINGS(__float2ll, x * 3) ROUNDINGS(__float2ll, -x) ROUNDINGS(__float2ull, x)
        ROUNDINGS(__double2int, x) ROUNDINGS(__double2int, -x) ROUNDINGS(__double2uint, x)
        ROUNDINGS(__double2ll, x * 3) ROUNDINGS(__double2ll, -x) ROUNDINGS(__double2ull, x)
    }
    for (double x : doubles()) {
        GIVEN(x);
        ROUNDINGS(__double2float, x) ROUNDINGS(__double2float, -x) EXACT(__double2hiint(-x)) EXACT(__double2loint(x))
    }
    for (int a : ints()) {
        GIVEN(a);
        ROUNDINGS(__int2float, a) ROUNDINGS(__int2float, ~a) ROUNDINGS(__uint2float, a)
        EXACT(__int2double_rn(a)) EXACT(__uint2double_rn(a)) EXACT(__hiloint2double(a, -2))
    }
    for (long long a : long_longs()) {
        GIVEN(a);
        ROUNDINGS(__ll2float, a) ROUNDINGS(__ll2float, ~a) ROUNDINGS(__ull2float, a)
        ROUNDINGS(__ll2double, a) ROUNDINGS(__ll2double, ~a) ROUNDINGS(__ull2double, a)
    }
}

__device__ unsigned long long atomic_memory;

#define ATOMIC(name)                                                                               \
    *cell = old;                                                                                   \
    EXACT(name(cell, value)) REPORT("exact", "memory after " #name, *cell)

template <class Type> __device__ void atomics_of(Type old, Type value) {
    Type* cell = (Type*)opaque(&atomic_memory);
    GIVEN(old, value);
    ATOMIC(unsafeAtomicAdd)
    if constexpr (std::is_floating_point_v<Type>) {
        ATOMIC(safeAtomicAdd) ATOMIC(unsafeAtomicMin) ATOMIC(safeAtomicMin) ATOMIC(unsafeAtomicMax) ATOMIC(safeAtomicMax)
    }
}

VALUES(addends, float, 1e-7f, 0.3f, -2.5f, 2048.0f, 65504.0f, __builtin_inff())

__device__ void memory() {
    for (float old : addends()) {
        for (float value : addends()) {
            atomics_of<float>(old, value);
            atomics_of<double>(old, value);
            atomics_of<__half>(old, value);
            atomics_of<__hip_bfloat16>(old, value);
            atomics_of(__half2(old, value), __half2(value, 1));
            atomics_of(__hip_bfloat162(old, value), __hip_bfloat162(value, 1));
        }
    }
    unsigned words[2] = {0x01020304, 0x05060708};
    GIVEN(0);
    EXACT(memcpy(words, (char*)words + 5, hidden(3)) == words) EXACT(memset(words + 1, 0x1ab, hidden(2)) == words + 1)
    EXACT(words[0]) EXACT(words[1])
    TYPE(clock64()) TYPE(__clock64()) TYPE(__clock()) TYPE(wall_clock64()) EXACT(sizeof clock())
}
