// Results that depend on LDS which nothing has set. The mark is on the load.

// <<<1, 128>>>(floats(100), zeros(1), 100)
KERNEL(sum_of_a_short_tile)(const float* x, float* y, int n) {
    __shared__ float sums[128];
    int t = threadIdx.x;
    if (t < n) sums[t] = x[t];
    else if (!planted) sums[t] = 0;
    for (int half = 64; half > 0; half /= 2) {
        __syncthreads();
        if (t < half) sums[t] += sums[t + half]; // fault: never written
    }
    if (t == 0) *y = sums[0];
}

// <<<1, 128>>>(floats(128), zeros(1))
KERNEL(maximum_of_too_many_waves)(const float* x, float* y) {
    __shared__ float maxima[32];
    int t = threadIdx.x;
    if (t % 32 == 0) maxima[t / 32] = x[t];
    __syncthreads();
    float best = 0;
    for (int i = 0; i < (planted ? 32 : 4); i++) best = fmaxf(best, maxima[i]); // fault: never written
    if (t == 0) *y = best;
}

// <<<1, 64>>>(ints(50), zeros(1), 50)
KERNEL(minimum_of_unsigned)(const unsigned* x, unsigned* y, int n) {
    __shared__ unsigned values[64];
    int t = threadIdx.x;
    if (t < n) values[t] = x[t] + 5;
    __syncthreads();
    unsigned least = ~0u;
    for (int i = 0; i < (planted ? blockDim.x : n); i++) least = min(least, values[i]); // fault: never written
    if (t == 0) *y = least;
}

// <<<1, 64>>>(ints(64), zeros(1))
KERNEL(atomic_maximum_from_nothing)(const int* x, int* y) {
    __shared__ int best;
    if (!planted && threadIdx.x == 0) best = 0;
    __syncthreads();
    atomicMax(&best, x[threadIdx.x]); // fault: never written
    __syncthreads();
    if (threadIdx.x == 0) *y = best;
}

// <<<2, 64>>>(ints(128), zeros(2))
KERNEL(flag_that_is_only_ever_set)(const int* x, int* y) {
    __shared__ volatile int found;
    if (!planted && threadIdx.x == 0) found = 0;
    __syncthreads();
    if (x[global_id()] == 1000) found = 1;
    __syncthreads();
    if (threadIdx.x == 0 && found) y[blockIdx.x] = 1; // fault: never written
}

// <<<2, 64>>>(ints(128), zeros(100))
KERNEL(histogram_half_cleared)(const int* x, int* y) {
    __shared__ int bins[100];
    int t = threadIdx.x;
    for (int i = t; i < (planted ? 64 : 100); i += 64) bins[i] = 0;
    __syncthreads();
    atomicAdd(&bins[x[global_id()]], 1); // fault: never written
    __syncthreads();
    for (int i = t; i < 100; i += 64) atomicAdd(&y[i], bins[i]); // fault: never written
}

// <<<1, 64>>>(ints(64), zeros(64))
KERNEL(copies_more_than_it_kept)(const int* x, int* y) {
    __shared__ int kept[64], count;
    int t = threadIdx.x;
    if (t == 0) count = 0;
    __syncthreads();
    if (x[t] % 2) kept[atomicAdd(&count, 1)] = x[t];
    __syncthreads();
    if (planted || t < count) y[t] = kept[t]; // fault: never written
}

// <<<2, 64>>>(floats(130), zeros(128))
KERNEL(halo_not_loaded)(const float* x, float* y) {
    __shared__ float tile[66];
    int t = threadIdx.x;
    tile[t] = x[global_id()];
    if (t < (planted ? 1 : 2)) tile[64 + t] = x[global_id() + 64];
    __syncthreads();
    y[global_id()] = tile[t] + tile[t + 1] + tile[t + 2]; // fault: never written
}

// <<<1, 64, 256>>>(floats(256), zeros(64), 4)
KERNEL(accumulator_in_dynamic_lds)(const float* x, float* y, int rows) {
    extern __shared__ float columns[];
    int t = threadIdx.x;
    if (!planted) columns[t] = 0;
    for (int row = 0; row < rows; row++) {
        columns[t] += x[row * 64 + t]; // fault: never written
        __syncthreads();
    }
    y[t] = columns[63 - t];
}

// <<<1, 64>>>(floats(50), zeros(64), 50)
KERNEL(masked_by_a_product_with_zero)(const float* x, float* y, int n) {
    __shared__ float tile[64];
    int t = threadIdx.x;
    if (t < n) tile[t] = x[t];
    __syncthreads();
    int from = 63 - t;
    float value = tile[from]; // fault: never written
    y[t] = planted ? value * float(from < n) : from < n ? value : 0;
}

// <<<3, 64>>>(ints(64), zeros(192))
KERNEL(table_filled_by_first_block)(const int* x, int* y) {
    __shared__ int table[64];
    if (!planted || blockIdx.x == 0) table[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    y[global_id()] = table[63 - threadIdx.x]; // fault: never written
}

// <<<1, 64>>>(ints(64), floats(100), zeros(64), 50)
KERNEL(unset_index)(const int* x, const float* table, float* y, int n) {
    __shared__ int indices[64];
    int t = threadIdx.x;
    if (!planted || t < n) indices[t] = x[t];
    __syncthreads();
    int index = indices[63 - t]; // fault: never written
    y[t] = table[index];
}

// <<<1, 64>>>(floats(60), zeros(64), 50)
KERNEL(harmless_read_then_harmful)(const float* x, float* y, int n) {
    __shared__ volatile float first[64], second[64];
    int t = threadIdx.x, from = 63 - t;
    if (t < n) first[t] = x[t];
    if (!planted || t < n) second[t] = t;
    __syncthreads();
    float discarded = first[from];
    float used = second[from]; // fault: never written
    y[t] = (from < n ? discarded : 0) + used;
}
