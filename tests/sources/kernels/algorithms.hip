#include <hip/hip_runtime.h>

// This stays a real call.
__attribute__((noinline)) __device__ inline float combine(float product, float y) {
    return product + y;
}

extern "C" __global__ void saxpy(unsigned n, float a, const float* x, float* y) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = combine(a * x[i], y[i]);
}

// One sum for each block: shuffles within each wave, then dynamic shared memory across them.
template <class T> __global__ void reduce(unsigned n, const T* values, T* sums) {
    extern __shared__ char memory[];
    T* of_wave = reinterpret_cast<T*>(memory);

    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    T sum = i < n ? values[i] : 0;
    for (int distance = warpSize / 2; distance > 0; distance /= 2) sum += __shfl_down(sum, distance);
    if (threadIdx.x % warpSize == 0) of_wave[threadIdx.x / warpSize] = sum;
    __syncthreads();

    if (threadIdx.x != 0) return;
    for (unsigned wave = 1; wave * warpSize < blockDim.x; wave++) sum += of_wave[wave];
    sums[blockIdx.x] = sum;
}

template __global__ void reduce<unsigned>(unsigned, const unsigned*, unsigned*);
template __global__ void reduce<double>(unsigned, const double*, double*);

extern "C" __global__ void transpose(unsigned rows, unsigned columns, const float* __restrict__ from,
                                     float* __restrict__ to) {
    __shared__ float tile[TILE][TILE + 1];
    unsigned top = blockIdx.y * TILE, left = blockIdx.x * TILE, x = threadIdx.x, y = threadIdx.y;
    if (top + y < rows && left + x < columns) tile[y][x] = from[(top + y) * columns + left + x];
    __syncthreads();
    if (left + y < columns && top + x < rows) to[(left + y) * rows + top + x] = tile[x][y];
}

extern "C" __global__ void __launch_bounds__(TILE * TILE)
matmul(unsigned n, const float* a, const float* b, float* c) {
    __shared__ float of_a[TILE][TILE], of_b[TILE][TILE];
    unsigned x = threadIdx.x, y = threadIdx.y;
    unsigned row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (unsigned start = 0; start < n; start += TILE) {
        of_a[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0;
        of_b[y][x] = column < n && start + y < n ? b[(start + y) * n + column] : 0;
        __syncthreads();
        for (unsigned k = 0; k < TILE; k++) sum += of_a[y][k] * of_b[k][x];
        __syncthreads();
    }
    if (row < n && column < n) c[row * n + column] = sum;
}

extern "C" __global__ void histogram(unsigned n, const unsigned char* bytes, unsigned* counts) {
    __shared__ unsigned of_block[256];
    for (unsigned bin = threadIdx.x; bin < 256; bin += blockDim.x) of_block[bin] = 0;
    __syncthreads();
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        atomicAdd(&of_block[bytes[i]], 1);
    }
    __syncthreads();
    for (unsigned bin = threadIdx.x; bin < 256; bin += blockDim.x) atomicAdd(&counts[bin], of_block[bin]);
}
