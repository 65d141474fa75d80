// CUDA's warps have 32 lanes, whatever the GPU's waves have.

// Each warp of a block of two takes a branch of its own.
extern "C" __global__ void shuffle_in_each_warp(unsigned* out) {
    const unsigned thread = threadIdx.x;
    if (thread < warpSize) {
        out[thread] = __reduce_add_sync(~0u, thread) + __shfl_sync(~0u, thread, 3);
    } else {
        out[thread] = __ballot_sync(~0u, thread % 32 < 2) + __shfl_down_sync(~0u, thread, 31);
    }
}

extern "C" __global__ void give_up(unsigned* out) {
    __syncthreads();
    if (threadIdx.x == 40) __trap(); // gives up
    out[threadIdx.x] = 1;
}

extern "C" __global__ void insist_on_even(unsigned value) {
    assert(value % 2 == 0); // insists
}

// Some lanes shuffle under a mask of their own, and then the warp meets again.
extern "C" __global__ void shuffle_among_some(unsigned* out) {
    const bool takes_part = threadIdx.x % 3 == 1;
    const unsigned members = __ballot_sync(~0u, takes_part);
    unsigned value = threadIdx.x;
    if (takes_part) value = __shfl_sync(members, value, 7);
    __syncwarp();
    out[threadIdx.x] = value;
}

// One warp sums 64 values with no barrier, as its lanes move together.
extern "C" __global__ void sum_in_lockstep(unsigned* out) {
    __shared__ volatile unsigned parts[64];
    const unsigned lane = threadIdx.x;
    parts[lane] = lane;
    parts[lane + 32] = lane + 32;
    __syncthreads();
    for (unsigned distance = 32; distance > 0; distance /= 2) parts[lane] += parts[lane + distance];
    if (lane == 0) *out = parts[0];
}
