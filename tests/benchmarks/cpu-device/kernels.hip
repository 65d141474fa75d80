#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

constexpr unsigned TILE = 16, BLOCK = 256;

// `n` is a multiple of the tile.
extern "C" __global__ void product(unsigned n, const float* a, const float* b, float* c) {
    __shared__ float of_a[TILE][TILE], of_b[TILE][TILE];
    unsigned x = threadIdx.x, y = threadIdx.y;
    unsigned row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (unsigned start = 0; start < n; start += TILE) {
        of_a[y][x] = a[row * n + start + x];
        of_b[y][x] = b[(start + y) * n + column];
        __syncthreads();
        for (unsigned k = 0; k < TILE; k++) sum += of_a[y][k] * of_b[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

// A tree in LDS, and one atomic addition for each block.
extern "C" __global__ void total(const float* values, float* sum) {
    __shared__ float partial[BLOCK];
    partial[threadIdx.x] = values[blockIdx.x * BLOCK + threadIdx.x];
    for (unsigned half = BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0) atomicAdd(sum, partial[0]);
}

// 1 + x + ... + x^8, in pairs of halves.
extern "C" __global__ void series(const float* x, float* y) {
    unsigned i = 2 * (blockIdx.x * BLOCK + threadIdx.x);
    __half2 ratio = __floats2half2_rn(x[i], x[i + 1]), one = __float2half2_rn(1), sum = one;
    for (int power = 0; power < 8; power++) sum = __hfma2(sum, ratio, one);
    y[i] = __low2float(sum);
    y[i + 1] = __high2float(sum);
}

extern "C" __global__ void increment(float* y) { y[threadIdx.x] += 1; }
