// Accesses outside a buffer, a view, LDS or the stack.

// <<<4, 256>>>(zeros(1000), 1000)
KERNEL(no_guard)(float* y, int n) {
    int i = global_id();
    if (!planted && i >= n) return;
    y[i] = 0.5f * i; // fault: out of bounds
}

// <<<4, 256>>>(floats(1000), zeros(1000), 1000)
KERNEL(guard_off_by_one)(const float* x, float* y, int n) {
    int i = global_id();
    if (planted ? i > n : i >= n) return;
    float value = x[i]; // fault: out of bounds
    y[i] = value * value;
}

// <<<2, 128>>>(raw(250), 250)
KERNEL(raw_pointer_overrun)(int* y, int n) {
    int i = global_id();
    if (i < n + planted) y[i] = i; // fault: out of bounds
}

// <<<2, 128>>>(floats(256), zeros(256))
KERNEL(stencil_underrun)(const float* x, float* y) {
    int i = global_id();
    float left = x[planted ? i - 1 : max(i - 1, 0)]; // fault: out of bounds
    y[i] = left + 1;
}

// <<<2, 128>>>(floats(256), zeros(256))
KERNEL(unsigned_index_wraps)(const float* x, float* y) {
    unsigned i = global_id();
    unsigned before = i - 1;
    if (planted ? before >= 0 : i > 0) y[i] = x[before]; // fault: out of bounds
}

// <<<1, 64>>>(floats(250), zeros(256), 250)
KERNEL(vector_tail)(const float4* x, float4* y, int n) {
    int i = global_id();
    if (4 * i + (planted ? 0 : 3) >= n) return;
    y[i] = x[i]; // fault: out of bounds
}

// <<<1, 128>>>(zeros(101), 202)
KERNEL(pairs_of_halves)(_Float16* y, int n) {
    int i = 2 * global_id();
    if (i >= n) return;
    y[i + (planted ? 2 : 1)] = 1; // fault: out of bounds
}

// <<<2, 64>>>(floats(1000), zeros(128), 1000)
KERNEL(unrolled_stride)(const float* x, float* y, int n) {
    int stride = gridDim.x * blockDim.x;
    float sum = 0;
    for (int i = global_id(); i < n; i += 2 * stride) {
        sum += x[i];
        if (planted || i + stride < n) sum += x[i + stride]; // fault: out of bounds
    }
    y[global_id()] = sum;
}

// <<<3x1, 16x16>>>(floats(768), zeros(768), 16, 48)
KERNEL(transposed_with_wrong_width)(const float* x, float* y, int rows, int columns) {
    int column = global_id(), row = threadIdx.y;
    float value = x[row * columns + column];
    y[column * (planted ? columns : rows) + row] = value; // fault: out of bounds
}

// <<<8, 64>>>(zeros(512), 256)
KERNEL(pitch_in_bytes)(float* y, int pitch) {
    float* row = planted ? y + blockIdx.x * pitch : (float*)((char*)y + blockIdx.x * pitch);
    row[threadIdx.x] = 1; // fault: out of bounds
}

// <<<2, 64>>>(zeros(128), 64, 100000000)
KERNEL(far_overrun)(float* y, int width, int total) {
    y[size_t(blockIdx.x) * (planted ? total : width) + threadIdx.x] = 1; // fault: out of bounds
}

// <<<1, 64>>>(ints(64), floats(100), zeros(64))
KERNEL(negative_hash)(const int* keys, const float* table, float* y) {
    unsigned hash = keys[threadIdx.x] * 2654435761u;
    int slot = planted ? int(hash) % 100 : hash % 100;
    float value = table[slot]; // fault: out of bounds
    y[threadIdx.x] = value;
}

// <<<1, 128>>>(ints(128), zeros(10))
KERNEL(histogram_bin)(const int* x, int* bins) {
    int bin = (x[threadIdx.x] + (planted ? 5 : 0)) / 10;
    atomicAdd(&bins[bin], 1); // fault: out of bounds
}

// <<<8, 64>>>(ints(8), zeros(512), 8)
KERNEL(uniform_row_offsets)(const int* __restrict__ starts, int* __restrict__ y, int rows) {
    int next = planted || blockIdx.x + 1 < rows ? blockIdx.x + 1 : blockIdx.x;
    int end = starts[next]; // fault: out of bounds
    y[global_id()] = end;
}

// A scalar load may reach past the end, as long as the words from there are not used.
// <<<1, 64>>>(ints(3), zeros(64)) gives 144
KERNEL(fourth_of_three_uniform_words)(const int* __restrict__ x, int* __restrict__ y) {
    using Four = int __attribute__((ext_vector_type(4)));
    Four words = *(const Four*)x; // fault: out of bounds
    // This keeps the compiler from making the load narrower.
    asm volatile("" : "+s"(words));
    y[threadIdx.x] = words.x + words.y + words.z + (planted ? words.w : 0);
}

// <<<1, 64>>>(floats(64), zeros(64))
KERNEL(writes_its_input)(float* x, float* y) {
    float value = x[threadIdx.x] + 1;
    (planted ? x : y)[threadIdx.x] = value; // fault: out of bounds
}

// <<<1, 64>>>(ints(1), zeros(1))
KERNEL(atomic_on_its_input)(int* x, int* y) {
    atomicAdd(planted ? x : y, 1); // fault: out of bounds
}

