// Five usual kinds of kernel. `COPY` only makes each instance's code differ.
#include <hip/hip_runtime.h>

template <int COPY> __global__ void gelu(unsigned n, const float* x, const float* bias, float* y) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i >= n) return;
    float value = x[i] * COPY + (bias ? bias[i] : 0);
    y[i] = 0.5f * value * (1 + tanhf(0.79788f * (value + 0.044715f * value * value * value)));
}

template <int COPY> __global__ void softmax(unsigned width, float* y) {
    extern __shared__ float row[];
    __shared__ float sums[128];
    y += blockIdx.x * (size_t)width;
    float sum = 0;
    for (unsigned i = threadIdx.x; i < width; i += 128) sum += row[i] = expf(y[i] * COPY);
    sums[threadIdx.x] = sum;
    for (unsigned half = 64; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    __syncthreads();
    for (unsigned i = threadIdx.x; i < width; i += 128) y[i] = row[i] / sums[0];
}

template <int COPY>
__global__ void product(unsigned m, unsigned n, unsigned k, const float* a, const float* b, float* c) {
    __shared__ float left[16][16], right[16][16];
    unsigned x = threadIdx.x, y = threadIdx.y;
    size_t row = blockIdx.y * 16ul + y, column = blockIdx.x * 16ul + x;
    float sum = COPY;
    for (size_t start = 0; start < k; start += 16) {
        left[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
        right[y][x] = column < n && start + y < k ? b[(start + y) * n + column] : 0;
        __syncthreads();
        for (int i = 0; i < 16; i++) sum += left[y][i] * right[i][x];
        __syncthreads();
    }
    if (row < m && column < n) c[row * n + column] = sum;
}

template <int COPY> __global__ void rotate(unsigned tokens, unsigned heads, unsigned size, float base, float* y) {
    unsigned i = 2 * (blockIdx.x * blockDim.x + threadIdx.x);
    if (i >= tokens * heads * size) return;
    float angle = i / (heads * size) * powf(base * COPY, -(float)(i % size) / size);
    float a = y[i], b = y[i + 1];
    y[i] = a * cosf(angle) - b * sinf(angle);
    y[i + 1] = a * sinf(angle) + b * cosf(angle);
}

template <int COPY> __global__ void histogram(unsigned n, const unsigned char* x, unsigned* bins) {
    __shared__ unsigned own[256];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (size_t i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) atomicAdd(&own[x[i]], 1u);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], own[threadIdx.x] * COPY);
}
