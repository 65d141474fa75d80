#include <hip/hip_runtime.h>

extern "C" __global__ void shuffles(int width, long long* out) {
    long long mine = (1ll << 40) + threadIdx.x;
    out += 4 * threadIdx.x;
    out[0] = __shfl(mine, 3, width);
    out[1] = __shfl_up(mine, 2, width);
    out[2] = __shfl_down(mine, 2, width);
    out[3] = __shfl_xor(mine, 5, width);
}

// Every fourth thread leaves before the others vote.
extern "C" __global__ void votes(unsigned long long* out) {
    unsigned i = threadIdx.x;
    out += 5 * i;
    if (i % 4 == 3) return;
    out[0] = __ballot(i % 2);
    out[1] = __any(i == 1);
    out[2] = __all(i % 4 != 3);
    out[3] = __syncthreads_count(i % 4 == 0);
    out[4] = warpSize;
}

// The first wave waits for the last thread.
extern "C" __global__ void wait_for_a_later_wave(unsigned* flag, unsigned* out) {
    if (threadIdx.x == blockDim.x - 1) atomicExch(flag, 7);
    if (threadIdx.x < warpSize) {
        while (atomicAdd(flag, 0) == 0) {}
        out[threadIdx.x] = atomicAdd(flag, 0);
    }
}

extern "C" __global__ void wait_for_a_later_block(unsigned* arrived) {
    if (threadIdx.x == 0) atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < gridDim.x) {}
}

// The threads before `split` take one branch, and the rest the other.
extern "C" __global__ void barrier_in_each_branch(unsigned split, unsigned* out) {
    __shared__ unsigned message;
    if (threadIdx.x < split) {
        __syncthreads();
        out[threadIdx.x] = message;
    } else {
        if (threadIdx.x == split) message = 9;
        __syncthreads();
    }
}
