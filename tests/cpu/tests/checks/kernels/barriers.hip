// Forgotten and misplaced barriers. Both lines of a race are marked.

// <<<1, 256>>>(ints(256), zeros(256))
KERNEL(reverse)(const int* x, int* y) {
    __shared__ int tile[256];
    int t = threadIdx.x;
    tile[t] = x[t]; // fault: race
    if (!planted) __syncthreads();
    y[t] = tile[255 - t]; // fault: race
}

// <<<1, 256>>>(ints(1), zeros(256))
KERNEL(broadcast)(const int* x, int* y) {
    __shared__ int scale;
    if (threadIdx.x == 0) scale = x[0] + 1; // fault: race
    planted ? __syncwarp() : __syncthreads();
    y[threadIdx.x] = threadIdx.x * scale; // fault: race
}

// <<<1, 256>>>(ints(1), zeros(256))
KERNEL(volatile_broadcast)(const int* x, int* y) {
    __shared__ int scale;
    if (threadIdx.x == 0) scale = x[0] + 1; // fault: race
    if (!planted) __syncthreads();
    y[threadIdx.x] = threadIdx.x * *(volatile int*)&scale; // fault: race
}

// <<<1, 128>>>(ints(128), zeros(128))
KERNEL(shift_in_place)(const int* x, int* y) {
    __shared__ int tile[128];
    int t = threadIdx.x;
    tile[t] = x[t];
    __syncthreads();
    int next = tile[(t + 1) % 128]; // fault: race
    if (!planted) __syncthreads();
    tile[t] = next; // fault: race
    __syncthreads();
    y[t] = tile[127 - t];
}

// <<<2x2, 16x16>>>(floats(1024), floats(1024), zeros(1024), 32)
KERNEL(product_reuses_tile)(const float* a, const float* b, float* c, int n) {
    __shared__ float as[16][16], bs[16][16];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        as[y][x] = a[row * n + start + x];
        bs[y][x] = b[(start + y) * n + column]; // fault: race
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += as[y][k] * bs[k][x]; // fault: race
        if (!planted) __syncthreads();
    }
    c[row * n + column] = sum;
}

// <<<1, 256>>>(zeros(1)) gives 32640
KERNEL(tree_reduction)(int* y) {
    __shared__ int sums[256];
    int t = threadIdx.x;
    sums[t] = t;
    __syncthreads();
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
        if (t < half) sums[t] += sums[t + half]; // fault: race
        if (!planted) __syncthreads();
    }
    if (t == 0) *y = sums[0];
}

// <<<1, 256>>>(zeros(1)) gives 32640
KERNEL(lockstep_tail_starts_early)(int* y) {
    __shared__ volatile int sums[256];
    int t = threadIdx.x;
    sums[t] = t;
    __syncthreads();
    for (int half = 128; half > 0; half /= 2) {
        if (t < half) sums[t] += sums[t + half]; // fault: race
        if (half > (planted ? 2 * warpSize : warpSize)) __syncthreads();
    }
    if (t == 0) *y = sums[0];
}

// <<<1, 256>>>(zeros(1)) gives 32640
KERNEL(sums_of_waves)(int* y) {
    __shared__ int sums[8];
    int t = threadIdx.x, sum = wave_sum(t);
    if (t % warpSize == 0) sums[t / warpSize] = sum; // fault: race
    if (!planted) __syncthreads();
    if (t >= warpSize) return;
    sum = t < 256 / warpSize ? sums[t] : 0; // fault: race
    sum = wave_sum(sum);
    if (t == 0) *y = sum;
}

DEVICE int block_sum(int value) {
    __shared__ int sums[256 / warpSize];
    value = wave_sum(value);
    if (threadIdx.x % warpSize == 0) sums[threadIdx.x / warpSize] = value; // fault of mean_then_variance: race
    __syncthreads();
    int total = 0;
    for (int sum : sums) total += sum; // fault of mean_then_variance: race
    return total;
}

// <<<2, 256>>>(ints(512), zeros(512))
KERNEL(mean_then_variance)(const int* x, int* y) {
    int value = x[global_id()];
    int deviation = value - block_sum(value) / 256;
    if (!planted) __syncthreads();
    y[global_id()] = block_sum(deviation * deviation);
}

// <<<1, 256>>>(ints(256), zeros(256))
KERNEL(scan_in_place)(const int* x, int* y) {
    __shared__ int sums[256];
    int t = threadIdx.x;
    sums[t] = x[t];
    for (int distance = 1; distance < blockDim.x; distance *= 2) {
        __syncthreads();
        int before = t >= distance ? sums[t - distance] : 0; // fault: race
        if (!planted) __syncthreads();
        sums[t] += before; // fault: race
    }
    y[t] = sums[t];
}

