// The grid's barrier. This compiles as CUDA and as HIP.
#if defined(__CUDACC__)
#include <cooperative_groups.h>
#else
#include <hip/hip_runtime.h>

#include <hip/hip_cooperative_groups.h>
#endif

// Moves each value to the next block's thread, three times over. With a barrier missing, that is a race.
extern "C" __global__ void rotate(unsigned* values) {
    const auto grid = cooperative_groups::this_grid();
    for (int round = 0; round < 3; round++) {
        const unsigned value = values[grid.thread_rank()];
        grid.sync();
        values[(grid.thread_rank() + blockDim.x) % grid.size()] = value;
        grid.sync();
    }
}
