// The 8-bit floats: every value of each format, and the numbers around them.

#include <hip/hip_fp8.h>

template <class One, class Two, class Four> __device__ __noinline__ void fp8s_of(__hip_fp8_interpretation_t format, double x) {
    GIVEN(int(format), x);
    const float2 floats = make_float2(x, 3);
    const half2 halves = __float22half2_rn(floats);
    const __hip_bfloat162 bfloats = __float22bfloat162_rn(floats);
    for (int saturates = 0; saturates < 2; saturates++) {
        const auto saturation = saturates ? __HIP_SATFINITE : __HIP_NOSAT;
        EXACT(__hip_cvt_float_to_fp8(x, saturation, format)) EXACT(__hip_cvt_float2_to_fp8x2(floats, saturation, format))
        EXACT(__hip_cvt_double_to_fp8(x, saturation, format))
        EXACT(__hip_cvt_double2_to_fp8x2(make_double2(3, x), saturation, format))
        EXACT(__hip_cvt_halfraw_to_fp8(halves.x, saturation, format)) EXACT(__hip_cvt_halfraw2_to_fp8x2(halves, saturation, format))
        EXACT(__hip_cvt_bfloat16raw_to_fp8(bfloats.x, saturation, format))
        EXACT(__hip_cvt_bfloat16raw2_to_fp8x2(bfloats, saturation, format))
    }
    EXACT(One(x).__x) EXACT(One(floats.x).__x) EXACT(One(halves.x).__x) EXACT(One(bfloats.x).__x)
    EXACT(Two(floats).__x) EXACT(Two(halves).__x) EXACT(Four(make_float4(1, 2, x, -4)).__x)
}

VALUES(fp8_extremes, double, 1e-9, 250.0, 460.0, 470.0, 60000.0, 62000.0, 1e30, __builtin_inf(), -__builtin_inf(), __builtin_nan(""))

template <class One, class Two, class Four> __device__ void fp8_format(__hip_fp8_interpretation_t format) {
    for (int bits = 0; bits < 256; bits++) {
        One one;
        Two two;
        Four four;
        one.__x = bits;
        two.__x = bits << 8 | 0x31;
        four.__x = 0x41003100 | bits << 16;
        GIVEN(int(format), bits);
        const float2 two_floats = two;
        const half2 two_halves = two;
        const float4 four_floats = four;
        EXACT(float(one)) EXACT(two_halves)
        if (!isinf(float(one))) {
            EXACT(double(one)) EXACT(two_floats) EXACT(four_floats)
        }
        EXACT(half(__hip_cvt_fp8_to_halfraw(bits, format))) EXACT(half2(__hip_cvt_fp8x2_to_halfraw2(two.__x, format)))
        const double value = float(one);
        if (!isfinite(value)) continue;
        EXACT(int(one)) EXACT((unsigned char)one) EXACT(short(one))
        fp8s_of<One, Two, Four>(format, value);

        // The tie with the next value, and the least on either side of it.
        one.__x = bits + 1;
        if (bits % 128 == 127 || !isfinite(float(one))) continue;
        const double tie = (value + float(one)) / 2;
        fp8s_of<One, Two, Four>(format, tie);
        fp8s_of<One, Two, Four>(format, tie * (1 + 1e-12));
        fp8s_of<One, Two, Four>(format, tie * (1 - 1e-12));
    }
    for (double x : fp8_extremes()) fp8s_of<One, Two, Four>(format, x);
    EXACT(One(hidden(-7)).__x) EXACT(One(hidden(100000u)).__x) EXACT(sizeof(One)) EXACT(sizeof(Two)) EXACT(alignof(Four))
}

__device__ void fp8s() {
    EXACT(HIP_FP8_TYPE_OCP) EXACT(HIP_FP8_TYPE_FNUZ)
    fp8_format<__hip_fp8_e4m3, __hip_fp8x2_e4m3, __hip_fp8x4_e4m3>(__HIP_E4M3);
    fp8_format<__hip_fp8_e5m2, __hip_fp8x2_e5m2, __hip_fp8x4_e5m2>(__HIP_E5M2);
    fp8_format<__hip_fp8_e4m3_fnuz, __hip_fp8x2_e4m3_fnuz, __hip_fp8x4_e4m3_fnuz>(__HIP_E4M3_FNUZ);
    fp8_format<__hip_fp8_e5m2_fnuz, __hip_fp8x2_e5m2_fnuz, __hip_fp8x4_e5m2_fnuz>(__HIP_E5M2_FNUZ);
}
