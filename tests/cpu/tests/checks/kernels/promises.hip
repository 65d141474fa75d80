// The kernels of `promises.rs`.
#include <library.h>

#define KERNEL extern "C" __global__ void

// Takes longer in some blocks than in others, so that cores overtake each other.
static __device__ unsigned scramble(unsigned value) {
    for (int round = 0; round < 20 + blockIdx.x * 7 % 11 * 20; round++) value = value * 1664525 + (value >> 13) + 1;
    return value;
}

KERNEL independent(unsigned* y) { y[global_id()] = scramble(global_id()); }

KERNEL float_sums(float* y) { atomicAdd(&y[threadIdx.x % 4], 1.0f / (1 + scramble(global_id()) % 1000)); }

KERNEL tickets(unsigned* y) {
    unsigned value = scramble(global_id());
    if (value % 3 == 0) y[1 + atomicAdd(y, 1)] = value;
}

KERNEL racing_updates(unsigned* y) {
    unsigned value = scramble(global_id());
    y[value % 4096] = y[value % 4093] * 3 + value;
}

KERNEL late_race(unsigned* y) { y[global_id() % (200 * 64)] = scramble(global_id()); }

// Many blocks are at fault, and all have written before.
KERNEL late_overruns(unsigned* y) {
    y[global_id()] = scramble(global_id());
    if (blockIdx.x >= 150 && blockIdx.x % 7 == 0) y[-1 - int(threadIdx.x)] = 1;
}

KERNEL late_trap(unsigned* y) {
    atomicAdd(&y[threadIdx.x], scramble(global_id()));
    if (blockIdx.x == 222) __builtin_trap();
}

KERNEL late_unset_lds(unsigned* y) {
    __shared__ unsigned tile[64];
    if (blockIdx.x < 180 || threadIdx.x > 0) tile[threadIdx.x] = scramble(global_id());
    __syncthreads();
    y[global_id()] = tile[63 - threadIdx.x];
}

KERNEL late_wait(unsigned* y) {
    y[1 + global_id() / 2 * 2] = scramble(global_id() / 2);
    while (blockIdx.x == 222 && atomicAdd(y, 0) != 12345) {}
}

__device__ unsigned launches;

KERNEL counts_then_stores(unsigned** rows, int index) {
    launches += 1;
    rows[0][0] += 1;
    __threadfence();
    rows[1][index] = 1;
}

KERNEL copy_one(const int* from, int* to, int from_index, int to_index) {
    if (blockIdx.x == 2 && threadIdx.x == 37) to[to_index] = from[from_index];
}

KERNEL increment(unsigned* y) { y[global_id()] += 1; }

KERNEL counts_its_tries(unsigned* y) {
    unsigned tries = 0;
    while (atomicAdd(y, 0) != 12345) tries++;
    y[1 + global_id()] = tries;
}

KERNEL counts_on_from_the_block_before(unsigned* y) {
    if (threadIdx.x == 0) y[blockIdx.x + 1] = y[blockIdx.x] + 1;
}

struct Node {
    const Node* next;
    long value;
};

KERNEL sum_of_a_list(const Node* node, long* sum) {
    for (; node; node = node->next) *sum += node->value;
}

KERNEL writes_a_byte_of_its_stack(unsigned offset) {
    // This gives it a stack of a few bytes, so a bound that was rounded up would show.
    volatile int word = 0;
    *(volatile __attribute__((address_space(5))) char*)offset = 1;
}

KERNEL reads_a_register_before_it_is_set(unsigned* y) {
    unsigned value;
    asm volatile("v_mov_b32 %0, v40\n v_mov_b32 v40, 0" : "=v"(value) : : "v40");
    y[global_id()] = value;
}
