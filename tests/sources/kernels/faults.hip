// Kernels with one fault each. Tests find the line at fault by the comment on it.

#include <hip/hip_runtime.h>

extern "C" __global__ void copy_each(const unsigned* from, unsigned* to) {
    unsigned value = from[threadIdx.x]; // copy_each reads
    to[threadIdx.x] = value; // copy_each writes
}

extern "C" __global__ void copy_each_later(const unsigned* from, unsigned* to) {
    to[threadIdx.x + 1] = from[threadIdx.x];
}

template <class T> __global__ void clear_through_n(unsigned n, T* values) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i <= n) values[i] = 0; // one too many
}

template __global__ void clear_through_n<unsigned>(unsigned, unsigned*);
template __global__ void clear_through_n<float>(unsigned, float*);

extern "C" __global__ void write_to_const(const unsigned* values) {
    *const_cast<unsigned*>(values) = 5; // casts const away
}

extern "C" __global__ void write_at_number(unsigned long long address) {
    *reinterpret_cast<unsigned*>(address) = 5;
}

extern "C" __global__ void reverse_without_barrier(unsigned* values) {
    __shared__ unsigned tile[128];
    tile[threadIdx.x] = values[threadIdx.x]; // before the missing barrier
    values[threadIdx.x] = tile[127 - threadIdx.x]; // after the missing barrier
}

extern "C" __global__ void any_block_wins(unsigned* winner) { *winner = blockIdx.x + 1; }

// Only the first `count` parts are set.
extern "C" __global__ void sum_parts(unsigned count, unsigned* out) {
    __shared__ unsigned parts[48];
    if (threadIdx.x < count) parts[threadIdx.x] = 2;
    __syncthreads();
    unsigned sum = 0;
    for (unsigned i = 0; i < 48; i++) sum += parts[i];
    if (threadIdx.x == 0) *out = sum;
}

// The lane that gets the lock waits at the end of the loop for the lanes that want it.
extern "C" __global__ void lock_in_every_lane(unsigned* lock, unsigned* count) {
    while (atomicCAS(lock, 0u, 1u) != 0) {}
    ++*count;
    __threadfence();
    atomicExch(lock, 0u);
}
