// Kernels that never end, and traps.

// <<<1, 64>>>(zeros(1), zeros(1)) gives 64
KERNEL(lanes_contend_for_a_lock)(int* mutex, int* total) {
    for (int turn = 0; turn < (planted ? 1 : warpSize); turn++) {
        if (planted || __lane_id() == turn) {
            while (atomicCAS(mutex, 0, 1) != 0) {} // fault: stuck
            __threadfence();
            *total += 1;
            __threadfence();
            atomicExch(mutex, 0);
        }
        __syncwarp();
    }
}

// <<<4, 64>>>(ints(4), zeros(1), zeros(1))
KERNEL(returns_with_the_lock)(const int* x, int* mutex, int* total) {
    if (threadIdx.x != 0) return;
    while (atomicExch(mutex, 1) != 0) {} // fault: stuck
    __threadfence();
    int value = x[blockIdx.x];
    if (planted && value % 2) return;
    *total += value;
    __threadfence();
    atomicExch(mutex, 0);
}

// <<<4, 64>>>(zeros(5))
KERNEL(first_block_waits_too)(int* flags) {
    if (threadIdx.x != 0) return;
    if (planted || blockIdx.x > 0) {
        while (load_acquire(&flags[blockIdx.x]) == 0) __builtin_amdgcn_s_sleep(1); // fault: stuck
    }
    store_release(&flags[blockIdx.x + 1], 1);
}

// <<<4, 128>>>(zeros(1)) cooperative
KERNEL(grid_barrier_counts_threads)(int* arrived) {
    if (threadIdx.x == 0) {
        atomicAdd(arrived, 1);
        int everyone = planted ? gridDim.x * blockDim.x : gridDim.x;
        while (load_acquire(arrived) < everyone) {} // fault: stuck
    }
    __syncthreads();
}

// No GPU holds so many blocks at once.
// <<<20000, 64>>>(zeros(1))
KERNEL(grid_barrier_in_a_plain_launch)(int* arrived) {
    if (threadIdx.x != 0) return;
    atomicAdd(arrived, 1);
    while (planted && load_acquire(arrived) < gridDim.x) {} // fault: stuck
}

// <<<1, 128>>>(zeros(1)) gives 1
KERNEL(flag_set_after_the_barrier)(int* y) {
    __shared__ volatile int ready;
    int t = threadIdx.x;
    if (t == 0) ready = 0;
    __syncthreads();
    if (!planted && t == 64) ready = 1;
    while (t == 0 && ready == 0) {} // fault: stuck
    __syncthreads();
    if (planted && t == 64) ready = 1;
    if (t == 0) *y = ready;
}

// <<<1, 64>>>(ints(64), zeros(64))
KERNEL(search_that_stops_narrowing)(const int* x, int* y) {
    int wanted = x[threadIdx.x], low = 0, high = 100;
    while (low < high) { // fault: stuck
        int middle = (low + high) / 2; // fault: stuck
        if (middle * middle < wanted) low = planted ? middle : middle + 1; // fault: stuck
        else high = middle;
    }
    y[threadIdx.x] = low;
}

// <<<1, 64>>>(ints(64), zeros(32))
KERNEL(probes_a_full_table)(const int* keys, int* slots) {
    int key = keys[threadIdx.x] + 1, slot = key % 32;
    for (int tries = 0; planted || tries < 32; tries++) { // fault: stuck
        if (atomicCAS(&slots[slot], 0, key) == 0) break; // fault: stuck
        slot = (slot + 1) & 31; // fault: stuck
    }
}

// <<<1, 64>>>(zeros(64), 101)
KERNEL(steps_over_its_end)(unsigned* y, unsigned long long n) {
    unsigned hash = threadIdx.x;
    for (unsigned long long i = 0; planted ? i != n : i < n; i += 2) hash = hash * 31 ^ i; // fault: out of steps
    y[threadIdx.x] = hash;
}

// <<<2, 64>>>(ints(128), zeros(100))
KERNEL(failed_check)(const int* x, int* y) {
    int value = x[global_id()];
    if (value >= (planted ? 90 : 100)) __builtin_trap(); // fault: trap
    atomicAdd(&y[value], 1);
}

static __device__ __attribute__((noinline)) int checked_quotient(int a, int b) {
    if (b == 0) __builtin_trap(); // fault of trap_in_callee: trap
    return a / b;
}

// <<<3, 64>>>(zeros(192))
KERNEL(trap_in_callee)(int* y) {
    y[global_id()] = checked_quotient(1000, (planted ? 150 : 200) - global_id());
}
