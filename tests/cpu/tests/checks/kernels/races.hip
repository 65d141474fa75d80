// Races between blocks and between lanes, and misused atomics, fences and locks.

// <<<4, 64>>>(zeros(1)) gives 8064
KERNEL(total_without_atomic)(int* total) {
    int sum = wave_sum(threadIdx.x);
    if (threadIdx.x % warpSize != 0) return;
    if (planted) *total += sum; // fault: race
    else atomicAdd(total, sum);
}

// <<<4, 64>>>(ints(256), zeros(256))
KERNEL(block_offset_forgotten)(const int* x, int* y) {
    int value = x[global_id()];
    y[planted ? threadIdx.x : global_id()] = value; // fault: race
}

// <<<4, 64>>>(zeros(257), zeros(257))
KERNEL(stencil_in_place)(int* x, int* y) {
    int i = global_id();
    int right = x[i + 1]; // fault: race
    __syncthreads();
    (planted ? x : y)[i] = right + 1; // fault: race
}

// <<<4, 64>>>(zeros(256), zeros(256))
KERNEL(block_barrier_for_the_grid)(int* staged, int* y) {
    int i = global_id();
    staged[i] = i + 1; // fault: race
    __syncthreads();
    y[i] = staged[planted ? 255 - i : i ^ 63]; // fault: race
}

// <<<200, 64>>>(zeros(12800))
KERNEL(ring_of_distant_blocks)(int* y) {
    int slot = planted ? blockIdx.x % 199 : blockIdx.x;
    y[slot * 64 + threadIdx.x] = blockIdx.x + 1; // fault: race
}

// <<<2, 1>>>(zeros(2))
KERNEL(values_differ_only_in_their_last_byte)(int* y) {
    y[planted ? 0 : blockIdx.x] = blockIdx.x << 24; // fault: race
}

// <<<2, 64>>>(zeros(32))
KERNEL(bytes_through_whole_words)(unsigned* y) {
    int word = threadIdx.x, byte = blockIdx.x;
    if (word >= 32) return;
    if (planted) y[word] |= 1u << 8 * byte; // fault: race
    else ((unsigned char*)y)[4 * word + byte] = 1;
}

// <<<1, 32>>>(ints(32), zeros(1))
KERNEL(every_lane_stores_its_sum)(const int* x, int* y) {
    int sum = x[threadIdx.x];
    for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down(sum, distance, 32);
    if (planted || threadIdx.x == 0) *y = sum; // fault: race
}

// <<<1, 32>>>(ints(32), zeros(32))
KERNEL(lanes_scatter_to_one_slot)(const int* x, int* y) {
    __shared__ int slots[32];
    int t = threadIdx.x;
    slots[t] = 0;
    __syncthreads();
    if (planted) slots[x[t] % 8] = t; // fault: race
    else atomicMax(&slots[x[t] % 8], t);
    __syncthreads();
    y[t] = slots[t];
}

// <<<1, 256>>>(ints(256), zeros(100))
KERNEL(histogram_without_atomic)(const int* x, int* bins) {
    int bin = x[threadIdx.x];
    if (planted) bins[bin] += 1; // fault: race
    else atomicAdd(&bins[bin], 1);
}

// <<<4, 64>>>(zeros(1)) gives 256
KERNEL(total_cleared_by_first_block)(int* total) {
    if (planted && global_id() == 0) *total = 0; // fault: race
    __syncthreads();
    atomicAdd(total, 1); // fault: race
}

// <<<4, 64>>>(zeros(1), zeros(256))
KERNEL(counter_read_after_atomic)(int* count, int* y) {
    int slot = atomicAdd(count, 1); // fault: race
    if (planted) slot = *count - 1; // fault: race
    y[global_id()] = slot;
}

// <<<4, 64>>>(ints(256), zeros(1), zeros(256))
KERNEL(maximum_used_too_soon)(const int* x, int* maximum, int* y) {
    int value = x[global_id()];
    atomicMax(maximum, value); // fault: race
    __syncthreads();
    if (planted) value -= *maximum; // fault: race
    y[global_id()] = value;
}

// <<<4, 64>>>(zeros(1), zeros(256))
KERNEL(race_after_counting)(int* visits, int* y) {
    atomicAdd(visits, 1);
    y[planted ? threadIdx.x : global_id()] = blockIdx.x + 1; // fault: race
}

// <<<4, 64>>>(zeros(1), zeros(256))
KERNEL(race_after_a_ticket)(int* tickets, int* y) {
    int ticket = atomicAdd(tickets, 1);
    y[planted ? ticket % 64 : ticket] = ticket + 1; // fault: race
}

// <<<1, 128>>>(zeros(128))
KERNEL(barrier_forgotten_around_a_ticket)(int* y) {
    __shared__ int tickets, tile[128];
    int t = threadIdx.x;
    if (t == 0) tickets = 0;
    __syncthreads();
    int ticket = atomicAdd(&tickets, 1);
    tile[t] = ticket; // fault: race
    if (!planted) __syncthreads();
    y[t] = tile[t ^ 64]; // fault: race
}

