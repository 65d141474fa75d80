// What every thread of a block of two waves sees.

#define AXES(name) EXACT(name.x) EXACT(name.y) EXACT(name.z) EXACT(dim3(name))

__device__ void indices() {
    GIVEN(thread_number());
    AXES(threadIdx) AXES(blockIdx) AXES(blockDim) AXES(gridDim)
    EXACT(hipThreadIdx_x) EXACT(hipThreadIdx_y) EXACT(hipThreadIdx_z)
    EXACT(hipBlockIdx_x) EXACT(hipBlockIdx_y) EXACT(hipBlockIdx_z)
    EXACT(hipBlockDim_x) EXACT(hipBlockDim_y) EXACT(hipBlockDim_z)
    EXACT(hipGridDim_x) EXACT(hipGridDim_y) EXACT(hipGridDim_z)
    EXACT(+warpSize) EXACT(__lane_id())
}

__device__ void barriers() {
    __shared__ int numbers[128];
    const int thread = thread_number();
    numbers[thread] = thread + 1;
    __syncwarp();
    EXACT(numbers[thread ^ 1])
    __syncthreads();
    EXACT(numbers[2 * warpSize - 1 - thread])
    TYPE(__threadfence_block(), __threadfence(), __threadfence_system(), 0)
}

VALUES(voter_counts, int, 0, 1, 32, 33, 64, 128)

__device__ void votes() {
    for (int voters : voter_counts()) {
        const int vote = thread_number() < voters ? -2 : 0;
        GIVEN(thread_number(), voters);
        EXACT(__ballot(vote)) EXACT(__any(vote)) EXACT(__all(vote)) EXACT(__activemask())
        EXACT(__syncthreads_count(vote)) EXACT(__syncthreads_and(vote)) EXACT(__syncthreads_or(vote))
    }
}

VALUES(distances, int, 0, 1, 5, 31, 32, 70, -1, -9)
VALUES(widths, int, 1, 8, 32)

template <class Type> __device__ void shuffles_of(Type value, int distance) {
    GIVEN(value, distance);
    EXACT(__shfl(value, distance)) EXACT(__shfl_xor(value, distance))
    EXACT(__shfl_up(value, distance)) EXACT(__shfl_down(value, distance))
}

__device__ int tickets;

// The other lanes shuffle a variable that they never set.
__device__ __noinline__ int ticket_of_the_wave() {
    int ticket;
    if (__lane_id() == 0) ticket = atomicAdd(&tickets, 1);
    return __shfl(ticket, 0);
}

__device__ void shuffles() {
    const int thread = thread_number();
    for (int distance : distances()) {
        shuffles_of(thread, distance);
        for (int width : widths()) {
            GIVEN(thread, distance, width);
            EXACT(__shfl(thread, distance, width)) EXACT(__shfl_xor(thread, distance, width))
            EXACT(__shfl_up(thread, distance, width)) EXACT(__shfl_down(thread, distance, width))
        }
    }
    shuffles_of(thread % 3 == 0, 1);
    shuffles_of((unsigned char)(200 + thread), 1);
    shuffles_of(short(-thread), 1);
    shuffles_of(0u - thread, 1);
    shuffles_of(-0x100000001ll * thread, 1);
    shuffles_of(thread / 3.0f, 1);
    shuffles_of(thread / 3.0, 1);
    shuffles_of(__half(thread), 1);
    shuffles_of(make_half2(thread, -thread), 1);

    GIVEN(thread);
    EXACT(ticket_of_the_wave())
    __syncthreads();
    EXACT(tickets)
}
