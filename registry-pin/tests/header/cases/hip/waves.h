// The wave functions with the mask of all lanes. ../documented.h has other masks.

VALUES(distances, int, 0, 1, 5, 31, 32, 70, -1)

template <class Type> __device__ void shuffles_of(Type value, int distance, int width) {
    const unsigned long long all = ~0ull;
    GIVEN(value, distance, width);
    EXACT(__shfl_sync(all, value, distance, width)) EXACT(__shfl_xor_sync(all, value, distance, width))
    EXACT(__shfl_up_sync(all, value, distance, width)) EXACT(__shfl_down_sync(all, value, distance, width))
}

__device__ void masks_of_all_lanes() {
    const unsigned long long all = ~0ull;
    const int thread = thread_number();
    for (int distance : distances()) {
        shuffles_of(thread, distance, warpSize);
        shuffles_of(thread, distance, 8);
        const int vote = thread < distance ? -2 : 0;
        EXACT(__ballot_sync(all, vote)) EXACT(__any_sync(all, vote)) EXACT(__all_sync(all, vote)) EXACT(__ballot64(vote))
    }
    shuffles_of(thread / 3.0, 1, 32);
    shuffles_of(half(thread), 1, 32);
    shuffles_of(__hip_bfloat16(thread), 1, 32);
    shuffles_of(__hip_bfloat162(thread, -thread), 1, 32);
    __syncwarp(all);
    EXACT((unsigned long long)__lanemask_lt()) EXACT((unsigned long long)__lanemask_eq())
}