// <<<2x2, 16x16>>>(floats(1024), zeros(1024))
KERNEL(transpose)(const float* x, float* y) {
    __shared__ float tile[16][17];
    int tx = threadIdx.x, ty = threadIdx.y;
    tile[ty][tx] = x[(blockIdx.y * 16 + ty) * 32 + blockIdx.x * 16 + tx]; // fault: race
    if (!planted) __syncthreads();
    y[(blockIdx.x * 16 + ty) * 32 + blockIdx.y * 16 + tx] = tile[tx][ty]; // fault: race
}

// <<<1, 128>>>(ints(128), zeros(128))
KERNEL(bytes)(const int* x, int* y) {
    __shared__ unsigned char tile[128];
    int t = threadIdx.x;
    // Neighbouring bytes belong to different waves.
    tile[t % 32 * 4 + t / 32] = x[t]; // fault: race
    if (!planted) __syncthreads();
    y[t] = tile[t]; // fault: race
}

// <<<1, 128>>>(floats(128), zeros(64))
KERNEL(halves_read_in_pairs)(const float* x, unsigned* y) {
    __shared__ union {
        _Float16 halves[128];
        unsigned pairs[64];
    } tile;
    int t = threadIdx.x;
    tile.halves[t % 64 * 2 + t / 64] = x[t]; // fault: race
    if (!planted) __syncthreads();
    if (t < 64) y[t] = tile.pairs[t]; // fault: race
}

// <<<1, 256>>>(ints(256), zeros(128))
KERNEL(histogram_cleared_late)(const int* x, int* y) {
    __shared__ int bins[128];
    int t = threadIdx.x;
    if (t < 128) bins[t] = 0; // fault: race
    if (!planted) __syncthreads();
    atomicAdd(&bins[x[t]], 1); // fault: race
    __syncthreads();
    if (t < 128) y[t] = bins[t];
}

// <<<1, 256>>>(ints(256), zeros(128))
KERNEL(histogram_read_early)(const int* x, int* y) {
    __shared__ int bins[128];
    int t = threadIdx.x;
    if (t < 128) bins[t] = 0;
    __syncthreads();
    atomicAdd(&bins[x[t]], 1); // fault: race
    if (!planted) __syncthreads();
    if (t < 128) y[t] = bins[t]; // fault: race
}

// <<<1, 128>>>(ints(512), zeros(128), 4)
KERNEL(double_buffer_that_never_flips)(const int* x, int* y, int steps) {
    __shared__ int tiles[2][128];
    int t = threadIdx.x, sum = 0;
    for (int step = 0; step < steps; step++) {
        int* tile = tiles[planted ? step / 2 % 2 : step % 2];
        tile[t] = x[step * 128 + t]; // fault: race
        __syncthreads();
        sum += tile[127 - t]; // fault: race
    }
    y[t] = sum;
}

// <<<1, 256>>>(ints(256), zeros(256))
KERNEL(bitonic_sort)(const int* x, int* y) {
    __shared__ int keys[256];
    int t = threadIdx.x;
    keys[t] = x[t];
    __syncthreads();
    for (int size = 2; size <= blockDim.x; size *= 2) {
        for (int distance = size / 2; distance > 0; distance /= 2) {
            int other = t ^ distance;
            int mine = keys[t], theirs = other > t ? keys[other] : 0; // fault: race
            if (other > t && (mine > theirs) == !(t & size)) keys[t] = theirs, keys[other] = mine; // fault: race
            if (!planted) __syncthreads();
        }
        __syncthreads();
    }
    y[t] = keys[t];
}

// <<<1, 128>>>(ints(128), zeros(128))
KERNEL(wave_barrier_for_a_block)(const int* x, int* y) {
    __shared__ int tile[128];
    tile[threadIdx.x] = x[threadIdx.x]; // fault: race
    planted ? __syncwarp() : __syncthreads();
    y[threadIdx.x] = tile[threadIdx.x ^ 64]; // fault: race
}

// <<<1, 128>>>(ints(128), zeros(128))
KERNEL(fence_for_a_barrier)(const int* x, int* y) {
    __shared__ int tile[128];
    tile[threadIdx.x] = x[threadIdx.x]; // fault: race
    planted ? __threadfence_block() : __syncthreads();
    y[threadIdx.x] = tile[threadIdx.x ^ 64]; // fault: race
}

// <<<2, 128>>>(zeros(256), zeros(256))
KERNEL(exchange_through_global_memory)(int* staged, int* y) {
    int i = global_id();
    staged[i] = i + 1; // fault: race
    if (!planted) __syncthreads();
    y[i] = staged[i ^ 64]; // fault: race
}

// <<<1, 128>>>(ints(128), zeros(128))
KERNEL(flag_cleared_while_read)(const int* x, int* y) {
    __shared__ int changed;
    int value = x[threadIdx.x], again;
    do {
        if (threadIdx.x == 0) changed = 0; // fault: race
        __syncthreads();
        if (value > 1) value /= 2, changed = 1;
        __syncthreads();
        again = changed; // fault: race
        if (!planted) __syncthreads();
    } while (again);
    y[threadIdx.x] = value;
}