// <<<8, 64>>>(zeros(8), zeros(1), zeros(1)) gives 36
KERNEL(last_block_without_fence)(int* sums, unsigned* done, int* total) {
    __shared__ bool is_last;
    if (threadIdx.x == 0) {
        sums[blockIdx.x] = blockIdx.x + 1; // fault: race
        if (!planted) __threadfence();
        is_last = atomicInc(done, gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    if (!is_last) return;
    __threadfence();
    if (threadIdx.x < gridDim.x) atomicAdd(total, sums[threadIdx.x]); // fault: race
}

// <<<4, 128>>>(zeros(512), zeros(1), zeros(1)) gives 512
KERNEL(last_block_without_barrier)(int* parts, int* done, int* total) {
    __shared__ bool is_last;
    parts[global_id()] = 1; // fault: race
    __threadfence();
    if (!planted) __syncthreads();
    if (threadIdx.x == 0) is_last = atomicAdd(done, 1) == gridDim.x - 1;
    __syncthreads();
    if (!is_last) return;
    __threadfence();
    int sum = 0;
    for (int block = 0; block < gridDim.x; block++) sum += parts[block * 128 + threadIdx.x]; // fault: race
    atomicAdd(total, sum);
}

// <<<2, 64>>>(zeros(1), zeros(1), zeros(1)) gives 42
KERNEL(message_without_fence)(int* message, int* flag, int* y) {
    if (threadIdx.x != 0) return;
    if (blockIdx.x == 0) {
        *message = 42; // fault: race
        if (!planted) __threadfence();
        atomicExch(flag, 1);
    } else {
        while (atomicAdd(flag, 0) == 0) {}
        __threadfence();
        *y = *message; // fault: race
    }
}

// <<<2, 64>>>(zeros(1), zeros(1), zeros(1)) gives 42
KERNEL(flag_before_message)(int* message, int* flag, int* y) {
    if (threadIdx.x != 0) return;
    if (blockIdx.x == 0) {
        if (planted) store_release(flag, 1);
        *message = 42; // fault: race
        if (!planted) store_release(flag, 1);
    } else {
        while (load_acquire(flag) == 0) {}
        *y = *message; // fault: race
    }
}

// <<<3, 64>>>(zeros(2), zeros(2), zeros(1)) gives 43
KERNEL(waits_for_the_wrong_flag)(int* messages, int* flags, int* y) {
    if (threadIdx.x != 0) return;
    if (blockIdx.x < 2) {
        messages[blockIdx.x] = 42 + blockIdx.x; // fault: race
        store_release(&flags[blockIdx.x], 1);
    } else {
        while (load_acquire(&flags[planted ? 0 : 1]) == 0) {}
        *y = messages[1]; // fault: race
    }
}

DEVICE void lock(int* mutex) {
    while (atomicCAS(mutex, 0, 1) != 0) {}
    __threadfence();
}

DEVICE void unlock(int* mutex) {
    __threadfence();
    atomicExch(mutex, 0);
}

// <<<4, 128>>>(zeros(1), zeros(1)) gives 8
KERNEL(update_after_unlock)(int* mutex, int* total) {
    if (threadIdx.x % 64 != 0) return;
    lock(mutex);
    int old = *total; // fault: race
    if (planted) unlock(mutex);
    *total = old + 1; // fault: race
    if (!planted) unlock(mutex);
}

// <<<4, 64>>>(zeros(4), zeros(1)) gives 4
KERNEL(each_block_has_its_own_lock)(int* mutexes, int* total) {
    if (threadIdx.x != 0) return;
    int* mutex = &mutexes[planted ? blockIdx.x : 0];
    lock(mutex);
    *total += 1; // fault: race
    unlock(mutex);
}

// <<<4, 64>>>(zeros(1), zeros(1)) gives 4
KERNEL(unlock_without_fence)(int* mutex, int* total) {
    if (threadIdx.x != 0) return;
    lock(mutex);
    *total += 1; // fault: race
    if (planted) atomicExch(mutex, 0);
    else unlock(mutex);
}

// <<<4, 64>>>(ints(4), zeros(1), zeros(1))
KERNEL(test_outside_the_lock)(const int* x, int* mutex, int* best) {
    if (threadIdx.x != 0) return;
    int value = x[blockIdx.x];
    if (planted && value <= *best) return; // fault: race
    lock(mutex);
    if (planted || value > *best) *best = value; // fault: race
    unlock(mutex);
}

// <<<4, 128>>>(zeros(512), zeros(512), 3) cooperative
KERNEL(one_grid_barrier_a_step)(int* cells, int* y, int steps) {
    int i = global_id(), value = i;
    for (int step = 0; step < steps; step++) {
        cells[i] = value; // fault: race
        __ockl_grid_sync();
        value += cells[(i + 128) % 512]; // fault: race
        if (!planted) __ockl_grid_sync();
    }
    y[i] = value;
}

// More atomics than the interpreter usually remembers come before the one that matters.
// <<<40, 64>>>(zeros(2048), zeros(40), zeros(1), zeros(1)) gives 820
KERNEL(last_block_after_many_atomics)(int* bins, int* sums, int* done, int* total) {
    for (int bin = threadIdx.x; bin < 2048; bin += 64) atomicAdd(&bins[bin], 1);
    if (threadIdx.x != 0) return;
    sums[blockIdx.x] = blockIdx.x + 1; // fault: race
    if (!planted) __threadfence();
    if (atomicAdd(done, 1) != gridDim.x - 1) return;
    __threadfence();
    for (int block = 0; block < gridDim.x; block++) *total += sums[block]; // fault: race
}

struct alignas(16) Job {
    int a, b, c, result;
};

// The compiler fetches three fields with a scalar load of all four.
// <<<4, 64>>>(zeros(4), zeros(256))
KERNEL(result_beside_its_inputs)(Job* job, int* y) {
    int value = job->a * job->b + job->c; // fault: race
    y[global_id()] = value;
    if (global_id() == 255) (planted ? job->c : job->result) = value + 1; // fault: race
}
