// Kernels whose results are decided by the GPU's compiler or by the GPU, and not by C++ alone.

#include <hip/hip_runtime.h>

__device__ int take_ticket(int& last) { return ++last; }
__device__ int two_digits(int tens, int ones) { return 10 * tens + ones; }

extern "C" __global__ void argument_order(int* out) {
    int last = 0;
    *out = two_digits(take_ticket(last), take_ticket(last));
}

// A `long double` has 8 bytes on a GPU.
extern "C" __global__ void fill_long_doubles(unsigned n, long double* out) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = 0.75;
}

// Means to count the threads, but takes a wave for 32 lanes.
extern "C" __global__ void count_threads_by_32(int* total) {
    int count = 1;
    for (int distance = 1; distance < 32; distance *= 2) count += __shfl_xor(count, distance);
    if (threadIdx.x % warpSize == 0) atomicAdd(total, count);
}

__device__ int active_lanes() { return __popcll(__ballot(1)); }

// The two calls are two votes, though they are one line of the helper.
extern "C" __global__ void vote_twice(int* out) {
    int in_the_branch = 0;
    if (threadIdx.x < 7) in_the_branch = active_lanes();
    out[2 * threadIdx.x] = in_the_branch;
    out[2 * threadIdx.x + 1] = active_lanes();
}

// The array is declared as floats, and used as vectors.
extern "C" __global__ void swap_vectors(const float4* in, float4* out) {
    __shared__ float tile[4 * 64];
    float4* vectors = reinterpret_cast<float4*>(tile);
    vectors[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = vectors[63 - threadIdx.x];
}
