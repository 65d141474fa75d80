// The math that comes from the device libraries, and that C's library lacks.

VALUES(arguments, double, 0.0, -0.0, 1e-30, 0.001, 0.3, 0.5, -0.5, 0.75, 0.999, 1.0, -1.0, 1.5, 2.0, -2.25, 7.0, 30.0,
       __builtin_inf(), -__builtin_inf(), __builtin_nan(""))

#define IN_BOTH_TYPES(name, ...) CLOSE(name##f(__VA_ARGS__)) CLOSE(name(__VA_ARGS__))

__device__ void special_math() {
    for (double x : arguments()) {
        GIVEN(x);
        IN_BOTH_TYPES(sinpi, x) IN_BOTH_TYPES(cospi, x) IN_BOTH_TYPES(erfinv, x) IN_BOTH_TYPES(erfcinv, x)
        IN_BOTH_TYPES(erfcx, x) IN_BOTH_TYPES(normcdf, x) IN_BOTH_TYPES(normcdfinv, x) IN_BOTH_TYPES(rcbrt, x)
        IN_BOTH_TYPES(cyl_bessel_i0, x) IN_BOTH_TYPES(cyl_bessel_i1, x)
        IN_BOTH_TYPES(powi, x, -3) IN_BOTH_TYPES(rhypot, x, 2)
        IN_BOTH_TYPES(norm3d, x, 2, -3) IN_BOTH_TYPES(rnorm3d, x, 2, -3)
        IN_BOTH_TYPES(norm4d, x, 2, -3, 4) IN_BOTH_TYPES(rnorm4d, x, 2, -3, 4)
        const float floats[] = {float(x), 2, -3};
        const double doubles[] = {x, 2, -3};
        CLOSE(normf(3, floats)) CLOSE(rnormf(3, floats)) CLOSE(norm(3, doubles)) CLOSE(rnorm(3, doubles))
        float2 of_float;
        double2 of_double;
        sincospif(x, &of_float.x, &of_float.y);
        sincospi(x, &of_double.x, &of_double.y);
        CLOSE(of_float) CLOSE(of_double)
        EXACT(__dadd_rn(x, 0.1)) EXACT(__dsub_rn(x, 0.1)) EXACT(__dmul_rn(x, 0.1)) EXACT(__ddiv_rn(x, 0.1))
        EXACT(__drcp_rn(x)) CLOSE(__dsqrt_rn(x)) EXACT(__fma_rn(x, 0.1, -0.03))
    }
}
