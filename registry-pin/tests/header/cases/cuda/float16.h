// Where CUDA's small floats differ from HIP's.

template <class One, class Pair> __device__ void cuda_meanings() {
    const One nan = hidden(not_a_number);
    const One zero = hidden(0.0f);
    const One one = hidden(1);
    IS(false, __hne(nan, one)) TRUE(__hne(zero, one)) TRUE(nan != one) IS(false, nan <= one) IS(false, nan >= one)
    IS(1, __hisinf(One(infinity))) IS(-1, __hisinf(One(-infinity))) IS(0, __hisinf(nan))
    IS(zero, __hmax(zero, -zero)) IS(zero, __hmax(-zero, zero)) IS(-zero, __hmin(zero, -zero)) IS(-zero, __hmin(-zero, zero))
    IS(zero, __hmax_nan(zero, -zero)) IS(zero, __hmax_nan(-zero, zero)) IS(-zero, __hmin_nan(zero, -zero)) IS(-zero, __hmin_nan(-zero, zero))
    IS((unsigned short)0x7fff, kernel_registry::bit_cast<unsigned short>(__hfma_relu(-nan, one, one)))
    IS(zero, __hadd_sat(nan, one)) IS(zero, __hmul_sat(-one, one)) IS(one, __hfma_sat(one, one, one))

    const Pair nans(nan, nan);
    const Pair p(zero, one);
    TRUE(__hbequ2(nans, p)) TRUE(__hbneu2(nans, p)) TRUE(__hbltu2(nans, p)) TRUE(__hbleu2(nans, p))
    TRUE(__hbgtu2(nans, p)) TRUE(__hbgeu2(nans, p)) IS(false, __hbne2(nans, p)) IS(Pair(0, 0), __hne2(nans, p))
    IS(false, p != Pair(one, one)) TRUE(p != Pair(one, zero)) IS(false, nans <= p) IS(false, nans >= p)
    IS(Pair(1, 0), __hequ2(Pair(nan, zero), p)) IS(Pair(1, 0), __hneu2(Pair(nan, one), p))
}

