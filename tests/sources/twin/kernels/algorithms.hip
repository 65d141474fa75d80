#include <hip/hip_runtime.h>

// Subtracts, where the other crate's function of this name adds.
__attribute__((noinline)) __device__ inline float combine(float product, float y) {
    return product - y;
}

extern "C" __global__ void saxpy(unsigned n, float a, const float* x, float* y) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = combine(a * x[i], y[i]);
}

extern "C" __global__ void wave_sums(unsigned long long* out) {
    unsigned sum = threadIdx.x;
    for (int mask = 1; mask < warpSize; mask *= 2) sum += __shfl_xor(sum, mask);
    out[2 * threadIdx.x] = sum;
    out[2 * threadIdx.x + 1] = __ballot(threadIdx.x % 2);
}