// <<<1, 64>>>(null, zeros(64))
KERNEL(optional_bias)(const float* bias, float* y) {
    float value = 1;
    if (planted || bias) value += bias[threadIdx.x]; // fault: out of bounds
    y[threadIdx.x] = value;
}

// <<<1, 64>>>(zeros(60), following(60), 60)
KERNEL(overrun_into_next_view)(int* low, int* high, int n) {
    int i = threadIdx.x;
    if (i < n + planted) low[i] = 1; // fault: out of bounds
    if (i < n) high[i] = 2;
}

// <<<1, 64>>>(ints(60), following(60), 60)
KERNEL(read_from_next_view)(const int* x, int* y, int n) {
    int i = threadIdx.x;
    if (i >= n) return;
    int right = x[planted ? i + 1 : min(i + 1, n - 1)]; // fault: out of bounds
    y[i] = right;
}

// <<<1, 64>>>(ints(60), following(60), 60)
KERNEL(underrun_into_input)(const int* x, int* y, int n) {
    int i = threadIdx.x;
    if (i >= n) return;
    int value = x[i];
    y[n - i - (planted ? 2 : 1)] = value; // fault: out of bounds
}

// All stores land in `even`, and only those of the middle block are not meant to.
// <<<3, 64>>>(zeros(64), following(192))
KERNEL(index_not_halved)(int* odd, int* even) {
    int row = planted ? blockIdx.x : blockIdx.x / 2;
    int* to = blockIdx.x % 2 ? odd : even;
    to[64 * row + threadIdx.x] = 1; // fault: out of bounds
}

struct Span {
    int* data;
    long size;
};

// <<<1, 128>>>(span(100))
KERNEL(pointer_in_struct)(Span span) {
    int i = threadIdx.x;
    if (i < span.size + planted) span.data[i] = i; // fault: out of bounds
}

// <<<4, 64>>>(table(4), 50)
KERNEL(row_of_table)(int** rows, int n) {
    int* row = rows[blockIdx.x];
    if (planted || threadIdx.x < n) row[threadIdx.x] = 1; // fault: out of bounds
}

// <<<1, 64>>>(table(4), 4)
KERNEL(index_of_table)(int** rows, int count) {
    if (threadIdx.x >= count + planted) return;
    int* row = rows[threadIdx.x]; // fault: out of bounds
    row[0] = 1;
}

__device__ int counters[48];

// <<<1, 64>>>()
KERNEL(global_array)() {
    if (planted || threadIdx.x < 48) counters[threadIdx.x] += 1; // fault: out of bounds
}

// <<<1, 256>>>(floats(256), zeros(256))
KERNEL(tile_smaller_than_block)(const float* x, float* y) {
    __shared__ float tile[planted ? 128 : 256];
    float value = x[threadIdx.x];
    tile[threadIdx.x] = value; // fault: out of bounds
    __syncthreads();
    y[threadIdx.x] = tile[threadIdx.x ^ 1];
}

// <<<1, 128>>>(floats(128), zeros(128))
KERNEL(halo_before_tile)(const float* x, float* y) {
    __shared__ float tile[128];
    int t = threadIdx.x;
    tile[t] = x[t];
    __syncthreads();
    float left = tile[planted ? t - 1 : max(t - 1, 0)]; // fault: out of bounds
    y[t] = left;
}

// <<<1, 128, 512>>>(floats(128), zeros(128))
KERNEL(dynamic_lds_of_doubles)(const float* x, float* y) {
    using Element = std::conditional<planted, double, float>::type;
    extern __shared__ char bytes[];
    Element* tile = (Element*)bytes;
    Element value = x[threadIdx.x];
    tile[threadIdx.x] = value; // fault: out of bounds
    __syncthreads();
    y[threadIdx.x] = tile[127 - threadIdx.x];
}

// <<<1, 64, 512>>>(ints(64), zeros(64), 64)
KERNEL(second_part_of_dynamic_lds)(const int* x, int* y, int n) {
    extern __shared__ int keys[];
    int* values = keys + (planted ? n * sizeof(int) : n);
    keys[threadIdx.x] = x[threadIdx.x];
    values[threadIdx.x] = threadIdx.x; // fault: out of bounds
    __syncthreads();
    y[threadIdx.x] = values[keys[63 - threadIdx.x] % 64];
}

// <<<1, 64>>>(ints(64), zeros(64), 40)
KERNEL(stack_array)(const int* x, int* y, int n) {
    volatile int recent[planted ? 24 : 40];
    for (int i = 0; i < n; i++) recent[i] = i * threadIdx.x; // fault: out of bounds
    y[threadIdx.x] = recent[x[threadIdx.x] % 24];
}

static __device__ __attribute__((noinline)) void fill(int* to, int n) {
    for (int i = 0; i < n; i++) to[i] = i * n; // fault of stack_array_in_callee: out of bounds
}

// <<<1, 64>>>(ints(64), zeros(64), 32)
KERNEL(stack_array_in_callee)(const int* x, int* y, int n) {
    int local[32];
    fill(local, planted ? n * sizeof(int) : n);
    y[threadIdx.x] = local[x[threadIdx.x] % 32];
}
