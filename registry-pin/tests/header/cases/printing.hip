// Kernels that print, and are run more than once or not to their end.
#include <assert.h>
#include <hip/hip_runtime.h>

#define KERNEL(name) extern "C" __global__ void name([[maybe_unused]] unsigned* cell)

// Its read of unset LDS is a doubt that takes more runs, and each block waits for its turn at the atomic.
KERNEL(is_run_again) {
    __shared__ volatile int unset;
    (void)+unset;
    if (threadIdx.x % 3 == 0) printf("%u.%u ", blockIdx.x, threadIdx.x);
    if (threadIdx.x == 0) atomicAdd(cell, 1);
}

KERNEL(traps) {
    printf("%u ", blockIdx.x);
    assert(blockIdx.x != 2);
}

// On a GPU the atomics of `printf` may order the two stores, but only by chance.
KERNEL(races) {
    printf("before");
    *cell = blockIdx.x;
    printf("after");
}

KERNEL(prints_unset) {
    __shared__ volatile int unset;
    printf("%d", unset);
}

KERNEL(lacks_argument) { printf("%d and %d", 1); }
KERNEL(writes_count) { printf("%n", cell); }
KERNEL(is_too_wide) { printf("%*d", 2000000000, 1); }
KERNEL(pads_text) { printf("%20s %d", "short", 1); }
KERNEL(floods) { printf("%4000d", 1); }
