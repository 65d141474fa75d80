// Right kernels that look like faulty ones.

// The sample in CUDA's guide: the sums are volatile, and only the writers have a fence.
// <<<100, 128>>>(zeros(100), zeros(1), zeros(1)) gives 12800
KERNEL(last_block_with_volatile)(volatile int* sums, unsigned* done, int* total) {
    __shared__ bool is_last;
    int sum = __syncthreads_count(1);
    if (threadIdx.x == 0) {
        sums[blockIdx.x] = sum;
        __threadfence();
        is_last = atomicInc(done, gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    if (!is_last) return;
    if (threadIdx.x < gridDim.x) atomicAdd(total, sums[threadIdx.x]);
    if (threadIdx.x == 0) *done = 0;
}

// Only the thread that counts has a fence. The barrier brings the other waves' stores under it.
// <<<6, 256>>>(zeros(1536), zeros(1), zeros(1)) gives 1536
KERNEL(last_block_with_one_fence)(int* parts, int* done, int* total) {
    __shared__ bool is_last;
    parts[global_id()] = 1;
    __syncthreads();
    if (threadIdx.x == 0) {
        is_last = __hip_atomic_fetch_add(done, 1, __ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_AGENT) == gridDim.x - 1;
    }
    __syncthreads();
    if (!is_last) return;
    for (int block = 0; block < gridDim.x; block++) atomicAdd(total, parts[block * 256 + 255 - threadIdx.x]);
}

enum Status { EMPTY, OWN_SUM, PREFIX };

// Decoupled look-back, with the status and the sum in one word.
// <<<150, 64>>>(zeros(1), zeros(150), zeros(1)) gives 11325
KERNEL(look_back_packed)(int* tickets, int* states, int* total) {
    if (threadIdx.x != 0) return;
    int tile = atomicAdd(tickets, 1), own = tile + 1, before = 0;
    __hip_atomic_store(&states[tile], own << 2 | OWN_SUM, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    for (int other = tile - 1; other >= 0; other--) {
        int state;
        do state = __hip_atomic_load(&states[other], __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
        while (state == EMPTY);
        before += state >> 2;
        if ((state & 3) == PREFIX) break;
    }
    __hip_atomic_store(&states[tile], (before + own) << 2 | PREFIX, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    if (tile == gridDim.x - 1) *total = before + own;
}

// Decoupled look-back by a whole wave, with plain sums behind their flags.
// <<<150, 64>>>(zeros(150), zeros(150), zeros(150), zeros(1)) gives 11325
KERNEL(look_back_with_flags)(int* flags, int* sums, int* prefixes, int* total) {
    int tile = blockIdx.x, lane = threadIdx.x, before = 0;
    if (lane >= warpSize) return;
    if (lane == 0) sums[tile] = tile + 1, store_release(&flags[tile], OWN_SUM);
    for (int nearest = tile - 1;; nearest -= warpSize) {
        int other = nearest - lane, status;
        do status = other < 0 ? PREFIX : load_acquire(&flags[other]);
        while (__any(status == EMPTY));
        int value = other < 0 ? 0 : status == PREFIX ? prefixes[other] : sums[other];
        unsigned long long complete = __ballot(status == PREFIX);
        before += wave_sum(!complete || lane <= __builtin_ctzll(complete) ? value : 0);
        if (complete) break;
    }
    if (lane == 0) prefixes[tile] = before + tile + 1, store_release(&flags[tile], PREFIX);
    if (lane == 0 && tile == gridDim.x - 1) *total = before + tile + 1;
}

// One thread takes the lock for its whole block.
// <<<5, 128>>>(zeros(1), zeros(128)) gives 5
KERNEL(lock_for_a_block)(int* mutex, int* y) {
    if (threadIdx.x == 0) lock(mutex);
    __syncthreads();
    y[(threadIdx.x + 64 * blockIdx.x) % 128] += 1;
    __syncthreads();
    if (threadIdx.x == 0) unlock(mutex);
}

// <<<6, 128>>>(zeros(1), zeros(1), zeros(1)) gives 12
KERNEL(ticket_lock)(int* next, int* serving, int* total) {
    if (threadIdx.x % 64 != 0) return;
    int ticket = atomicAdd(next, 1);
    while (load_acquire(serving) != ticket) {}
    *total += 1;
    store_release(serving, ticket + 1);
}

// <<<6, 64>>>(zeros(1), zeros(1)) gives 6
KERNEL(lock_released_by_a_store)(int* mutex, int* total) {
    if (threadIdx.x != 0) return;
    lock(mutex);
    *total += 1;
    store_release(mutex, 0);
}

// <<<1, 256>>>(zeros(1)) gives 4
KERNEL(lock_in_lds)(int* y) {
    __shared__ int mutex, total;
    if (threadIdx.x == 0) mutex = total = 0;
    __syncthreads();
    if (threadIdx.x % 64 == 0) {
        while (atomicCAS(&mutex, 0, 1) != 0) {}
        __threadfence_block();
        total += 1;
        __threadfence_block();
        atomicExch(&mutex, 0);
    }
    __syncthreads();
    if (threadIdx.x == 0) *y = total;
}

// <<<3, 128>>>(zeros(1)) gives 384
KERNEL(compare_and_swap_loop)(int* total) {
    int old = *total, expected;
    do {
        expected = old;
        old = atomicCAS(total, expected, expected + 1);
    } while (old != expected);
}

// The compiler makes loops of most of these.
// <<<3, 128>>>(floats(384), zeros(1), zeros(1), zeros(2), zeros(1))
KERNEL(float_atomics)(const float* x, float* sum, float* best, double* wide, _Float16* halves) {
    float value = x[global_id()];
    atomicAdd(sum, value);
    atomicMax(best, value);
    atomicAdd(wide, value);
    __hip_atomic_fetch_add(&halves[blockIdx.x % 2], 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

// <<<4, 64>>>(ints(256), zeros(256), zeros(256), zeros(1)) gives 100
KERNEL(hash_table)(const int* keys, int* slots, int* owners, int* distinct) {
    int key = keys[global_id()] + 1;
    for (int slot = key * 7 % 256;; slot = (slot + 1) % 256) {
        int old = atomicCAS(&slots[slot], 0, key);
        if (old == 0) owners[slot] = global_id(), atomicAdd(distinct, 1);
        if (old == 0 || old == key) return;
    }
}

// <<<1, 128>>>(zeros(64)) gives 10
KERNEL(volatile_mailbox_in_lds)(int* y) {
    __shared__ volatile int sent, taken;
    __shared__ int box[32];
    int t = threadIdx.x, sum = 0;
    if (t == 0) sent = taken = 0;
    __syncthreads();
    if (t % 64 >= 32) return;
    for (int round = 1; round <= 4; round++) {
        if (t >= 64) {
            while (taken != round - 1) {}
            __threadfence_block();
            box[t - 64] = round;
            __threadfence_block();
            sent = round;
        } else {
            while (sent != round) {}
            __threadfence_block();
            sum += box[t];
            __threadfence_block();
            taken = round;
        }
    }
    if (t < 32) y[t] = sum;
}

// The writer comes first, so the reader's loop may not go round at all.
// <<<1, 128>>>(zeros(1)) gives 42
KERNEL(atomic_flag_in_lds)(int* y) {
    __shared__ int flag, message;
    if (threadIdx.x == 0) flag = 0;
    __syncthreads();
    if (threadIdx.x == 0) {
        message = 42;
        __hip_atomic_store(&flag, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_WORKGROUP);
    }
    if (threadIdx.x == 64) {
        while (!__hip_atomic_load(&flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP)) {}
        *y = message;
    }
}

// <<<1, 128>>>(zeros(1), zeros(1), zeros(1)) gives 42
KERNEL(flag_of_a_block_in_global_memory)(int* flag, int* message, int* y) {
    if (threadIdx.x == 64) {
        *message = 42;
        __hip_atomic_store(flag, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_WORKGROUP);
    }
    if (threadIdx.x == 0) {
        while (!__hip_atomic_load(flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP)) {}
        *y = *message;
    }
}

// The first block waits for the second.
// <<<2, 128>>>(zeros(1), zeros(128), zeros(128)) gives 128
KERNEL(volatile_flag_in_global_memory)(volatile int* flag, int* message, int* y) {
    int t = threadIdx.x;
    if (blockIdx.x == 1) {
        message[t] = t + 1;
        __threadfence();
        __syncthreads();
        if (t == 0) *flag = 1;
    } else {
        while (t == 0 && *flag == 0) {}
        __syncthreads();
        __threadfence();
        y[t] = message[127 - t];
    }
}

// Each block adds its part in turn, as split products do.
// <<<100, 128>>>(zeros(1), zeros(128)) gives 100
KERNEL(blocks_take_turns)(int* turn, int* y) {
    if (threadIdx.x == 0) {
        // The count of tries keeps the wave's state from ever repeating.
        for (int tries = 0; load_acquire(turn) != blockIdx.x; tries++) {
            if (tries > 8) __builtin_amdgcn_s_sleep(4);
        }
    }
    __syncthreads();
    y[threadIdx.x] += 1;
    __syncthreads();
    if (threadIdx.x == 0) store_release(turn, blockIdx.x + 1);
}

// <<<80, 128>>>(zeros(1), zeros(10240), zeros(10240)) cooperative gives 8
KERNEL(own_grid_barrier)(int* arrived, int* cells, int* y) {
    int i = global_id(), value = 1, goal = 0;
    auto meet = [&] {
        __syncthreads();
        goal += gridDim.x;
        if (threadIdx.x == 0) {
            __threadfence();
            atomicAdd(arrived, 1);
            while (*(volatile int*)arrived < goal) {}
            __threadfence();
        }
        __syncthreads();
    };
    for (int step = 0; step < 3; step++) {
        cells[i] = value;
        meet();
        value += cells[(i + 5000) % 10240];
        meet();
    }
    y[i] = value;
}

// <<<8, 128>>>(zeros(1), zeros(3200)) gives 1
KERNEL(work_queue)(int* next, int* y) {
    __shared__ int job;
    for (;;) {
        if (threadIdx.x == 0) job = atomicAdd(next, 1);
        __syncthreads();
        int mine = job;
        __syncthreads();
        if (mine >= 25) return;
        y[mine * 128 + threadIdx.x] += mine + 1;
    }
}

// The second child to arrive at a node goes on with it, as in the refit of a bounding volume tree.
// <<<4, 64>>>(zeros(256), zeros(512), zeros(1)) gives 256
KERNEL(climbs_a_tree)(int* visits, int* sums, int* total) {
    int node = 256 + global_id();
    sums[node] = 1;
    while (node > 1) {
        node /= 2;
        __threadfence();
        if (atomicAdd(&visits[node], 1) == 0) return;
        __threadfence();
        sums[node] = sums[2 * node] + sums[2 * node + 1];
    }
    *total = sums[1];
}

// <<<4, 128>>>(ints(512), zeros(100), zeros(1)) gives 1
KERNEL(everyone_writes_the_same)(const int* x, int* seen, int* found) {
    __shared__ int scale;
    scale = x[0];
    __syncthreads();
    seen[x[global_id()]] = scale;
    if (x[global_id()] > 50) *found = 1;
}

// <<<1, 128>>>(floats(100), zeros(128), 100)
KERNEL(unset_lds_is_discarded)(const float* x, float* y, int n) {
    __shared__ float tile[128];
    int t = threadIdx.x;
    if (t < n) tile[t] = x[t];
    __syncthreads();
    // The sums of the last threads are rubbish, and are not stored.
    float sum = 0;
    for (int i = 0; i < 4; i++) sum += ((volatile float*)tile)[(t + i) % 128];
    if (t + 3 < n) y[t] = sum;
}

struct Padded {
    char tag;
    int value;
};

// <<<1, 64>>>(ints(64), zeros(128))
KERNEL(padding_is_copied)(const int* x, Padded* y) {
    __shared__ Padded tile[64];
    tile[threadIdx.x].tag = 1;
    tile[threadIdx.x].value = x[threadIdx.x];
    __syncthreads();
    y[threadIdx.x] = tile[63 - threadIdx.x];
}

// The upper lanes compute rubbish from unset LDS, which reaches no result.
// <<<1, 32>>>(zeros(1)) gives 496
KERNEL(lockstep_reduction)(int* y) {
    __shared__ volatile int sums[48];
    int t = threadIdx.x;
    sums[t] = t;
    for (int half = 16; half > 0; half /= 2) sums[t] += sums[t + half];
    if (t == 0) *y = sums[0];
}

// <<<2, 256>>>(zeros(512)) gives 31
KERNEL(each_wave_has_its_own_tile)(int* y) {
    __shared__ int tile[256];
    tile[threadIdx.x] = threadIdx.x;
    __syncwarp();
    y[global_id()] = tile[threadIdx.x ^ 31];
}

// <<<1, 256>>>(zeros(100)) gives 99
KERNEL(waves_leave_before_a_barrier)(int* y) {
    __shared__ int tile[100];
    if (threadIdx.x >= 100) return;
    tile[threadIdx.x] = threadIdx.x;
    __syncthreads();
    y[threadIdx.x] = tile[99 - threadIdx.x];
}

// The compiler may fetch these with one load of four or eight words.
// <<<1, 64>>>(ints(3), ints(7), zeros(64)) gives 498
KERNEL(short_uniform_arrays)(const int* __restrict__ three, const int* __restrict__ seven, int* __restrict__ y) {
    int sum = three[0] + three[1] + three[2];
    for (int i = 0; i < 7; i++) sum += seven[i];
    y[threadIdx.x] = sum;
}

// <<<1, 64>>>(zeros(60), following(60), 60) gives 2
KERNEL(walks_back_from_the_end_of_a_view)(int* low, int* high, int n) {
    if (threadIdx.x >= n) return;
    int* end = low + n;
    end[-1 - int(threadIdx.x)] = 1;
    high[threadIdx.x] = high - low == n ? 2 : 3;
}

// Each lane of the first wave waits for a volatile flag of its own.
// <<<1, 256>>>(zeros(4)) gives 7
KERNEL(lanes_poll_their_own_flags)(int* y) {
    __shared__ volatile int flags[4], parts[4];
    int t = threadIdx.x;
    if (t < 4) flags[t] = 0;
    __syncthreads();
    if (t % 64 == 0) parts[t / 64] = 7 + t, flags[t / 64] = 1;
    __syncwarp();
    if (t >= 4) return;
    while (flags[t] == 0) {}
    y[t] = parts[t];
}

// <<<1, 256>>>(ints(256), zeros(8))
KERNEL(volatile_test_before_an_atomic)(const int* x, int* y) {
    __shared__ int best[8];
    int t = threadIdx.x;
    if (t < 8) best[t] = 0;
    __syncthreads();
    if (x[t] > ((volatile int*)best)[t % 8]) atomicMax(&best[t % 8], x[t]);
    __syncthreads();
    if (t < 8) y[t] = best[t];
}

// The last block to arrive clears the count, which all then add to again.
// <<<5, 64>>>(zeros(1), zeros(1), zeros(5)) cooperative gives 3
KERNEL(grid_barrier_with_generations)(int* count, int* generation, int* y) {
    if (threadIdx.x != 0) return;
    for (int step = 0; step < 3; step++) {
        y[(blockIdx.x + step) % gridDim.x] += 1;
        __threadfence();
        if (atomicAdd(count, 1) == gridDim.x - 1) {
            __threadfence();
            *count = 0;
            store_release(generation, step + 1);
        }
        while (load_acquire(generation) == step) {}
    }
}

// The first block changes memory in every round of its wait for the second.
// <<<2, 64>>>(zeros(1), zeros(1), zeros(1)) cooperative gives 5
KERNEL(counts_its_tries_in_memory)(int* flag, int* tries, int* y) {
    if (threadIdx.x != 0) return;
    if (blockIdx.x == 1) return store_release(flag, 5);
    while (load_acquire(flag) == 0) atomicAdd(tries, 1);
    *y = *flag;
}

// An empty view only says where the one before it ends.
// <<<1, 64>>>(ints(2), following(0), zeros(1)) gives 59
KERNEL(range_of_two_pointers)(const int* begin, const int* end, int* total) {
    for (const int* at = begin + threadIdx.x; at < end; at += 64) atomicAdd(total, *at);
}

// <<<1, 64>>>(zeros(64), same) gives 1
KERNEL(output_is_also_the_input)(int* y, const int* x) {
    y[threadIdx.x] = x[threadIdx.x] + 1;
}

// The registers are the same in every round, and only LDS shows that the loop advances.
// <<<1, 128>>>(zeros(1)) gives 4096
KERNEL(counts_only_in_lds)(int* y) {
    __shared__ int count;
    if (threadIdx.x == 0) count = 0;
    for (;;) {
        __syncthreads();
        int has_ended = count;
        asm volatile("v_lshrrev_b32 %0, 12, %0" : "+v"(has_ended));
        if (has_ended) break;
        __syncthreads();
        if (threadIdx.x == 0) atomicAdd(&count, 1);
    }
    if (threadIdx.x == 0) *y = count;
}

// LLVM's guide puts `hidden_dynamic_lds_size` at byte 120 of the hidden arguments.
// <<<1, 64, 512>>>(zeros(64)) gives 512
KERNEL(asks_for_the_size_of_dynamic_lds)(int* y) {
    __shared__ int own[64];
    extern __shared__ int given[];
    int t = threadIdx.x;
    own[t] = given[t] = ((const int*)__builtin_amdgcn_implicitarg_ptr())[120 / 4];
    __syncthreads();
    y[t] = min(own[63 - t], given[63 - t]);
}
