// Each warp of a block of two takes a branch of its own.

extern "C" __global__ void shuffle_in_each_warp(unsigned* out) {
    const unsigned thread = threadIdx.x;
    if (thread < warpSize) {
        out[thread] = __reduce_add_sync(~0u, thread) + __shfl_sync(~0u, thread, 3);
    } else {
        out[thread] = __ballot_sync(~0u, thread % 32 < 2) + __shfl_down_sync(~0u, thread, 31);
    }
}

extern "C" __global__ void barrier_in_each_warp(unsigned* out) {
    if (threadIdx.x < warpSize) {
        __syncthreads();
    } else {
        __syncthreads();
    }
    out[threadIdx.x] = __CUDA_ARCH__ + __AMDGCN_WAVEFRONT_SIZE;
}

extern "C" __global__ void give_up(unsigned* out) {
    __syncthreads();
    if (threadIdx.x == 40) __trap();
    out[threadIdx.x] = 1;
}
