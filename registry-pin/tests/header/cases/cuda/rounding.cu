// Each thread takes three numbers, and gives the results that rounding.rs lists.

extern "C" __global__ void floats(const float* inputs, float* results) {
    const int thread = blockIdx.x * blockDim.x + threadIdx.x;
    const float a = inputs[3 * thread], b = inputs[3 * thread + 1], c = inputs[3 * thread + 2];
    const float own[] = {
        __fadd_rn(__fmul_rn(a, b), c), __fmul_rn(a, b) + c, __fsub_rn(a * b, c), __fsub_rn(__fadd_rn(a, b), b),
        __fmaf_rn(a, b, c), __fdiv_rn(a, b), __fdiv_rn(a, 3), __frcp_rn(a), __fsqrt_rn(fabsf(a)), __frsqrt_rn(fabsf(a)),
    };
    memcpy(results + thread * 10, own, sizeof own);
}

extern "C" __global__ void doubles(const double* inputs, double* results) {
    const int thread = blockIdx.x * blockDim.x + threadIdx.x;
    const double a = inputs[3 * thread], b = inputs[3 * thread + 1], c = inputs[3 * thread + 2];
    const double own[] = {
        __dadd_rn(__dmul_rn(a, b), c), __dmul_rn(a, b) + c, __dsub_rn(a * b, c), __dsub_rn(__dadd_rn(a, b), b),
        __fma_rn(a, b, c), __ddiv_rn(a, b), __ddiv_rn(a, 3), __drcp_rn(a), __dsqrt_rn(fabs(a)),
    };
    memcpy(results + thread * 9, own, sizeof own);
}