// What a function gives of -infinity, -0, +0 and infinity. Of a NaN, each gives a NaN.
#define SPECIAL(name, of_least, of_minus_zero, of_zero, of_greatest)                               \
    IS(One(of_least), h##name(hidden(One(-infinity)))) IS(One(of_minus_zero), h##name(hidden(One(-0.0f)))) \
    IS(One(of_zero), h##name(hidden(One(0)))) IS(One(of_greatest), h##name(hidden(One(infinity))))  \
    IS(One(nan), h##name(hidden(One(nan))))

// CUDA 12.9 documents these for `__half`. For bfloat16 it has only those of `htanh`.
template <class One> __device__ void special_values() {
    const float nan = not_a_number;
    SPECIAL(sqrt, nan, -0.0f, 0, infinity) SPECIAL(rsqrt, nan, -infinity, infinity, 0) SPECIAL(rcp, -0.0f, -infinity, infinity, 0)
    SPECIAL(log, nan, -infinity, -infinity, infinity) SPECIAL(log2, nan, -infinity, -infinity, infinity)
    SPECIAL(log10, nan, -infinity, -infinity, infinity)
    SPECIAL(exp, 0, 1, 1, infinity) SPECIAL(exp2, 0, 1, 1, infinity) SPECIAL(exp10, 0, 1, 1, infinity)
    SPECIAL(sin, nan, -0.0f, 0, nan) SPECIAL(cos, nan, 1, 1, nan) SPECIAL(tanh, -1, -0.0f, 0, 1)
    const One one = hidden(1);
    IS(One(0), hlog(one)) IS(One(0), hlog2(one)) IS(One(0), hlog10(one))
    IS(One(nan), hlog(-one)) IS(One(nan), hlog2(-one)) IS(One(nan), hlog10(-one)) IS(One(nan), hsqrt(-one)) IS(One(nan), hrsqrt(-one))
}

template <class One> __device__ void limits(double least, double least_normal, double greatest, int digits) {
    using Limits = cuda::std::numeric_limits<One>;
    IS(least, double(Limits::denorm_min())) IS(least_normal, double(Limits::min())) IS(greatest, double(Limits::max()))
    IS(-greatest, double(Limits::lowest())) IS(digits, Limits::digits) IS(2.0 / (1 << digits), double(Limits::epsilon()))
    IS(infinity, float(Limits::infinity())) IS(not_a_number, float(Limits::quiet_NaN()))
}

__device__ void float16s() {
    cuda_meanings<half, half2>();
    cuda_meanings<nv_bfloat16, nv_bfloat162>();
    special_values<half>();
    special_values<nv_bfloat16>();
    limits<half>(0x1p-24, 0x1p-14, 65504, 11);
    limits<__nv_bfloat16>(0x1p-133, 0x1p-126, 0x1.fep127, 8);
    IS(255, +cuda::std::numeric_limits<uint8_t>::max())
    WITH_INTEGERS(half, half, 2048)
    IS(half(65504), __int2half_rz(hidden(INT_MAX))) IS(half(-65504), __ll2half_ru(hidden(LLONG_MIN)))
    IS(half(65504), __ushort2half_rd(hidden(65535))) IS(half(-infinity), __int2half_rd(hidden(-70000)))
    IS(0, __half2int_rn(hidden(half(not_a_number)))) IS(LLONG_MIN, __half2ll_rn(hidden(half(not_a_number))))
    IS(half(1), half(__half_raw{0x3c00})) IS(half2(1, -2), half2(__half2_raw{0x3c00, 0xc000}))
    IS((unsigned short)0x7fff, __half_as_ushort(__hmax_nan(__ushort_as_half(hidden(0xfe01)), 1)))
}

// The values are those of the Open Compute Project's specification of the two formats.
#define FP8(expected, x, saturation, format)                                                       \
    IS((unsigned char)expected, __nv_cvt_float_to_fp8(hidden(x), __NV_##saturation, __NV_##format)) \
    IS((unsigned char)expected, __nv_cvt_double_to_fp8(hidden(x), __NV_##saturation, __NV_##format))

__device__ void fp8s() {
    FP8(0x38, 1, NOSAT, E4M3) FP8(0x3c, 1, NOSAT, E5M2) FP8(0x80, -0.0f, NOSAT, E4M3)
    FP8(0x01, 0x1p-9, NOSAT, E4M3) FP8(0x00, 0x1p-10, NOSAT, E4M3) FP8(0x01, 0x1p-16, NOSAT, E5M2)
    FP8(0x7e, 464, NOSAT, E4M3) FP8(0x7f, 465, NOSAT, E4M3) FP8(0xfe, -465, SATFINITE, E4M3)
    FP8(0x7b, 61439, NOSAT, E5M2) FP8(0x7c, 61440, NOSAT, E5M2) FP8(0x7b, 61440, SATFINITE, E5M2)
    FP8(0x7e, infinity, SATFINITE, E4M3) FP8(0xfb, -infinity, SATFINITE, E5M2) FP8(0xfc, -infinity, NOSAT, E5M2)
    FP8(0x7f, not_a_number, SATFINITE, E4M3)

    const float2 floats = {hidden(1.0f), -2};
    const half2 halves = __float22half2_rn(floats);
    const __nv_bfloat162 bfloats = __float22bfloat162_rn(floats);
    const __nv_fp8_storage_t one = 0x38;
    const __nv_fp8x2_storage_t two = 0xc038;
    IS(two, __nv_cvt_float2_to_fp8x2(floats, __NV_NOSAT, __NV_E4M3)) IS(two, __nv_cvt_double2_to_fp8x2({1, -2}, __NV_NOSAT, __NV_E4M3))
    IS(one, __nv_cvt_halfraw_to_fp8(halves.x, __NV_NOSAT, __NV_E4M3)) IS(two, __nv_cvt_halfraw2_to_fp8x2(halves, __NV_NOSAT, __NV_E4M3))
    IS(one, __nv_cvt_bfloat16raw_to_fp8(bfloats.x, __NV_NOSAT, __NV_E4M3))
    IS(two, __nv_cvt_bfloat16raw2_to_fp8x2(bfloats, __NV_NOSAT, __NV_E4M3))
    IS(half(1), half(__nv_cvt_fp8_to_halfraw(one, __NV_E4M3))) IS(halves, half2(__nv_cvt_fp8x2_to_halfraw2(two, __NV_E4M3)))

    const __nv_fp8_e4m3 greatest(hidden(1000));
    IS(448.0f, float(greatest)) IS(half(448), half(greatest)) IS(__nv_bfloat16(448), __nv_bfloat16(greatest))
    IS((signed char)127, (signed char)greatest) TRUE(bool(greatest)) IS(57344.0, double(__nv_fp8_e5m2(hidden(1e9))))
    IS(floats, float2(__nv_fp8x2_e5m2(halves))) IS(halves, half2(__nv_fp8x2_e4m3(floats)))
    IS(make_float4(1, -2, 1, -2), float4(__nv_fp8x4_e5m2(bfloats, bfloats))) IS(0x48444038u, __nv_fp8x4_e4m3(make_float4(1, 2, 3, 4)).__x)
}
